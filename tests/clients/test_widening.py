"""What a driver does with the statements that it has prepared before id_widen's swap."""

from pathlib import Path

import pytest

from tests.clients.database import JAVA, report_of

RAILS = """
    require "active_record"
    ActiveRecord::Base.establish_connection(adapter: "postgresql", prepared_statements: %s)
    class Order < ActiveRecord::Base; end
    def outcome
      yield
      "ok"
    rescue StandardError => error
      error.class.name
    end
    Order.find(Order.create!.id)
    Order.where(id: 1).to_a
    Order.connection.execute("CALL id_widen('orders', 'id')")
    report = {
      insert: outcome { Order.create! },
      read: outcome { Order.find(1) },
      transaction: 2.times.map { outcome { Order.transaction { Order.where(id: 1).to_a } } },
    }
    Order.connection.execute("INSERT INTO orders VALUES (3000000000)")
    report[:large] = outcome { Order.find(3_000_000_000) }
    Order.reset_column_information
    report[:reloaded] = outcome { Order.find(3_000_000_000) }
    puts JSON.generate(report)
"""


@pytest.fixture(autouse=True)
def orders(database):
    database.admin.execute("""
        SET ROLE app; CREATE EXTENSION pg_idgen; CREATE TABLE orders (id serial PRIMARY KEY)
    """)


def test_jdbc_prepares_again_by_itself_and_fails_one_transaction_unless_it_has_autosave():
    assert report_of(*JAVA, Path(__file__).with_name("JdbcWidening.java")) == {
        "autocommit": ["00000", "00000"],
        "transaction": ["0A000", "00000"],
        "autosave": ["00000", "00000"],
    }


@pytest.mark.parametrize(
    ("prepares", "first"),
    [("true", "ActiveRecord::PreparedStatementCacheExpired"), ("false", "ok")],
)
def test_rails_fails_one_transaction_and_must_reload_its_columns(prepares, first):
    assert report_of("ruby", "-rjson", "-e", RAILS % prepares) == {
        "insert": "ok",
        "read": "ok",
        "transaction": [first, "ok"],
        "large": "ActiveRecord::RecordNotFound",
        "reloaded": "ok",
    }

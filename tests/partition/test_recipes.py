"""The recipes of docs/guides/partitions.md, on tables that differ from its examples."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.process import ROOT, wait_until
from tests.partition.helpers import Table, bounds, id_partition, writers
from tests.support import DAY, fails, owned_database


def recipe(heading="Partitioning a live table"):
    """The manual's example tables, and its steps."""
    page = (ROOT / "docs/guides/partitions.md").read_text()
    section = page.split(f"## {heading}")[1].split("\n## ")[0]
    return re.findall(r"```sql\n(.*?)```", section, re.DOTALL)


def test_the_swap_gives_way_to_a_client_that_locks_in_the_other_order(server, db, other):
    setup, *steps = recipe()
    db.execute(setup)
    waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'lines'::regclass AND NOT granted"
    with ThreadPoolExecutor(1) as pool:
        with other.transaction():
            other.execute("SET LOCAL deadlock_timeout = '3s'; LOCK TABLE lines IN ROW SHARE MODE")
            swap = pool.submit(server.run_sql, "".join(steps), db.info.dbname)
            wait_until(lambda: swap.done() or other.value(waiting), "the swap's wait")
            other.execute("INSERT INTO orders DEFAULT VALUES")
        swap.result()
    assert db.value("SELECT count(*) FROM orders_old") == 2


@pytest.mark.parametrize("security", ["DISABLE", "ENABLE", "ENABLE ROW LEVEL SECURITY, FORCE"])
def test_the_swap_keeps_row_security_as_it_was(server, db, security):
    setup, *steps = recipe()
    db.execute(f"{setup} ALTER TABLE orders {security} ROW LEVEL SECURITY")
    flags = "SELECT relrowsecurity, relforcerowsecurity FROM pg_class WHERE relname = 'orders'"
    before = db.row(flags)
    server.run_sql("".join(steps), db.info.dbname)
    assert "orders_old" in bounds(db, "orders") and db.row(flags) == before


def test_the_swap_partitions_a_table_under_load(faked):
    setup, *steps = recipe()
    db = faked.create_database()
    db.execute(setup)
    storage = "SELECT pg_relation_filenode(%s), pg_relation_filenode('orders_pkey')"
    files = db.row(storage, ["orders"])
    insert = """
        WITH made AS (INSERT INTO orders DEFAULT VALUES RETURNING id)
        INSERT INTO lines SELECT id FROM made RETURNING order_id
    """
    with writers(faked, db.info.dbname, insert) as (keys, wait_for_more):
        script = "SELECT pg_sleep(0.1);\n".join(steps)
        # The recipe needs its lock_timeout, so the clock is not moved until it is done.
        faked.run_sql(script, db.info.dbname)
        wait_for_more()
        # To the middle of the month after next, which is past the cutover.
        faked.set_clock((75 - time.gmtime().tm_mday) * DAY)
        wait_for_more()
    assert db.column("SELECT id FROM orders ORDER BY id") == [1, *sorted(keys)]
    assert db.value("SELECT count(DISTINCT tableoid) FROM orders") == 2
    assert db.row(storage, ["orders_old"]) == files
    with fails("23503"):
        db.execute("INSERT INTO lines VALUES (2)")
    id_partition(db, "orders", keep="0", drop_old=True)
    assert "orders_old" in bounds(db, "orders")


def test_the_swap_gives_no_role_a_privilege(server, db):
    setup, *steps = recipe()
    db.execute(f"{setup} ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC, pg_monitor")
    server.run_sql("".join(steps), db.info.dbname)
    assert not db.value("SELECT has_table_privilege('pg_monitor', 'orders', 'SELECT')")


@pytest.mark.parametrize(
    "user",
    [
        "CREATE VIEW stale AS TABLE orders",
        "CREATE POLICY stale ON lines USING (order_id IN (SELECT id FROM orders))",
        "CREATE TABLE stale (id bigint REFERENCES orders)",
        "CREATE FUNCTION stale() RETURNS bigint RETURN (SELECT count(*) FROM orders)",
    ],
    ids=["view", "policy", "foreign key", "function"],
)
def test_the_swap_refuses_while_something_would_miss_the_new_rows(server, db, user):
    setup, *steps = recipe()
    db.execute(f"{setup} {user}")
    with pytest.raises(RuntimeError, match=r"still use orders_old: .*stale"):
        server.run_sql("".join(steps), db.info.dbname)
    assert db.value("SELECT to_regclass('orders_old')") is None


def test_a_view_that_is_recreated_at_the_marked_line_sees_new_rows(server, db):
    setup, *steps = recipe()
    view = "CREATE OR REPLACE VIEW recent AS TABLE orders;"
    db.execute(setup + view)
    server.run_sql("".join(steps).replace("-- Recreate other objects here.", view), db.info.dbname)
    db.execute("INSERT INTO orders VALUES (snowflake_floor(now() + interval '2 months'))")
    assert len(db.rows("TABLE recent")) == 2


def test_the_swap_lets_the_old_table_keep_what_is_its_own(server, db):
    setup, *steps = recipe()
    db.execute(f"""{setup}
        CREATE POLICY own ON orders USING (note = current_user);
        CREATE INDEX ON orders (lower(note));
        ALTER TABLE orders ADD CHECK (note <> ''), ADD copy bigint GENERATED ALWAYS AS (id) STORED
    """)
    server.run_sql("".join(steps), db.info.dbname)
    assert "orders_old" in bounds(db, "orders")


def test_a_dry_runs_statements_detach_concurrently_and_hide_no_row(new_server):
    server = new_server()
    db = owned_database(server)
    db.execute(server.install_script())
    table = Table(db)
    table.add("old", "2020-01-01", "2021-01-01")
    table.insert("2020-06-01")
    db.execute("ALTER TABLE old ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    table.partition("1 year")
    for statement in table.partition("1 year", keep="0", dry_run=True):
        db.execute(statement.replace(";", " CONCURRENTLY;") if "DETACH" in statement else statement)
    assert "old" not in table.bounds() and len(db.rows("TABLE old")) == 1


@pytest.fixture
def move(new_server):
    """An ordinary owner's connection, and a way to run the move out of the default partition."""
    server = new_server()
    db = owned_database(server)
    db.execute(f"""{server.install_script()}
        CREATE TABLE visits (id uuid PRIMARY KEY DEFAULT uuid_v7(), page text, referrer text)
            PARTITION BY RANGE (id);
        CREATE TABLE visits_rest (id uuid NOT NULL, referrer text, page text);
        ALTER TABLE visits ATTACH PARTITION visits_rest DEFAULT;
        INSERT INTO visits (page, referrer) VALUES ('page', 'referrer')
    """)
    (block,) = recipe("A default partition")
    return db, lambda: server.run_sql(block[block.index("BEGIN;") :], "shop", "shop")


def test_moved_rows_keep_their_values_whatever_the_order_of_columns(move):
    db, run = move
    run()
    assert db.rows("SELECT page, referrer FROM visits") == [("page", "referrer")]
    assert db.rows("TABLE visits_rest") == []


@pytest.mark.parametrize(
    ("ddl", "error"),
    [
        (
            "CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
            "CREATE TRIGGER skip BEFORE INSERT ON visits FOR EACH ROW EXECUTE FUNCTION skip()",
            "did not arrive",
        ),
        ("ALTER TABLE visits ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "NO FORCE"),
        (
            "CREATE TABLE clicks (visit uuid REFERENCES visits_rest ON DELETE CASCADE);"
            "INSERT INTO clicks SELECT id FROM visits",
            "references visits_rest",
        ),
    ],
    ids=["trigger", "row security", "cascade"],
)
def test_a_move_that_would_lose_a_row_fails(move, ddl, error):
    db, run = move
    db.execute(ddl)
    with pytest.raises(RuntimeError, match=error):
        run()
    assert len(db.rows("TABLE visits_rest")) == 1

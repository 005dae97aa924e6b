"""The generated key that PyMySQL, mysql2 and JDBC report for each way to fill it."""

import subprocess
from pathlib import Path

import pytest

from tests.mysql.helpers import create_orders, name_of

DRIVERS = Path(__file__).with_name("drivers")
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/mariadb-java-client.jar"]

BY_TRIGGER, IN_STATEMENT, WITHOUT_AUTO_INCREMENT, SEVERAL_ROWS = range(4)
STATEMENTS = [
    "INSERT INTO orders (item) VALUES (?)",
    "INSERT INTO orders VALUES (LAST_INSERT_ID(snowflake_next(1, 3)), ?)",
    "INSERT INTO bare (item) VALUES (?)",
    "INSERT INTO orders (item) VALUES ('first'), ('second'), (?)",
]


@pytest.fixture(autouse=True)
def tables(server, db):
    create_orders(server, db)
    db.execute(
        "INSERT INTO orders (item) VALUES ('paper')",
        "CREATE TABLE bare (id BIGINT PRIMARY KEY DEFAULT 0, item VARCHAR(100))",
        "CREATE TRIGGER bare_key BEFORE INSERT ON bare FOR EACH ROW"
        " SET NEW.id = COALESCE(NULLIF(NEW.id, 0), snowflake_next(1, 3))",
    )


def stored(db, item):
    both = "(SELECT * FROM orders UNION ALL SELECT * FROM bare) AS t"
    keys = db.column(f"SELECT id FROM {both} WHERE item = %s ORDER BY id", item)
    assert keys and min(keys) > 2**60
    return keys


def reported(server, db, *program):
    """The keys that a program was told, by the item that it inserted."""
    command = [*program, str(server.settings["port"]), name_of(db), *STATEMENTS]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {item: [int(key) for key in keys] for item, *keys in map(str.split, lines)}


def test_pymysql(db):
    with db.raw.cursor() as cursor:
        for number, statement in enumerate(STATEMENTS):
            cursor.execute(statement.replace("?", "%s"), [str(number)])
            (key,) = stored(db, str(number))
            assert cursor.lastrowid == (0 if number == WITHOUT_AUTO_INCREMENT else key)
            assert (db.value("SELECT LAST_INSERT_ID()") == key) == (number == IN_STATEMENT)

        in_statement = "INSERT INTO bare VALUES (LAST_INSERT_ID(snowflake_next(1, 3)), %s)"
        cursor.execute(in_statement, ["with"])
        assert (cursor.lastrowid, [db.value("SELECT LAST_INSERT_ID()")]) == (0, stored(db, "with"))
        db.execute("DROP TRIGGER bare_key")
        cursor.execute(in_statement, ["without"])
        assert [cursor.lastrowid] == stored(db, "without")


def test_the_reported_key_may_be_that_of_an_ignored_row(db):
    db.execute("ALTER TABLE orders ADD UNIQUE (item)")
    with db.raw.cursor() as cursor:
        cursor.execute("INSERT IGNORE INTO orders (item) VALUES ('ink'), ('paper')")
        assert cursor.lastrowid > db.value("SELECT MAX(id) FROM orders")


def test_mysql2(server, db):
    told = reported(server, db, "node", DRIVERS / "keys.js")
    for number in (BY_TRIGGER, IN_STATEMENT):
        for item in (f"query-{number}", f"execute-{number}"):
            assert told[item] == stored(db, item)
    assert told["selected-false"] != told["selected-true"] == [1278735254782615553]
    assert told[f"query-{WITHOUT_AUTO_INCREMENT}"] == [0]


def test_jdbc(server, db):
    told = reported(server, db, *JAVA, DRIVERS / "Keys.java")
    for number in (BY_TRIGGER, IN_STATEMENT):
        for way in ("single", "prepared", "batch", "rewritten"):
            assert told[f"{way}-{number}"] == stored(db, f"{way}-{number}")
    assert told[f"single-{WITHOUT_AUTO_INCREMENT}"] == []
    (last,) = stored(db, f"single-{SEVERAL_ROWS}")
    assert told[f"single-{SEVERAL_ROWS}"][0] == last

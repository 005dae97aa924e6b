"""What the MySQL and MariaDB tests share."""

import json
from contextlib import contextmanager

import pymysql
import pytest

from tests.harness import process
from tests.manual import blocks

DOCS = process.ROOT / "docs"
PAGES = {f"{path.parent.name}/{path.stem}": path.read_text() for path in DOCS.rglob("mysql*.md")}

ER_UNKNOWN_ERROR = 1105
ER_CANT_INITIALIZE_UDF = 1123
ER_WRONG_ARGUMENTS = 1210
ER_QUERY_INTERRUPTED = 1317
ER_SIGNAL_EXCEPTION = 1644

#: For a slow test of the library alone, whose result no server has a say in.
on_one_server = pytest.mark.only("mariadb$")


@contextmanager
def refused(text, code=ER_WRONG_ARGUMENTS):
    with pytest.raises(pymysql.MySQLError) as caught:
        yield
    assert text in caught.value.args[1]
    assert caught.value.args[0] == code


def generate(connection, call="snowflake_next(1, 3)", count=100):
    """One statement's values, in the order generated."""
    return connection.column(" UNION ALL ".join([f"SELECT {call}"] * count))


def decode(connection, key):
    return json.loads(connection.value("SELECT snowflake_decode(%s)", key))


def status(connection):
    return json.loads(connection.value("SELECT snowflake_status()"))


def name_of(connection):
    return connection.value("SELECT DATABASE()")


def recipes(page):
    """The SQL blocks of a page of the manual, in order."""
    return blocks("sql", PAGES[page])


def recipe(words):
    """The manual's only block with these words."""
    (block,) = [block for page in PAGES for block in recipes(page) if words in block]
    return block


def source_settings(server_id):
    """For a server that a replica can follow on loopback."""
    network = {"skip-networking": 0, "port": process.free_port()}
    return {"server-id": server_id, "log-bin": "log", **network}


def follow(replica, source):
    address = {"HOST": "'127.0.0.1'", "PORT": source.settings["port"], "USER": "'root'", "SSL": 0}
    if replica.is_mariadb:
        change, word = "CHANGE MASTER TO", "MASTER"
    else:
        change, word = "CHANGE REPLICATION SOURCE TO", "SOURCE"
    options = ", ".join(f"{word}_{name} = {value}" for name, value in address.items())
    with replica.connect() as admin:
        admin.execute(f"{change} {options}", "START REPLICA")


def catch_up(source, replica, name):
    source.execute(f"CREATE DATABASE {name}")
    process.wait_until(lambda: name in replica.column("SHOW DATABASES"), "the replica", 60)


def add_trigger(server, db, table, generator="snowflake_next(1, 3)"):
    server.add_trigger(name_of(db), table, generator)


def create_orders(server, db, generator="snowflake_next(1, 3)", name="orders"):
    """A table as the manual makes it."""
    db.execute(f"CREATE TABLE {name} (id BIGINT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(100))")
    add_trigger(server, db, name, generator)


def conversion(db, table):
    """The script that converts a table."""
    call = "CALL idgen.convert_plan(DATABASE(), %s, %s, 'no LAST_INSERT_ID', NULL)"
    return "\n".join(db.column(call, table, "snowflake_next(1, 3)"))


def findings(db):
    """What check_triggers says of each key in this connection's database."""
    prefix = f"{name_of(db)}."
    return {
        column.removeprefix(prefix): problem
        for column, problem, _ in db.rows("CALL idgen.check_triggers()")
        if column.startswith(prefix)
    }


@contextmanager
def user_with(server, *grants):
    """A connection of a user who may call the procedures, and has these grants."""
    with server.connect() as admin:
        admin.execute(
            "CREATE USER guest", "GRANT EXECUTE, CREATE TEMPORARY TABLES ON idgen.* TO guest"
        )
        try:
            admin.execute(*[f"GRANT {grant} TO guest" for grant in grants])
            with server.connect(user="guest") as guest:
                yield guest
        finally:
            admin.execute("DROP USER guest")

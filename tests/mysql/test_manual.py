"""The SQL of docs/mysql.md, and the tour."""

import re
import subprocess
import sys

import pytest
from mysql.helpers import PAGE, decode, recipes, refused

from harness import process
from harness.mysql import CRATE
from support import rising


@pytest.fixture
def output(server, db):
    """Runs the recipes that are meant for this server, and returns what they printed."""
    other = "-- MySQL" if server.is_mariadb else "-- MariaDB"
    script = "".join(block for block in recipes() if not block.startswith(other))
    printed = server.run_sql(script, "--skip-column-names", db.value("SELECT DATABASE()"))
    for shown in re.findall(r"^-- => (.*)$", script, re.MULTILINE):
        assert shown in printed.splitlines()
    return printed


def test_the_recipes_give_back_the_keys_that_they_stored(server, db, output):
    tables = ["orders", "carts"] if server.is_mariadb else ["orders"]
    for table in tables:
        keys = db.column(f"SELECT id FROM {table}")
        assert keys and all(decode(db, key)["worker"] == 3 for key in keys)
    for item in ("pen", "ink"):
        key = db.value("SELECT id FROM orders WHERE item = %s", item)
        assert str(key) in output.splitlines()


def test_the_trigger_keeps_a_given_key_and_fills_a_missing_one(db, output):
    db.execute("DELETE FROM orders", "INSERT INTO orders VALUES (7, 'a'), (NULL, 'b'), (0, 'c')")
    keys = db.column("SELECT id FROM orders ORDER BY item")
    assert keys[0] == 7 and rising(keys)


def test_the_uuid_recipes_store_keys_in_the_order_drawn(server, db, output):
    db.create_numbers(2000)
    for table in ["visits", "clicks"] if server.is_mariadb else ["visits"]:
        db.execute(f"DELETE FROM {table}", f"INSERT INTO {table} (page) SELECT n FROM numbers")
        assert db.column(f"SELECT page + 0 FROM {table} ORDER BY id") == list(range(1, 2001))


def test_a_server_id_beyond_the_layout_is_refused(db, output):
    db.execute("SET GLOBAL server_id = 1024")
    try:
        with refused("dc 32 is out of range"):
            db.execute("INSERT INTO events (what) VALUES ('x')")
    finally:
        db.execute("SET GLOBAL server_id = 1")


def test_a_bound_in_a_variable_uses_the_primary_key(server, db, output):
    db.create_numbers(2000)
    db.execute(
        "INSERT INTO orders (item) SELECT n FROM numbers",
        "SET @since = snowflake_floor(UTC_TIMESTAMP(3) + INTERVAL 1 HOUR)",
    )
    assert "range" in str(db.rows("EXPLAIN SELECT * FROM orders WHERE id >= @since"))


def test_the_uninstall_queries_find_triggers_and_defaults(server, db, output):
    name = db.value("SELECT DATABASE()")
    assert f"{name}\torders_key" in output.splitlines()
    assert (f"{name}\tcarts\tid" in output.splitlines()) == server.is_mariadb


def test_the_manual_lists_every_function():
    functions = re.findall(r"EXISTS (\w+)", (CRATE / "install.sql").read_text())
    assert functions and all(f"`{name}(" in PAGE for name in functions)


def test_the_tour_runs():
    command = [sys.executable, "-m", "harness.mysql_demo"]
    shown = subprocess.check_output(command, cwd=process.ROOT, stdin=subprocess.DEVNULL, text=True)
    assert "7e963853-8fce-3085-bb2c-8424745d73a2" in shown
    assert re.search(r"\|\s+100001 \|\s+100001 \|", shown)

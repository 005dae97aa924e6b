"""id_partition, and the manual's recipe, while others use the table."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from tests.harness.process import ROOT, wait_until
from tests.partition.helpers import Table, bounds, id_partition, warnings_of
from tests.support import DAY, HOUR, fails, owned_database, running, wait_for_event

CALL = "SELECT count(*) FROM id_partition('events', '1 year', '2 years', '0', drop_old => true)"


@pytest.fixture
def table(db):
    table = Table(db)
    table.add("old", "2020-01-01", "2021-01-01")
    return table


@pytest.fixture
def other(server, db):
    with server.connect(db.info.dbname) as connection:
        yield connection


@pytest.fixture
def watcher(server):
    with server.connect() as connection:
        yield connection


@contextmanager
def writers(server, dbname, statement):
    """Repeats an insert on two connections. Gives the keys so far, and a way to wait for more."""
    keys, stop = [], Event()

    def write():
        with server.connect(dbname) as db:
            while not stop.wait(0.002):
                keys.append(db.execute(statement, prepare=True).fetchone()[0])

    def wait_for_more():
        goal = len(keys) + 10
        wait_until(lambda: len(keys) >= goal or any(job.done() for job in jobs), "inserts")

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(write) for _ in range(2)]
        try:
            wait_for_more()
            yield keys, wait_for_more
        finally:
            stop.set()
        for job in jobs:
            job.result()


def test_making_partitions_neither_waits_for_writers_nor_stops_them(db, table, other):
    table.partition("1 year", "1 year")
    for connection in (db, other):
        connection.execute("SET lock_timeout = '5s'")
    with other.transaction(), db.transaction():
        other.execute("INSERT INTO events DEFAULT VALUES; SELECT FROM events")
        assert table.partition("1 year", "3 years")
        other.execute("INSERT INTO events DEFAULT VALUES; DELETE FROM events")


def test_lock_timeout_ends_the_call_with_nothing_changed(db, table, other):
    db.execute("SET lock_timeout = '50ms'")
    with other.transaction():
        other.execute("SELECT FROM events")
        with fails("55P03"):
            db.execute(CALL)
        other.execute("LOCK TABLE events IN SHARE UPDATE EXCLUSIVE MODE; LOCK TABLE old")
        with fails("55P03"):
            table.partition()
        assert table.partition(dry_run=True)
    assert list(table.bounds()) == ["old"]


@pytest.mark.parametrize("level", ["read committed", "repeatable read", "serializable"])
def test_two_calls_at_once_do_the_work_once(db, table, other, watcher, level):
    other.execute(f"SET default_transaction_isolation = '{level}'")
    db.execute("BEGIN")
    assert db.value(CALL) > 0
    made = table.bounds()
    with running(other, CALL) as second:
        wait_for_event(watcher, other, "Lock")
        db.execute("COMMIT")
        if level == "read committed":
            assert second.result() == 0
        else:
            with fails("40001", "again"):
                second.result()
    assert other.value(CALL) == 0
    assert table.bounds() == made and len(made) == 3


def test_a_query_on_its_way_to_the_default_partition_is_no_deadlock(db, table, other, watcher):
    db.execute("CREATE TABLE rest PARTITION OF events DEFAULT")
    other.execute("BEGIN; SELECT FROM ONLY events")
    with running(db, CALL) as call:
        wait_for_event(watcher, db, "Lock")
        other.execute("SELECT FROM events; COMMIT")
        assert call.result() > 0


def test_an_unfinished_detach_is_left_to_its_owner(db, table, other):
    with other.transaction():
        other.execute("SELECT FROM events")
        db.execute("SET lock_timeout = '500ms'")
        with fails("55P03"):
            db.execute("ALTER TABLE events DETACH PARTITION old CONCURRENTLY")
    warnings = warnings_of(db)
    db.execute("RESET lock_timeout; SET default_transaction_isolation = 'repeatable read'")
    assert db.value(CALL) > 0
    assert "DETACH PARTITION public.old FINALIZE" in warnings[0]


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


@pytest.mark.parametrize("layout", ["twitter", "v7"])
def test_no_insert_fails_or_is_lost_while_partitions_come_and_go(faked, layout):
    db = faked.create_database()
    table = Table(db, layout)
    db.execute("CREATE TABLE rest PARTITION OF events DEFAULT")
    table.partition("1 hour", "2 hours")
    insert = "INSERT INTO events DEFAULT VALUES RETURNING id"
    with writers(faked, db.info.dbname, insert) as (keys, wait_for_more):
        for hour in range(1, 7):
            faked.set_clock(hour * HOUR)
            table.partition("1 hour", "2 hours", keep="2 hours")
            wait_for_more()
    tables = db.column("SELECT relname FROM pg_class WHERE relname ~ '^events_' AND relkind = 'r'")
    assert sorted(key for name in tables for key in db.column(f"TABLE {name}")) == sorted(keys)
    assert len(set(tables) - set(table.bounds())) >= 4


def recipe():
    """The manual's example tables, and its steps."""
    page = (ROOT / "docs/guides/partitions.md").read_text()
    section = page.split("## Partitioning a live table")[1].split("\n## ")[0]
    return re.findall(r"```sql\n(.*?)```", section, re.DOTALL)


def test_the_manuals_recipe_gives_way_to_a_client_that_locks_in_the_other_order(server, db, other):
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
def test_the_manuals_recipe_keeps_row_security_as_it_was(server, db, security):
    setup, *steps = recipe()
    db.execute(f"{setup} ALTER TABLE orders {security} ROW LEVEL SECURITY")
    flags = "SELECT relrowsecurity, relforcerowsecurity FROM pg_class WHERE relname = 'orders'"
    before = db.row(flags)
    server.run_sql("".join(steps), db.info.dbname)
    assert "orders_old" in bounds(db, "orders") and db.row(flags) == before


def test_the_manuals_recipe_partitions_a_table_under_load(faked):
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

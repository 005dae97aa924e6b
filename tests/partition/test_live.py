"""id_partition while others use the table."""

import pytest

from tests.partition.helpers import Table, warnings_of, writers
from tests.support import HOUR, fails, owned_database, running, wait_for_event

CALL = "SELECT count(*) FROM id_partition('events', '1 year', '2 years', '0', drop_old => true)"


@pytest.fixture
def table(db):
    table = Table(db)
    table.add("old", "2020-01-01", "2021-01-01")
    return table


@pytest.fixture
def watcher(server):
    with server.connect() as connection:
        yield connection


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


def test_a_reference_that_is_hidden_while_the_call_waits_keeps_its_partition(new_server):
    server = new_server()
    db, other = owned_database(server), server.connect("shop", "shop")
    db.execute(server.install_script())
    table = Table(db)
    table.add("old", "2020-01-01", "2021-01-01")
    table.insert("2020-06-01")
    db.execute("CREATE TABLE notes (event bigint REFERENCES events)")
    table.partition("1 year", "2 years")
    other.execute("BEGIN; INSERT INTO notes SELECT id FROM events")
    with running(db, CALL) as call:
        wait_for_event(server.connect(), db, "Lock")
        other.execute("ALTER TABLE notes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        other.execute("COMMIT")
        call.result(30)
    assert "old" in table.bounds() and len(db.rows("TABLE events")) == 1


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

"""id_partition and the converter take their locks without failing or stalling any client."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from tests.harness.process import wait_until
from tests.partition.helpers import Table
from tests.support import fails, running, wait_for_event

pytestmark = pytest.mark.contract

#: Transactions that lock the tables in different orders.
CLIENTS = [
    "INSERT INTO lines VALUES ((SELECT max(id) FROM events))",
    "INSERT INTO events DEFAULT VALUES; INSERT INTO lines VALUES (NULL)",
    "INSERT INTO lines VALUES (NULL); INSERT INTO events (kind) VALUES (1)",
    "UPDATE kinds SET id = id WHERE false; INSERT INTO events DEFAULT VALUES",
]
KINDS = "CREATE TABLE kinds (id int PRIMARY KEY); INSERT INTO kinds VALUES (1)"
CALLS = {
    "making": "SELECT count(*) FROM id_partition('events', '1 year', '2 years')",
    "retiring": "SELECT count(*) FROM id_partition('events', '1 year', '0', '0', false, true)",
    "converting": "SELECT count(*) FROM snowflake_convert('events', 'id', 1, 3)",
}


def create(db, work):
    db.execute(KINDS)
    if work == "converting":
        db.execute("CREATE TABLE events (id serial PRIMARY KEY, kind int REFERENCES kinds)")
    else:
        table = Table(db, more=", kind int REFERENCES kinds")
        table.add("old", "2020-01-01", "2021-01-01")
        table.partition("1 year", "1 day")
    db.execute("CREATE TABLE lines (event bigint REFERENCES events)")


@contextmanager
def clients(server, db):
    """Runs each of CLIENTS over and over. An error in any of them fails the test."""
    stop, done = Event(), []

    def work(transaction):
        with server.connect(db.info.dbname) as client:
            while not stop.wait(0.001):
                done.append(client.execute(transaction))

    with ThreadPoolExecutor(len(CLIENTS)) as pool:
        jobs = [pool.submit(work, transaction) for transaction in CLIENTS]
        try:
            wait_until(lambda: len(done) > 40, "the clients")
            yield
        finally:
            stop.set()
    for job in jobs:
        job.result()


@pytest.fixture
def other(server, db):
    with server.connect(db.info.dbname) as connection:
        yield connection


@pytest.mark.parametrize("work", CALLS)
def test_no_busy_client_fails(server, db, work):
    create(db, work)
    with clients(server, db):
        for _ in range(5):
            with db.transaction(force_rollback=True):
                assert db.value(CALLS[work]) > 0


@pytest.mark.parametrize("work", CALLS)
@pytest.mark.parametrize("order", [1, -1], ids=["lines first", "events first"])
def test_a_client_that_locks_in_either_order_is_let_through(server, db, other, work, order):
    create(db, work)
    first, second = ["INSERT INTO lines VALUES (NULL)", "INSERT INTO events DEFAULT VALUES"][
        ::order
    ]
    other.execute(f"BEGIN; INSERT INTO kinds VALUES (2); {first}")
    with server.connect() as watcher, running(db, CALLS[work]) as call:
        wait_for_event(watcher, db, "Lock")
        other.execute(f"{second}; COMMIT")
        assert call.result() > 0


@pytest.mark.parametrize("work", ["retiring", "converting"])
def test_an_insert_does_not_queue_behind_the_wait_for_a_long_reader(server, db, other, work):
    create(db, work)
    other.execute("BEGIN; SELECT FROM events")
    with server.connect(db.info.dbname) as client, running(db, CALLS[work]) as call:
        wait_for_event(client, db, "Lock")
        client.execute("SET lock_timeout = '20s'; INSERT INTO events DEFAULT VALUES")
        assert not call.done()
        other.execute("COMMIT")
        assert call.result() > 0


def test_a_client_that_takes_a_number_before_it_inserts_is_let_through(server, db, other):
    create(db, "converting")
    other.execute("BEGIN; SELECT nextval('events_id_seq')")
    with server.connect() as watcher, running(db, CALLS["converting"]) as call:
        wait_for_event(watcher, db, "Lock")
        other.execute("INSERT INTO events VALUES (1); COMMIT")
        assert call.result() > 0


def test_calls_on_two_linked_tables_at_once_both_end(server, db, other):
    tables = [Table(db), Table(other, name="notes", more=", event bigint REFERENCES events")]
    with ThreadPoolExecutor(2) as pool:
        for years in range(5):
            jobs = [pool.submit(table.partition, "1 year", f"{years} years") for table in tables]
            assert all(job.result() for job in jobs)


def test_a_caller_that_holds_what_a_client_waits_for_gives_way(server, db, other):
    create(db, "retiring")
    db.execute("BEGIN; LOCK kinds")
    other.execute("BEGIN; SET deadlock_timeout = '1min'; SELECT FROM events")
    with server.connect() as watcher, running(other, "SELECT count(*) FROM kinds") as client:
        wait_for_event(watcher, other, "Lock")
        with fails("40P01", "a transaction of its own"):
            db.execute(CALLS["retiring"])
        assert client.result() == 1


def test_the_callers_lock_timeout_limits_all_tries_and_outlasts_the_call(db, other):
    create(db, "converting")
    db.execute("SET lock_timeout = '700ms'")
    with other.transaction():
        other.execute("SELECT FROM events")
        with fails("55P03", "public.events"):
            db.execute(CALLS["converting"])
    with db.transaction():
        db.execute(CALLS["converting"])
        assert db.value("SHOW lock_timeout") == "700ms"


@pytest.mark.extension_only
def test_autovacuum_gives_way(new_server):
    db = new_server({"autovacuum_naptime": 1}).create_database()
    create(db, "converting")
    db.execute("""
        ALTER TABLE events
            SET (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
        INSERT INTO events SELECT FROM generate_series(1, 100000);
    """)
    db.execute("DELETE FROM events WHERE id % 50 = 0")
    vacuums = "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^autovacuum.*events'"
    wait_until(lambda: db.value(vacuums), "autovacuum")
    db.execute("SET lock_timeout = '30s'")
    assert db.value(CALLS["converting"]) > 0


@pytest.mark.long
@pytest.mark.extension_only
def test_a_reader_that_never_ends_keeps_no_partition_from_being_made(db, other):
    table = Table(db)
    table.add("old", "2020-01-01", "2021-01-01")
    other.execute("BEGIN; SELECT FROM events")
    assert table.partition("1 year", keep="0")
    assert len(table.bounds()) == 2

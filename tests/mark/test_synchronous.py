"""No ID is returned until its mark has reached the synchronous standby."""

import re
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest

from tests.support import HOUR, NEXT, T, fails, generate, rising, running, wait_for_event


@pytest.fixture
def pair(new_server):
    """A primary, and its synchronous standby, which is down."""
    primary = new_server({"wal_keep_size": "64MB"}, fake_clock=True)
    primary.create_database("shop").execute("CREATE EXTENSION postgres_fdw")
    standby = new_server(source=primary, fake_clock=True, start=False).follow(primary)
    primary.make_synchronous()
    standby.stop()
    return primary, standby


def test_keys_written_through_postgres_fdw_are_not_repeated_after_a_failover(pair, new_server):
    primary, standby = pair
    remote = new_server()
    remote.connect().execute("CREATE TABLE t (id bigint PRIMARY KEY)")
    standby.start()
    db = primary.connect("shop")
    db.execute(f"""
        CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{remote.folder}', dbname 'postgres');
        CREATE USER MAPPING FOR postgres SERVER remote OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE t (id bigint DEFAULT {NEXT}) SERVER remote;
    """)
    insert = "INSERT INTO t SELECT FROM generate_series(1, 100) RETURNING id"
    ids = db.column(insert)

    standby.stop()
    primary.set_clock(60)
    with running(db, "INSERT INTO t DEFAULT VALUES RETURNING id") as result:
        wait_for_event(primary.connect(), db, "IPC")
        primary.crash()
        with pytest.raises(psycopg.OperationalError):
            result.result(30)
        db.close()

    standby.set_clock(-HOUR)
    standby.start().promote()
    db = standby.connect("shop")
    assert db.column("SELECT id FROM t ORDER BY id") == ids
    assert rising(ids + db.column(insert))


@pytest.mark.parametrize("level", ["on", "remote_write", "remote_apply"])
def test_a_generate_waits_for_the_standby_and_then_has_the_clocks_time(pair, level):
    primary, standby = pair
    db = primary.connect("shop", options=f"-c synchronous_commit={level}")
    with running(db, f"SELECT snowflake_time({NEXT}) - clock_timestamp()") as result:
        wait_for_event(primary.connect(), db, "IPC")
        primary.set_clock(20)
        standby.start()
        assert -timedelta(seconds=10) < result.result(60) <= timedelta(0)
    # The outage has not pushed the mark ahead, which would be the lead after a crash.
    assert db.value("SELECT mark - now() FROM snowflake_status") < timedelta(seconds=10)


@pytest.mark.parametrize("quiet", ["warning", "error"])
def test_a_cancelled_wait_leaves_the_mark_unused(pair, quiet):
    primary, standby = pair
    # Frozen, so that the mark of the cancelled call would serve every later one.
    primary.set_clock(T)
    watcher, db, other = (primary.connect("shop") for _ in range(3))
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute(f"SET log_min_messages = {quiet}; SET client_min_messages = {quiet}")
    for waiter in [db, db, other]:
        with running(waiter, f"SELECT {NEXT}") as result:
            wait_for_event(watcher, waiter, "IPC")
            assert watcher.value("SELECT count(*) FROM pg_locks WHERE objid = 0") == 0
            waiter.cancel()
            with fails("57014", "user request"):
                result.result(30)
    assert watcher.value("SELECT reservations FROM snowflake_status") == 1
    with fails("55000", "has not generated"):
        db.value("SELECT snowflake_lastval()")
    assert notices == [] and "committed locally" not in primary.log.read_text()

    primary.set_clock(0)
    db.execute("SET pg_idgen.max_clock_skew = '9999d'")
    standby.start()
    assert rising(generate(db, 2))


def test_connections_that_wait_for_one_mark_are_queued_for_different_records(pair):
    """A server that is built with assertions crashes otherwise."""
    primary, standby = pair
    primary.set_clock(T)
    watcher, *waiters = (primary.connect("shop") for _ in range(4))

    def awaited(db):
        title = Path(f"/proc/{db.info.backend_pid}/cmdline").read_text()
        return re.search(r"waiting for (\w+/\w+)", title)[1]

    with ExitStack() as stack:
        results, positions = [], set()
        for db in waiters:
            results.append(stack.enter_context(running(db, f"SELECT {NEXT}")))
            wait_for_event(watcher, db, "IPC")
            positions.add(awaited(db))
        standby.start()
        assert len({result.result(60) for result in results}) == 3
    assert len(positions) == 3
    assert watcher.value("SELECT reservations FROM snowflake_status") == 1


def test_a_generate_waits_though_the_last_transaction_of_its_millisecond_did_not(pair):
    primary, _ = pair
    primary.set_clock(T)
    db = primary.connect("shop", options="-c synchronous_commit=local")
    generate(db), generate(db)
    db.execute("SET synchronous_commit = on")
    with running(db, f"SELECT {NEXT}"):
        wait_for_event(primary.connect(), db, "IPC")


def test_a_timeout_and_a_termination_end_the_wait(pair):
    primary, _ = pair
    watcher, db = primary.connect(), primary.connect("shop")
    db.execute("SET statement_timeout = '200ms'")
    with fails("57014", "statement timeout"):
        generate(db)
    db.execute("RESET statement_timeout")
    with running(db, f"SELECT {NEXT}") as result:
        wait_for_event(watcher, db, "IPC")
        watcher.execute("SELECT pg_terminate_backend(%s)", [db.info.backend_pid])
        with fails("57P01"):
            result.result(30)


def test_it_waits_only_where_a_commit_would_even_for_a_mark_that_it_has_used(pair):
    primary, _ = pair
    primary.set_clock(T)
    db = primary.connect("shop")
    for level in ["off", "local"]:
        db.execute(f"SET synchronous_commit = {level}")
        assert rising(generate(db, 2))
    db.execute("RESET synchronous_commit")
    assert rising(generate(db, 2, "uuid_v7()"))
    with running(db, f"SELECT {NEXT}"):
        wait_for_event(primary.connect(), db, "IPC")


def test_a_logical_subscriber_can_be_the_synchronous_standby(new_server):
    primary, subscriber = new_server({"wal_level": "logical"}), new_server()
    db = primary.create_database("shop")
    db.execute("CREATE PUBLICATION p")
    subscriber.connect().execute(
        f"CREATE SUBSCRIPTION s CONNECTION '{primary.conninfo('shop')}' PUBLICATION p"
    )
    primary.make_synchronous()
    db.execute("SET statement_timeout = '8s'")
    assert rising(generate(db, 2))

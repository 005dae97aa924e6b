"""Who waits for whom around the mark, and what ends the wait."""

import time

import pytest

from tests.support import (
    NEXT,
    T,
    fails,
    generate,
    rising,
    running,
    together,
    visitor,
    wait_for_event,
)

#: Each flush of WAL takes a tenth of a second, and the log tells of every wait for a lock.
SLOW_DISK = {
    "fsync": "on",
    "commit_delay": 100_000,
    "commit_siblings": 0,
    "log_lock_waits": "on",
    "deadlock_timeout": "20ms",
}
MARK_LOCKS = "SELECT mode FROM pg_locks WHERE relation = 'idgen_private.mark'::regclass"


def test_a_slow_disk_fails_no_insert_under_lock_timeout(new_server):
    # The server's timeouts are not reliable under a moved clock, so this one is real.
    server = new_server(SLOW_DISK)
    admin = server.create_database("shop")
    admin.execute(f"CREATE TABLE t (id bigint DEFAULT {NEXT})")
    connections = [server.connect("shop") for _ in range(3)]
    for db in connections:
        # The first row extends the table, which takes a lock of the server's own.
        db.execute("INSERT INTO t DEFAULT VALUES; SET lock_timeout = '5ms'")
    for _ in range(5):
        # The next ID has to write the mark anew.
        admin.execute("SELECT setval('idgen_private.mark', 0)")
        together(lambda db: db.execute("INSERT INTO t DEFAULT VALUES"), connections)
    assert "still waiting for ExclusiveLock on object 0" in server.log.read_text()
    assert admin.value("SELECT count(DISTINCT id) FROM t") == 18


def test_a_wait_for_the_disk_ends_by_cancel_or_statement_timeout_alone(new_server, add_probes):
    server = new_server()
    stalled, db = server.create_database("shop"), server.connect("shop")
    add_probes(stalled)
    db.execute("CREATE TABLE t (); SET lock_timeout = '10ms'")

    def assert_lock_timeout_still_works():
        with stalled.transaction(), fails("55P03"):
            stalled.execute("LOCK t")
            db.execute("SET LOCAL statement_timeout = '30s'; SELECT FROM t")

    with stalled.transaction():
        stalled.execute("SELECT hold_private_lock()")
        with fails("57014", "statement timeout"):
            db.execute(f"SET LOCAL statement_timeout = '200ms'; SELECT {NEXT}")
        with running(db, f"SELECT {NEXT}") as result:
            wait_for_event(server.connect(), db, "Lock")
            time.sleep(0.1)
            db.cancel()
            with fails("57014", "user request"):
                result.result(30)
    assert_lock_timeout_still_works()
    assert rising(generate(db, 2))
    assert_lock_timeout_still_works()


def test_lock_timeout_ends_a_wait_behind_ddl_on_the_mark(new_server):
    server = new_server()
    admin, db = server.create_database("shop"), server.connect("shop")
    db.execute("SET lock_timeout = '10ms'")
    with admin.transaction(), fails("55P03"):
        admin.execute("ALTER SEQUENCE idgen_private.mark NO CYCLE")
        generate(db)


def test_moving_the_mark_leaves_a_transaction_no_id_and_no_lock(faked):
    admin = faked.create_database("shop")
    db = visitor(faked, "shop")
    faked.set_clock(T)
    with db.transaction():
        generate(db)
        assert admin.value("SELECT reservations FROM snowflake_status") == 1
        assert db.value("SELECT pg_current_xact_id_if_assigned()") is None
        assert admin.column(MARK_LOCKS) == []


@pytest.mark.parametrize(
    "ddl",
    [
        "DROP EXTENSION pg_idgen; CREATE EXTENSION pg_idgen",
        "ALTER SEQUENCE idgen_private.mark NO CYCLE",
    ],
    ids=["drop", "alter"],
)
def test_ddl_does_not_queue_behind_a_transaction_that_moved_the_mark(new_server, ddl):
    server = new_server()
    admin, db = server.create_database("shop"), server.connect("shop")
    with db.transaction():
        ids = generate(db)
        admin.execute(f"SET lock_timeout = '5s'; {ddl}")
        assert rising(ids + generate(server.connect("shop")))


@pytest.mark.parametrize(
    ("statement", "ddl"),
    [
        ("SELECT * FROM idgen_private.mark", "DROP EXTENSION pg_idgen"),
        ("SELECT * FROM snowflake_status", "DROP EXTENSION pg_idgen"),
        ("SELECT * FROM pg_sequences", "ALTER SEQUENCE idgen_private.mark NO CYCLE"),
        ("SELECT FROM keyed", "DROP EXTENSION pg_idgen CASCADE"),
    ],
    ids=["mark", "status", "pg_sequences", "table"],
)
def test_generators_wait_behind_queued_ddl_until_it_is_cancelled(faked, statement, ddl):
    """The exception that docs/reference/guarantees.md states."""
    admin = faked.create_database("shop")
    reader, db, watcher = (faked.connect("shop") for _ in range(3))
    if "CASCADE" in ddl:
        admin.execute(f"CREATE TABLE keyed (id bigint DEFAULT {NEXT})")
    with reader.transaction():
        reader.execute(statement)
        ids = generate(db)
        # The next ID has to move the mark.
        faked.set_clock(10)
        with running(admin, ddl):
            wait_for_event(watcher, admin, "Lock")
            with running(db, f"SELECT {NEXT}") as result:
                wait_for_event(watcher, db, "Lock")
                admin.cancel()
                assert rising([*ids, result.result(30)])

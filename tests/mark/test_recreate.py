"""DROP and CREATE EXTENSION under generators that have cached its mark."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psycopg
import pytest

from tests.harness.process import wait_until
from tests.support import HOUR, T, generate, rising, running, wait_for_event

RECREATE = "DROP EXTENSION pg_idgen; CREATE EXTENSION pg_idgen"
#: LOCK refuses a materialized view. This changes nothing, and locks no other object.
LOCK_HISTORY = "ALTER MATERIALIZED VIEW idgen_private.node_history SET TABLESPACE pg_default"
COVERED = "SELECT mark > snowflake_time(snowflake_lastval()) FROM snowflake_status"


def after_a_crash(server, clock):
    server.crash()
    server.set_clock(clock)
    return generate(server.start().connect("shop"))


def test_ids_keep_rising_while_the_extension_is_dropped_and_created(faked):
    admin, stop = faked.create_database("shop"), Event()
    loads = [(faked.connect("shop", prepare_threshold=None), []) for _ in range(3)]

    def work(db, ids):
        while not stop.is_set():
            try:
                ids += generate(db, 50)
            except (psycopg.errors.UndefinedFunction, psycopg.errors.UndefinedObject):
                pass
            except psycopg.errors.InternalError_ as error:
                # The server's own report of a function that went between parsing and running.
                assert "cache lookup failed for function" in str(error)

    with ThreadPoolExecutor(len(loads)) as pool:
        results = [pool.submit(work, *load) for load in loads]
        try:
            for turn in range(10):
                for command in RECREATE.split(";") if turn % 2 else [RECREATE]:
                    admin.execute(command)
                total = sum(len(ids) for _, ids in loads)
                wait_until(lambda n=total: sum(len(ids) for _, ids in loads) > n + 500, "more IDs")
        finally:
            stop.set()
        for result in results:
            result.result()

    everything = [id for _, ids in loads for id in ids]
    assert len(set(everything)) == len(everything) and all(rising(ids) for _, ids in loads)
    assert max(everything) < after_a_crash(faked, -HOUR)[0]


@pytest.mark.parametrize("drop_comes_second", [True, False], ids=["mark-first", "history-first"])
def test_a_first_id_and_a_drop_never_deadlock(new_server, drop_comes_second):
    """Both lock the mark and the history of nodes. A drop may take the two in either order."""
    server = new_server()
    admin = server.create_database("shop")
    holder, db, watcher = (server.connect("shop") for _ in range(3))
    before = generate(admin)
    holder.execute(f"BEGIN; {LOCK_HISTORY}")
    # A node that the database has not used yet needs a record, and so the mark's lock.
    with running(db, "SELECT snowflake_next(1, 4)") as first:
        wait_for_event(watcher, db, "Lock")
        if drop_comes_second:
            with running(admin, f"SELECT 1; {RECREATE}") as recreated:
                wait_for_event(watcher, admin, "Lock")
                holder.execute("COMMIT")
                recreated.result(30)
        else:
            holder.execute(f"{RECREATE}; COMMIT")
        assert rising([*before, first.result(30)])
    assert watcher.rows("SELECT dc, worker FROM idgen_private.node_history") == [(1, 4)]


def test_dropping_and_creating_keeps_the_mark_before_any_new_id(faked):
    db = faked.create_database("shop")
    ids = generate(db, 10)
    faked.create_database().execute("SELECT snowflake_reset(true)")
    db.execute(RECREATE)
    assert rising(ids + after_a_crash(faked, -HOUR))


def test_a_rolled_back_create_leaves_no_cached_mark(faked):
    db = faked.create_database("shop", extension=False)
    faked.set_clock(T)
    with db.transaction(force_rollback=True):
        db.execute("CREATE EXTENSION pg_idgen")
        ids = generate(db, 10)
    with db.transaction():
        with db.transaction(force_rollback=True):
            db.execute("CREATE EXTENSION pg_idgen")
            ids += generate(db, 10)
        db.execute("CREATE EXTENSION pg_idgen")
        ids += generate(db, 10)
    assert db.value(COVERED)
    assert rising(ids + after_a_crash(faked, T))


def test_restarting_the_sequence_within_a_transaction_is_noticed(faked):
    db = faked.create_database("shop")
    faked.set_clock(T)
    with db.transaction():
        ids = generate(db, 10)
        db.execute("ALTER SEQUENCE idgen_private.mark RESTART")
        ids += generate(db, 10)
    assert db.value(COVERED)
    assert rising(ids + after_a_crash(faked, T))

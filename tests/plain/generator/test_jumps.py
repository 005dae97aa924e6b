"""Many connections, and one that is held up, cancelled or killed as it moves a counter."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy
import psycopg
import pytest

from tests.harness import plain as edition
from tests.harness.process import wait_until
from tests.support import (
    NEXT,
    distinct,
    fails,
    fetch_all,
    generate,
    rising,
    running,
    together,
    wait_for_event,
)

# Four IDs fill a tick, so nearly every call meets a jump.
NARROW = "snowflake_next(0, 0, 'epoch=2024-01-01 time=41 sequence=2')"
LONG = pytest.mark.long


@pytest.fixture
def connect(server, db):
    """Makes more of the owner's connections to `db`."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(server.connect(db.info.dbname, db.info.user))


@pytest.mark.parametrize(
    ("connections", "call", "each"),
    [
        (8, NEXT, 10_000),
        (8, NARROW, 400),
        (8, "uuid_v7()", 1500),
        (8, "uuid_v6()", 1500),
        pytest.param(8, NEXT, 60_000, marks=LONG),
        pytest.param(64, NEXT, 7500, marks=LONG),
        pytest.param(64, NARROW, 100, marks=LONG),
    ],
)
def test_connections_never_repeat_and_each_sees_its_ids_rise(connect, connections, call, each):
    batches = together(lambda c: fetch_all(c, call, each), [connect() for _ in range(connections)])
    assert distinct(batches) == connections * each
    assert all((batch[1:] > batch[:-1]).all() for batch in batches)


def test_layouts_that_share_a_counter_never_repeat_or_misorder(connect):
    layouts = [
        *("twitter", "tsid", "instagram", "js53", "sonyflake"),
        "epoch=2024-01-01T00:00:00.003Z tick=7ms time=39 sequence=20",
        "epoch=2024-01-01T00:00:00.050Z tick=100ms time=35 sequence=10",
        "epoch=2024-01-01T00:00:00.999Z tick=101ms time=35 sequence=28",
    ]
    calls = ", ".join(f"snowflake_next(0, 0, '{layout}')" for layout in layouts[::2])
    others = ", ".join(f"snowflake_next(0, 0, '{layout}')" for layout in layouts[1::2])

    def work(client):
        rows = [
            client.rows(f"SELECT {some} FROM generate_series(1, 40)")
            for some in (calls, others) * 3
        ]
        return numpy.hstack([numpy.vstack(rows[::2]), numpy.vstack(rows[1::2])])

    clients = [connect() for _ in range(4)]
    first, second = together(work, clients), together(work, clients)
    assert all((numpy.diff(ids, axis=0) > 0).all() for ids in first + second)
    assert (numpy.vstack(first).max(axis=0) < numpy.vstack(second).min(axis=0)).all()
    for ids in numpy.vstack(first + second).T:
        assert len(set(ids)) == len(ids) == 960


@pytest.mark.parametrize("call", [NEXT, NARROW, "uuid_v1_to_v6(uuid_v1())", "ulid_next()"])
def test_two_connections_in_alternation_rise_strictly(connect, call):
    assert rising(each.value(f"SELECT {call}") for each in [connect(), connect()] * 150)


@pytest.fixture
def pause_at(db, connect):
    """Gives a connection whose next jump stops just before or after its setval, until `db` calls
    pg_advisory_unlock(1). The counter is an hour ahead, so that the clock plays no part."""
    db.execute("""
        CREATE FUNCTION paused_setval(counter regclass, value bigint) RETURNS bigint
        LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM pg_advisory_xact_lock(1) WHERE current_setting('test.pause', true) = 'before';
            PERFORM setval(counter, value);
            PERFORM pg_advisory_xact_lock(1) WHERE current_setting('test.pause', true) = 'after';
            RETURN value;
        END $$;
        SELECT pg_advisory_lock(1);
    """)
    step = db.value("SELECT pg_get_functiondef('idgen_private.step'::regproc)")
    assert step.count(" setval(") == 1
    db.execute(step.replace(" setval(", " public.paused_setval("))

    def pause_at(moment, number=4095):
        db.execute(f"""
            SELECT setval(counter,
                          ((extract(epoch FROM now()) * 1000 + 3600000)::bigint << 20) + {number})
            FROM unnest(ARRAY['idgen_private.live_1ms', 'idgen_private.counter_1ms']) counter
        """)
        jumper = connect()
        jumper.execute(f"SET test.pause = {moment}")
        return jumper

    return pause_at


def test_a_jump_that_is_held_up_never_takes_the_counter_back(db, connect, pause_at):
    jumper, other = pause_at("before"), connect()
    other.execute("SET lock_timeout = '1ms'")
    with running(jumper, f"SELECT {NEXT}") as jumped:
        wait_for_event(db, jumper, "Lock")
        with running(other, f"SELECT array_agg({NEXT}) FROM generate_series(1, 10)") as waited:
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND pid = %s"
            pid = other.info.backend_pid
            wait_until(lambda: waited.done() or db.value(waiting, [pid]), "the other draw")
            db.execute("SELECT pg_advisory_unlock(1)")
            assert rising([jumped.result(30), *waited.result(30), *generate(db, 10)])


def test_nor_does_it_when_failed_generates_have_used_up_the_gap(db, pause_at):
    jumper = pause_at("before", number=2**20 - 3)
    with running(jumper, f"SELECT {NEXT}") as jumped:
        wait_for_event(db, jumper, "Lock")
        meanwhile = generate(db, 10)
        db.execute("SELECT pg_advisory_unlock(1)")
        assert rising([*meanwhile, jumped.result(30), *generate(db, 10)])


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize(("end", "sqlstate"), [("cancel", "57014"), ("terminate", "57P01")])
def test_a_jump_that_is_ended_leaves_nothing_to_mend(db, pause_at, moment, end, sqlstate):
    jumper = pause_at(moment, number=4090)
    ids = generate(db, 5)
    jumper.execute("BEGIN")
    with running(jumper, f"SELECT {NEXT}") as jumped:
        wait_for_event(db, jumper, "Lock")
        ids += generate(db, 5 * (moment == "after"))
        db.execute(f"SELECT pg_{end}_backend({jumper.info.backend_pid})")
        with fails(sqlstate):
            jumped.result(30)
    db.execute("SET statement_timeout = '60s'")
    assert rising(ids + generate(db, 4100))


def test_a_wait_for_the_turn_can_be_cancelled(db, connect, pause_at):
    jumper, other = pause_at("before"), connect()
    with running(jumper, f"SELECT {NEXT}"):
        wait_for_event(db, jumper, "Lock")
        with running(other, f"SELECT {NEXT}") as waited:
            wait_for_event(db, other, "Lock")
            other.cancel()
            with fails("57014"):
                waited.result(30)


@pytest.mark.parametrize("strikes", [30, pytest.param(200, marks=LONG)])
def test_cancels_and_kills_under_load_repeat_nothing(db, connect, strikes):
    batches, done = [[] for _ in range(4)], []

    def work(ids):
        client = connect()
        while not done:
            try:
                ids += generate(client, 20, NARROW)
            except psycopg.OperationalError:
                client = connect() if client.broken else client

    strike = """
        SELECT CASE WHEN %s THEN pg_terminate_backend(pid) ELSE pg_cancel_backend(pid) END
        FROM pg_stat_activity
        WHERE datname = current_database() AND query LIKE 'SELECT snowflake%%' AND state = 'active'
        ORDER BY random() LIMIT 1
    """
    with ThreadPoolExecutor(len(batches)) as pool:
        results = [pool.submit(work, ids) for ids in batches]
        try:
            for turn in range(strikes):
                goal = sum(map(len, batches)) + 40
                wait_until(lambda goal=goal: sum(map(len, batches)) >= goal, "more IDs")
                db.execute(strike, [turn % 10 == 0])
        finally:
            done.append(True)
        for result in results:
            result.result()
    every = [id for ids in batches for id in ids]
    assert len(set(every)) == len(every) and all(ids == sorted(ids) for ids in batches)


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_open_transactions_take_turns_and_block_nobody(db, connect, level):
    db.execute("SELECT snowflake_configure(1, 3)")
    pair = [connect(), connect()]
    for each in pair:
        each.execute(f"SET statement_timeout = '30s'; BEGIN ISOLATION LEVEL {level}; SELECT 1")
    ids = []
    for each in pair * 10:
        each.execute("SAVEPOINT here")
        ids += generate(each, 20, NARROW)
        each.execute("ROLLBACK TO here")
        ids += generate(each, 20, NARROW)
        each.execute("SELECT snowflake_next(), uuid_v7()")
    for each in pair:
        each.execute("COMMIT")
    assert rising(ids)


def test_nor_does_an_open_update_reset_or_analyze_block_a_generate(db, connect):
    db.execute("BEGIN; ANALYZE; SELECT snowflake_reset(true), snowflake_configure(1, 3)")
    edition.install(db)
    other = connect()
    other.execute("SET statement_timeout = '30s'")
    ids = generate(other, 20, NARROW)
    db.execute("COMMIT")
    assert rising(ids + generate(other, 20, NARROW))
    assert other.row("SELECT dc, worker FROM snowflake_node()") == (1, 3)

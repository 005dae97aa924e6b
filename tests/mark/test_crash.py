"""Crashes and restarts, with the clock set back."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest

from tests.harness.process import wait_until
from tests.mark.helpers import CALLS, NO_OTHER_FLUSH
from tests.support import HOUR, T, generate, lead, rising

FATES = {
    "committed": ("BEGIN", "COMMIT"),
    "rolled back": ("BEGIN", "ROLLBACK"),
    "in an open transaction": ("BEGIN", ""),
    "only selected": ("", ""),
}


@pytest.mark.parametrize("fate", FATES)
def test_ids_rise_after_a_crash_with_the_clock_replaying(new_server, fate):
    server = new_server(NO_OTHER_FLUSH, fake_clock=True)
    connections = [server.create_database(name) for name in ("one", "two")]
    connections[0].execute("CHECKPOINT")
    begin, end = FATES[fate]
    before = {}
    for seconds, db in enumerate(connections):
        db.execute(begin)
        for offset in (0, 5):
            server.set_clock(T + timedelta(seconds=10 * seconds + offset))
            before |= {(db.info.dbname, call): generate(db, 1000, call) for call in CALLS}
        db.execute(end)

    server.crash()
    server.set_clock(T)
    server.start()
    for (name, call), ids in before.items():
        assert rising(ids + generate(server.connect(name), 1000, call))


def test_ids_rise_after_a_backend_is_killed_under_load(faked):
    for name in ("one", "two"):
        faked.create_database(name)
    loads = [(faked.connect(name), name, call, []) for name in ("one", "two") for call in CALLS[:2]]

    def work(db, _, call, ids):
        with pytest.raises(psycopg.OperationalError):
            for turn in range(100_000):
                with db.transaction(force_rollback=turn % 2 == 0):
                    ids += generate(db, 200, call)

    victim = loads[0][0].info.backend_pid
    with ThreadPoolExecutor(len(loads)) as pool:
        results = [pool.submit(work, *load) for load in loads]
        wait_until(lambda: all(len(ids) > 5000 for *_, ids in loads), "the load to run")
        os.kill(victim, signal.SIGKILL)
        for result in results:
            result.result()
    faked.wait_until_ready()
    faked.set_clock(-HOUR)
    for _, name, call, ids in loads:
        assert rising(ids + generate(faked.connect(name), 100, call))


@pytest.mark.parametrize("stop", ["stop", "crash"])
def test_new_connections_do_not_push_ids_further_ahead(faked, stop):
    faked.create_database("two")
    db = faked.create_database("one")
    faked.set_clock(T)
    ids = generate(db)
    getattr(faked, stop)()
    faked.start()
    for name in ["one", "two"] * 15:
        with faked.connect(name) as db:
            ids += generate(db)
            assert lead(db) == 1
    assert rising(ids)


def test_the_mark_is_written_once_a_second_and_never_while_idle(new_server):
    server = new_server({"autovacuum": "off"}, fake_clock=True)
    connections = [server.create_database("shop"), server.connect("shop"), server.connect("shop")]
    status = "SELECT reservations, mark FROM snowflake_status"
    assert connections[0].row(status) == (0, None)
    for tenth in range(50):
        server.set_clock(T + timedelta(seconds=tenth / 10))
        for worker, db in enumerate(connections):
            generate(db, 10, f"snowflake_next(1, {worker})")
    assert connections[0].row(status) == (5, T + timedelta(seconds=5))
    server.set_clock(T + timedelta(hours=1))
    assert connections[0].row(status) == (5, T + timedelta(seconds=5))

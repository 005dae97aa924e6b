"""Rounds of load on a server, with one fault in the middle of each."""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime, timezone
from threading import Event

import psycopg

from harness.process import wait_until
from harness.server import Server
from soak.ledger import Ledger
from support import HOUR, draw_many

DATABASES = ["one", "two"]
#: Each call, with a batch that takes it past several ticks.
STREAMS = {
    "snowflake_next(1, 3)": 100_000,
    "snowflake_next(31, 31)": 100_000,
    "snowflake_next('mastodon')": 100_000,
    "snowflake_next(0, 3, 'js53')": 2000,
    "snowflake_next(0, 3, 'sonyflake')": 600,
}
SETTINGS = {
    "synchronous_commit": "off",
    "wal_writer_delay": "10s",
    "wal_keep_size": "256MB",
    "shared_buffers": "8MB",
}
FAULTS = {"clock step": 8, "freeze": 2, "backend killed": 4, "crash": 4, "promotion": 1}


class Soak:
    """The seed fixes the faults and the load's choices, but not how processes interleave."""

    def __init__(self, installation, seed):
        self.installation = installation
        self.rng = random.Random(seed)
        self.ledger = Ledger()
        self.faults = Counter()
        self.offset = 0.0
        self.servers = ExitStack()
        self.server = None

    def run(self, seconds, report=lambda _: None):
        """Runs every kind of fault once, and then random ones until the time is up."""
        deadline = time.monotonic() + seconds
        with self.servers:
            self.server = self._new_server().start()
            for name in DATABASES:
                with self.server.create_database(name) as db:
                    db.execute(
                        "CREATE TABLE kept (stream text, id bigint, PRIMARY KEY (stream, id))"
                    )
            first = list(FAULTS)
            while first or time.monotonic() < deadline:
                (fault,) = self.rng.choices(list(FAULTS), list(FAULTS.values()))
                self._round(first.pop() if first else fault)
                report(self)
            self._round(None)
        return self

    def _new_server(self, source=None):
        server = Server(self.installation, SETTINGS, fake_clock=True, source=source)
        return self.servers.enter_context(server)

    def _round(self, fault):
        standby = None
        if fault == "promotion":
            # A frozen clock would stall the checkpoint of the base backup.
            self.server.set_clock(self.offset)
            standby = self._new_server(self.server)
            standby.set_clock(self.offset - self.rng.choice([0, 1, HOUR]))
            standby.follow(self.server)

        stop, doomed = Event(), Event()
        clients = [(self.server.connect(name), Event()) for name in DATABASES * 2]
        victim = self.rng.choice(clients)[0].info.backend_pid
        with ThreadPoolExecutor(len(clients)) as pool:
            loads = [
                pool.submit(self._load, db, random.Random(self.rng.random()), served, stop, doomed)
                for db, served in clients
            ]

            def let_each_client_draw():
                """A client that fails or stalls under a moved clock breaks promise 4."""
                for _, served in clients:
                    served.clear()
                for load, (_, served) in zip(loads, clients, strict=True):
                    wait_until(lambda s=served, f=load: s.is_set() or f.done(), "a client's IDs")

            try:
                let_each_client_draw()
                time.sleep(self.rng.uniform(0, 0.1))
                if fault in ("clock step", "freeze"):
                    self._move_clock(freeze=fault == "freeze")
                    let_each_client_draw()
                elif fault:
                    doomed.set()
                    self._kill(victim if fault == "backend killed" else None)
            finally:
                if not doomed.is_set():
                    stop.set()
            for load in loads:
                load.result()
        for db, _ in clients:
            db.close()

        self.ledger.settle()
        if doomed.is_set():
            self._recover(fault, standby)
        if fault:
            self.faults[fault] += 1

    def _load(self, db, rng, served, stop, doomed):
        database = db.info.dbname
        try:
            for _ in range(100_000):
                if stop.is_set():
                    return
                stream, most = rng.choice(list(STREAMS.items()))
                with db.transaction(force_rollback=rng.random() < 0.4):
                    bound = self.ledger.bound(database, stream)
                    ids = draw_many(db, rng.choice([1, rng.randint(1, most)]), stream)
                    self.ledger.receive(database, stream, bound, ids)
                    if rng.random() < 0.5:
                        db.execute("INSERT INTO kept VALUES (%s, %s)", [stream, int(ids[-1])])
                served.set()
        except psycopg.OperationalError:
            if not (doomed.is_set() and db.closed):
                raise

    def _move_clock(self, freeze=False, step=None):
        """Stays within six hours of real time, and so within max_clock_skew of every ID."""
        step = step or self.rng.choice([0.001, 0.016, 0.5, 10, HOUR]) * self.rng.choice([-1, 1, 2])
        self.offset += step if abs(self.offset + step) < 6 * HOUR else -step
        instant = datetime.fromtimestamp(time.time() + self.offset, timezone.utc)
        self.server.set_clock(instant if freeze else self.offset)

    def _kill(self, backend):
        if backend:
            os.kill(backend, signal.SIGKILL)
        else:
            self.server.crash()

    def _recover(self, fault, standby):
        if fault == "backend killed":
            self.server.wait_until_ready()
        # Mostly back by more than the restart takes, where only the mark keeps IDs rising.
        self._move_clock(step=self.rng.choice([-2, -10, -HOUR, None]))
        if fault == "crash":
            self.server.start()
        self.ledger.restart()
        if standby:
            standby.promote()
            self.server, replicated = standby, {}
            for name in DATABASES:
                with standby.connect(name) as db:
                    rows = db.rows("SELECT stream, max(id) FROM kept GROUP BY 1")
                replicated |= {(name, stream): id for stream, id in rows}
            self.ledger.fail_over(replicated)

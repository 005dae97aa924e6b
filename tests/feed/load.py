"""Seeded writers that commit late, with readers that use id_poll and one that does not."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event

import psycopg

from tests.harness.process import wait_until

POLL = "SELECT id FROM id_poll(NULL::outbox, %s, %s)"
NAIVE = "SELECT id FROM outbox WHERE id > %s ORDER BY id LIMIT %s"


def insert(db, rng):
    db.execute(
        "INSERT INTO outbox (body) SELECT 'x' FROM generate_series(1, %s)", [rng.randint(1, 3)]
    )


def rollback(db, rng):
    insert(db, rng)
    if rng.random() < 0.5:
        raise psycopg.Rollback


def savepoint(db, rng):
    for _ in range(3):
        with db.transaction():
            rollback(db, rng)


def copy(db, rng):
    with db.cursor().copy("COPY outbox (body) FROM STDIN") as stream:
        for _ in range(rng.choice([1, 5, 1200])):
            stream.write_row(["x"])


def upsert(db, rng):
    db.execute(
        "INSERT INTO outbox (name) VALUES (%s) ON CONFLICT (name) DO UPDATE SET body = 'again'",
        [rng.randrange(400)],
    )


class Load:
    """`connect` gives a new connection. With `faults`, a lost one is replaced."""

    def __init__(self, connect, writes, *, prepares=False, faults=False, seed=27):
        self.connect, self.writes, self.prepares, self.faults = connect, writes, prepares, faults
        self.seed = seed
        self.polled = {page: [] for page in (7, 1000)}
        self.naive = []
        self.commits = 0
        self.futures = []

    def _repeat(self, stop, step):
        while True:
            try:
                with self.connect() as db:
                    while not stop.is_set():
                        step(db)
                    return
            except psycopg.OperationalError as error:
                if not self.faults or error.sqlstate not in (None, "57P01", "57P02", "57P03"):
                    raise
                if stop.wait(0.02):
                    return

    def _write(self, db, rng):
        name = f"late_{rng.getrandbits(60)}" if self.prepares and rng.random() < 0.7 else None
        if name:
            db.execute("BEGIN")
            rng.choice(self.writes)(db, rng)
            time.sleep(rng.random() * 0.004)
            db.execute(f"PREPARE TRANSACTION '{name}'")
            time.sleep(rng.random() * 0.004)
            db.execute(f"{rng.choice(['COMMIT', 'COMMIT', 'ROLLBACK'])} PREPARED '{name}'")
        else:
            with db.transaction():
                rng.choice(self.writes)(db, rng)
                time.sleep(rng.choice([0, 0, 0.002, 0.01]))
        self.commits += 1

    @staticmethod
    def _read(db, query, seen, page):
        keys = db.column(query, [seen[-1] if seen else 0, page])
        seen += keys
        time.sleep(0.001)
        return keys

    def go_on(self, commits=150):
        """Waits for this many more transactions."""
        goal = self.commits + commits

        def is_reached():
            for future in self.futures:
                assert not future.done(), future.result()
            return self.commits >= goal

        wait_until(is_reached, "the writers")

    @contextmanager
    def running(self):
        """Ends by comparing what each reader got with the table."""
        stop = Event()
        steps = [
            *(partial(self._write, rng=random.Random(self.seed + n)) for n in range(4)),
            *(lambda db, n=n: self._read(db, POLL, self.polled[n], n) for n in self.polled),
            lambda db: self._read(db, NAIVE, self.naive, 100_000),
        ]
        with ThreadPoolExecutor(len(steps)) as pool:
            self.futures = [pool.submit(self._repeat, stop, step) for step in steps]
            try:
                self.go_on()
                yield self
                self.go_on()
            finally:
                stop.set()
        for future in self.futures:
            future.result()

        with self.connect() as db:
            stored = db.column("SELECT id FROM outbox ORDER BY id")
            for seen in self.polled.values():
                assert seen
                while self._read(db, POLL, seen, 10_000):
                    pass
                assert seen == stored
            self._read(db, NAIVE, self.naive, 10_000_000)
        assert len(self.naive) < len(stored)

    def run(self):
        with self.running():
            pass

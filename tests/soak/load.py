"""The clients of one server run of one server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import numpy
import psycopg

from tests.harness.process import wait_until
from tests.soak.servers import DATABASES

#: The seconds after which a client counts as stalled, which breaks promise 4.
PATIENCE = 120
WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


class Client:
    """A connection, with a thread that works through its queue."""

    def __init__(self, db, writes):
        self.db = db
        self.database = db.info.dbname
        self.writes = writes
        self.thread = ThreadPoolExecutor(1)


class Load:
    """Each database has a client that writes and one that does not.

    No commit holds the second back, so its IDs have only the generator's own safeguards.
    """

    def __init__(self, server, streams, checker, rng):
        self._server, self._streams, self._checker, self._rng = server, streams, checker, rng
        self.clients = [
            Client(server.connect(name), writes) for name in DATABASES for writes in (False, True)
        ]
        self._jobs = []
        self._is_doomed = self._was_cancelled = False

    def submit(self, ids, turns=1):
        """Queues `turns` transactions for each client, for about `ids` IDs in all."""
        rng, jobs = self._rng, []
        # Most batches are far smaller: they are single IDs, or those of a slow stream.
        largest = 1 + 6 * ids // (turns * len(self.clients))
        for client in self.clients * turns:
            stream = rng.choice(self._streams)
            count = 1 if rng.random() < 0.25 else rng.randint(1, min(stream.most, largest))
            inserts, rolls_back = client.writes and rng.random() < 0.7, rng.random() < 0.4
            jobs.append(self._queue(client, self._transact, stream, count, inserts, rolls_back))
        return jobs

    def get_busy(self, ids):
        """Returns at some point in the first half of new transactions for this many IDs."""
        jobs = self.submit(ids, turns=4)
        self._rng.choice(jobs[: len(jobs) // 2]).result(PATIENCE)

    def generate_from_each_stream(self):
        """Has every database answer for every stream, before the clock moves again."""
        for client in self.clients:
            if not client.writes:
                for stream in self._rng.sample(self._streams, len(self._streams)):
                    self._queue(client, self._generate, stream, 1)
        self.finish()

    def finish(self):
        """Waits for all that is queued, and raises its first error."""
        jobs, self._jobs = self._jobs, []
        for _, job in jobs:
            job.result(PATIENCE)

    def run_until_held_up(self):
        """Returns once each client either waits for the standby or has nothing left to do."""

        def is_held_up():
            busy = {client for client, job in self._jobs if not job.done()}
            return watcher.value(f"SELECT count(*) {WAITING}") >= len(busy)

        with self._server.connect() as watcher:
            wait_until(is_held_up, "the clients to wait for the standby", PATIENCE)

    def cancel_waits(self):
        self._was_cancelled = True
        with self._server.connect() as admin:
            admin.execute(f"SELECT pg_cancel_backend(pid) {WAITING}")

    @contextmanager
    def doomed(self):
        """For a block that ends the server's run. The clients go on until they are cut off."""
        self._is_doomed = True
        yield
        for client in self.clients:
            self._queue(client, lambda client: client.db.execute("SELECT pg_sleep(1e6)"))
        self.finish()
        self.close()

    def close(self):
        for client in self.clients:
            client.thread.shutdown(cancel_futures=True)
            client.db.close()

    def _queue(self, client, work, *arguments):
        def run():
            try:
                work(client, *arguments)
            except psycopg.errors.QueryCanceled:
                if not self._was_cancelled:
                    raise
            except psycopg.OperationalError as error:
                is_cut_off = client.db.closed or isinstance(error, psycopg.errors.AdminShutdown)
                if not (self._is_doomed and is_cut_off):
                    raise

        job = client.thread.submit(run)
        self._jobs.append((client, job))
        return job

    def _transact(self, client, stream, count, inserts, rolls_back):
        is_alone = not (inserts or rolls_back)
        with nullcontext() if is_alone else client.db.transaction(force_rollback=rolls_back):
            ids = self._generate(client, stream, count)
            if inserts:
                client.db.execute("INSERT INTO kept VALUES (%s, %s)", [str(stream), int(ids[-1])])

    def _generate(self, client, stream, count):
        return self._checker.check(client.database, stream, lambda: fetch(client.db, stream, count))


def fetch(db, stream, count):
    """About `count` IDs. A row costs more than an ID, so a large batch has many to a row."""
    width = 16 if count > 10_000 else 1
    calls, rows = ", ".join([stream.call] * width), count // width
    query = f"SELECT bytes_of(array_agg(ARRAY[{calls}])) FROM (SELECT generate_series(1, {rows})) t"
    (array,) = db.execute(query, binary=True, prepare=False).fetchone()
    # The elements follow the array's header. The clone aligns them.
    return numpy.frombuffer(array, numpy.int64, offset=len(array) - 8 * width * rows).copy()

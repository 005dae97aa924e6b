"""Writers that keep a model of what they have committed."""

import copy
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import psycopg

from tests.harness.process import wait_until


class Writer:
    """Has a range of keys to itself, so none of its writes has a reason to fail.

    `orders` maps each key to its code, its total, and its numbers of lines and of notes.
    """

    def __init__(self, site, number, level):
        self.db = site.connections.enter_context(
            site.server.connect(site.dbname, "shop_app", prepare_threshold=None)
        )
        self.db.execute(f"SET default_transaction_isolation = '{level}'")
        self.level = level
        self.rng = random.Random(number)
        self.first = self.last = 1_000_000 * number
        self.orders = {}
        self.commits = 0

    def new_key(self):
        self.last += 1
        return self.last

    def run(self, stop):
        while not stop.is_set():
            before = copy.deepcopy(self.orders)
            try:
                with self.db.transaction():
                    # The snapshot is then a little older than the first lock.
                    self.db.execute("SELECT 1")
                    time.sleep(self.rng.choice([0, 0, 0.003]))
                    for _ in range(self.rng.randint(1, 3)):
                        self.change()
                    if self.rng.random() < 0.1:
                        self.orders = before
                        raise psycopg.Rollback
                self.commits += 1
            except psycopg.errors.SerializationFailure:
                # That level also fails transactions that only share a page of an index.
                assert self.level == "serializable"
                self.orders = before
            time.sleep(0.002)

    def change(self):
        if len(self.orders) < 3:
            return self.insert()
        keys = list(self.orders)
        # The first key is a row that is changed all the time.
        key, other = self.rng.sample(keys[1:], 2)
        self.update(keys[0])
        if len(keys) > 30:
            return self.delete(key)
        return self.rng.choice([
            self.insert, self.copy, lambda: self.upsert(key), lambda: self.upsert(self.new_key()),
            lambda: self.rekey(key), lambda: self.delete(key), lambda: self.trade(key, other),
            lambda: self.read(key),
        ])()  # fmt: skip

    def one(self, statement, *params):
        assert self.db.execute(statement, params).rowcount == 1, statement

    def insert(self):
        key = self.new_key()
        self.one("INSERT INTO orders VALUES (%s, %s, 0)", key, f"k{key}")
        self.one("INSERT INTO lines VALUES (%s, 'pen')", key)
        self.db.execute("INSERT INTO notes VALUES (%s, 'a'), (%s, 'a')", [key, key])
        self.orders[key] = [f"k{key}", 0, 1, 2]

    def copy(self):
        with self.db.cursor().copy("COPY orders FROM STDIN") as rows:
            for key in [self.new_key() for _ in range(3)]:
                rows.write_row([key, f"k{key}", 7])
                self.orders[key] = [f"k{key}", 7, 0, 0]

    def update(self, key):
        self.orders[key][1] += 1
        query = "UPDATE orders SET total = total + 1 WHERE id = %s RETURNING total"
        assert self.db.value(query, [key]) == self.orders[key][1]

    def upsert(self, key):
        self.one(
            "INSERT INTO orders VALUES (%s, %s, 5) ON CONFLICT (id) DO UPDATE SET total = 5",
            key,
            f"u{self.new_key()}",
        )
        self.orders.setdefault(key, [f"u{self.last}", 5, 0, 0])[1] = 5

    def rekey(self, key):
        self.one("UPDATE orders SET id = %s WHERE id = %s", self.new_key(), key)
        self.orders[self.last] = self.orders.pop(key)

    def delete(self, key):
        self.one("DELETE FROM orders WHERE id = %s", key)
        del self.orders[key]

    def trade(self, key, other):
        """Moves a unique value from one row to another."""
        code = self.orders[key][0]
        self.orders[key][0], self.orders[other][0] = f"t{self.new_key()}", code
        for each in (key, other):
            self.one("UPDATE orders SET code = %s WHERE id = %s", self.orders[each][0], each)

    def read(self, key):
        assert self.stored(self.db, key, key) == {key: self.orders[key]}

    def stored(self, db, low, high):
        query = """
            SELECT id, code, total, (SELECT count(*) FROM lines WHERE order_id = id),
                   (SELECT count(*) FROM notes WHERE order_id = id)
            FROM orders WHERE id BETWEEN %s AND %s"""
        return {key: rest for key, *rest in db.rows(query, [low, high])}


@contextmanager
def writing(site, levels):
    """Runs a writer for each isolation level, and then holds the tables against the models."""
    writers = [Writer(site, number, level) for number, level in enumerate(levels, 1)]
    stop = Event()

    def wait_for_commits():
        before = [writer.commits for writer in writers]
        wait_until(
            lambda: (
                any(run.done() for run in runs)
                or all(w.commits > n + 10 for w, n in zip(writers, before, strict=True))
            ),
            "commits",
        )

    with ThreadPoolExecutor(len(writers)) as pool:
        runs = [pool.submit(writer.run, stop) for writer in writers]
        try:
            wait_for_commits()
            yield wait_for_commits
            wait_for_commits()
        finally:
            stop.set()
        for run in runs:
            run.result()
    for writer in writers:
        assert writer.stored(site.admin, writer.first, writer.first + 999_999) == writer.orders
    untouched = "SELECT count(*) FROM orders WHERE id < 1000000 AND code = 'c' || id"
    assert site.admin.value(untouched) == 5000

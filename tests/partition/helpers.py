"""Tables to partition, and ways to look at them."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from tests.harness.process import wait_until
from tests.support import NEXT, utc

#: Where the clock of the `frozen` fixture stands. It is a Friday.
NOW = utc("2030-03-15 12:30:00")


class Table:
    """A table that is partitioned by its key: a v7 for the layout "v7", else a Snowflake ID."""

    def __init__(self, db, layout="twitter", name="events", more=""):
        self.db, self.layout, self.name = db, layout, name
        key = f"bigint DEFAULT snowflake_next(0, 0, '{layout}')"
        key = {"v7": "uuid DEFAULT uuid_v7()", "twitter": f"bigint DEFAULT {NEXT}"}.get(layout, key)
        db.execute(f"CREATE TABLE {name} (id {key} PRIMARY KEY {more}) PARTITION BY RANGE (id)")

    def floor(self, time):
        """The smallest key of a time in UTC, as text. MINVALUE and MAXVALUE stay as they are."""
        if time in ("MINVALUE", "MAXVALUE"):
            return time
        if self.layout == "v7":
            return self.db.value("SELECT uuid_v7_floor(%s)::text", [utc(time)])
        return self.db.value("SELECT snowflake_floor(%s, %s)::text", [utc(time), self.layout])

    def span(self, start, end):
        return self.floor(start), self.floor(end)

    def add(self, name, start, end):
        """Makes a partition by hand."""
        low, high = (key if "VALUE" in key else f"'{key}'" for key in self.span(start, end))
        self.db.execute(
            f"CREATE TABLE {name} PARTITION OF {self.name} FOR VALUES FROM ({low}) TO ({high})"
        )

    def insert(self, time):
        self.db.execute(f"INSERT INTO {self.name} (id) VALUES ('{self.floor(time)}')")

    def partition(self, every="1 month", ahead="0", *, by=None, **more):
        return id_partition(by or self.db, self.name, every, ahead, **more)

    def bounds(self):
        return bounds(self.db, self.name)


def id_partition(db, tbl, every="1 month", ahead="0", **more):
    arguments = {"tbl": tbl, "every": every, "ahead": ahead} | more
    named = ", ".join(f"{name} => %({name})s" for name in arguments)
    return db.column(f"SELECT id_partition({named})", arguments)


def bounds(db, tbl):
    """The name of each partition, with its bounds as text."""
    rows = db.rows(
        "SELECT relname, pg_get_expr(relpartbound, oid) FROM pg_class"
        " JOIN pg_inherits ON inhrelid = oid WHERE inhparent = %s::regclass",
        [tbl],
    )
    return {name: tuple(re.findall(r"\('?(.*?)'?\)", bound)) for name, bound in rows}


def warnings_of(db):
    """A list that gathers the connection's warnings, each with its hint."""
    seen = []
    db.add_notice_handler(lambda note: seen.append(f"{note.message_primary}. {note.message_hint}"))
    return seen


def exists(db, name):
    return db.value("SELECT to_regclass(%s) IS NOT NULL", [name])


@contextmanager
def writers(server, dbname, statement):
    """Repeats an insert on two connections. Gives the keys so far, and a way to wait for more."""
    keys, stop = [], Event()

    def write():
        with server.connect(dbname) as db:
            while not stop.wait(0.002):
                keys.append(db.execute(statement, prepare=True).fetchone()[0])

    def wait_for_more():
        goal = len(keys) + 10
        wait_until(lambda: len(keys) >= goal or any(job.done() for job in jobs), "inserts")

    with ThreadPoolExecutor(2) as pool:
        jobs = [pool.submit(write) for _ in range(2)]
        try:
            wait_for_more()
            yield keys, wait_for_more
        finally:
            stop.set()
        for job in jobs:
            job.result()

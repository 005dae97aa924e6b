"""What many tests say."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timezone
from threading import Barrier

import numpy
import psycopg
import pytest

from tests.harness.process import wait_until

HOUR = 3600
DAY = 24 * HOUR
NEXT = "snowflake_next(1, 3)"
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


def old_strings(db):
    """The setting under which a backslash escapes in any string, where the server still has it."""
    return f"standard_conforming_strings = {'on' if db.info.server_version >= 190000 else 'off'}"


def create_in_encoding(server, name, encoding):
    if encoding == "MULE_INTERNAL" and server.major >= 19:
        pytest.skip("MULE_INTERNAL went with PostgreSQL 19")
    with server.connect() as admin:
        admin.execute(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc)


#: An instant to freeze a clock at.
T = utc("2030-01-01 00:00:00")


@contextmanager
def fails(sqlstate, *words):
    """Expects this SQLSTATE, and each of `words` in the message or its hint."""
    with pytest.raises(psycopg.Error) as caught:
        yield
    assert caught.value.sqlstate == sqlstate, caught.value
    for word in words:
        assert word in str(caught.value)


def generate(db, count=1, call=NEXT):
    return db.column(f"SELECT {call} FROM generate_series(1, {count})")


def generate_many(db, count, call=NEXT):
    """Like `generate`, for millions of bigints."""
    query = f"SELECT array_send(array_agg({call})) FROM (SELECT generate_series(1, {count})) t"
    (array,) = db.execute(query, binary=True).fetchone()
    return numpy.frombuffer(array, ">i4, >i8", offset=20)["f1"].astype(numpy.int64)


def fetch_all(db, call, count):
    """The values as bytes that sort as the values do."""
    send = "uuid_send" if call.startswith("uuid") else "int8send"
    query = f"SELECT string_agg({send}({call}), '') FROM generate_series(1, {count})"
    (packed,) = db.execute(query, binary=True).fetchone()
    return numpy.frombuffer(packed, f"S{len(packed) // count}")


def distinct(batches):
    return len(numpy.unique(numpy.concatenate(batches)))


def rising(values):
    values = list(values)
    return len(values) > 1 and values == sorted(set(values))


def lead(db, call=NEXT):
    """How many seconds a new ID is ahead of the clock."""
    query = f"SELECT snowflake_time({call}) - clock_timestamp()"
    return db.value(query).total_seconds()


def together(work, items):
    """Calls `work` on each item in a thread of its own, all at the same moment."""
    barrier = Barrier(len(items))

    def start(item):
        barrier.wait()
        return work(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(start, items))


@contextmanager
def running(db, query):
    """Runs a query in the background, and gives its future."""
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(db.value, query)
        finally:
            db.cancel()


def wait_for_event(watcher, db, kind):
    query = "SELECT wait_event_type = %s FROM pg_stat_activity WHERE pid = %s"
    wait_until(lambda: watcher.value(query, [kind, db.info.backend_pid]), f"a wait on {kind}", 30)


def owned_database(server, name="shop"):
    """The connection of a new ordinary role to a new, empty database that it owns."""
    with server.connect() as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN")
        admin.execute(f"CREATE DATABASE {name} OWNER {name}")
    return server.connect(name, name)


def visitor(server, dbname, name="visitor"):
    """The connection of a new role that has been granted nothing."""
    with server.connect() as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN")
    return server.connect(dbname, name)


def subscribe(server, source, target, publication):
    """Subscribes one database of a server to another's publication, under the same name."""
    # Within one server, CREATE SUBSCRIPTION would wait for itself if it made the slot.
    source.execute(f"SELECT pg_create_logical_replication_slot('{publication}', 'pgoutput')")
    target.execute(f"""
        CREATE SUBSCRIPTION {publication} CONNECTION '{server.conninfo(source.info.dbname)}'
        PUBLICATION {publication} WITH (create_slot = false)
    """)


def schema_of(server, dbname):
    """The definition, comment and privileges of every object, members of extensions too."""
    dump = server.run("pg_dump", "--schema-only", "--binary-upgrade", dbname)
    assert "CREATE FUNCTION public.snowflake_next" in dump
    noise = re.compile(
        r"^(--|\\|$|WHERE oid = '\d+';)|binary_upgrade_(set_next|create_empty)"
        r"|relfrozenxid|\.setval\("
    )
    return [line for line in dump.splitlines() if not noise.search(line)]

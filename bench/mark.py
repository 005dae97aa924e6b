"""How often the durable mark is flushed, by pg_idgen's count and by the server's."""

import time

from bench import calls, load, progress
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.targets import Target
from tests.harness.server import Server

#: The IDs in each statement.
LOADS = {"Idle, after one ID": 0, "One ID a statement": 1, "Flat out, borrowing ahead": load.BATCH}


def measure(run: Run) -> None:
    seconds = run.size(8, 1)
    loads = list(LOADS.items())
    rows, marks = [], {}
    with run.server() as server:
        # The first look at the views sets hint bits in the catalogs, which writes WAL of its own.
        _totals(server)
        for step in progress.steps("mark", len(loads)):
            label, batch = loads[step]
            marks[batch], syncs = (count / seconds for count in _count(server, batch, seconds))
            rows.append([label, number(marks[batch]), number(syncs)])
        whose = "of client backends" if server.major >= 18 else "of all processes"

    run.report.add(
        "mark",
        f"Counts a second, over {seconds} s of `SELECT` statements on one connection. Marks are "
        f"`snowflake_status.reservations`, and syncs are the server's own count {whose}.",
        table(["Load", "Marks flushed", "WAL syncs"], rows),
    )
    run.targets += [
        # About one: a count over a few seconds can be one too high.
        Target("Marks flushed a second, under load", Sample((marks[1],)), 1.25, unit="", cost=True),
        Target("Marks flushed a second, idle", Sample((marks[0],)), 0, unit="", cost=True),
    ]


def _count(server: Server, batch: int, seconds: float) -> tuple[int, int]:
    """The marks and syncs of one stretch of load."""
    with connect(server) as db:
        load.settle(db, calls.SNOWFLAKE)
    marks, syncs = _totals(server)
    with connect(server) as db:
        if batch:
            load.keep_generating([(db, calls.SNOWFLAKE)], seconds, batch)
        else:
            time.sleep(seconds)
    marks_after, syncs_after = _totals(server)
    return marks_after - marks, syncs_after - syncs


def _totals(server: Server) -> tuple[int, int]:
    # A backend reports as it exits, and the collector of PostgreSQL 14 lags by up to 500 ms.
    time.sleep(0.6)
    syncs = (
        "SELECT fsyncs FROM pg_stat_io "
        "WHERE (backend_type, object, context) = ('client backend', 'wal', 'normal')"
        if server.major >= 18
        else "SELECT wal_sync FROM pg_stat_wal"
    )
    with connect(server) as db:
        return db.value("SELECT reservations FROM snowflake_status"), db.value(syncs)

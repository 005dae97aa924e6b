"""Planning a query on a key's time over many partitions, when another table indexes that time."""

from contextlib import ExitStack
from functools import partial

from bench import stats
from bench.report import table
from bench.run import Run
from bench.targets import Target
from tests.harness.connection import Connection

START = "timestamptz '2025-01-01 00:00Z'"
QUERY = """
    SELECT * FROM events
    WHERE snowflake_time(id) >= '2025-01-01 03:10Z' AND snowflake_time(id) < '2025-01-01 03:20Z'
"""
CASES = {
    "bare": "",
    "indexed": "CREATE TABLE other (id bigint); CREATE INDEX ON other (snowflake_time(id))",
}


def measure(run: Run) -> None:
    partitions, rounds = run.size((1000, 21), (20, 2))
    with run.server() as server, ExitStack() as stack:
        trials = {}
        for name, extra in CASES.items():
            db = stack.enter_context(server.create_database(name))
            db.execute(
                f"CREATE TABLE events (id bigint PRIMARY KEY) PARTITION BY RANGE (id); {extra}"
            )
            for hour in range(partitions):
                start, end = (f"snowflake_floor({START} + '{h} hours')" for h in (hour, hour + 1))
                db.execute(
                    f"CREATE TABLE p{hour} PARTITION OF events FOR VALUES FROM ({start}) TO ({end})"
                )
            trials[name] = partial(_micros, db)
        costs = stats.measure("planning", trials, rounds)

    ratio = costs["indexed"] / costs["bare"]
    run.report.add(
        "planning",
        f"Microseconds to parse and plan a query that reads one of {partitions:,} partitions, with "
        f"its round trip, in {rounds} rounds. Another table has an index on `snowflake_time(id)`.",
        table(
            ["Without that index", "With it", "Ratio"],
            [[costs["bare"].text(), costs["indexed"].text(), ratio.text("x")]],
            labels=0,
        ),
    )
    what = f"Planning on {partitions:,} partitions, cost of another table's index on the time"
    run.targets.append(Target(what, ratio, floor=1.3, cost=True))


def _micros(db: Connection, repeats: int = 40) -> float:
    text = f"EXPLAIN {QUERY}".encode()
    db.execute(text)  # libpq alone would not raise its error.
    return 1e6 * stats.seconds(lambda: [db.pgconn.exec_(text) for _ in range(repeats)]) / repeats

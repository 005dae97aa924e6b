"""The latency of single-row inserts under pgbench, against bigserial.

With synchronous_commit on, every insert waits for the disk, which hides the mark's flush. With it
off, only the insert that moves the mark waits. At full speed that one is too rare to reach p99.9,
so one load holds the rate low enough for it to show.
"""

import statistics
from dataclasses import dataclass
from functools import partial

from bench import pgbench, stats
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.tables import BIGSERIAL, SNOWFLAKE, Key
from bench.targets import Target
from tests.harness.server import Server

KEYS = (BIGSERIAL, SNOWFLAKE)
PERCENTILES = (50, 99, 99.9)

#: The microseconds that each insert of one run took.
Latencies = dict[Key, list[int]]


@dataclass(frozen=True)
class Load:
    synchronous_commit: str
    connections: int
    #: Inserts a second, or 0 for as many as there is time for.
    pace: int = 0


DURABLE = Load("on", 1)
UNFLUSHED = Load("off", 1)
# Slow enough that more than one Snowflake insert in a thousand flushes the mark.
PACED = Load("off", 1, pace=500)
LOADS = (DURABLE, Load("on", 8), UNFLUSHED, Load("off", 2), Load("off", 8), PACED)


def measure(run: Run) -> None:
    seconds, rounds = run.size((2, 5), (1, 1))
    with run.server() as server:
        trials = {load: partial(insert, server, load, seconds) for load in LOADS}
        results = stats.interleave("single-row inserts", trials, rounds, warm_up=0)

    def mean(load: Load, key: Key) -> Sample:
        return Sample.of(statistics.fmean(latencies[key]) for latencies in results[load])

    def speed(load: Load, key: Key) -> Sample:
        return mean(load, BIGSERIAL) / mean(load, key)

    def row(load: Load, key: Key) -> list[str]:
        pooled = sorted(time for latencies in results[load] for time in latencies[key])
        return [
            load.synchronous_commit,
            f"{load.connections}" + (f", {load.pace} a second" if load.pace else ""),
            key.label,
            mean(load, key).text(),
            *(f"{stats.percentile(pooled, percent):,.0f}" for percent in PERCENTILES),
            number(pooled[-1]),
            "" if key == BIGSERIAL else speed(load, key).text("x"),
        ]

    header = ["`synchronous_commit`", "Connections", "Key", "Mean"]
    header += [*(f"p{percent}" for percent in PERCENTILES), "Worst", "Speed against bigserial"]
    run.report.add(
        "single",
        f"Microseconds for a prepared one-row `INSERT` and its commit, in {rounds} pgbench runs of "
        f"{seconds} s. pgbench picks one of the two tables at random for each insert, so both meet "
        "the same disk. Percentiles are of all runs together, less each connection's first insert "
        "into each table. The speed is the inverse ratio of the means.",
        table(header, (row(load, key) for load in LOADS for key in KEYS), labels=3),
    )
    what = "Single-row inserts, Snowflake's speed against bigserial"
    run.targets += [
        Target(what, speed(DURABLE, SNOWFLAKE), aim=1, headline=True),
        Target("The same with `synchronous_commit` off", speed(UNFLUSHED, SNOWFLAKE), aim=1),
    ]


def insert(server: Server, load: Load, seconds: int) -> Latencies:
    """Inserts single rows into a new table for each of KEYS, picking one at random each time."""
    options = ["--protocol=prepared", f"--client={load.connections}", f"--time={seconds}"]
    options += [f"--rate={load.pace}"] if load.pace else []
    with connect(server) as db:
        for key in KEYS:
            key.create(db)
        db.execute(f"ALTER DATABASE postgres SET synchronous_commit = {load.synchronous_commit}")
    inserts = [f"INSERT INTO {key.table} (n) VALUES (1)" for key in KEYS]
    return dict(zip(KEYS, pgbench.latencies(server, inserts, *options), strict=True))

"""Ordered keys against random ones, as a table outgrows shared_buffers.

This is v1's best case. It leads with the low 32 bits of its time, which wrap every 429 seconds, so
over a longer span its keys land all over the index. The text keys compare in the C locale, which is
their best case too.
"""

import time
from dataclasses import dataclass
from functools import partial

from bench import charts, stats, tables
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.tables import BIGSERIAL, Key
from tests.harness.connection import Connection

KEYS = (BIGSERIAL, tables.SNOWFLAKE, tables.V7, tables.V6, tables.V1, tables.V4, tables.V4_TEXT)
SHARED_BUFFERS = "2MB"


@dataclass(frozen=True)
class Batch:
    """Per second or per row."""

    rate: float
    wal_bytes: float
    blocks_read: float


@dataclass(frozen=True)
class Index:
    size: int
    #: In percent. None without pgstattuple.
    leaf_density: float | None


def measure(run: Run) -> None:
    rows, window = run.size((50_000, 5), (4_000, 2))
    # The table's sizes, in batches, at which figures are reported.
    sizes = run.size((4, 40), (1, 10))
    indexes: dict[tuple[Key, int], Index] = {}
    done = dict.fromkeys(KEYS, 0)
    inspect = "pgstattuple" in run.extensions

    with run.server(shared_buffers=SHARED_BUFFERS) as server, connect(server) as db:
        if inspect:
            db.execute("CREATE EXTENSION pgstattuple")
        for key in KEYS:
            key.create(db)

        def grow(key: Key) -> Batch:
            if done[key] in sizes:
                indexes[key, done[key]] = _index(db, key, inspect)
            done[key] += 1
            return _insert(db, key, rows)

        trials = {key: partial(grow, key) for key in KEYS}
        batches = stats.interleave("keys", trials, max(sizes) + window, warm_up=0)

    def row(key: Key, size: int) -> list[str]:
        own, peer = (batches[k][size : size + window] for k in (key, BIGSERIAL))
        rate, index = Sample.of(batch.rate for batch in own), indexes[key, size]
        return [
            f"{size * rows:,}",
            key.label,
            rate.scaled(1e-3).text(),
            f"{number((rate / Sample.of(batch.rate for batch in peer)).median)}x",
            number(index.size / 2**20),
            f"{index.leaf_density:.0f}%" if index.leaf_density else "no pgstattuple",
            number(Sample.of(batch.wal_bytes for batch in own).median),
            f"{Sample.of(batch.blocks_read for batch in own).median * 1000:,.1f}",
        ]

    header = ["Rows", "Key", "Thousand rows a second", "Against bigserial", "Index MiB"]
    header += ["Leaf density", "WAL bytes a row", "Blocks read per 1,000 rows"]
    run.report.add(
        "keys",
        run.report.chart("keys.svg", "Insert rate as the table grows", _chart(batches, rows)),
        f"With `shared_buffers` at {SHARED_BUFFERS}, each table grows by one `INSERT` of {rows:,} "
        "rows a round, after a checkpoint that is not timed. The index is measured at the size "
        f"given, and the rest are medians of the next {window} rounds. WAL and blocks are from "
        "`EXPLAIN (ANALYZE, BUFFERS, WAL)`, and leaf density from `pgstatindex`.",
        table(header, (row(key, size) for size in sizes for key in KEYS), labels=2),
    )


def _insert(db: Connection, key: Key, rows: int) -> Batch:
    # Every key pays for whole-page images equally often, and none writes out another's pages.
    db.execute("CHECKPOINT")
    start = time.perf_counter()
    explained = db.value(
        f"EXPLAIN (ANALYZE, BUFFERS, WAL, TIMING OFF, FORMAT JSON) {key.insert(rows)}"
    )
    elapsed = time.perf_counter() - start
    plan = explained[0]["Plan"]
    return Batch(rows / elapsed, plan["WAL Bytes"] / rows, plan["Shared Read Blocks"] / rows)


def _index(db: Connection, key: Key, inspect: bool) -> Index:
    name = f"'{key.table}_pkey'"
    density = db.value(f"SELECT avg_leaf_density FROM pgstatindex({name})") if inspect else None
    return Index(db.value(f"SELECT pg_relation_size({name})"), density)


def _chart(batches: dict[Key, list[Batch]], rows: int) -> str:
    """A point is the median of five rounds, at the middle of the rows that they added."""
    step = 5

    def points(own: list[Batch]) -> list[tuple[float, float]]:
        return [
            (
                (first + step / 2) * rows / 1e6,
                Sample.of(batch.rate for batch in own[first : first + step]).median / 1e3,
            )
            for first in range(0, len(own) - step + 1, step)
        ]

    return charts.lines(
        "Insert rate as the table grows (higher is faster)",
        "Million rows in the table",
        "Thousand rows a second",
        {key.label: points(own) for key, own in batches.items()},
    )

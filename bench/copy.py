"""COPY of rows that lack their key, against bigserial and PostgreSQL's own v7."""

from functools import partial
from typing import NamedTuple

from bench import calls, stats
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.tables import BIGSERIAL, SNOWFLAKE, V7, Key
from bench.targets import Target

CORE_V7 = Key("`uuidv7()`", "by_core_v7", "uuid DEFAULT uuidv7()")
#: The keys of peers that a server may lack, by their source.
PEERS = {
    calls.PGEDGE: Key("pgEdge's snowflake", "by_pgedge", "bigint DEFAULT snowflake.nextval()"),
    calls.CORE_18: CORE_V7,
    calls.UUIDV7: Key("pg_uuidv7", "by_pg_uuidv7", "uuid DEFAULT uuid_generate_v7()"),
}


class Load(NamedTuple):
    rows_a_second: float
    wal_bytes_a_row: float


def measure(run: Run) -> None:
    rows, rounds = run.size((300_000, 9), (20_000, 2))
    keys = [BIGSERIAL, SNOWFLAKE, V7]
    keys += [key for source, key in PEERS.items() if source not in run.absent]
    with run.server() as server, connect(server) as db:
        file = server.folder / "rows"
        db.execute(f"COPY (SELECT generate_series(1, {rows})) TO '{file}'")

        def load(key: Key) -> Load:
            key.create(db)
            start = db.value("SELECT pg_current_wal_insert_lsn()")
            seconds = stats.seconds(lambda: db.execute(f"COPY {key.table} (n) FROM '{file}'"))
            wal = db.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [start])
            return Load(rows / seconds, float(wal) / rows)

        loads = stats.interleave("COPY", {key: partial(load, key) for key in keys}, rounds)

    rate = {key: Sample.of(load.rows_a_second for load in loads[key]) for key in keys}
    wal = {key: Sample.of(load.wal_bytes_a_row for load in loads[key]) for key in keys}

    def row(key: Key) -> list[str]:
        speed = "" if key == BIGSERIAL else (rate[key] / rate[BIGSERIAL]).text("x")
        return [key.label, rate[key].scaled(1e-3).text(), speed, number(wal[key].median)]

    header = ["Key", "Thousand rows a second", "Against bigserial", "WAL bytes a row"]
    run.report.add(
        "copy",
        f"One `COPY` of {rows:,} rows from a file into a new table, with its commit, in {rounds} "
        "rounds. The file lacks the key.",
        table(header, map(row, keys)),
    )
    against_core = rate[V7] / rate[CORE_V7] if CORE_V7 in rate else None
    run.targets += [
        Target(
            "COPY, Snowflake's speed against bigserial",
            rate[SNOWFLAKE] / rate[BIGSERIAL],
            aim=1.15,
            headline=True,
        ),
        Target(
            "COPY, its WAL against bigserial", wal[SNOWFLAKE] / wal[BIGSERIAL], aim=1, cost=True
        ),
        Target("COPY, `uuid_v7`'s speed against `uuidv7`", against_core, aim=2, headline=True),
    ]

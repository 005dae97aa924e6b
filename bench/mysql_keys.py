"""Loading an InnoDB table that outgrows the buffer pool, with each kind of primary key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from bench import charts, report, stats
from bench.stats import Sample
from tests.harness.mysql import Connection, Server

BATCH = 5_000
PAYLOAD = 100


@dataclass(frozen=True)
class Key:
    label: str
    column: str
    value: str
    by_trigger: bool = False
    ours: bool = True


KEYS = (
    Key("AUTO_INCREMENT", "BIGINT AUTO_INCREMENT", "NULL", ours=False),
    Key("Snowflake", "BIGINT", "snowflake_next(1, 3)"),
    Key("Snowflake by trigger", "BIGINT AUTO_INCREMENT", "snowflake_next(1, 3)", by_trigger=True),
    Key("UUID_SHORT() by trigger", "BIGINT UNSIGNED", "UUID_SHORT()", by_trigger=True, ours=False),
    Key("v7 as BINARY(16)", "BINARY(16)", "idgen_uuid_v7_bin()"),
    Key("v4 as BINARY(16)", "BINARY(16)", "UNHEX(REPLACE(idgen_uuid_v4(), '-', ''))"),
    Key("v4 as CHAR(36)", "CHAR(36) CHARSET ascii COLLATE ascii_bin", "idgen_uuid_v4()"),
)
PEER = KEYS[0]


@dataclass(frozen=True)
class Load:
    seconds: float
    mebibytes: float
    splits: int
    reads: int


def counters(db: Connection) -> tuple[int, int]:
    """Page splits and pages read from disk, since the server started."""
    metric = "SELECT count FROM information_schema.innodb_metrics WHERE name = 'index_page_splits'"
    [(_, reads)] = db.rows("SHOW GLOBAL STATUS LIKE 'Innodb_pages_read'")
    return db.value(metric), int(reads)


def load(server: Server, db: Connection, key: Key, rows: int) -> Load:
    db.execute(f"CREATE TABLE t (id {key.column} PRIMARY KEY, payload BINARY({PAYLOAD}))")
    if key.by_trigger and key.ours:
        server.add_trigger(db.value("SELECT DATABASE()"), "t", key.value)
    elif key.by_trigger:
        db.execute(f"CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = {key.value}")
    insert = f"INSERT INTO t SELECT {0 if key.by_trigger else key.value}, n FROM numbers"

    splits_before, reads_before = counters(db)
    seconds = stats.seconds(partial(db.execute, *[insert] * (rows // BATCH)))
    splits, reads = counters(db)

    db.execute("ANALYZE TABLE t")
    size = db.value(
        "SELECT clustered_index_size * @@innodb_page_size FROM mysql.innodb_table_stats"
        " WHERE database_name = DATABASE() AND table_name = 't'"
    )
    if (stored := db.value("SELECT COUNT(*) FROM t")) != rows:
        raise RuntimeError(f"{key.label} stored {stored} rows of {rows}")
    db.execute("DROP TABLE t")
    return Load(seconds, size / 2**20, splits - splits_before, reads - reads_before)


def times(loads: Sequence[Load]) -> Sample:
    return Sample.of(one.seconds for one in loads)


def row(name: str, key: Key, loads: Mapping[Key, Sequence[Load]]) -> list[str]:
    own = loads[key]
    return [
        name,
        key.label,
        times(own).text(" s"),
        f"{(times(own) / times(loads[PEER])).median:.2f}x",
        f"{stats.number(Sample.of(one.mebibytes for one in own).median)} MiB",
        f"{Sample.of(one.splits for one in own).median:,.0f}",
        f"{Sample.of(one.reads for one in own).median:,.0f}",
    ]


def measure(results: report.Report, servers: Mapping[str, Server], quick: bool) -> None:
    rows, rounds = (2 * BATCH, 1) if quick else (200_000, 3)
    loads: dict[str, dict[Key, list[Load]]] = {}
    for name, server in servers.items():
        with server.connect(server.create_database()) as db:
            db.create_numbers(BATCH)
            db.execute("ALTER TABLE numbers ENGINE = MEMORY")
            trials = {key: partial(load, server, db, key, rows) for key in KEYS}
            loads[name] = stats.interleave(f"Loads on {name}", trials, rounds, warm_up=0)
        for key in KEYS[1:3]:
            ratio = times(loads[name][key]) / times(loads[name][PEER])
            results.headline(f"A bulk load, {key.label}", name, ratio)

    groups = [
        [
            charts.Bar(f"{name.rsplit('.', 1)[0]}: {key.label}", times(own), key.ours)
            for key, own in by_key.items()
        ]
        for name, by_key in loads.items()
    ]
    title = f"Time to load {rows:,} rows into InnoDB, by primary key"
    header = ["Server", "Key", "Time", "Ratio", "Table", "Page splits", "Pages read"]
    table = [row(name, key, by_key) for name, by_key in loads.items() for key in KEYS]
    results.add(
        "keys",
        f"One connection loads {rows:,} rows with {PAYLOAD} bytes beside the key, {BATCH:,} to an "
        f"`INSERT ... SELECT`, in {rounds} rounds. The table outgrows the buffer pool on purpose: "
        "random keys cost much less while it fits. The Snowflake trigger is the one that "
        "`idgen.trigger_plan` writes. The built-in `UUID_SHORT()` shows what any trigger costs.",
        results.chart("mysql-keys.svg", title, charts.bars(title, " s", groups)),
        report.table(header, table, labels=2),
    )

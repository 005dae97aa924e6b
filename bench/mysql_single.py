"""What the written trigger adds to an INSERT of one row."""

from collections.abc import Mapping
from functools import partial

from bench import report, stats
from bench.stats import Sample
from tests.harness.mysql import Connection, Server

GENERATOR = "snowflake_next(1, 3)"
LABELS = {
    "counted": "AUTO_INCREMENT",
    "bare": "A trigger that only generates",
    "written": "The written trigger",
}


def microseconds(db: Connection, table: str, count: int) -> float:
    inserts = [f"INSERT INTO {table} VALUES ()"] * count
    return stats.seconds(partial(db.execute, *inserts)) / count * 1e6


def measure(results: report.Report, servers: Mapping[str, Server], quick: bool) -> None:
    count, rounds = (10, 1) if quick else (1000, 11)
    rows = []
    for name, server in servers.items():
        database = server.create_database()
        with server.connect(database) as db:
            for table in LABELS:
                db.execute(f"CREATE TABLE {table} (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
            db.execute(
                f"CREATE TRIGGER k BEFORE INSERT ON bare FOR EACH ROW SET NEW.id = {GENERATOR}"
            )
            server.add_trigger(database, "written", GENERATOR)
            trials = {table: partial(microseconds, db, table, count) for table in LABELS}
            found = stats.interleave(f"Single rows on {name}", trials, rounds, warm_up=1)
        times = {table: Sample.of(values) for table, values in found.items()}
        ratio_of_written = times["written"] / times["counted"]
        results.headline("One `INSERT` through the trigger", name, ratio_of_written)
        for table, label in LABELS.items():
            ratio = (times[table] / times["counted"]).median
            rows.append([name, label, times[table].text(" µs"), f"{ratio:.2f}x"])
    results.add(
        "single",
        f"Time for one `INSERT` and its commit from PyMySQL, in {rounds} rounds of {count:,}.",
        report.table(["Server", "Key", "Time", "Ratio"], rows, labels=2),
    )

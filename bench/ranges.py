"""Queries on a key's time, as people write them, against bounds on the key written by hand."""

from dataclasses import dataclass
from functools import partial

from bench import progress, stats
from bench.report import table
from bench.run import Run, connect
from bench.targets import Target
from tests.harness.connection import Connection

#: A table has one key for each 10 ms before this instant, so 10 seconds hold 1,000 rows.
END = "timestamptz '2025-01-02 00:00Z'"
SPAN = ("'2025-01-01 23:59:00Z'", "'2025-01-01 23:59:10Z'")


@dataclass(frozen=True)
class Kind:
    label: str
    #: A key of the time `at`.
    make: str
    time: str
    floor: str
    #: What a sort by the time needs before it can use the key.
    has_time: str = ""

    def queries(self, name: str) -> dict[str, tuple[str, str]]:
        """The natural and the hand-written form of each query on the table `name`."""
        total, newest = f"SELECT sum(n) FROM {name} WHERE", f"SELECT * FROM {name}"
        (start, end), since = SPAN, f"{END} - interval '10 s'"
        return {
            "1,000 rows between two times": (
                f"{total} {self.time} >= {start} AND {self.time} < {end}",
                f"{total} id >= {self.floor}({start}) AND id < {self.floor}({end})",
            ),
            "1,000 rows since a computed time": (
                f"{total} {self.time} >= {since}",
                f"{total} id >= {self.floor}({since})",
            ),
            "The newest 10, by `ORDER BY`": (
                f"{newest} {self.has_time} ORDER BY {self.time} DESC LIMIT 10",
                f"{newest} ORDER BY id DESC LIMIT 10",
            ),
        }


KINDS = [
    Kind("Snowflake", "snowflake_encode(at, 1, 3, 0)", "snowflake_time(id)", "snowflake_floor"),
    Kind(
        "UUID v7",
        "uuid_v7(at)",
        "uuid_v7_time(id)",
        "uuid_v7_floor",
        "WHERE uuid_v7_time(id) IS NOT NULL",
    ),
]


def measure(run: Run) -> None:
    sizes = run.size((1_000_000, 10_000_000), (20_000,))
    rounds, repeats = run.size((41, 40), (3, 10))
    cases = [(rows, kind) for rows in sizes for kind in KINDS]
    lines, ratios = [], {}
    with run.server(maintenance_work_mem="512MB") as server, connect(server) as db:
        for rows, kind in cases:
            progress.say(f"ranges, {rows:,} rows of {kind.label}")
            _fill(db, kind, rows)
            for label, (natural, by_hand) in kind.queries("t").items():
                if db.rows(natural) != db.rows(by_hand):
                    raise RuntimeError(f"{natural} and {by_hand} give different rows")
                trials = {it: partial(_micros, db, it, repeats) for it in (natural, by_hand)}
                costs = stats.measure(label, trials, rounds)
                ratio = ratios[kind.label, label, rows] = costs[natural] / costs[by_hand]
                figures = [costs[natural].text(), costs[by_hand].text(), ratio.text("x")]
                lines.append([f"{rows:,}", kind.label, label, *figures])

    run.report.add(
        "ranges",
        "Microseconds to parse, plan and run a statement, with its round trip, in "
        f"{rounds} rounds of {repeats} statements. The rows that it reads are in memory.",
        table(["Rows", "Key", "Query", "By the time", "By hand", "Ratio"], lines, labels=3),
    )
    for kind in KINDS:
        own = (ratio for case, ratio in ratios.items() if case[0] == kind.label)
        what = f"Time queries on {kind.label}, highest cost against bounds by hand"
        run.targets.append(
            Target(what, max(own, key=lambda it: it.median), 1.2, cost=True, headline=True)
        )


def _fill(db: Connection, kind: Kind, rows: int) -> None:
    db.execute(f"""
        DROP TABLE IF EXISTS t;
        CREATE UNLOGGED TABLE t AS SELECT {kind.make} AS id, n FROM (
            SELECT n, {END} - n * interval '10 ms' AS at
            FROM (SELECT generate_series({rows}, 1, -1) n) numbers) times;
        ALTER TABLE t ADD PRIMARY KEY (id);
        ANALYZE t;
    """)


def _micros(db: Connection, query: str, repeats: int) -> float:
    # Through libpq alone: psycopg's own work would bring every ratio closer to 1.
    text = query.encode()
    return 1e6 * stats.seconds(lambda: [db.pgconn.exec_(text) for _ in range(repeats)]) / repeats

"""id_poll beside the query that misses rows, and inserts with the guard beside those without."""

import statistics
from dataclasses import dataclass
from functools import partial

from bench import pgbench, stats
from bench.report import table
from bench.run import SETTINGS, Run
from bench.stats import Sample
from bench.targets import Target
from tests.harness import plain
from tests.harness.server import Server

EDITIONS = {"extension": "Extension", "plain": "Plain SQL"}
TABLES = """
    CREATE TABLE bare (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3),
                       at timestamptz DEFAULT now(), topic text, payload jsonb);
    CREATE TABLE guarded (LIKE bare INCLUDING ALL);
    CREATE TABLE outbox (LIKE bare INCLUDING ALL);
    SELECT id_feed('guarded'), id_feed('outbox');
"""
EVENT = """'orders', '{"order": 1234567, "customer": 7654321, "total": "129.90", "currency": "EUR",
    "status": "paid", "lines": [{"item": "pen", "count": 2}, {"item": "ink", "count": 1}]}'"""
NAIVE = "SELECT * FROM outbox WHERE id > :after ORDER BY id LIMIT 1000"
POLL = "SELECT * FROM id_poll(NULL::outbox, :after)"
INSERTS = tuple(
    f"INSERT INTO {name} (topic, payload) VALUES ({EVENT})" for name in ("bare", "guarded")
)


@dataclass(frozen=True)
class Case:
    label: str
    #: The peer's statement, and ours.
    statements: tuple[str, ...]
    aim: float
    protocol: str = "prepared"
    after: str = "0"
    synchronous_commit: str = "on"
    #: What the manual calls its figure for the extension, if it shows that.
    headline: str = ""


CASES = (
    Case("Poll with nothing new", (NAIVE, POLL), 2, "extended", after="max(id)"),
    Case("The same, prepared", (NAIVE, POLL), 2, after="max(id)"),
    Case(
        "Page of 1,000 rows",
        (NAIVE, POLL),
        1.5,
        "extended",
        headline="`id_poll` of 1,000 rows, cost against `WHERE id > last`",
    ),
    Case(
        "One-row insert, prepared", INSERTS, 1.15, headline="A single-row insert, cost of `id_feed`"
    ),
    Case("The same with `synchronous_commit` off", INSERTS, 1.15, synchronous_commit="off"),
)


def measure(run: Run) -> None:
    seconds, rounds = run.size((2, 5), (1, 1))
    cases = run.size(CASES, CASES[2:4])
    with Server(run.installation, SETTINGS) as server:
        server.start()
        for db in server.create_database("extension"), plain.create_database(server, "plain"):
            with db:
                db.execute(TABLES)
                rows = f"SELECT {EVENT} FROM generate_series(1, 100000)"
                db.execute(f"INSERT INTO outbox (topic, payload) {rows}")
                db.execute("VACUUM ANALYZE outbox")
        trials = {
            (case, edition): partial(mean_latencies, server, edition, case, seconds)
            for case in cases
            for edition in EDITIONS
        }
        results = stats.interleave("reading new rows", trials, rounds, warm_up=0)

    def mean(case: Case, edition: str, side: int) -> Sample:
        return Sample.of(means[side] for means in results[case, edition])

    def ratio(case: Case, edition: str) -> Sample:
        return mean(case, edition, 1) / mean(case, edition, 0)

    def row(case: Case, edition: str) -> list[str]:
        cost = ratio(case, edition)
        verdict = Target(case.label, cost, cost=True).against(case.aim)
        means = (mean(case, edition, side).text() for side in (0, 1))
        return [case.label, EDITIONS[edition], *means, cost.text("x"), verdict]

    run.report.add(
        "feed",
        f"Mean microseconds a statement on one connection, in {rounds} pgbench runs of {seconds} s "
        "that pick the peer's statement or ours at random. A poll's peer is `WHERE id > last`, on "
        "100,000 rows with about 150 bytes of JSON. An insert's peer is a table without the guard.",
        table(
            ["Statement", "Edition", "Peer", "Ours", "Ratio", "Aim"],
            (row(case, edition) for case in cases for edition in EDITIONS),
            labels=2,
        ),
    )
    run.targets += [
        Target(case.headline, ratio(case, "extension"), aim=case.aim, cost=True, headline=True)
        for case in cases
        if case.headline
    ]


def mean_latencies(server: Server, database: str, case: Case, seconds: int) -> list[float]:
    with server.connect(database) as db:
        db.execute(f"ALTER DATABASE {database} SET synchronous_commit = {case.synchronous_commit}")
        after = db.value(f"SELECT {case.after} FROM outbox LIMIT 1")
    options = [f"--protocol={case.protocol}", f"--time={seconds}", f"--define=after={after}"]
    times = pgbench.latencies(server, case.statements, *options, database=database)
    return [statistics.fmean(each) for each in times]

"""Many rows in one INSERT, against bigserial."""

from functools import partial

from bench import stats
from bench.report import table
from bench.run import Run, connect
from bench.tables import BIGSERIAL, SNOWFLAKE, V7, Key
from bench.targets import Target


def measure(run: Run) -> None:
    rows, rounds = run.size((300_000, 9), (20_000, 2))
    with run.server() as server, connect(server) as db:

        def rate(key: Key) -> float:
            key.create(db)
            return rows / stats.seconds(lambda: db.execute(key.insert(rows)))

        trials = {key: partial(rate, key) for key in (BIGSERIAL, SNOWFLAKE, V7)}
        rates = stats.measure("bulk inserts", trials, rounds)

    peer = rates[BIGSERIAL]
    lines = (
        [key.label, rate.scaled(1e-3).text(), "" if key == BIGSERIAL else (rate / peer).text("x")]
        for key, rate in rates.items()
    )
    run.report.add(
        "bulk",
        f"One `INSERT` of {rows:,} rows into a new table, with its commit, in {rounds} rounds.",
        table(["Key", "Thousand rows a second", "Against bigserial"], lines),
    )
    ratio = rates[SNOWFLAKE] / peer
    run.targets.append(Target("Bulk inserts, Snowflake's speed against bigserial", ratio, aim=1))

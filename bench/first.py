"""The first call in a new connection, which loads the library and attaches the shared state."""

import time
from functools import partial
from typing import NamedTuple

from bench import calls as c
from bench import stats
from bench.calls import Call
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number

CALLS = (c.SNOWFLAKE, c.NEXTVAL, c.RECIPE, c.PGEDGE_NEXTVAL, c.V7, c.V4, c.CORE_V4, c.OSSP_V4)


class Times(NamedTuple):
    connecting: float
    first: float
    second: float


def measure(run: Run) -> None:
    rounds = run.size(51, 3)
    with run.server(synchronous_commit="off") as server:

        def times(call: Call) -> Times:
            start = time.perf_counter()
            with connect(server) as db:
                # Any first statement fills caches of the server's own.
                db.execute(f"SELECT {c.CLOCK.sql}")
                connecting = time.perf_counter() - start
                statement = partial(db.execute, f"SELECT {call.sql}")
                return Times(connecting, stats.seconds(statement), stats.seconds(statement))

        trials = {call: partial(times, call) for call in run.present(CALLS)}
        results = stats.interleave("first calls", trials, rounds)

    def row(call: Call) -> list[str]:
        connecting, first, second = (
            Sample(column).scaled(1e6) for column in zip(*results[call], strict=True)
        )
        share = f"{number((first / connecting).median)}x"
        return [call.label, call.source, first.text(), second.text(), share]

    header = ["Call", "From", "First", "Second", "First against connecting"]
    run.report.add(
        "first",
        f"Microseconds for `SELECT f` and its round trip, in {rounds} new connections each, with "
        "nothing preloaded and `synchronous_commit` off. Connecting includes one statement. The "
        "mark is mostly fresh, so the medians hold no flush of it.",
        table(header, map(row, results), labels=2),
    )

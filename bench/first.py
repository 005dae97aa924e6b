"""The first call in a new connection, which loads the library and attaches the shared state.

Its cost is mostly page faults, which even a small library's first call has.
"""

import time
from functools import partial
from typing import NamedTuple

from bench import calls as c
from bench import stats
from bench.calls import Call
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.targets import Target
from tests.harness.server import Server

#: A function of one of PostgreSQL's own small libraries, which shows what loading any costs.
SMALL_LIBRARY = Call("soundex('a')", "fuzzystrmatch", "`soundex`, for a small library")
PRELOADED = Call(c.SNOWFLAKE.sql, name=f"{c.SNOWFLAKE.label}, preloaded")
CALLS = (
    *(c.SNOWFLAKE, c.NEXTVAL, c.RECIPE, c.PGEDGE_NEXTVAL, SMALL_LIBRARY),
    *(c.V7, c.UUIDV7_V7, c.V4, c.CORE_V4, c.OSSP_V4),
)


class Times(NamedTuple):
    connecting: float
    first: float
    second: float


def times(server: Server, call: Call) -> Times:
    """The seconds that a new connection takes to open, and to make `call` twice."""
    start = time.perf_counter()
    with connect(server) as db:
        # Any first statement fills caches of the server's own.
        db.execute(f"SELECT {c.CLOCK.sql}")
        connecting = time.perf_counter() - start
        statement = partial(db.execute, f"SELECT {call.sql}")
        return Times(connecting, stats.seconds(statement), stats.seconds(statement))


def measure(run: Run) -> None:
    rounds = run.size(51, 3)
    with (
        run.server(synchronous_commit="off") as server,
        run.server(synchronous_commit="off", shared_preload_libraries="pg_idgen") as preloaded,
    ):
        with connect(server) as db:
            db.execute("CREATE EXTENSION fuzzystrmatch")
        trials = {call: partial(times, server, call) for call in run.present(CALLS)}
        trials[PRELOADED] = partial(times, preloaded, PRELOADED)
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
        "`synchronous_commit` off. Connecting includes one statement. The mark is mostly fresh, "
        "so the medians hold no flush of it. One server has the library in "
        "`shared_preload_libraries`, and the other has nothing there.",
        table(header, map(row, results), labels=2),
    )

    def against_nextval(call: Call) -> Sample:
        ours, peer = (Sample.of(taken.first for taken in results[it]) for it in (call, c.NEXTVAL))
        return ours / peer

    what = "A connection's first ID, cost against its first `nextval`"
    run.targets += [
        Target(what, against_nextval(c.SNOWFLAKE), aim=1.4, cost=True, headline=True),
        Target(
            "The same with the library preloaded",
            against_nextval(PRELOADED),
            aim=1.4,
            cost=True,
            headline=True,
        ),
    ]

"""The cost per row of each function, beside its peers and the limit.

A generator that tells the time has to read the clock, so its limit is the same query calling
clock_timestamp(). In a profile, that read is most of snowflake_next. uuid_v7 and uuid_v1 add the
compare-and-swap that orders them across connections, and the allocation of their result.

uuid-ossp's speed depends on the UUID library that the server was built with. With libuuid, its v1
also depends on the uuidd daemon, which is not started here.
"""

from collections.abc import Mapping
from functools import partial

from bench import calls as c
from bench import charts, load, stats
from bench.calls import Call
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.targets import Target

Costs = Mapping[Call, Sample]

CALLS = (
    *(c.BARE_ROW, c.CLOCK),
    *(c.SNOWFLAKE, c.SNOWFLAKE_SETTINGS, c.SNOWFLAKE_LAYOUT),
    *(c.NEXTVAL, c.NEXTVAL_CACHED, c.RECIPE, c.PGEDGE_NEXTVAL),
    *(c.V7, c.CORE_V7, c.UUIDV7_V7),
    *(c.V4, c.CORE_V4, c.OSSP_V4),
    *(c.V1, c.V6, c.V2, c.OSSP_V1),
    *(c.BARE_NAME, c.V3, c.OSSP_V3, c.V5, c.OSSP_V5, c.V8),
    *(c.TIME, c.TIME_LAYOUT, c.TIME_BY_FLOAT, c.TIME_BY_INTERVAL),
)

#: These would take as long as all the rest, so they get a tenth of the rows.
SLOW = (c.OSSP_V1, c.OSSP_V4, c.RECIPE)

#: The chart's groups: one of ours, the peer that its ratio is to, and further peers.
HEADLINE = (
    (c.SNOWFLAKE, c.NEXTVAL, c.NEXTVAL_CACHED, c.RECIPE),
    (c.V7, c.CORE_V7),
    (c.V4, c.CORE_V4),
    (c.V3, c.OSSP_V3),
    (c.V5, c.OSSP_V5),
)


def measure(run: Run) -> None:
    rows, rounds = run.size((300_000, 9), (20_000, 2))
    # The commit after nextval would wait for the disk, which is no cost of a row.
    with run.server(synchronous_commit="off") as server, connect(server) as db:

        def cost(call: Call) -> float:
            return 1e9 / load.burst([(db, call)], rows // 10 if call in SLOW else rows)

        trials = {call: partial(cost, call) for call in run.present(CALLS)}
        costs = stats.measure("generators", trials, rounds, warm_up=0)

    lines = (
        [call.label, call.source, cost.text(), f"{number((cost / costs[c.CLOCK]).median)}x"]
        for call, cost in costs.items()
    )
    run.report.add(
        "generators",
        run.report.chart("generators.svg", "Time per row of each generator", _chart(run, costs)),
        f"The time of `{Call('f').query(rows)}` over its rows, in {rounds} rounds, with "
        "`synchronous_commit` off. PL/pgSQL and uuid-ossp's v1 and v4 get a tenth of the rows. "
        "Each statement starts with no lead over the clock, after a call that is not timed.",
        table(["f", "From", "ns a row", "Times the limit"], lines, labels=2),
        f"These are bursts. {c.CAPS}",
    )
    run.targets += _targets(costs)


def _targets(costs: Costs) -> list[Target]:
    def ratio(a: Call, b: Call) -> Sample | None:
        return costs[a] / costs[b] if a in costs and b in costs else None

    in_sql = min(c.TIME_BY_FLOAT, c.TIME_BY_INTERVAL, key=lambda call: costs[call].median)
    return [
        Target(
            "`snowflake_next`, burst speed against `nextval`",
            ratio(c.NEXTVAL, c.SNOWFLAKE),
            3.2,
            4,
            headline=True,
        ),
        Target(
            "`snowflake_next`, burst speed against pgEdge's snowflake",
            ratio(c.PGEDGE_NEXTVAL, c.SNOWFLAKE),
            headline=True,
        ),
        Target(
            "`snowflake_next`, burst speed against `nextval` with CACHE 1000",
            ratio(c.NEXTVAL_CACHED, c.SNOWFLAKE),
            aim=2,
            headline=True,
        ),
        Target(
            "`snowflake_next`, cost against `clock_timestamp()`",
            ratio(c.SNOWFLAKE, c.CLOCK),
            aim=1.2,
            cost=True,
        ),
        Target(
            "`snowflake_next`, cost with a layout against without",
            ratio(c.SNOWFLAKE_LAYOUT, c.SNOWFLAKE),
            floor=1.1,
            cost=True,
        ),
        Target(
            "`snowflake_time`, cost with a layout against without",
            ratio(c.TIME_LAYOUT, c.TIME),
            floor=1.1,
            cost=True,
        ),
        Target("`snowflake_time`, speed against the faster SQL form", ratio(in_sql, c.TIME), 1),
        Target("`uuid_v1`, burst speed against uuid-ossp", ratio(c.OSSP_V1, c.V1), 50),
        Target("`uuid_v3`, speed against uuid-ossp", ratio(c.OSSP_V3, c.V3), 3.5, 4.5),
        Target(
            "`uuid_v4`, speed against `gen_random_uuid`",
            ratio(c.CORE_V4, c.V4),
            8,
            10,
            headline=True,
        ),
        Target("`uuid_v5`, speed against uuid-ossp", ratio(c.OSSP_V5, c.V5), 5, 7),
        Target("`uuid_v7`, speed against `uuidv7`", ratio(c.CORE_V7, c.V7), 9, 10, headline=True),
        Target("`uuid_v7`, speed against pg_uuidv7", ratio(c.UUIDV7_V7, c.V7), headline=True),
    ]


def _chart(run: Run, costs: Costs) -> str:
    def name(call: Call) -> str:
        return call.label.replace("`", "").split("(")[0]

    def bar(call: Call, peer: Call) -> charts.Bar:
        note = ""
        if call.ours and peer in costs:
            note = f"{(costs[peer] / costs[call]).median:.1f}x as fast as {name(peer)}"
        return charts.Bar(name(call), costs[call], call.ours, note)

    groups = [[bar(call, group[1]) for call in run.present(group)] for group in HEADLINE]
    limit = charts.Bar("clock_timestamp", costs[c.CLOCK], False, "the same query reading the clock")
    return charts.bars(
        f"Time per row in a burst on PostgreSQL {run.installation.major} (shorter is faster)",
        " ns",
        [*groups, [limit]],
        footnote=f"Sustained, one Snowflake node is capped at {c.SNOWFLAKE_CAP:,} IDs a second.",
    )

"""The plain-SQL edition, beside the usual PL/pgSQL recipe that it replaces."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import calls as c
from bench import load, stats
from bench.calls import Call
from bench.report import table
from bench.run import SETTINGS, Run
from bench.stats import number
from bench.targets import Target
from tests.harness import plain
from tests.harness.connection import Connection
from tests.harness.server import Server

CONNECTIONS = (1, 8)
#: Stands for a number of connections: one, which sleeps before each call.
APART = 0
LAYOUT_ALONE = c.snowflake("'discord'", "discord")
MASK = Call("id_mask(g, 'ord')", name="`id_mask(id, 'ord')`")
CALLS = (c.RECIPE, c.SNOWFLAKE, c.SNOWFLAKE_SETTINGS, c.SNOWFLAKE_LAYOUT, LAYOUT_ALONE, MASK, c.V7)


def measure(run: Run) -> None:
    rows, pauses, rounds = run.size((80_000, 300, 9), (4000, 20, 2))
    # The commit after nextval would wait for the disk, which is no cost of a row.
    settings = {**SETTINGS, "synchronous_commit": "off"}
    calls = (*CALLS, c.CORE_V7) if run.installation.major >= 18 else CALLS
    with Server(run.installation, settings) as server, ExitStack() as stack:
        with plain.create_database(server.start(), "plain") as db:
            db.execute(Path(__file__).with_name("peers.sql").read_text())
            db.execute("CREATE EXTENSION pgcrypto")
            db.execute("SELECT snowflake_configure(1, 3), id_mask_new_key()")
        pool = [
            stack.enter_context(server.connect("plain", plain.OWNER, prepare_threshold=None))
            for _ in range(max(CONNECTIONS))
        ]

        def cost(call: Call, connections: int) -> float:
            if connections == APART:
                return _after_a_pause(pool[0], call, pauses)
            count = rows // 20 if call == MASK else rows
            return 1e6 / load.burst([(db, call) for db in pool[:connections]], count)

        columns = (*CONNECTIONS, APART)
        trials = {(call, n): partial(cost, call, n) for call in calls for n in columns}
        costs = stats.measure("the plain-SQL edition", trials, rounds, warm_up=0)

    def cell(call: Call, n: int) -> str:
        ratio = f" ({number((costs[call, n] / costs[c.RECIPE, n]).median)}x)"
        return costs[call, n].text() + ("" if call == c.RECIPE else ratio)

    run.report.add(
        "plain",
        f"Microseconds a value, and in brackets the ratio to the recipe, in {rounds} rounds with "
        f"`synchronous_commit` off. In a burst, the connections share out {rows:,} rows, or a "
        f"twentieth of that for `id_mask`. The last column is the median of {pauses} calls "
        "that each follow a sleep of 1 ms.",
        table(
            ["Generator", "Burst, 1 connection", "Burst, 8 connections", "After a pause"],
            ([call.label, *(cell(call, n) for n in columns)] for call in calls),
        ),
    )
    run.targets += [
        Target(
            f"Plain SQL, `snowflake_next(1, 1)`, cost against the recipe on {n} "
            f"connection{'s' * (n > 1)}",
            costs[c.SNOWFLAKE, n] / costs[c.RECIPE, n],
            floor=1.5,
            cost=True,
            headline=n == 1,
        )
        for n in CONNECTIONS
    ]
    against_core = costs[c.V7, 1] / costs[c.CORE_V7, 1] if c.CORE_V7 in calls else None
    figure = partial(Target, cost=True, headline=True)
    run.targets += [
        figure(
            "Plain SQL, `snowflake_next()`, cost against the recipe on 1 connection",
            costs[c.SNOWFLAKE_SETTINGS, 1] / costs[c.RECIPE, 1],
            aim=1.5,
        ),
        figure(
            "Plain SQL, `snowflake_next(1, 1)` after a pause", costs[c.SNOWFLAKE, APART], unit=" µs"
        ),
        figure("Plain SQL, `uuid_v7()`, cost against `uuidv7()`", against_core, floor=3),
        figure("Plain SQL, `id_mask`", costs[MASK, 1], unit=" µs"),
    ]


def _after_a_pause(db: Connection, call: Call, count: int) -> float:
    """The microseconds of a call that finds its counter in an earlier tick."""
    query = f"""
        SELECT 1e6 * percentile_cont(0.5) WITHIN GROUP (ORDER BY date_part('epoch', finish - start))
                     FILTER (WHERE value IS NOT NULL)
        FROM (SELECT pg_sleep(0.001), clock_timestamp() AS start, {call.sql} AS value,
                     clock_timestamp() AS finish
              FROM generate_series(1, {count}) AS g) AS timed
    """
    return float(db.value(query))

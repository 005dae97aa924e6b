"""The cost of one call of each generator, beside UUID() and UUID_SHORT()."""

import json
from collections.abc import Mapping
from functools import partial

from bench import report, stats
from bench.stats import Sample
from harness import process
from harness.mysql import Connection, Server

PEER = "UUID()"
AIMS = ("snowflake_next(1, 3)", "idgen_uuid_v7()")
CALLS = (
    PEER,
    "UUID_SHORT()",
    *AIMS,
    "snowflake_next(1, 3, 'discord')",
    "idgen_uuid_v1()",
    "idgen_uuid_v2('person', 501)",
    "idgen_uuid_v4()",
    "idgen_uuid_v6()",
    *(f"idgen_uuid_v{version}('dns', 'example.com')" for version in (3, 5, 8)),
)


def nanoseconds(db: Connection, call: str, count: int) -> float:
    process.wait_until(
        lambda: json.loads(db.value("SELECT snowflake_status()"))["lead_ms"] == 0,
        "the clock to catch up with the last burst",
    )
    return stats.seconds(partial(db.execute, f"SELECT BENCHMARK({count}, {call})")) / count * 1e9


def measure(results: report.Report, servers: Mapping[str, Server], quick: bool) -> None:
    count, rounds = (10_000, 2) if quick else (200_000, 21)
    costs: dict[str, dict[str, Sample]] = {}
    for name, server in servers.items():
        with server.connect() as db:
            trials = {call: partial(nanoseconds, db, call, count) for call in CALLS}
            costs[name] = stats.measure(f"Calls on {name}", trials, rounds)

    def cell(cost: Mapping[str, Sample], call: str) -> str:
        return f"{cost[call].text(' ns')} ({(cost[call] / cost[PEER]).median:.2f}x)"

    rows = ([f"`{call}`", *(cell(cost, call) for cost in costs.values())] for call in CALLS)
    results.add(
        "calls",
        f"Time per call on one connection, and its ratio to `{PEER}`, from {rounds} rounds of "
        f"`BENCHMARK({count}, call)`. Each is a burst that may borrow from the clock: the default "
        "layout holds a longer run on one node to 4,096 IDs a millisecond, or 244 ns each.",
        report.table(["Call", *costs], rows),
        f"The aim is to be no slower than `{PEER}`. " + " ".join(verdict(costs, c) for c in AIMS),
    )


def verdict(costs: Mapping[str, Mapping[str, Sample]], call: str) -> str:
    missed = [name for name, cost in costs.items() if (cost[call] / cost[PEER]).median > 1]
    outcome = f"misses it on {' and '.join(missed)}" if missed else "meets it on every server"
    return f"`{call}` {outcome}."

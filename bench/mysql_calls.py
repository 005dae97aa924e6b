"""The cost of one call of each generator, beside UUID() and UUID_SHORT()."""

import json
from collections.abc import Mapping
from functools import partial

from bench import report, stats
from bench.stats import Sample
from tests.harness import process
from tests.harness.mysql import Connection, Server

PEER = "UUID()"
AIMS = ("snowflake_next(1, 3)", "idgen_uuid_v7()")
BINARY = "idgen_uuid_v7_bin()"
# MariaDB has no UUID_TO_BIN. SYS_GUID() is its UUID() without the hyphens.
BINARY_PEERS = {"MySQL": "UUID_TO_BIN(UUID(), 1)", "MariaDB": "UNHEX(SYS_GUID())"}
CALLS = (
    PEER,
    "UUID_SHORT()",
    *AIMS,
    BINARY,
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


def binary_peer(server: str) -> str:
    return BINARY_PEERS[server.split()[0]]


def measure(results: report.Report, servers: Mapping[str, Server], quick: bool) -> None:
    count, rounds = (10_000, 2) if quick else (200_000, 21)
    costs: dict[str, dict[str, Sample]] = {}
    for name, server in servers.items():
        with server.connect() as db:
            calls = (*CALLS, binary_peer(name))
            trials = {call: partial(nanoseconds, db, call, count) for call in calls}
            costs[name] = stats.measure(f"Calls on {name}", trials, rounds)
        for call in AIMS:
            ratio = costs[name][call] / costs[name][PEER]
            results.headline(f"`{call}` against `{PEER}`", name, ratio)

    def cell(cost: Mapping[str, Sample], call: str) -> str:
        if call not in cost:
            return ""
        return f"{cost[call].text(' ns')} ({(cost[call] / cost[PEER]).median:.2f}x)"

    shown = (*CALLS, *BINARY_PEERS.values())
    rows = ([f"`{call}`", *(cell(cost, call) for cost in costs.values())] for call in shown)
    binary = (
        f"{(cost[BINARY] / cost[binary_peer(name)]).median:.2f}x `{binary_peer(name)}` on {name}"
        for name, cost in costs.items()
    )
    results.add(
        "calls",
        f"Time per call on one connection, and its ratio to `{PEER}`, from {rounds} rounds of "
        f"`BENCHMARK({count}, call)`. Each is a burst that may borrow from the clock: the default "
        "layout holds a longer run on one node to 4,096 IDs a millisecond, or 244 ns each.",
        report.table(["Call", *costs], rows),
        f"The aim is to be no slower than `{PEER}`. " + " ".join(verdict(costs, c) for c in AIMS),
        f"`{BINARY}` costs {', '.join(binary)}.",
    )


def verdict(costs: Mapping[str, Mapping[str, Sample]], call: str) -> str:
    missed = [name for name, cost in costs.items() if (cost[call] / cost[PEER]).median > 1]
    outcome = f"misses it on {' and '.join(missed)}" if missed else "meets it on every server"
    return f"`{call}` {outcome}."

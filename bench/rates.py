"""Burst and sustained rates, on one connection and on several."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from bench import calls as c
from bench import load, stats
from bench.calls import Call
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.targets import Target

CONNECTIONS = (1, 2, 8)


@dataclass(frozen=True)
class Workload:
    label: str
    #: What each of the connections calls.
    calls: Sequence[Call]
    cap: str = ""

    @classmethod
    def shared(cls, call: Call, label: str = "", cap: str = "") -> "Workload":
        return cls(label or call.label, (call,) * max(CONNECTIONS), cap)


_NODE_CAP = f"{c.SNOWFLAKE_CAP / 1e6:g}"
ONE_NODE = Workload.shared(c.SNOWFLAKE, "`snowflake_next`, one node", _NODE_CAP)
NODE_EACH = Workload(
    "`snowflake_next`, a node each",
    tuple(c.snowflake(f"2, {worker}") for worker in range(max(CONNECTIONS))),
    f"{_NODE_CAP} each",
)
V1 = Workload.shared(c.V1, cap=f"{c.GREGORIAN_CAP / 1e6:g}")
V7 = Workload.shared(c.V7, cap=f"{c.V7_CAP / 1e6:g}")
CACHED = Workload.shared(c.NEXTVAL_CACHED)
NEXTVAL = Workload.shared(c.NEXTVAL)

#: Values a second, by workload and number of connections.
Rates = Mapping[tuple[Workload, int], Sample]


def measure(run: Run) -> None:
    rows, rounds = run.size((800_000, 5), (40_000, 1))
    seconds, long_rounds = run.size((1.0, 3), (0.1, 1))
    capped = [ONE_NODE, NODE_EACH, V1, V7]
    peers = map(Workload.shared, run.present([c.CORE_V7, c.UUIDV7_V7, c.PGEDGE_NEXTVAL]))

    with run.server(synchronous_commit="off") as server, ExitStack() as stack:
        pool = [stack.enter_context(connect(server)) for _ in range(max(CONNECTIONS))]

        def trials(
            workloads: Sequence[Workload], rate: Callable[[load.Clients], float]
        ) -> dict[tuple[Workload, int], Callable[[], float]]:
            return {
                (workload, n): partial(rate, list(zip(pool[:n], workload.calls, strict=False)))
                for workload in workloads
                for n in CONNECTIONS
                if (workload, n) != (NODE_EACH, 1)
            }

        short = trials([*capped, *peers, CACHED, NEXTVAL], partial(load.burst, rows=rows))
        bursts = stats.measure("burst rates", short, rounds, warm_up=0)
        long = trials([*capped, CACHED, NEXTVAL], partial(load.sustained, seconds=seconds))
        lasting = stats.measure("sustained rates", long, long_rounds, warm_up=0)

    run.report.add(
        "rates",
        "Millions of values a second from all connections together, and in brackets the ratio to "
        f"`nextval`, with `synchronous_commit` off. {c.CAPS}",
        f"**Burst.** The connections share out {rows:,} rows and start with no lead, in {rounds} "
        "rounds.",
        _table(bursts),
        f"**Sustained.** They generate until the lead stops growing, and are then timed for "
        f"{seconds:g} s, in {long_rounds} rounds. Any lead gained meanwhile is added to the time.",
        _table(lasting),
    )
    share = lasting[ONE_NODE, 1].scaled(100 / c.SNOWFLAKE_CAP)
    what = "`snowflake_next`, sustained on one node, share of the cap"
    run.targets.append(Target(what, share, aim=99, unit="%"))


def _table(rates: Rates) -> str:
    def cell(workload: Workload, n: int) -> str:
        rate = rates.get((workload, n))
        if rate is None:
            return ""
        ratio = f" ({number((rate / rates[NEXTVAL, n]).median)}x)"
        return rate.scaled(1e-6).text() + ("" if workload == NEXTVAL else ratio)

    header = ["Generator", "Cap", *(f"{n} connection{'s' * (n > 1)}" for n in CONNECTIONS)]
    rows = (
        [workload.label, workload.cap, *(cell(workload, n) for n in CONNECTIONS)]
        for workload in dict.fromkeys(workload for workload, _ in rates)
    )
    return table(header, rows)

"""What it costs that each mark waits for the synchronous standby."""

import statistics
import time
from collections.abc import Callable
from functools import partial

from bench import calls, load, single, stats
from bench.report import table
from bench.run import SETTINGS, Run, connect
from bench.stats import Sample
from bench.tables import BIGSERIAL, SNOWFLAKE
from bench.targets import Target
from tests.harness.connection import Connection
from tests.harness.server import Server

#: Values of synchronous_commit. Under the first, nothing waits for the standby.
AFTER_A_PAUSE = "One ID after a pause, which moves the mark"
LEVELS = ("local", "on")
#: Longer than a mark lasts.
PAUSE = 1.05


def measure(run: Run) -> None:
    seconds, rounds = run.size((2, 7), (1, 1))
    generates: dict[str, Callable[[Server, str], float]] = {
        "One ID a `SELECT`": partial(_statement, seconds=seconds, batch=1),
        f"{load.BATCH:,} IDs a `SELECT`": partial(_statement, seconds=seconds, batch=load.BATCH),
        AFTER_A_PAUSE: _after_a_pause,
    }
    with run.server() as primary, Server(run.installation, SETTINGS, source=primary) as standby:
        standby.follow(primary)
        primary.make_synchronous()
        trials = {
            (label, level): partial(generate, primary, level)
            for label, generate in generates.items()
            for level in LEVELS
        }
        costs = stats.measure("IDs with a standby", trials, rounds, warm_up=0)
        loads = [single.Load("on", connections) for connections in (1, 8)]
        inserts = stats.interleave(
            "inserts with a standby",
            {each: partial(single.insert, primary, each, seconds) for each in loads},
            rounds,
            warm_up=0,
        )

    def row(label: str, peer: Sample, ours: Sample) -> list[str]:
        return [label, peer.text(), ours.text(), (peer / ours).text("x")]

    def insert_row(each: single.Load) -> list[str]:
        serial, snowflake = (
            Sample.of(statistics.fmean(latencies[key]) for latencies in inserts[each])
            for key in (BIGSERIAL, SNOWFLAKE)
        )
        return row(str(each.connections), serial, snowflake)

    run.report.add(
        "standby",
        f"Mean microseconds a statement, in {rounds} rounds of {seconds} s. The standby streams "
        "throughout, and `synchronous_commit = local` turns the wait off.",
        table(
            ["Load", "Without the wait", "With it", "Speed with the wait"],
            (row(label, *(costs[label, level] for level in LEVELS)) for label in generates),
        ),
        "One-row inserts under pgbench, as above. Every commit waits for the standby.",
        table(
            ["Connections", "bigserial", "Snowflake", "Speed against bigserial"],
            map(insert_row, loads),
        ),
    )
    without, waiting = (costs[AFTER_A_PAUSE, level] for level in LEVELS)
    what = "An ID after a pause, cost of waiting for a local synchronous standby"
    run.targets.append(Target(what, waiting / without, cost=True, headline=True))


def _settled(server: Server, level: str) -> Connection:
    db = connect(server)
    db.execute(f"SET synchronous_commit = {level}")
    load.settle(db, calls.SNOWFLAKE)
    return db


def _statement(server: Server, level: str, seconds: int, batch: int) -> float:
    """The microseconds of one statement among many."""
    with _settled(server, level) as db:
        start = time.perf_counter()
        generated = load.keep_generating([(db, calls.SNOWFLAKE)], seconds, batch).total()
        return (time.perf_counter() - start) * 1e6 * batch / generated


def _after_a_pause(server: Server, level: str) -> float:
    with _settled(server, level) as db:
        time.sleep(PAUSE)
        return stats.seconds(lambda: load.generate(db, calls.SNOWFLAKE, 1)) * 1e6

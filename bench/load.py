"""Generating values as fast as the server gives them: in a burst, or for as long as it lasts."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bench import stats
from bench.calls import Call
from tests.harness.connection import Connection

T = TypeVar("T")

#: Connections that generate at once, each with its call. Equal calls share a counter.
Clients = Sequence[tuple[Connection, Call]]

#: The rows of one statement under a lasting load.
BATCH = 50_000


def generate(db: Connection, call: Call, rows: int) -> None:
    if db.value(call.query(rows)) != rows:
        raise RuntimeError(f"{call.sql} gave NULL")


def lead(db: Connection, call: Call) -> float:
    """The seconds by which a new value is ahead of the clock."""
    if not call.time:
        return 0
    return max(0, float(db.value(f"SELECT extract(epoch FROM {call.time} - clock_timestamp())")))


def settle(db: Connection, call: Call) -> None:
    """Lets the clock catch up with the last burst, then makes one call.

    That call takes the flush of a mark that expired while the server was idle. In a short burst it
    would weigh many times what it does under load.
    """
    while ahead := lead(db, call):
        time.sleep(ahead)
    generate(db, call, 1)


def burst(clients: Clients, rows: int) -> float:
    """Values a second, when the clients share out `rows` and start with no lead."""
    for client in clients:
        settle(*client)
    each = rows // len(clients)
    elapsed = stats.seconds(lambda: _together(clients, lambda db, call: generate(db, call, each)))
    return each * len(clients) / elapsed


def sustained(clients: Clients, seconds: float) -> float:
    """Values a second once there is nothing left to borrow.

    Whatever a counter's lead still grows meanwhile is added to its time, so that a generator only
    a little faster than its cap cannot pass for one that exceeds it.
    """
    counters = {call: db for db, call in clients}

    def leads() -> dict[Call, float]:
        return {call: lead(db, call) for call, db in counters.items()}

    before = leads()
    while any(call.time for call in counters):
        keep_generating(clients, 0.2)
        earlier, before = before, leads()
        if all(before[call] - earlier[call] < 0.02 for call in counters):
            break

    start = time.perf_counter()
    generated = keep_generating(clients, seconds)
    after = leads()
    elapsed = time.perf_counter() - start
    return sum(
        generated[call] / (elapsed + max(0, after[call] - before[call])) for call in counters
    )


def keep_generating(clients: Clients, seconds: float, batch: int = BATCH) -> Counter[Call]:
    """Runs statement after statement on every client, and counts the values of each call."""
    deadline = time.perf_counter() + seconds

    def work(db: Connection, call: Call) -> Counter[Call]:
        generated: Counter[Call] = Counter()
        while time.perf_counter() < deadline:
            generate(db, call, batch)
            generated[call] += batch
        return generated

    return sum(_together(clients, work), Counter())


def _together(clients: Clients, work: Callable[[Connection, Call], T]) -> list[T]:
    if len(clients) == 1:
        return [work(*clients[0])]
    with ThreadPoolExecutor(len(clients)) as pool:
        return list(pool.map(lambda client: work(*client), clients))

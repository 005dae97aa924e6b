"""id_widen under pgbench, against the same change made offline."""

import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import progress
from bench.report import table
from bench.run import Run, connect
from bench.stats import Sample, number
from bench.targets import Target
from tests.harness.connection import Connection
from tests.harness.server import Server

RATE = 300
TABLES = """
    CREATE TABLE orders (id serial, customer text, total numeric, updated_at timestamptz);
    INSERT INTO orders (customer, total, updated_at)
    SELECT md5(g::text), g % 1000, now() FROM generate_series(1, {rows}) g;
    CREATE TABLE lines AS SELECT id AS order_id, 1::smallint AS place, 'pen' AS item FROM orders;
    CREATE TABLE notes AS SELECT id AS order_id, 'call' AS body FROM orders WHERE id % 4 = 0;
    ALTER TABLE orders ADD PRIMARY KEY (id);
    ALTER TABLE lines ADD PRIMARY KEY (order_id, place),
        ADD FOREIGN KEY (order_id) REFERENCES orders;
    ALTER TABLE notes ADD FOREIGN KEY (order_id) REFERENCES orders;
    CREATE INDEX ON notes (order_id);
"""
WRITES = r"""
\set old random(1, {rows})
BEGIN;
INSERT INTO orders (customer, total, updated_at) VALUES ('new', 1, now()) RETURNING id \gset
INSERT INTO lines VALUES (:id, 1, 'ink');
UPDATE orders SET total = total + 1, updated_at = now() WHERE id = :old;
INSERT INTO notes VALUES (:old, 'paid');
COMMIT;
"""
ONLINE = "CALL id_widen('orders', 'id')"
OFFLINE = "SELECT snowflake_convert('orders', 'id')"
SAMPLE = """
    SELECT extract(epoch FROM clock_timestamp() - xact_start)::float8,
           (SELECT phase FROM id_widen_status()) = 'copying'
    FROM pg_stat_activity WHERE pid = %s
"""


@dataclass
class Result:
    seconds: float = 0
    wal: int = 0
    stall: float = 0
    slowdown: float = 0
    memory: int = 0
    longest_copy: float = 0
    longest: float = 0


def measure(run: Run) -> None:
    lines = []
    for rows in run.size((1_000_000, 10_000_000), (20_000,)):
        results = {}
        for change in (OFFLINE, ONLINE):
            progress.say(f"{change} on {rows:,} rows")
            with run.server() as server:
                results[change] = under_load(server, rows, change, calm=run.size(10, 1))
        offline, online = results.values()
        for name, result in zip(
            ("`snowflake_convert`", "`id_widen`"), results.values(), strict=True
        ):
            is_online = result is online
            lines.append(
                [
                    f"{rows:,}",
                    name,
                    number(result.seconds),
                    number(result.stall),
                    f"{result.slowdown:.1f}x" if is_online else "",
                    f"{result.wal / 2**20:,.0f}",
                    f"{result.memory / 2**20:,.0f}",
                    number(result.longest_copy) if is_online else "",
                    number(result.longest),
                ]
            )
        ratio = Sample((online.seconds / offline.seconds,))
        what = f"`id_widen` on {rows:,} rows, its time against the offline conversion"
        stall = Sample((online.stall,))
        figure = partial(Target, cost=True, headline=rows > 1_000_000)
        run.targets += [
            figure(what, ratio, aim=3),
            figure("The longest write during that `id_widen`", stall, unit=" s"),
            figure("Its WAL against the offline conversion's", Sample((online.wal / offline.wal,))),
        ]

    header = [
        "Orders",
        "Call",
        "Time, s",
        "Longest write, s",
        "Mean write",
        "WAL, MB",
        "Memory, MB",
    ]
    run.report.add(
        "widen",
        "One run each. Every order has a line, and every fourth a note, in a table without a key. "
        f"Four pgbench clients run {RATE} transactions a second, each with three inserts and an "
        "update. The mean write is against the seconds before the call. Memory is the most that "
        "the backend had to itself, and it and the transactions are sampled 20 times a second.",
        table([*header, "Longest batch, s", "Longest transaction, s"], lines, labels=2),
    )


def under_load(server: Server, rows: int, change: str, calm: float) -> Result:
    script = server.folder / "writes.sql"
    script.write_text(WRITES.format(rows=rows))
    script.chmod(0o644)
    result = Result()
    with connect(server) as db, connect(server) as watcher:
        db.execute(TABLES.format(rows=rows))
        db.execute("VACUUM ANALYZE")
        db.execute("CHECKPOINT")
        with connect(server) as caller, ThreadPoolExecutor(2) as pool:
            is_over = False
            load = pool.submit(keep_writing, server, lambda: is_over)
            time.sleep(calm)
            position, start = db.value("SELECT pg_current_wal_insert_lsn()"), time.time()
            call = pool.submit(caller.execute, change)
            while not call.done():
                watch(watcher, caller.info.backend_pid, result)
                time.sleep(0.05)
            end, is_over = time.time(), True
            call.result()
            result.wal = int(db.value("SELECT pg_current_wal_insert_lsn() - %s", [position]))
            writes = load.result()

    result.seconds = end - start
    before = [taken for ended, taken in writes if ended < start]
    during = [taken for ended, taken in writes if start <= ended and ended - taken <= end]
    result.stall = max(during)
    result.slowdown = statistics.fmean(during) / statistics.fmean(before)
    return result


def watch(watcher: Connection, pid: int, result: Result) -> None:
    age, is_copying = watcher.row(SAMPLE, [pid])
    result.longest = max(result.longest, age or 0)
    if is_copying:
        result.longest_copy = max(result.longest_copy, age or 0)
    own = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    result.memory = max(result.memory, int(own[0]) * 1024)


def keep_writing(server: Server, is_over: Callable[[], bool]) -> list[tuple[float, float]]:
    """When each transaction ended, and the seconds that it took. One that fails ends the run.

    pgbench writes its log out only if it ends by itself, so it runs again and again.
    """
    options = ["--no-vacuum", "--protocol=extended", "--log", "--log-prefix=latency"]
    options += ["--client=4", f"--rate={RATE}", "--time=2", "--file=writes.sql"]
    writes = []
    while not is_over():
        server.run("pgbench", *options, "postgres")
        (log,) = server.folder.glob("latency.*")
        for line in log.read_text().splitlines():
            _, _, taken, _, epoch, microseconds, lag = map(int, line.split())
            writes.append((epoch + microseconds / 1e6, (taken - lag) / 1e6))
        log.unlink()
    return writes

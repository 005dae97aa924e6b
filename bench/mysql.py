"""Measures the loadable functions beside the built-in ones, on throwaway MySQL and MariaDB."""

import argparse
import shlex
import time
from contextlib import ExitStack

from bench import mysql_calls, mysql_keys, mysql_single, progress, report
from tests.harness import process
from tests.harness.mysql import FLAVOURS, Installation, Server

PAGE = process.ROOT / "docs/reference/mysql-benchmarks.md"

# What measures each, and on which servers. The loads are slow, and take one series of each.
SECTIONS = {
    "calls": (mysql_calls.measure, FLAVOURS),
    "single": (mysql_single.measure, FLAVOURS),
    "keys": (mysql_keys.measure, ("mariadb", "mysql-8.4")),
}

SETTINGS = {
    "innodb-buffer-pool-size": "16M",
    "innodb-flush-log-at-trx-commit": 1,
    "innodb-flush-method": "O_DIRECT",
    "innodb-monitor-enable": "index_page_splits",
}
# Large enough that checkpoints do not set the pace.
REDO_LOG = "512M"


def start(stack: ExitStack, flavour: str) -> tuple[str, Server]:
    installation = stack.enter_context(Installation(flavour))
    redo = "innodb-log-file-size" if installation.is_mariadb else "innodb-redo-log-capacity"
    server = stack.enter_context(Server(installation, {**SETTINGS, redo: REDO_LOG}))
    with server.start().install().install_procedures().connect() as db:
        version = db.value("SELECT VERSION()").split("-")[0]
    return f"{'MariaDB' if server.is_mariadb else 'MySQL'} {version}", server


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.mysql", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    parser.add_argument("section", nargs="?", choices=SECTIONS, help="measure only this")
    arguments = parser.parse_args()
    quick, chosen = arguments.quick, arguments.section
    process.exit_on_signals()
    began = time.monotonic()

    words = " ".join(filter(None, ["--quick" * quick, chosen]))
    command = "make bench-mysql" + f" ARGS={shlex.quote(words)}" * bool(words)
    settings = ", ".join(f"`{name}={value}`" for name, value in SETTINGS.items())
    results = report.Report("MySQL and MariaDB")
    with ExitStack() as stack:
        servers = {flavour: start(stack, flavour) for flavour in FLAVOURS}
        for section in [chosen] if chosen else SECTIONS:
            measure, flavours = SECTIONS[section]
            used = dict(servers[flavour] for flavour in flavours)
            measure(results, used, quick)
    names = [name for name, _ in servers.values()]
    results.add(
        "run",
        report.QUICK_WARNING * quick,
        report.provenance(command, ", ".join(names))
        + f"\n- Settings: {settings}, a redo log of {REDO_LOG}, no binary log",
    )
    rows = ([what, *(by.get(name, "") for name in names)] for what, by in results.headlines.items())
    results.add("headlines", report.table(["Time of", *names], rows))

    print(f"\n{results.markdown()}")
    progress.say(f"Wrote {results.save('mysql.md').relative_to(process.ROOT)}")
    if not quick and not chosen:
        results.publish(PAGE, report.PUBLISHED)
        progress.say(f"Wrote {PAGE.relative_to(process.ROOT)}")
    progress.say(f"The run took {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()

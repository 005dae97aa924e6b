"""Measures pg_idgen beside its peers, on throwaway servers of the PostgreSQL in $PG_CONFIG."""

import argparse
import shlex
import sys
import time

from bench import (
    bulk,
    calls,
    copy,
    feed,
    first,
    generators,
    keys,
    mark,
    plain,
    planning,
    progress,
    ranges,
    rates,
    report,
    single,
    standby,
    targets,
    text,
    widen,
)
from bench.run import SETTINGS, Run
from tests.harness import process
from tests.harness.installation import Installation

SECTIONS = {
    "generators": generators.measure,
    "text": text.measure,
    "rates": rates.measure,
    "first": first.measure,
    "mark": mark.measure,
    "bulk": bulk.measure,
    "copy": copy.measure,
    "single": single.measure,
    "standby": standby.measure,
    "keys": keys.measure,
    "ranges": ranges.measure,
    "planning": planning.measure,
    "plain": plain.measure,
    "widen": widen.measure,
    "feed": feed.measure,
}
PAGE = process.ROOT / "docs/reference/benchmarks.md"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    names = ", ".join(SECTIONS)
    parser.add_argument("sections", nargs="*", help=f"any of {names}; all by default")
    parser.add_argument("--quick", action="store_true", help="only check that everything runs")
    parser.add_argument("--docs", action="store_true", help="also rewrite the manual's page")
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"no section is called {name}: choose from {names}")
    if arguments.docs and (arguments.quick or arguments.sections):
        parser.error("--docs takes a whole run at full size, since the page gives one run")
    return arguments


def describe(run: Run) -> str:
    arguments = " ".join(sys.argv[1:])
    command = f"make bench ARGS={shlex.quote(arguments)}" if arguments else "make bench"
    settings = ", ".join(f"`{name}={value}`" for name, value in SETTINGS.items())
    absent = ", ".join(run.absent).replace(calls.CORE_18, f"`uuidv7()` of {calls.CORE_18}")
    return "\n".join(
        [
            report.provenance(command, run.software()),
            f"- Absent peers: {absent or 'none'}",
            f"- Settings: {settings}, data checksums, the C locale",
        ]
    )


def main() -> None:
    arguments = parse_arguments()
    process.exit_on_signals()
    start = time.monotonic()
    with Installation() as installation:
        run = Run(installation, arguments.quick)
        warning = report.QUICK_WARNING * run.quick
        run.report.add("run", warning, describe(run))
        for name, measure in SECTIONS.items():
            if name in (arguments.sections or SECTIONS):
                measure(run)
    if run.targets:
        run.report.add("targets", targets.summary(run.targets))
        run.report.add("headlines", targets.headlines(run.targets))

    print(f"\n{run.report.markdown()}")
    saved = run.report.save("postgresql.md")
    if arguments.docs:
        run.report.publish(PAGE, report.PUBLISHED)
    for path in [saved, PAGE] if arguments.docs else [saved]:
        progress.say(f"Wrote {path.relative_to(process.ROOT)}")
    progress.say(f"The run took {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main()

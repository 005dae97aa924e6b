"""`make soak [ARGS='--seconds 600 --seed 1']`, or `ARGS='--ids 1000000000 --faults 1000'`"""

import argparse
import logging
import os
import resource
import time

from tests.harness import process
from tests.harness.installation import Installation
from tests.soak.run import Soak


def progress(soak):
    if soak.faults.total() % 20 == 0:
        print(f"{soak.checker.total:>15,} IDs {soak.faults.total():>5} faults", flush=True)


def main():
    parser = argparse.ArgumentParser(
        prog="soak", description="Runs until each goal is reached, or for 120 s if none is given."
    )
    parser.add_argument("--seconds", type=float, help="how long to run, at least")
    parser.add_argument("--ids", type=int, help="how many IDs the clients receive, at least")
    parser.add_argument("--faults", type=int, help="how many faults strike, at least")
    parser.add_argument("--seed", type=int, default=1)
    options = vars(parser.parse_args())
    seed = options.pop("seed")
    goals = {name: goal for name, goal in options.items() if goal is not None} or {"seconds": 120}

    # psycopg warns of each rollback on a connection that a fault has cut.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    process.exit_on_signals()
    began = time.monotonic()
    with Installation() as installation:
        wanted = ", ".join(f"{name} {goal:,}" for name, goal in goals.items())
        print(f"{installation.version}, seed {seed}, {wanted}", flush=True)
        soak = Soak(installation, seed).run(**goals, report=progress)

    print(f"{soak.checker.total:,} IDs kept every promise across {soak.faults.total():,} faults")
    for kind, count in soak.faults.most_common():
        print(f"{count:>7,} {kind.replace('_', ' ')}")
    print(
        f"{soak.checker.unproven:,} IDs fell in a stretch that an asynchronous promotion had lost"
    )
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    seconds, cpu = time.monotonic() - began, sum(os.times()[:4])
    print(f"{seconds:.0f} s, {cpu:.0f} s of CPU in all, {memory} MB for the clients and the checks")


main()

"""`make soak [ARGS='--seconds 600 --seed 1']`"""

import argparse
import logging

from harness import process
from harness.installation import Installation
from soak.run import Soak


def progress(soak):
    if soak.faults.total() % 20 == 0:
        print(f"{soak.ledger.total:>15,} IDs {soak.faults.total():>5} faults", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="soak")
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    # psycopg warns of each rollback on a connection that a fault has cut.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    process.exit_on_signals()
    with Installation() as installation:
        print(f"{installation.version}, seed {options.seed}, {options.seconds:g} s")
        soak = Soak(installation, options.seed).run(options.seconds, progress)
    kinds = ", ".join(f"{kind}: {count}" for kind, count in soak.faults.most_common())
    print(f"{soak.ledger.total:,} IDs kept every promise across {soak.faults.total()} faults")
    print(f"({kinds})")


main()

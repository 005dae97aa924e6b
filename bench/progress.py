"""Progress on standard error, so that standard output holds only results."""

import sys
import time
from collections.abc import Iterator


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def steps(label: str, count: int) -> Iterator[int]:
    """Counts like `range`, and shows how far it has come: in place on a terminal, else as dots."""
    start = time.monotonic()
    terminal = sys.stderr.isatty()
    print(f"{label} ", end="", file=sys.stderr, flush=True)
    for step in range(count):
        mark = f"\r{label} {step + 1}/{count}" if terminal else "."
        print(mark, end="", file=sys.stderr, flush=True)
        yield step
    say(f" {time.monotonic() - start:.0f} s")

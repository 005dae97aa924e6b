"""Interleaved rounds, and the medians and spread of what they measure."""

import math
import random
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from bench import progress

K = TypeVar("K")
T = TypeVar("T")


def number(value: float) -> str:
    """Three significant digits, or all that stand before the point."""
    if value == 0:
        return "0"
    leading = math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{value:,.{max(0, 2 - leading)}f}"


@dataclass(frozen=True)
class Sample:
    """One measurement from each round, in the rounds' order."""

    values: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float]) -> "Sample":
        return cls(tuple(values))

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    @property
    def quartiles(self) -> tuple[float, float]:
        """The ends of the middle half of the rounds."""
        if len(self.values) == 1:
            return self.median, self.median
        low, _, high = statistics.quantiles(self.values, n=4, method="inclusive")
        return low, high

    @property
    def spread(self) -> float:
        """Half the interquartile range, as a share of the median."""
        low, high = self.quartiles
        return (high - low) / 2 / abs(self.median) if self.median else 0

    def scaled(self, factor: float) -> "Sample":
        return Sample.of(value * factor for value in self.values)

    def __truediv__(self, other: "Sample") -> "Sample":
        """The ratio within each round, which cancels drift that both sides felt."""
        return Sample.of(a / b for a, b in zip(self.values, other.values, strict=True))

    def text(self, unit: str = "") -> str:
        """As in `41.3 ns ±2%`. A single round has no spread to show."""
        spread = f" ±{self.spread:.0%}" if len(self.values) > 1 else ""
        return f"{number(self.median)}{unit}{spread}"


def interleave(
    label: str, trials: Mapping[K, Callable[[], T]], rounds: int, warm_up: int = 1
) -> dict[K, list[T]]:
    """Runs every trial once a round, and returns each one's results without the warm-up's.

    The order is shuffled anew each round, the same way in every run, so that no trial always
    inherits the caches and the backlog of the same other.
    """
    results: dict[K, list[T]] = {key: [] for key in trials}
    order = list(trials)
    shuffler = random.Random(0)
    for turn in progress.steps(label, warm_up + rounds):
        shuffler.shuffle(order)
        for key in order:
            result = trials[key]()
            if turn >= warm_up:
                results[key].append(result)
    return results


def measure(
    label: str, trials: Mapping[K, Callable[[], float]], rounds: int, warm_up: int = 1
) -> dict[K, Sample]:
    """`interleave`, for trials that give one number."""
    results = interleave(label, trials, rounds, warm_up)
    return {key: Sample.of(values) for key, values in results.items()}


def seconds(action: Callable[[], object]) -> float:
    """How long `action` takes."""
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def percentile(ordered: Sequence[float], percent: float) -> float:
    """The least of the sorted values that `percent` of them do not exceed."""
    return ordered[max(0, math.ceil(round(len(ordered) * percent / 100, 6)) - 1)]

"""Measured figures beside the floors and aims that the project sets for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.report import table
from bench.stats import Sample


@dataclass(frozen=True)
class Target:
    what: str
    #: None where the server lacks the peer.
    measured: Sample | None
    floor: float | None = None
    aim: float | None = None
    unit: str = "x"
    #: The figure is a cost, so its bounds are upper ones.
    cost: bool = False
    #: The manual shows it.
    headline: bool = False

    def figure(self) -> str:
        return self.measured.text(self.unit) if self.measured else "peer absent"

    def against(self, bound: float | None) -> str:
        """The bound, and how the median stands to it."""
        if bound is None:
            return ""
        text = f"{'≤' if self.cost else '≥'} {bound:g}{self.unit}"
        if self.measured is None:
            return text
        median, (low, high) = self.measured.median, self.measured.quartiles
        met = median <= bound if self.cost else median >= bound
        close = ", within the spread" if low < bound < high else ""
        return f"{text}: {'met' if met else '**missed**'}{close}"


def summary(targets: Sequence[Target]) -> str:
    rows = ([it.what, it.figure(), it.against(it.floor), it.against(it.aim)] for it in targets)
    return table(["Figure", "Measured", "Floor", "Aim"], rows, labels=4)


def headlines(targets: Sequence[Target]) -> str:
    return table(["Figure", "Measured"], ([it.what, it.figure()] for it in targets if it.headline))

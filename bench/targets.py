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
    rows = (
        [
            target.what,
            target.measured.text(target.unit) if target.measured else "peer absent",
            target.against(target.floor),
            target.against(target.aim),
        ]
        for target in targets
    )
    return table(["Figure", "Measured", "Floor", "Aim"], rows, labels=4)

"""Charts as SVG text: small, the same bytes for the same figures, and with no background.

Every colour is a mid-tone, so that one file reads on a light page and on a dark one.
"""

import io
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from bench.stats import Sample, number

INK = "#767d86"
OURS = "#2f81f7"
PEER = "#a0a6ae"
_LINES = ("#767d86", OURS, "#1f9e6e", "#a371f7", "#c48a00", "#e5534b", "#d860b0")
_MARKERS = "osD^vPX"
_WIDTH = 8.0

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pg_idgen",
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": INK,
    "ytick.color": INK,
    "grid.color": INK,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Bar:
    label: str
    sample: Sample
    ours: bool
    #: Follows the value at the end of the bar.
    note: str = ""


def bars(title: str, unit: str, groups: Sequence[Sequence[Bar]], footnote: str = "") -> str:
    """Horizontal bars on one linear scale, with a gap between groups. `unit` follows each value."""
    places: list[tuple[float, Bar]] = []
    for gaps, group in enumerate(groups):
        for bar in group:
            places.append((len(places) + 0.6 * gaps, bar))
    rows = places[-1][0] + 1
    longest = max(bar.sample.median for _, bar in places)

    with matplotlib.rc_context(_STYLE):
        figure, axes = _figure(title, 0.7 + 0.25 * rows)
        for place, bar in places:
            value = bar.sample.median
            axes.barh(place, value, height=0.72, color=OURS if bar.ours else PEER)
            text = f"{number(value)}{unit}" + (f", {bar.note}" if bar.note else "")
            weight = "bold" if bar.ours else "normal"
            axes.text(value + longest / 80, place, text, va="center", weight=weight)
        axes.set_yticks([place for place, _ in places], [bar.label for _, bar in places])
        axes.set(xlim=(0, longest * 1.25), ylim=(rows - 0.4, -0.6), xticks=[])
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)
        key = [Patch(color=OURS, label="pg_idgen"), Patch(color=PEER, label="others")]
        figure.legend(handles=key, loc="outside lower right", ncols=2)
        figure.text(0.01, 0.14 / figure.get_figheight(), footnote, fontsize=9)
        return _svg(figure)


def lines(
    title: str, x_label: str, y_label: str, series: Mapping[str, Sequence[tuple[float, float]]]
) -> str:
    """A line through each series of (x, y), on axes that start at zero."""
    with matplotlib.rc_context(_STYLE):
        figure, axes = _figure(title, 4.0)
        looks = itertools.cycle(zip(_LINES, _MARKERS, strict=True))
        for (label, points), (colour, marker) in zip(series.items(), looks, strict=False):
            xs, ys = zip(*points, strict=True)
            axes.plot(xs, ys, label=label, color=colour, marker=marker, markersize=4)
        axes.set(xlabel=x_label, ylabel=y_label, xlim=(0, None), ylim=(0, None))
        axes.grid(axis="y")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return _svg(figure)


def _figure(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold", fontsize=11)
    return figure, figure.add_subplot()


def _svg(figure: Figure) -> str:
    output = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(output, format="svg", transparent=True, metadata=metadata)
    svg = output.getvalue()
    svg = svg[svg.index("<svg") :]
    # The layout was made for DejaVu Sans. Verdana is as wide, and most other systems have it.
    svg = re.sub(r"'DejaVu Sans'[^;\"]*", "'DejaVu Sans', Verdana, sans-serif", svg)
    return re.sub(r"^ +| +$", "", svg, flags=re.MULTILINE)

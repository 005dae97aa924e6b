"""A run's tables and charts, and their way into a page of the docs.

A page marks the place of each block, and a run rewrites what lies between the marks:

    <!-- bench:NAME -->
    <!-- /bench:NAME -->
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from bench import machine
from bench.stats import Sample
from tests.harness.process import ROOT

OUTPUT = ROOT / "target/bench"
#: The blocks that the manual shows. The whole report is in OUTPUT.
PUBLISHED = ("run", "headlines")
QUICK_WARNING = "**A quick run: too short for its figures to mean anything.**"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """Markdown that also lines up as plain text. Columns after the first `labels` are figures."""
    lines = [[cell.replace("|", r"\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (w - 1) + ("-" if i < labels else ":") for i, w in enumerate(widths)])

    def line(cells: list[str]) -> str:
        padded = (
            cell.ljust(widths[i]) if i < labels else cell.rjust(widths[i])
            for i, cell in enumerate(cells)
        )
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, lines))


def provenance(command: str, software: str) -> str:
    """How, when and on what a run was made."""
    return (
        f"- Command: `{command}`\n"
        f"- Date: {datetime.now(timezone.utc):%Y-%m-%d}\n"
        f"- Software: {software}\n"
        f"- Hardware: {machine.describe()}"
    )


def rewrite(page: str, name: str, block: str) -> str:
    """`page` with `block` between the marks called `name`."""
    start, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
    pattern = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    page, count = pattern.subn(lambda _: f"{start}\n\n{block}\n\n{end}", page)
    if count != 1:
        raise ValueError(f"the page must have one {start} ... {end}, and has {count}")
    return page


@dataclass
class Report:
    """Named blocks of Markdown, and the charts that they show."""

    title: str
    blocks: dict[str, str] = field(default_factory=dict)
    charts: dict[str, str] = field(default_factory=dict)
    #: For a run on several servers: each headline's figure, by server.
    headlines: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, name: str, *paragraphs: str) -> None:
        """Adds the block for the marks called `name`. Empty paragraphs are left out."""
        self.blocks[name] = "\n\n".join(filter(None, paragraphs))

    def headline(self, what: str, server: str, ratio: Sample) -> None:
        self.headlines.setdefault(what, {})[server] = f"{ratio.median:.2f}x"

    def chart(self, file: str, description: str, svg: str) -> str:
        """Keeps a chart, and returns the paragraph that shows it."""
        self.charts[file] = svg
        return f"![{description}]({file})"

    def markdown(self) -> str:
        parts = (f"## {name.capitalize()}\n\n{block}\n" for name, block in self.blocks.items())
        return "\n".join([f"# {self.title}\n", *parts])

    def save(self, file: str) -> Path:
        """Writes the whole report and its charts under target/bench."""
        OUTPUT.mkdir(parents=True, exist_ok=True)
        self._write(OUTPUT / file, self.markdown())
        return OUTPUT / file

    def publish(self, page: Path, names: Iterable[str]) -> None:
        """Rewrites some of this report's blocks in a page of the docs, and the charts beside it."""
        text = page.read_text(encoding="utf-8")
        for name in names:
            text = rewrite(text, name, self.blocks[name])
        self._write(page, text)

    def _write(self, page: Path, text: str) -> None:
        page.write_text(text, encoding="utf-8")
        for file, svg in self.charts.items():
            page.with_name(file).write_text(svg, encoding="utf-8")

"""What a group is given, what it hands back, and how that is printed."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from suites import Suites


@dataclass(frozen=True)
class Setup:
    bin_dir: Path
    suites: Suites
    given_sizes: tuple[int, ...]
    rows: re.Pattern[str]
    keep: Path | None

    @property
    def sizes(self) -> tuple[int, ...]:
        """Numbers of memories, smallest first."""
        return self.given_sizes or (10_000, 100_000)


@dataclass
class Table:
    title: str
    rows: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """They fail the run, but spare the other rows."""

    def put(self, row: str, column: str, value: float | None) -> None:
        if value is not None:
            self.rows.setdefault(row, {})[column] = value

    def put_column(self, column: str, values: dict[str, float | None]) -> None:
        for row, value in values.items():
            self.put(row, column, value)

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for cells in self.rows.values() for column in cells))
        body = [
            [row, *(number(cells[column]) if column in cells else "" for column in columns)]
            for row, cells in self.rows.items()
        ]
        failures = (f"FAILED: {problem}" for problem in self.problems)
        return "\n\n".join(
            [f"## {self.title}", *([grid(["", *columns], body)] if body else []), *self.notes, *failures]
        )


def number(value: float) -> str:
    if isinstance(value, int) or value >= 1000:
        return f"{value:,.0f}"
    return f"{value:.{1 if value >= 10 else 2 if value >= 0.2 else 3}f}"


def grid(heading: list[str], body: list[list[str]]) -> str:
    """Lay out a Markdown table that also reads well in a terminal: labels to the left, figures to the right."""
    first, *rest = (max(3, *map(len, column)) for column in zip(heading, *body, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in rest)]
    return "\n".join(
        "| " + " | ".join([label.ljust(first), *map(str.rjust, cells, rest)]) + " |"
        for label, *cells in [heading, rule, *body]
    )

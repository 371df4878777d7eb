"""How far long work has got. Core only keeps count, and whoever wants to show it reads `current` from a thread."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator
    from typing import Self, TypeVar

    T = TypeVar("T")
    Report = Callable[[str], None]

_REPORT_EVERY_S = 2.0
# A brief stage that recurs inside a long one would make the line flicker.
_WORTH_NAMING_S = 0.5
_stages: list[Stage] = []


class Stage:
    """Names the work of a `with` block, which may add to `done`. The label must hold none of the user's text.

    `report` is a caller's `progress` argument. It gets the stage's line at the start, and now and then from `advance`.
    """

    def __init__(self, label: str, total: float = 0, report: Report | None = None) -> None:
        self.label, self.total, self.done = label, total, 0
        self.began = self._report_at = time.monotonic()
        self._report = report

    def __enter__(self) -> Self:
        self.advance(0)
        _stages.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _stages.remove(self)

    def __str__(self) -> str:
        if self.total:
            return f"{self.label}: {min(100, 100 * self.done // self.total):.0f}%"
        return f"{self.label}: {self.done:,}" if self.done else self.label

    def advance(self, steps: int) -> None:
        self.done += steps
        if self._report and (now := time.monotonic()) >= self._report_at:
            self._report_at = now + _REPORT_EVERY_S
            self._report(str(self))


def track(label: str, items: Collection[T], report: Report | None = None) -> Iterator[T]:
    """Yield the items as one stage."""
    if items:
        with Stage(label, len(items), report) as stage:
            for item in items:
                yield item
                stage.advance(1)


def current() -> str:
    """Describe the innermost stage that has lasted, or else the outermost. Return "" if there is none."""
    stages, now = _stages.copy(), time.monotonic()
    lasting = [stage for stage in stages if now - stage.began >= _WORTH_NAMING_S]
    return "".join(map(str, lasting[-1:] or stages[:1]))

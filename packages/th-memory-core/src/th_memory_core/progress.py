"""How far long work has got. Core only keeps count, and whoever wants to show it reads `current` from a thread."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import Self, TypeVar

    T = TypeVar("T")

_stages: list[Stage] = []


class Stage:
    """Names the work of a `with` block, which may add to `done`. The label must hold none of the user's text."""

    def __init__(self, label: str, total: int = 0) -> None:
        self.label, self.total, self.done = label, total, 0

    def __enter__(self) -> Self:
        _stages.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _stages.remove(self)

    def __str__(self) -> str:
        if self.total:
            return f"{self.label}: {min(100, 100 * self.done // self.total)}%"
        return f"{self.label}: {self.done:,}" if self.done else self.label


def track(label: str, items: Collection[T]) -> Iterator[T]:
    """Yield the items as one stage."""
    with Stage(label, len(items)) as stage:
        for item in items:
            yield item
            stage.done += 1


def current() -> str:
    """Describe the innermost stage, or return "" if there is none."""
    return "".join(map(str, _stages[-1:]))

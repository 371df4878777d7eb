"""Typed records that cost nothing to import.

The hook starts a new interpreter for every event, and importing `dataclasses` or `typing` would take longer than its
real work. For the same reason, modules on its path set `TYPE_CHECKING = False` themselves.
"""

from __future__ import annotations

from types import SimpleNamespace

TYPE_CHECKING = False

__all__ = ["Struct"]

if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform

    @dataclass_transform(kw_only_default=True, frozen_default=True)
    class Struct:
        def replace(self, **changes: Any) -> Self: ...

else:

    class Struct(SimpleNamespace):
        """Subclasses declare fields like a frozen, keyword-only dataclass. Only the type checker enforces that."""

        def replace(self, **changes):
            """Return a copy with some fields changed."""
            return type(self)(**{**vars(self), **changes})

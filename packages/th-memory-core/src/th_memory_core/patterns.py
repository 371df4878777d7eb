"""Regular expressions for the hook's path. Most tool events need none, and importing `re` is a tenth of their time."""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern


@cache
def compiled(pattern: str) -> Pattern[str]:
    """Compile on first use. The result is kept for good, so never build `pattern` from a user's text."""
    import re

    return re.compile(pattern)

"""The mask, and regular expressions that are compiled only when a text needs them."""

from __future__ import annotations

from th_memory_core import patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

MASK = "[REDACTED]"


def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use. In ASCII mode a Thai letter is a word boundary, as the missing space would have been."""
    return patterns.compiled(f"(?a){pattern}")

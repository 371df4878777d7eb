"""Whether a new statement repeats, contradicts or replaces an old one, by rules."""

from __future__ import annotations

from th_memory_core.conflicts.gists import gist
from th_memory_core.conflicts.verdicts import judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.conflicts.verdicts import Verdict as Verdict

__all__ = ["gist", "judge"]

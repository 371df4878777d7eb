"""Comparing two statements."""

from __future__ import annotations

from th_memory_core.conflicts.gists import gist

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Verdict = Literal["repeat", "conflict", "change", "distinct"]


def judge(old: str, new: str) -> Verdict:
    """Say how `new` relates to `old`. When unsure, the answer keeps both."""
    return "repeat" if gist(old) == gist(new) else "distinct"

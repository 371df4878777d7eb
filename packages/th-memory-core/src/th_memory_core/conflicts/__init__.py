"""Whether a new statement repeats, contradicts or replaces an old one, by rules."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.conflicts.verdicts import Verdict as Verdict

__all__ = ["classify", "resembles", "restates"]


def classify(old: str, new: str, *, is_change: bool = False, is_rule: bool = False) -> Verdict:
    """Say how `new` relates to `old`.

    "repeat" (new adds nothing) and "change" (new announces that it replaces old) cost the caller a text, so they are
    given only when plain. A doubtful case is a "conflict" or "distinct", which keep both.

    Args:
        is_change: The prompt around `new` shows it to be a change of mind, though its own words may not.
        is_rule: The user laid `new` down where they had laid down `old`, so another value is meant to take over.
    """
    # The rules take 3 ms to load, which a hook that compares nothing should not pay.
    from th_memory_core.conflicts.verdicts import classify_memories

    return classify_memories(old, new, is_change=is_change, is_rule=is_rule)


def restates(text: str, preference: str) -> bool:
    """Whether free text says no more than a keyed preference does, as "I prefer npm" and `package_manager = npm`."""
    from th_memory_core.conflicts.verdicts import restates_preference

    return restates_preference(text, preference)


def resembles(first: str, second: str) -> bool:
    """Whether two texts make the same point in much the same words."""
    from th_memory_core.conflicts.verdicts import make_one_point

    return make_one_point(first, second)

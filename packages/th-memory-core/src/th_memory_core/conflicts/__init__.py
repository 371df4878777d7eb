"""Whether a new statement repeats, contradicts or replaces an old one, by rules."""

from th_memory_core.conflicts.verdicts import classify, lifts, restates

__all__ = ["classify", "lifts", "restates"]

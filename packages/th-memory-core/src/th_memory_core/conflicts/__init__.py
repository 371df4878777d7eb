"""Whether a new statement repeats, contradicts or replaces an old one, by rules."""

from th_memory_core.conflicts.sections import classify_section
from th_memory_core.conflicts.verdicts import classify, lifts, restates

__all__ = ["classify", "classify_section", "lifts", "restates"]

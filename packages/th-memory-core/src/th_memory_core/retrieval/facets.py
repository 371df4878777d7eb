"""Properties of a memory that are indexed like words, so that filters cost one bitmap each.

They start with `@`, and the terms of cues with `~`, which no word does.
"""

CONTINUES = "@continues"
"""Learned in the same conversation as the memory with the id before it."""
PROMINENT = "@prominent"
"""Stated outright or marked important: first in line when more memories tie than can be ranked."""
UNTRUSTED = "@untrusted"
TENTATIVE = "@tentative"
PINNED = "@pinned"
RULE = "@rule"
"""A constraint, a preference or a profile, or a plain memory that is worded as an order."""
ESSENTIAL = "@essential"
"""A rule that does harm as soon as it is missing: a prohibition, or the language to reply in."""
CUE = "~"


def owner(name: str) -> str:
    return f"@owner:{name}"


def kind(memory_type: str) -> str:
    return f"@type:{memory_type}"


def date(part: str) -> str:
    """`part` is `2026`, `-03` or `-03-01`."""
    return f"@date:{part}"

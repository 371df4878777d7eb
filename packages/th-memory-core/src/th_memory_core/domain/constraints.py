"""Bounds for a whole number."""

from th_memory_core.domain.arguments import Check, integer


def limits(*, ge: int, le: int) -> Check:
    return integer(ge, le)

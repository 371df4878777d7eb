"""Arithmetic on all memories at once. A set is an integer, and scores are a list of sets, one per binary digit."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def weighted_sum(weighted_sets: Iterable[tuple[int, int]]) -> list[int]:
    """Give each member the sum of the weights of its sets. Takes (weight, set); returns digits, lowest first."""
    columns: dict[int, list[int]] = {}
    for weight, members in weighted_sets:
        for digit in range(weight.bit_length()):
            if weight >> digit & 1:
                columns.setdefault(digit, []).append(members)
    digits: list[int] = []
    while columns:
        column = columns.pop(len(digits), [0])
        # Carry-save addition: each step folds three sets into one here and one in the next column.
        while len(column) > 1:
            first, second, third = column.pop(), column.pop(), column.pop() if column else 0
            either = first ^ second
            column.append(either ^ third)
            if carry := first & second | either & third:
                columns.setdefault(len(digits) + 1, []).append(carry)
        digits.append(column[0])
    return digits


def best(digits: list[int], among: int, count: int) -> list[int]:
    """Return the `count` members of `among` with the highest scores, in no order. Higher ids win ties."""
    chosen, tied = 0, among
    for digit in reversed(digits):
        ahead = tied & digit
        if (chosen | ahead).bit_count() > count:
            tied = ahead
        else:
            chosen, tied = chosen | ahead, tied ^ ahead
    sure = highest(chosen, count)
    return sure + highest(tied, count - len(sure))


def highest(members: int, count: int) -> list[int]:
    """Return up to `count` members, highest first."""
    found: list[int] = []
    while members and len(found) < count:
        # Peeling off the top 4096 bits at a time spares a full-length operation for each member.
        start = max(members.bit_length() - 4096, 0)
        top = members >> start
        members ^= top << start
        while top and len(found) < count:
            position = top.bit_length() - 1
            found.append(start + position)
            top ^= 1 << position
    return found


def as_set(ids: Iterable[int]) -> int:
    ids = list(ids)
    bits = bytearray(max(ids, default=0) // 8 + 1)
    for member in ids:
        bits[member >> 3] |= 1 << (member & 7)
    return int.from_bytes(bits, "little")

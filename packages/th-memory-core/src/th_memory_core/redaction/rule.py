"""One rule of masking.

To stay linear, a pattern either starts at a boundary that its own body cannot contain, or bounds what it may reread.
"""

from __future__ import annotations

from th_memory_core.redaction.patterns import compiled
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from re import Match

    Locator = Callable[[Match[str]], tuple[int, int] | None]


class Rule(Struct):
    """The pattern is compiled and tried only on text that, in lower case, holds a keyword and a sign."""

    name: str
    keywords: tuple[str, ...]
    signs: tuple[str, ...]
    pattern: str
    locate: Locator
    check: Callable[[str], bool] | None
    """A further test of the text, where its keywords are too common."""

    def applies_to(self, lowered: str) -> bool:
        has_words = any(map(lowered.__contains__, self.keywords)) and any(map(lowered.__contains__, self.signs))
        return has_words and (self.check is None or self.check(lowered))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        position = 0
        while match := compiled(self.pattern).search(text, position):
            position = match.end()
            if span := self.locate(match):
                yield span
                position = max(position, span[1])


def rule(
    name: str, keywords: str, pattern: str, locate: Locator, signs: str = "", check: Callable[[str], bool] | None = None
) -> Rule:
    return Rule(
        name=name,
        keywords=tuple(keywords.split("|")),
        signs=tuple(signs.split("|")),
        pattern=pattern,
        locate=locate,
        check=check,
    )

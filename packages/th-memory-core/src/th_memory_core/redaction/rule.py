"""One rule of masking, and the lines on which it is tried.

To stay linear, a pattern either starts at a boundary that its own body cannot contain, or bounds what it may reread.
"""

from __future__ import annotations

from functools import cache
from itertools import filterfalse

from th_memory_core import patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from re import Match, Pattern

    Locator = Callable[[Match[str]], tuple[int, int] | None]

MASK = "[REDACTED]"
# No vendor's token is shorter.
LONG_RUN = 15
_AS_RUNS = bytes(ord("a") if (chr(code).isalnum() and code < 128) or chr(code) in "-_" else code for code in range(256))
# From about here on, enough words repeat for it to pay to search each only once.
_LONG_TEXT = 1000


class Keywords:
    """Words to look for, grouped by their highest letter. That tends to be rare, and rules out the whole group."""

    def __init__(self, words: Iterable[str]) -> None:
        # Those with a space, the other ASCII ones, and the rest.
        self._kinds: tuple[dict[str, list[str]], ...] = {}, {}, {}
        for word in words:
            self._kinds[0 if " " in word else 1 if word.isascii() else 2].setdefault(max(word), []).append(word)

    def within(self, lowered: str) -> list[str]:
        return [
            word
            for groups, text in zip(self._kinds, _places(lowered), strict=True)
            if text
            for letter in groups
            if letter in text
            for word in groups[letter]
            if word in text
        ]


class Page:
    """A text, and where its keywords are. Looking for a word is many times faster than trying a pattern."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lowered = text.replace("İ", "i").lower()  # That letter would become two, and shift every position.
        self.runs = text.encode("ascii", "replace").translate(_AS_RUNS).decode()
        """The text with an `a` for each letter, digit, `-` and `_`."""
        self.found: dict[str, list[tuple[int, int]]] = {}

    def index(self, keywords: Iterable[str]) -> None:
        """Find all that will be asked for."""
        self.found = {word: lines for word in keywords if (lines := _lines_with(self.lowered, word))}

    def lines(self, keywords: frozenset[str], below: int = 0) -> list[tuple[int, int]]:
        """Return, in order, the stretches of lines that hold a keyword or lie just below one that does."""
        stretches: list[tuple[int, int]] = []
        if keywords.isdisjoint(self.found):
            return stretches
        for start, end in sorted({line for word in keywords.intersection(self.found) for line in self.found[word]}):
            for _ in range(below):
                end = self.text.find("\n", end) + 1 or len(self.text)
            stretches.append((stretches.pop()[0] if stretches and stretches[-1][1] >= start else start, end))
        return stretches

    def lines_with_run(self, length: int) -> list[tuple[int, int]]:
        return _lines_with(self.runs, "a" * length)


class Rule:
    """The pattern is compiled and tried only on lines that, in lower case, hold what it `needs`.

    That is keywords, as `a|b`, and after an `&` any signs of which one must be there too.
    """

    def __init__(self, name: str, needs: str, locate: Locator, pattern: str, check: Callable[[str], bool] = bool):
        keywords, _, signs = needs.partition("&")
        self.name, self.keywords, self._signs = name, frozenset(keywords.split("|")), signs.split("|")
        self._locate, self._pattern, self._check = locate, pattern, check
        self._below = 2 if r"\s*+" in pattern or r"\r?\n" in pattern else 0  # It may go on in the next lines.

    def spans(self, page: Page) -> Iterator[tuple[int, int]]:
        position = 0
        for start, end in page.lines(self.keywords, self._below):
            lines = page.lowered[start:end]
            if any(map(lines.__contains__, self._signs)) and self._check(lines):
                while match := compiled(self._pattern).search(page.text, max(position, start), end):
                    position = match.end()
                    if span := self._locate(match):
                        yield span
                        position = max(position, span[1])


@cache
def compiled(pattern: str) -> Pattern[str]:
    """Compile on first use. In ASCII mode a Thai letter is a word boundary, as the missing space would have been."""
    return patterns.compiled(f"(?a){pattern}")


def _places(text: str) -> tuple[str, str, str]:
    """Return where to look for each kind of keyword."""
    if len(text) < _LONG_TEXT:
        return text, text, "" if text.isascii() else text
    words = set(text.split())
    # One emoji would make the whole text four times as wide to search.
    narrow = " ".join(words).encode("ascii", "replace").decode()
    return text, narrow, "" if text.isascii() else " ".join(filterfalse(str.isascii, words))


def _lines_with(text: str, word: str) -> list[tuple[int, int]]:
    lines, end = [], 0
    while (found := text.find(word, end)) >= 0:
        end = text.find("\n", found) + 1 or len(text)
        while end < len(text) and text.endswith(("\\\n", "\\\r\n"), 0, end):  # A command goes on.
            end = text.find("\n", end) + 1 or len(text)
        lines.append((text.rfind("\n", 0, found) + 1, end))
    return lines

"""Whether a text says what is being forgotten."""

from __future__ import annotations

import re
from collections.abc import Callable

from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.terms import RUN_END, Tokens, length_of, terms_of

_FEW_WORDS = 2


class TextMatcher:
    def __init__(self, content: str) -> None:
        self.text = templates.without_labels(content)
        self._canonical = canonical_form(self.text)
        tokens = Tokens(self.text)
        tokens.compounds.clear()
        self.is_short = length_of(tokens) <= _FEW_WORDS
        self.terms = {term for term in terms_of(tokens) if not term.endswith(RUN_END)}
        """Those that any quotation has, however it joins or continues the words."""

    def share_in(self, text: str) -> float:
        return len(self.terms & terms_of(Tokens(text))) / len(self.terms) if self.terms else 0.0

    def is_quoted_in(self, text: str) -> bool:
        """Word for word. A short text must stand there as words of its own: "go" is not in "good"."""
        if not self.terms and self.is_short:
            return self._canonical == canonical_form(text)
        quoted = _stands_in(self.text, text) or _stands_in(self._canonical, canonical_form(text))
        return quoted and (not self.is_short or self.share_in(text) == 1)

    def is_restated_in(self, text: str) -> bool:
        """All of the words, close together."""
        step = len(self.text) // 2 + 4
        windows = (text[start : start + 4 * step] for start in range(0, len(text), step))
        return self.share_in(text) == 1 and any(self.share_in(window) == 1 for window in windows)

    def says_it(self, text: str) -> bool:
        return self.is_quoted_in(text) or self.is_restated_in(text)

    def without(self, text: str, says_it: Callable[[str], bool]) -> str:
        """Drop the lines that say it, or all of them if it is quoted across several."""
        kept = "\n".join(line for line in text.split("\n") if not says_it(line))
        return "" if self.is_quoted_in(kept) else kept


def _stands_in(quote: str, text: str) -> bool:
    """A number that goes on is another: `server 1` is not in `server 12`."""
    before, after = (r"(?<!\d)" * quote[:1].isdigit()), (r"(?!\.?\d)" * quote[-1:].isdigit())
    return quote in text and re.search(before + re.escape(quote) + after, text) is not None


def has_any(text: str, names: set[str]) -> bool:
    return not names.isdisjoint(Tokens(text).words)

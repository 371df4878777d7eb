"""Recognising the words of a text that must not be kept, when an agent repeats them.

A word's fingerprint is a hash so short that dozens of dictionary words share it, so the text cannot be read back.
"""

from __future__ import annotations

import zlib

from th_memory_core.text.stopwords import EVERYDAY_WORDS
from th_memory_core.text.terms import Tokens, grams, stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

_BITS = 11
_CHARACTERS_READ = 50_000
# A line with this share of a text's words says the same.
_MOST = 2 / 3


def words_of(text: str) -> set[str]:
    """Thai and Chinese have no spaces, so a run of about a word's length stands for one."""
    tokens = Tokens(text[:_CHARACTERS_READ])
    words = {stem(word) for word in tokens.words if len(word) > 2 and word not in EVERYDAY_WORDS}
    for runs, size in ((tokens.thai, 5), (tokens.ideographic, 2)):
        words.update(gram for run in runs for gram in grams(run, size) or [run])
    return words


def of(words: Iterable[str]) -> list[int]:
    return sorted({zlib.crc32(word.encode(errors="replace")) % (1 << _BITS) for word in words})


def without_echoes(text: str, texts: Collection[list[int]]) -> str:
    """Drop each line that has most of the words of one of the texts, which are given by their fingerprints."""

    def echoes(line: str) -> bool:
        found = set(of(words_of(line)))
        return any(len(found.intersection(prints)) >= _MOST * len(prints) for prints in texts)

    return "\n".join(line for line in text.split("\n") if not echoes(line)) if texts else text

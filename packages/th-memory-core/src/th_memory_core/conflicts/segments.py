"""Cutting Thai and Chinese into words without ICU, which is too slow to load in a hook.

A run of letters is cut at the words of the vocabulary. What lies between them stays in one piece until `align` finds,
in the other statement, where to cut it.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import filterfalse, pairwise

from th_memory_core.text.canonical import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

_THAI_LEADING = "เแโใไั"
_THAI_TRAILING = "ะัาำิีึืฺุูๅ็่้๊๋์ํ"
_MAX_WORD_LENGTH = 16  # in the vocabulary
_MIN_SHARED_THAI = 3  # shorter runs of letters match by chance
_CACHED_RUNS = 512


def segment(run: str, known: Container[str]) -> list[str]:
    cuts = _boundaries(run)
    pieces: list[str] = []
    done = 0
    for index, start in enumerate(cuts):
        if start < done or _is_stray(run[done:start]):
            continue
        for end in reversed(cuts[index + 1 : index + _MAX_WORD_LENGTH]):
            if run[start:end] in known and not _is_stray(run[end : end + 2]):
                pieces += run[done:start], run[start:end]
                done = end
                break
    return [piece for piece in (*pieces, run[done:]) if piece]


def align(first: list[str], second: list[str], known: Container[str]) -> tuple[list[str], list[str]]:
    """Cut the unknown pieces that only one side has, so that what they share becomes a word of both."""

    def unmatched(words: list[str], others: list[str]) -> list[str]:
        runs = (word for word in filterfalse(str.isascii, words) if is_unspaced(word[-1]))
        return [run for run in runs if run not in others and run not in known]

    def cut(words: list[str], loose: list[str], shared: str) -> list[str]:
        return [part for word in words for part in (word.partition(shared) if word in loose else (word,)) if part]

    while True:
        loose_first, loose_second = unmatched(first, second), unmatched(second, first)
        shared = _longest_shared(loose_first, " ".join(loose_second)) if loose_second else ""
        if not shared:
            return first, second
        first, second = cut(first, loose_first, shared), cut(second, loose_second, shared)


@lru_cache(maxsize=_CACHED_RUNS)
def _boundaries(run: str) -> list[int]:
    """Where a word could start or end: never between a Thai letter and its vowel or tone mark."""
    inner = (
        position
        for position, (before, after) in enumerate(pairwise(run), 1)
        if before not in _THAI_LEADING and after not in _THAI_TRAILING and run[position + 1 : position + 2] != "์"
    )
    return [0, *inner, len(run)]


def _is_stray(piece: str) -> bool:
    """A lone Thai consonant is no word, so a cut that leaves one is wrong."""
    return len(piece) == 1 and "ก" <= piece <= "ฮ"


def _longest_shared(pieces: list[str], others: str) -> str:
    best = ""
    for piece in pieces:
        cuts = _boundaries(piece)
        shortest = _MIN_SHARED_THAI if piece < "\u3000" else 1
        for index, start in enumerate(cuts):
            for end in cuts[index + 1 :]:
                if end - start < max(shortest, len(best) + 1):
                    continue
                if piece[start:end] not in others:
                    break
                best = piece[start:end]
    return best

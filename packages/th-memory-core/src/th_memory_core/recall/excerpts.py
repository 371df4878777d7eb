"""The part of a long text that answers a query: the lines that match it, and those around them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from th_memory_core.retrieval.exchange_index import terms_in
from th_memory_core.retrieval.exchange_query import Spelling
from th_memory_core.text.cleaning import SENTENCE_END, cut, one_line

_GAP = " … "
_LONGEST_PIECE = 300
_SENTENCE_END = re.compile(SENTENCE_END)
_SPECIFIC = re.compile(r"[`\d]")
# Values near these answered as many questions about real conversations. A match passes this share of its worth on
# to its neighbours, and the same again for each line's length of text in between.
_SPREAD = 0.7
_LINE = 80
# An answer opens with its conclusion, and names things in code and numbers.
_OPENING_WORTH = 0.3
_OPENING_DECAY = 0.85
_SPECIFIC_WORTH = 0.2


def excerpt(text: str, weights: Sequence[dict[Spelling, float]], room: int) -> str:
    """Return one line of at most `room` characters."""
    pieces = list(_pieces(text, min(room - 2 * len(_GAP), _LONGEST_PIECE)))
    if len(whole := " ".join(pieces)) <= room:
        return whole or one_line(text, room)
    matches = _match_worths(pieces, weights)
    before, after = _spread(pieces, matches), _spread(pieces[::-1], matches[::-1])[::-1]

    def worth(at: int) -> float:
        prior = _OPENING_WORTH * _OPENING_DECAY**at + _SPECIFIC_WORTH * bool(_SPECIFIC.search(pieces[at]))
        return matches[at] + before[at] + after[at] + prior

    chosen: set[int] = set()
    left = room - len(_GAP)
    for at in sorted(range(len(pieces)), key=worth, reverse=True):
        size = len(pieces[at]) + (1 if at - 1 in chosen or at + 1 in chosen else len(_GAP))
        if size <= left:
            chosen.add(at)
            left -= size
        elif left < room / 10:
            break
    shown = "".join(f"{' ' if not at or at - 1 in chosen else _GAP}{pieces[at]}" for at in sorted(chosen))
    return cut((shown if len(pieces) - 1 in chosen else shown + _GAP).strip(), room)


def _pieces(text: str, longest: int) -> Iterator[str]:
    """Yield the lines, or the sentences of a long one, without the marks that only lay them out."""
    longest = max(longest, 1)
    for line in text.splitlines():
        folded = one_line(line.replace("**", ""))
        if folded.startswith("```") or not any(map(str.isalnum, folded)):
            continue
        for sentence in _SENTENCE_END.split(folded) if len(folded) > 2 * longest / 3 else [folded]:
            yield from wrap(sentence, longest) if len(sentence) > longest else filter(None, [sentence])


def _match_worths(pieces: list[str], weights: Sequence[dict[Spelling, float]]) -> list[float]:
    """The best piece is worth 1. A word that is all over the text says less about where to look."""
    wanted = {term for topic in weights for spelling in topic for term in spelling}
    found = {at: terms for at, piece in enumerate(pieces) if (terms := wanted.intersection(terms_in(piece)))}
    worths = [0.0] * len(pieces)
    for topic in weights:
        hits = {
            at: worth
            for at, terms in found.items()
            if (worth := max((worth for spelling, worth in topic.items() if terms.issuperset(spelling)), default=0))
        }
        for at, worth in hits.items():
            worths[at] += worth / len(hits) ** 0.5
    best = max(worths) or 1
    return [worth / best for worth in worths]


def _spread(pieces: list[str], matches: list[float]) -> list[float]:
    """Return what each piece gets from the matches before it."""
    received, carried = [], 0.0
    for piece, match in zip(pieces, matches, strict=True):
        received.append(_SPREAD * carried)
        carried = match + carried * _SPREAD ** (len(piece) / _LINE)
    return received

"""Spotting glossary phrases in text. Memories and queries that name one concept share a term, in any language."""

from __future__ import annotations

from functools import lru_cache
from itertools import compress, count

from th_memory_core.text.terms import TONE_MARKS, Tokens, may_be_word, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from th_memory_core.schema.store import Store

# Up to this many letters, Thai words that differ only in a tone mark are too common to be taken for one another.
_SHORT_PHRASE = 3
_CACHED_GROUPS = 50_000
_TONELESS_PHRASE = "replace(" * len(TONE_MARKS) + "phrase" + "".join(f", '{mark}', '')" for mark in TONE_MARKS)
_SELECT = "SELECT head, phrase, concept, is_example FROM phrases WHERE {} ORDER BY length(phrase) DESC, phrase, concept"


class Mention:
    """A phrase of the glossary. Not a `Struct`, which takes five times as long to make."""

    __slots__ = ("concept", "is_example", "term", "words", "written")

    def __init__(self, written: str, concept: str, is_example: int) -> None:
        self.written, self.concept, self.term = written, concept, f"#{concept}"
        self.words = written if written.isascii() else toneless(written)
        """The stems or the unspaced letters that mention the concept."""
        self.is_example = bool(is_example)
        """It names one of the concept's kind, as pnpm is a package manager."""


class Phrases(dict[str, "tuple[tuple[str, ...], list[Mention]] | None"]):
    """For a group of unspaced letters, the phrases that could start at it: their letters, and themselves.

    It fills itself. Few of the phrases that share two letters with a Thai group share its third as well.
    """

    def __init__(self, rows: Iterable[tuple[str, str, str, int]]) -> None:
        self.by_head: dict[str, list[Mention]] = {}
        """By their first stem or first two letters, longest first."""
        for head, phrase, concept, is_example in rows:
            self.by_head.setdefault(head, []).append(Mention(phrase, concept, is_example))

    def __missing__(self, group: str) -> tuple[tuple[str, ...], list[Mention]] | None:
        if len(self) >= _CACHED_GROUPS:
            self.clear()
        fitting = self.by_head.get(group[:2])
        if fitting and len(group) > 2:
            fitting = [phrase for phrase in fitting if phrase.words[2:3] in ("", group[2])]
        found = self[group] = (tuple([phrase.words for phrase in fitting]), fitting) if fitting else None
        return found


# The batches of a long job then share what it has filled in, for as long as the glossary stays the same.
_latest_phrases = lru_cache(maxsize=1)(Phrases)


def spelling(phrase: str) -> tuple[str, str] | None:
    """Return the head and the form under which a glossary phrase is kept. A phrase in mixed scripts has none."""
    tokens = Tokens(phrase)
    unspaced = "".join(tokens.thai + tokens.ideographic)
    if unspaced and not tokens.all_words:
        return toneless(unspaced)[:2], unspaced
    if tokens.words and not unspaced:
        stems = [stem(word) for word in tokens.all_words]
        return stems[0], " ".join(stems)
    return None


def all_phrases(store: Store) -> Phrases:
    return _latest_phrases(tuple(store.rows(_SELECT.format("true"))))


def phrases_for(store: Store, texts: Sequence[Tokens]) -> Phrases:
    """Fetch the phrases that could occur in the texts."""
    heads: set[str] = set()
    for tokens in texts:
        heads.update(map(stem, tokens.all_words + tokens.compounds))
        heads.update([group[:2] for _, _, groups in tokens.runs for group in groups])
    # Hundreds of Thai phrases start like some part of a long query, and SQLite rules them out sooner than Python.
    letters = toneless(" ".join(texts[0].thai)) if len(texts) == 1 and texts[0].thai else None
    may_occur = f"""head IN (SELECT value FROM json_each(?1))
        AND (?2 IS NULL OR head NOT BETWEEN 'ก' AND '๛' OR instr(?2, {_TONELESS_PHRASE}))"""
    return Phrases(store.rows(_SELECT.format(may_occur), (list(heads), letters)))


def mentions(tokens: Tokens, phrases: Phrases) -> list[Mention]:
    found = _in_words([*map(stem, tokens.all_words)], phrases.by_head)
    for compound in tokens.compounds:
        found += _in_words([stem(compound)], phrases.by_head)
    for run in tokens.runs:
        found += _in_unspaced(*run, phrases)
    return found


def _in_words(stems: list[str], by_head: dict[str, list[Mention]]) -> list[Mention]:
    return [
        phrase
        for start, head in enumerate(stems)
        if head in by_head
        for phrase in by_head[head]
        if (words := phrase.words) == head or words == " ".join(stems[start : start + words.count(" ") + 1])
    ]


def _in_unspaced(run: str, letters: str, groups: list[str], phrases: Phrases) -> Iterator[Mention]:
    """A short phrase inside a longer one is an accident of spelling more often than a word, so it is passed over."""
    covered = (0, 0)
    candidates = [*map(phrases.__getitem__, groups)]
    for start, (spellings, fitting) in zip(compress(count(), candidates), filter(None, candidates), strict=True):
        if not letters.startswith(spellings, start):
            continue
        for phrase in fitting:
            plain = phrase.words
            if not letters.startswith(plain, start) or not may_be_word(letters, start, end := start + len(plain)):
                continue
            # With a tone mark it is distinctive enough to be believed at either end of a compound.
            at_an_end = phrase.written != plain and (start == covered[0] or end == covered[1])
            inside_another = end <= covered[1] and (start, end) != covered and not at_an_end
            if len(plain) <= _SHORT_PHRASE and (inside_another or phrase.written not in run):
                continue
            covered = covered if end <= covered[1] else (start, end)
            yield phrase

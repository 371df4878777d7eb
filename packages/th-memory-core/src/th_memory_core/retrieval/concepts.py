"""Spotting glossary phrases in text. Memories and queries that name one concept share a term, in any language."""

from __future__ import annotations

from th_memory_core.struct import Struct
from th_memory_core.text.terms import TONE_MARKS, Tokens, grams, may_be_word, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from th_memory_core.schema.store import Store

    # By a phrase's first stem or first two letters: (toneless, as written, concept, is_example), longest first.
    Phrases = dict[str, list[tuple[str, str, str, bool]]]

# Up to this many letters, Thai words that differ only in a tone mark are too common to be taken for one another.
_SHORT_PHRASE = 3
_TONELESS_PHRASE = "replace(" * len(TONE_MARKS) + "phrase" + "".join(f", '{mark}', '')" for mark in TONE_MARKS)


class Mention(Struct):
    concept: str
    words: str
    """The stems or the unspaced letters that mention it."""
    is_example: bool
    """The text names one of its kind, as pnpm is a package manager."""

    @property
    def term(self) -> str:
        return f"#{self.concept}"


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


def phrases_for(store: Store, texts: Sequence[Tokens]) -> Phrases:
    """Fetch the phrases that could occur in the texts."""
    words: set[str] = set()
    heads: set[str] = set()
    for tokens in texts:
        words.update(tokens.all_words, tokens.compounds)
        for run in tokens.thai + tokens.ideographic:
            heads.update(grams(toneless(run), 2))
    heads.update(map(stem, words))
    # Hundreds of Thai phrases start like some part of a long query, and SQLite rules them out sooner than Python.
    letters = toneless(" ".join(texts[0].thai)) if len(texts) == 1 and texts[0].thai else None
    phrases: Phrases = {}
    for head, phrase, concept, is_example in store.rows(
        f"""SELECT head, phrase, concept, is_example FROM phrases
        WHERE head IN (SELECT value FROM json_each(?1))
            AND (?2 IS NULL OR head NOT BETWEEN 'ก' AND '๛' OR instr(?2, {_TONELESS_PHRASE}))
        ORDER BY length(phrase) DESC, phrase, concept""",
        (list(heads), letters),
    ):
        phrases.setdefault(head, []).append((toneless(phrase), phrase, concept, bool(is_example)))
    return phrases


def mentions(tokens: Tokens, phrases: Phrases) -> Iterator[Mention]:
    yield from _in_words([stem(word) for word in tokens.all_words], phrases)
    for compound in tokens.compounds:
        yield from _in_words([stem(compound)], phrases)
    for run in tokens.thai + tokens.ideographic:
        yield from _in_unspaced(run, phrases)


def _in_words(stems: list[str], phrases: Phrases) -> Iterator[Mention]:
    for start, head in enumerate(stems):
        for phrase, _, concept, is_example in phrases.get(head, ()):
            if phrase == head or phrase == " ".join(stems[start : start + phrase.count(" ") + 1]):
                yield Mention(concept=concept, words=phrase, is_example=is_example)


def _in_unspaced(run: str, phrases: Phrases) -> Iterator[Mention]:
    """A short phrase inside a longer one is an accident of spelling more often than a word, so it is passed over."""
    letters = toneless(run)
    covered = (0, 0)
    for start in range(len(letters) - 1):
        for plain, phrase, concept, is_example in phrases.get(letters[start : start + 2], ()):
            if not letters.startswith(plain, start) or not may_be_word(letters, start, end := start + len(plain)):
                continue
            # With a tone mark it is distinctive enough to be believed at either end of a compound.
            at_an_end = phrase != plain and (start == covered[0] or end == covered[1])
            inside_another = end <= covered[1] and (start, end) != covered and not at_an_end
            if len(plain) <= _SHORT_PHRASE and (inside_another or phrase not in run):
                continue
            covered = covered if end <= covered[1] else (start, end)
            yield Mention(concept=concept, words=plain, is_example=is_example)

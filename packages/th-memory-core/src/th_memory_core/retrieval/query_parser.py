"""Turning a query into weighted clauses. Query text is only ever cut into terms: there is no syntax to get wrong."""

from __future__ import annotations

import math

from th_memory_core import times
from th_memory_core.retrieval import concepts, facets, postings
from th_memory_core.struct import Struct
from th_memory_core.text.stopwords import EVERYDAY_WORDS, THAI_STOPWORDS
from th_memory_core.text.terms import Tokens, grams, may_be_word, stem, toned_grams, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.schema.store import Store

# What a match of each kind is worth beside a whole word. Tuned on the benchmark's quality suites.
_WORTH = {
    "word": 1.0,
    "syllable": 0.4,
    "compound": 0.5,
    "typo": 0.7,
    "concept": 0.85,
    "sibling": 0.4,
    "trigram": 0.3,
    "filler": 0.1,
    "tone": 0.05,
    "pair": 0.3,
    "character": 0.4,
    "date": 1.0,
}
# Added to a term's rarity, so that matching one more word counts even when the word is common.
_ANY_MATCH = 0.7
_EVERYDAY_WORTH = 0.6
# Cues are guesses at what will be asked, so they count for less than what a memory says.
_CUE_WORTH = 0.6
_MAX_CLAUSES = 32
MAX_PHRASES = 4
_MAX_TYPOS = 3
_TYPO_LENGTHS = range(4, 20)

_ENGLISH_MONTHS = "january february march april may june july august september october november december"
_THAI_MONTHS = "มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม"
_MONTHS = {name: n for names in (_ENGLISH_MONTHS, _THAI_MONTHS) for n, name in enumerate(names.split(), start=1)}


class QueryClause(Struct):
    kind: str
    label: str
    terms: tuple[str, ...]
    """A memory matches if it has any of these..."""
    unless: tuple[str, ...] = ()
    """...and not all of these, for which other clauses already reward it."""
    follows: str | None = None
    """For a trigram, the one before it in the query."""
    stands_alone: bool = True
    """Whether matching just this makes a memory a result."""
    weight: float = 0.0
    typed: str = ""
    """For a concept, the query's own words for it."""
    in_cues: bool = False


class ParsedQuery(Struct):
    clauses: list[QueryClause]
    """The heaviest clauses that the store can match."""
    weight: float
    """What all of the query weighs, words unknown to the store included."""
    rare_word: float
    """What a word that only one memory has weighs. It grows with the store, as the odds of a chance match do."""
    phrases: list[str]
    """Its Thai as typed. The index ignores tone marks, so memories that spell these exactly get a bonus."""


def analyse(
    store: Store, tokens: Tokens, memories: int, *, typos: bool, ignored: frozenset[str], uncounted: int = 0
) -> ParsedQuery:
    """`ignored` holds stems to leave out, along with the concepts that they name."""
    phrases = [phrase for run in tokens.thai for phrase in without_stopwords(run)]
    if not phrases and not tokens.words:
        phrases = tokens.thai
    candidates: dict[tuple[str, ...], QueryClause] = {}
    for clause in (*_words(tokens), *_thai(store, tokens, phrases), *_ideographic(tokens), *_context(store, tokens)):
        if ignored and ignored.issuperset(clause.unless or clause.terms):
            continue
        known = candidates.get(clause.terms)
        if known is None or _WORTH[known.kind] < _WORTH[clause.kind]:
            candidates[clause.terms] = clause
    counts, cued = _counts(store, {term for terms in candidates for term in terms}, uncounted)
    wanted = list(candidates.values())
    if typos:
        unknown = [clause.label for clause in wanted if clause.kind == "word" and clause.terms[0] not in counts]
        wanted += _respellings(store, unknown, counts)

    weighed, unknown_weight = [], 0.0
    for clause in wanted:
        count = min(sum([counts.get(term, 0) for term in clause.terms]), memories)
        weight = _WORTH[clause.kind] * _weight(max(count, 1), memories)
        if clause.label in EVERYDAY_WORDS:
            weight *= _EVERYDAY_WORTH
        if count:
            weighed.append((weight, clause))
        elif clause.kind in ("word", "trigram", "pair"):
            unknown_weight += weight
    weighed.sort(key=lambda pair: -pair[0])
    clauses = [clause.replace(weight=weight) for weight, clause in weighed[:_MAX_CLAUSES]]
    return ParsedQuery(
        clauses=clauses + [_in_cues(clause) for clause in clauses if not cued.isdisjoint(clause.terms)],
        weight=unknown_weight + sum(clause.weight for clause in clauses),
        rare_word=_weight(1, memories),
        phrases=phrases[:MAX_PHRASES],
    )


def _counts(store: Store, terms: set[str], uncounted: int) -> tuple[dict[str, int], set[str]]:
    """Count the memories that have each term in their text or their cues, and say which terms are in cues."""
    counts = _counts_without(store, terms, uncounted)
    cued = set()
    if postings.any_starts_with(store, facets.CUE):
        for cue, count in _counts_without(store, {facets.CUE + term for term in terms}, uncounted).items():
            cued.add(term := cue.removeprefix(facets.CUE))
            counts[term] = counts.get(term, 0) + count
    return counts, cued


def _counts_without(store: Store, terms: set[str], uncounted: int) -> dict[str, int]:
    if not uncounted:
        return postings.counts(store, terms)
    sets = postings.bitmaps(store, terms)
    return {term: count for term, members in sets.items() if (count := (members & ~uncounted).bit_count())}


def _in_cues(clause: QueryClause) -> QueryClause:
    """A memory's cues are indexed only where its text lacks the term, so no term counts twice."""
    return clause.replace(
        terms=tuple(facets.CUE + term for term in clause.terms),
        weight=_CUE_WORTH * clause.weight,
        in_cues=True,
    )


def rarity(count: float, among: float) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(among, count) - count + 0.5) / (count + 0.5))


def _weight(count: int, memories: int) -> float:
    return _ANY_MATCH + rarity(count, memories)


def _words(tokens: Tokens) -> Iterator[QueryClause]:
    for kind, words in (("word", tokens.words), ("compound", tokens.compounds)):
        for word in words:
            yield QueryClause(kind=kind, label=word, terms=(stem(word),))


def _thai(store: Store, tokens: Tokens, phrases: list[str]) -> Iterator[QueryClause]:
    typed = set(map(toneless, tokens.thai))
    telling: set[str] = set()
    for phrase in map(toneless, phrases):
        if len(phrase) == 2:
            # Two letters left between function words may be a word, or a scrap of a longer one.
            terms = tuple(postings.starting_with(store, phrase)) or (phrase,)
            yield QueryClause(
                kind="syllable", label=phrase, terms=terms, stands_alone=len(phrases) == 1 or phrase in typed
            )
        trigrams = grams(phrase, 3)
        telling.update(trigrams)
        for previous, gram in zip([None, *trigrams], trigrams, strict=False):
            yield QueryClause(
                kind="trigram", label=gram, terms=(gram,), follows=previous, stands_alone=len(trigrams) == 1
            )
    for run in tokens.thai:
        for kind, found in (("filler", grams(toneless(run), 3)), ("tone", toned_grams(run))):
            for gram in found:
                if gram not in telling:
                    yield QueryClause(kind=kind, label=gram, terms=(gram,), stands_alone=False)


def without_stopwords(run: str) -> list[str]:
    for word in THAI_STOPWORDS:
        start = run.find(word)
        while start >= 0:
            if may_be_word(run, start, start + len(word)):
                run = f"{run[:start]} {run[start + len(word) :]}"
            start = run.find(word, start + 1)
    return run.split()


def _ideographic(tokens: Tokens) -> Iterator[QueryClause]:
    for run in tokens.ideographic:
        for pair in grams(run, 2):
            yield QueryClause(kind="pair", label=pair, terms=(pair,))
        for character in run:
            yield QueryClause(kind="character", label=character, terms=(character,), stands_alone=len(run) == 1)


def _context(store: Store, tokens: Tokens) -> Iterator[QueryClause]:
    for mention in concepts.mentions(tokens, concepts.phrases_for(store, [tokens])):
        yield QueryClause(
            kind="sibling" if mention.is_example else "concept",
            label=mention.concept,
            terms=(mention.term,),
            unless=tuple(mention.words.split() if mention.words.isascii() else grams(mention.words, 3)),
            stands_alone=not mention.is_example,
            typed=mention.words,
        )
    for part in _dates_in(tokens):
        yield QueryClause(kind="date", label=part.lstrip("-"), terms=(facets.date(part),), stands_alone=False)


def _respellings(store: Store, unknown: list[str], counts: dict[str, int]) -> Iterator[QueryClause]:
    """Try every word within one edit. That is a few hundred look-ups, and needs no table of its own."""
    words = [word for word in unknown if len(word) in _TYPO_LENGTHS and word.isalpha()]
    for word in sorted(words, key=len, reverse=True)[:_MAX_TYPOS]:
        found = postings.counts(store, set(map(stem, misspellings(word))))
        if found:
            counts.update(found)
            yield QueryClause(
                kind="typo", label=word, terms=tuple(sorted(found, key=found.__getitem__, reverse=True)[:3])
            )


def misspellings(word: str) -> Iterator[str]:
    """In a short word only a missing or swapped letter is tried: other edits mostly give an unrelated word."""
    letters = set("abcdefghijklmnopqrstuvwxyz" if word.isascii() else word)
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head[:-1] + tail[:1] + head[-1] + tail[1:]
        yield from (head + letter + tail for letter in letters)
        if len(word) > 5:
            yield head[:-1] + tail
            yield from (head + letter + tail[1:] for letter in letters)
        elif tail[:1] == head[-1]:
            yield head + tail[1:]


def _dates_in(tokens: Tokens) -> list[str]:
    """Return the day or month that a query names, which favours memories from then, as `facets.date` takes it."""
    for word in tokens.compounds:
        if len(word) in (7, 10) and word[4] == "-" and word.replace("-", "").isdigit():
            return [word[:4], word[4:7], word[4:10]][: 2 + (len(word) == 10)]
    digits = [word.rstrip("stndrh") for word in tokens.words if word[0].isdigit()]
    numbers = [int(word) for word in digits if word.isdecimal() and len(word) <= 4]
    months = [_MONTHS[word] for word in tokens.all_words if word in _MONTHS and (word != "may" or numbers)]
    months += [month for run in tokens.thai for name, month in _MONTHS.items() if name in run]
    if not months:
        return []
    years = [str(n if n < 2400 else n - times.BUDDHIST_ERA) for n in numbers if n >= 1970]
    days = [f"-{months[0]:02}-{n:02}" for n in numbers if 1 <= n <= 31]
    return [*years[:1], f"-{months[0]:02}", *days[:1]]

"""What a question about past conversations is looking for: its topics, and the ways in which each may be spelled."""

from __future__ import annotations

import re
from collections.abc import Iterator

from th_memory_core.retrieval import concepts
from th_memory_core.retrieval.query_parser import without_stopwords
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.stopwords import ENGLISH_STOPWORDS, EVERYDAY_WORDS
from th_memory_core.text.terms import Tokens, grams, stem, toneless
from th_memory_core.text.wording import is_question

# Beside a whole word. Values near these answered as many questions about real conversations.
_WORTH = {"word": 1.0, "compound": 0.5, "pair": 0.3, "trigram": 0.15, "translation": 0.7}
_EVERYDAY_WORTH = 0.5
_MAX_TOPICS = 64
# In a query of so few words, each was chosen. In a longer one, only names and code are sure to be what was said.
_KEYWORDS = 4
# A longer query says enough in its own words.
_WORDS_WITH_SYNONYMS = 12
# A number or an id is another one each time that an error comes.
_ID = re.compile(r"\d+|(?=.*\d)[\da-f]{4,}")

Spelling = tuple[str, ...]
"""Terms that must all occur."""


class Topic(Struct):
    kind: str
    label: str
    worth: float
    spellings: tuple[Spelling, ...]
    synonyms: tuple[Spelling, ...] = ()
    is_distinctive: bool = False
    """Whether a conversation that lacks it is likely to be about something else."""


def topics_in(store: Store, query: str) -> list[Topic]:
    tokens = Tokens(query)
    topics: dict[str, Topic] = {}
    for topic in _typed(query, tokens):
        topics.setdefault(topic.spellings[0][0], topic)
    found = concepts.mentions(tokens, concepts.phrases_for(store, [tokens]))
    mentions = [mention for mention in found if not mention.is_example]
    phrases = _phrases_of(store, {mention.concept for mention in mentions})
    for mention in mentions:
        if not mention.words.isascii():
            worth, spellings = _WORTH["translation"], phrases[mention.concept]
            topics[mention.term] = Topic(kind="translation", label=mention.concept, worth=worth, spellings=spellings)
        elif mention.words in topics and len(tokens.words) <= _WORDS_WITH_SYNONYMS:
            topic = topics[mention.words]
            others = (spelling for spelling in phrases[mention.concept] if mention.words not in spelling)
            topics[mention.words] = topic.replace(synonyms=tuple(dict.fromkeys((*topic.synonyms, *others))))
    return sorted(topics.values(), key=lambda topic: -topic.worth)[:_MAX_TOPICS]


def telling_terms(query: str) -> Spelling:
    """Return the terms of what was typed, without its everyday words unless it has no others."""
    topics = list(_typed(query, Tokens(query)))
    telling = [topic for topic in topics if topic.label not in EVERYDAY_WORDS and topic.kind != "compound"]
    return tuple(dict.fromkeys(topic.spellings[0][0] for topic in telling or topics))


def _typed(query: str, tokens: Tokens) -> Iterator[Topic]:
    def topic(kind: str, label: str, term: str, *, is_distinctive: bool = False) -> Topic:
        worth = _WORTH[kind] * (_EVERYDAY_WORTH if label in EVERYDAY_WORDS else 1)
        return Topic(kind=kind, label=label, worth=worth, spellings=((term,),), is_distinctive=is_distinctive)

    unspaced = tokens.ideographic + tokens.thai
    is_keywords = len(tokens.words) + sum(len(run.encode()) / 12 for run in unspaced) <= _KEYWORDS
    is_keywords = is_keywords and not is_question(query)
    # An error comes again with other folders.
    named = [piece for piece in query.split() if _is_name(piece) and piece.count("/") + piece.count("\\") < 2]
    names = {word for piece in named for word in Tokens(piece).words}
    identifiers = {word.lower() for word in re.findall(r"\b[A-Za-z]+\b|\bv?\d+\.\d+\.\d+\b", " ".join(named))}
    for word in tokens.words:
        yield topic("word", word, stem(word), is_distinctive=not _ID.fullmatch(word) and (is_keywords or word in names))
    for compound in tokens.compounds:
        yield topic("compound", compound, stem(compound), is_distinctive=compound in identifiers)
    for run in tokens.ideographic:
        for pair in grams(run, 2) or [run]:
            yield topic("pair", pair, pair, is_distinctive=is_keywords)
    for run in tokens.thai:
        for phrase in without_stopwords(run):
            for trigram in grams(toneless(phrase), 3):
                yield topic("trigram", phrase, trigram)


def _is_name(piece: str) -> bool:
    """Whether it is spelled as no ordinary English word is."""
    word = "".join(letter for letter in piece.strip("\"'()?!.,:;") if letter.isascii())
    return not (word.islower() and word.replace("-", "").replace("'", "").isalpha())


def _phrases_of(store: Store, wanted: set[str]) -> dict[str, tuple[Spelling, ...]]:
    """Concepts are not indexed, so that a changed glossary costs no new index of years of conversations."""
    found: dict[str, list[Spelling]] = {concept: [] for concept in wanted}
    sql = "SELECT concept, phrase FROM phrases WHERE concept IN (SELECT value FROM json_each(?)) AND NOT is_example"
    for concept, phrase in store.rows(sql, (list(wanted),)) if wanted else ():
        if phrase.isascii():
            terms = [word for word in phrase.split() if word not in ENGLISH_STOPWORDS]
        else:
            terms = grams(toneless(phrase), 3) if "\u0e00" <= phrase[0] < "\u0e80" else grams(phrase, 2)
        found[concept] += [tuple(terms)] if terms else []
    return {concept: tuple(spellings) for concept, spellings in found.items()}

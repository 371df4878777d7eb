"""Ranking exchanges by BM25, word-for-word matches first, and telling when a subject has never come up."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from th_memory_core.retrieval import exchange_index as index
from th_memory_core.retrieval import query_parser
from th_memory_core.retrieval.exchange_query import Spelling, Topic, telling_terms, topics_in
from th_memory_core.schema.scopes import IN_PROJECTS, ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.terms import stem

# What is read of each level of a term. Only a common term has more, and then its older exchanges are left out.
_PER_LEVEL = 400
_CANDIDATES = 100
# How far back a part of a word is looked for, which no index can find.
_SCANNED = 1000
# Values near these answered as many questions about real conversations.
_ANY_MATCH = 0.1
_PHRASE_IMPACT = 0.3
_SYNONYM_WORTH = 0.4
_TYPO_WORTH = 0.7
_UNANSWERED_WORTH = 0.7
# The subject has never come up if a name such as `KeyError`, or this share of the query's weight in distinctive words,
# never occurs, and no exchange has most of the rest.
_UNKNOWN_DISTINCTIVE = 0.15
_MOST = 0.62
# Or if this share never occurs at all. Half the letter pairs of a Chinese sentence straddle two words.
_UNKNOWN = 0.72
_TYPO_LENGTHS = range(6, 20)
_TYPO_PREFIX = 2
_MAX_TYPOS = 3
_MAX_TERMS = 32

_IN_SCOPE = f"""{IN_PROJECTS} AND (:session IS NULL OR session_id = :session)
    AND id NOT IN (SELECT value FROM json_each(:left_out))"""
_HAS_QUERY = "(instr(lower(prompt), lower(:query)) OR instr(lower(coalesce(answer, '')), lower(:query)))"


class Ranking(Struct):
    ids: list[int]
    weights: list[dict[Spelling, float]]
    """For each topic, what each of its spellings is worth, by which the part that answers is found."""
    unknown: list[str]
    """The query's words that never occur."""


class _Matches(Struct):
    topic: Topic
    weight: float
    impacts: dict[int, float]
    worths: dict[Spelling, float]


def rank(
    store: Store, query: str, read_filter: ReadFilter, limit: int, *, session_id: str | None, left_out: Collection[int]
) -> Ranking:
    scope = _Scope(store, read_filter, session_id, left_out)
    topics = topics_in(store, query)
    typos = [topic for topic in topics if topic.kind == "word" and len(topic.label) in _TYPO_LENGTHS]
    matches = [scope.matches(topic) for topic in topics]
    for at in [at for at, each in enumerate(matches) if not each.impacts and each.topic in typos][:_MAX_TYPOS]:
        matches[at] = scope.respelled(matches[at])
    matches = _without_straddles(matches)

    scores: defaultdict[int, float] = defaultdict(float)
    for each in matches:
        for exchange_id, impact in each.impacts.items():
            scores[exchange_id] += each.weight * (impact + _ANY_MATCH)
    typed = [topic.spellings[0][0] for topic in topics if topic.kind != "translation"]
    with_all = scope.having(tuple(typed), None, _CANDIDATES) if typed else []
    candidates = scope.examined([*heapq.nlargest(_CANDIDATES, scores, key=scores.__getitem__), *with_all], query)

    def order(exchange_id: int) -> tuple[bool, float, int]:
        is_verbatim, is_answered = candidates[exchange_id]
        return is_verbatim, scores[exchange_id] * (1 if is_answered else _UNANSWERED_WORTH), exchange_id

    ids = sorted(candidates, key=order, reverse=True)[:limit]
    unknown = [each.topic.label for each in matches if not each.impacts and _can_be_named(each.topic)]
    if not (ids and candidates[ids[0]][0]) and (not ids or unknown):
        if verbatim := scope.latest_containing(query, limit):
            ids, unknown = verbatim, []
        elif _never_came_up(matches, ids):
            ids = []
    weights = [{spelling: each.weight * worth for spelling, worth in each.worths.items()} for each in matches]
    return Ranking(ids=ids, weights=weights, unknown=unknown)


def with_all_words(
    store: Store, query: str, read_filter: ReadFilter, limit: int, left_out: Collection[int]
) -> list[int]:
    """Return, in one look-up, the last stored exchanges that have each of the query's telling words."""
    scope, terms = _Scope(store, read_filter, None, left_out), telling_terms(query)[:_MAX_TERMS]
    latest = scope.having(terms, None, limit + len(left_out)) if terms else []
    return sorted(scope.examined(latest, ""), reverse=True)[:limit]


def _without_straddles(matches: list[_Matches]) -> list[_Matches]:
    """A Chinese pair that never occurs, but overlaps one that does, is the gap between two words and not a subject."""
    known = [each.topic.label for each in matches if each.topic.kind == "pair" and each.impacts]
    ends, starts = tuple(pair[-1] for pair in known), tuple(pair[0] for pair in known)
    return [
        each
        for each in matches
        if each.impacts
        or each.topic.kind != "pair"
        or not (each.topic.label.startswith(ends) or each.topic.label.endswith(starts))
    ]


def _can_be_named(topic: Topic) -> bool:
    return topic.kind == "word" or topic.is_distinctive


def _never_came_up(matches: list[_Matches], best: list[int]) -> bool:
    telling = [
        each for each in matches if each.topic.kind in ("word", "pair", "translation") or each.topic.is_distinctive
    ] or matches
    whole = sum(each.weight for each in telling)
    unknown = [each for each in telling if not each.impacts]
    covered = max((sum(each.weight for each in telling if found in each.impacts) for found in best), default=0)
    distinctive = sum(each.weight for each in unknown if each.topic.is_distinctive)
    lacks_name = any(each.topic.is_distinctive and each.topic.kind == "compound" for each in unknown)
    is_mostly_unknown = sum(each.weight for each in unknown) > _UNKNOWN * whole
    return is_mostly_unknown or ((lacks_name or distinctive > _UNKNOWN_DISTINCTIVE * whole) and covered < _MOST * whole)


class _Scope:
    """The exchanges that one search sees."""

    def __init__(
        self, store: Store, read_filter: ReadFilter, session_id: str | None, left_out: Collection[int]
    ) -> None:
        self._store, self._left_out = store, left_out
        projects = read_filter.projects
        self._bindings = {"projects": projects, "session": session_id, "left_out": list(left_out)}
        of_projects = None if projects is None else [index.facet("project", name) for name in (*projects, None)]
        of_session = [index.facet("session", session_id)] if session_id else None
        self._within = index.all_of(index.any_of(tokens) for tokens in (of_projects, of_session) if tokens)
        self._first: int = store.value("SELECT min(id) FROM exchanges") or 0
        self._last: int = store.value("SELECT max(id) FROM exchanges") or 0

    @cached_property
    def _latest(self) -> list[int]:
        if self._within:
            return index.having(self._store, (), None, self._within, _SCANNED)
        return self._store.column(f"SELECT id FROM exchanges ORDER BY id DESC LIMIT {_SCANNED}")

    @cached_property
    def _size(self) -> float:
        return max(self._count(self._latest, _SCANNED), 1)

    def having(self, spelling: Spelling, level: int | None, limit: int = _PER_LEVEL) -> list[int]:
        found = index.having(self._store, spelling, level, self._within, limit)
        return [each for each in found if each not in self._left_out] if self._left_out else found

    def matches(self, topic: Topic) -> _Matches:
        found = {spelling: self._impacts(spelling) for spelling in (*topic.spellings, *topic.synonyms)}
        rarity = self._rarity(sum(found[spelling][1] for spelling in topic.spellings))
        impacts: dict[int, float] = {}
        worths = {}
        for spelling, (own, count) in found.items():
            if own:
                # A synonym that is commoner than the word itself says less.
                is_synonym = spelling not in topic.spellings
                worth = worths[spelling] = _SYNONYM_WORTH * min(self._rarity(count) / rarity, 1) if is_synonym else 1
                if impacts or is_synonym:
                    impacts |= {
                        one: worth * impact for one, impact in own.items() if worth * impact > impacts.get(one, 0)
                    }
                else:
                    impacts = own
        return _Matches(topic=topic, weight=topic.worth * rarity, impacts=impacts, worths=worths)

    def respelled(self, unknown: _Matches) -> _Matches:
        """Take a word that never occurs for those within one edit of it."""
        topic = unknown.topic
        known = index.terms_starting(self._store, topic.label[:_TYPO_PREFIX])
        near = known.intersection(map(stem, query_parser.misspellings(topic.label)))
        spellings = tuple((term,) for term in sorted(near))
        found = self.matches(topic.replace(spellings=spellings, synonyms=(), worth=topic.worth * _TYPO_WORTH))
        return found if found.impacts else unknown

    def examined(self, ids: list[int], query: str) -> dict[int, tuple[bool, bool]]:
        """Say of each whether it has the query word for word, and whether it has an answer."""
        rows = self._store.rows(
            f"""SELECT id, {_HAS_QUERY}, answer IS NOT NULL FROM exchanges
            WHERE id IN (SELECT value FROM json_each(:ids)) AND {_IN_SCOPE}""",
            {**self._bindings, "ids": ids, "query": query},
        )
        return {exchange_id: (bool(is_verbatim), bool(is_answered)) for exchange_id, is_verbatim, is_answered in rows}

    def latest_containing(self, query: str, limit: int) -> list[int]:
        return self._store.column(
            f"""SELECT id FROM exchanges WHERE id IN (
                SELECT id FROM exchanges WHERE NOT indexed AND id > :recent UNION SELECT value FROM json_each(:latest))
            AND {_IN_SCOPE} AND {_HAS_QUERY} ORDER BY at DESC LIMIT :limit""",
            {
                **self._bindings,
                "query": query,
                "limit": limit,
                "latest": self._latest,
                "recent": self._last - _PER_LEVEL,
            },
        )

    def _impacts(self, spelling: Spelling) -> tuple[dict[int, float], float]:
        """Return how prominent it is in each exchange, and in about how many it occurs."""
        if len(spelling) > 1:
            found = self.having(spelling, None)
            return dict.fromkeys(found, _PHRASE_IMPACT), self._count(found)
        impacts: dict[int, float] = {}
        count = 0.0
        for level in index.LEVELS:
            found = self.having(spelling, level)
            impacts.update(dict.fromkeys(found, index.impact(level)))
            count += self._count(found)
        return impacts, count

    def _count(self, latest: list[int], limit: int = _PER_LEVEL) -> float:
        """Of a list that was cut short, estimate the whole length from how far back it reaches."""
        if len(latest) < limit - len(self._left_out):
            return len(latest)
        return float(len(latest) * (self._last - self._first + 1) / (self._last - latest[-1] + 1))

    def _rarity(self, count: float) -> float:
        return query_parser.rarity(min(max(count, 1), self._size), self._size)

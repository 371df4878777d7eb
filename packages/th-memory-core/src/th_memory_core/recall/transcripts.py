"""Past conversations as a person reads them: a list to choose from, and one of them page by page."""

from __future__ import annotations

import re
from typing import Any

from th_memory_core.domain.record import Record
from th_memory_core.errors import NotFoundError
from th_memory_core.history import exchanges
from th_memory_core.history.exchanges import Exchange
from th_memory_core.mentions.outdated_marks import OutdatedMarks
from th_memory_core.recall import past_conversations
from th_memory_core.recall.excerpts import excerpt
from th_memory_core.retrieval import exchange_ranking
from th_memory_core.retrieval.exchange_query import Spelling
from th_memory_core.schema import records
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.markup import markdown_tree

# Two lines of a list.
_SHOWN_CHARACTERS = 160
# Further down, the ranking has looked at too few candidates to mean much.
_MOST_FOUND = 100
# Indexes alone answer this. The rows are long, and visiting each for its project takes five times as long.
_CONVERSATIONS = """SELECT session_id, count(*) AS size, max(at) AS last_at, count(*) OVER () AS total
    FROM exchanges INDEXED BY exchanges_by_session
    WHERE :projects IS NULL OR +id IN (
        SELECT id FROM exchanges WHERE project_id IN (SELECT value FROM json_each(:projects))
        UNION ALL SELECT id FROM exchanges WHERE project_id IS NULL)
    GROUP BY session_id ORDER BY last_at DESC, session_id"""


class ConversationEntry(Struct):
    """A conversation by its first prompt, or an exchange by the parts that match a search."""

    exchange_id: int
    """For `transcript`."""
    session_id: str | None
    host: str | None
    project_id: str | None
    at: str
    """The conversation's last prompt, or the one that was found."""
    prompt: str
    answer: str = ""
    size: int | None = None
    """How many exchanges the conversation has. A search does not count them."""


class ConversationPage(Struct):
    entries: tuple[ConversationEntry, ...]
    total: int
    """On all pages."""
    terms: tuple[str, ...] = ()
    """What a search matched, as stems and groups of letters."""
    unknown: tuple[str, ...] = ()
    """The query's words that no conversation has."""


class Transcript(Struct):
    """A page of one conversation, the earliest exchange first."""

    session_id: str | None
    title: str
    """The start of its first prompt."""
    started_at: str
    resume: str | None
    """The command that takes it up again in its host."""
    chosen_id: int
    """The exchange that was asked for."""
    exchanges: tuple[Exchange, ...]
    offset: int
    total: int
    markup: dict[int, tuple[list[Any], list[Any]]]
    """By the id of an exchange, its prompt and its answer as nodes: each a text, or `[tag, attributes, *nodes]`."""
    memories: dict[int, tuple[Record, ...]]
    """By the id of an exchange, what was said or saved in it."""
    gone: dict[int, tuple[str, ...]]
    """By the id of such a memory, what it names that is gone."""


def recent(store: Store, read_filter: ReadFilter, offset: int, limit: int) -> ConversationPage:
    def cut(start: int, most: int) -> list[tuple[str | None, int, str, int]]:
        return store.rows(f"{_CONVERSATIONS} LIMIT {most} OFFSET {start}", {"projects": read_filter.projects})

    rows = cut(offset, limit)
    entries = [_entry(_opening(store, session), []).replace(at=at, size=size) for session, size, at, _ in rows]
    return ConversationPage(entries=tuple(entries), total=next((row[-1] for row in rows or cut(0, 1)), 0))


def matching(store: Store, query: str, read_filter: ReadFilter, offset: int, limit: int) -> ConversationPage:
    """The id of an exchange or of a conversation can mean nothing else, so it is found wherever it is."""
    query = sanitize(query)
    if named := _named(store, query):
        return ConversationPage(entries=(_entry(named, []),)[offset:], total=1)
    ranking = exchange_ranking.rank(store, query, read_filter, _MOST_FOUND, session_id=None, left_out=())
    found = exchanges.by_id(store, shown := ranking.ids[offset : offset + limit])
    return ConversationPage(
        entries=tuple(_entry(found[exchange_id], ranking.weights) for exchange_id in shown),
        total=len(ranking.ids),
        terms=tuple(dict.fromkeys(term for topic in ranking.weights for spelling in topic for term in spelling)),
        unknown=tuple(ranking.unknown),
    )


def transcript(store: Store, chosen_id: int, read_filter: ReadFilter, offset: int | None, limit: int) -> Transcript:
    chosen = get(store, chosen_id)
    ids = store.column("SELECT id FROM exchanges WHERE session_id IS ? ORDER BY at, id", (chosen.session_id,))
    start = ids.index(chosen.id) // limit * limit if offset is None else offset
    found = exchanges.by_id(store, shown := ids[start : start + limit])
    saved = store.rows(
        "SELECT exchange_id, memory_id FROM exchange_memories WHERE exchange_id IN (SELECT value FROM json_each(?))",
        (shown,),
    )
    memories = records.by_id(store, [memory_id for _, memory_id in saved])
    opening = _opening(store, chosen.session_id)
    return Transcript(
        session_id=chosen.session_id,
        title=one_line(opening.prompt, _SHOWN_CHARACTERS),
        started_at=opening.at,
        resume=past_conversations.resume_command(opening),
        chosen_id=chosen.id,
        exchanges=tuple(found[exchange_id] for exchange_id in shown),
        offset=start,
        total=len(ids),
        markup={
            one.id: (markdown_tree(one.prompt, only_code=True), markdown_tree(one.answer or ""))
            for one in found.values()
        },
        memories={turn: tuple(memories[one] for own, one in saved if own == turn) for turn, _ in saved},
        gone=OutdatedMarks(store, read_filter).of(list(memories.values())),
    )


def get(store: Store, wanted_id: int) -> Exchange:
    """The id of a prompt or a call in the log stands for the exchange of its turn."""
    clauses = """WHERE id = coalesce((SELECT id FROM exchanges WHERE id = ?1 OR interaction_id = ?1), (
        SELECT turn.id FROM interactions i JOIN exchanges turn USING (session_id)
        WHERE i.id = ?1 AND turn.at <= i.at ORDER BY turn.at DESC, turn.id DESC))"""
    for found in exchanges.select(store, clauses, (wanted_id,)):
        return found
    raise NotFoundError(f"exchange {wanted_id} not found; it may have been forgotten or pruned")


def _named(store: Store, query: str) -> Exchange | None:
    if re.fullmatch(r"#?[0-9]{1,15}", query) and (found := exchanges.by_id(store, [int(query.lstrip("#"))])):
        return found.popitem()[1]
    return _opening(store, query) if exchanges.latest_id(store, query) else None


def _opening(store: Store, session_id: str | None) -> Exchange:
    """Hooks that were set up in the middle of a turn have not seen its prompt."""
    first = exchanges.select(store, "WHERE session_id IS ? ORDER BY at, id LIMIT 2", (session_id,))
    return first[0].replace(prompt=first[0].prompt or first[-1].prompt)


def _entry(exchange: Exchange, weights: list[dict[Spelling, float]]) -> ConversationEntry:
    def part(text: str) -> str:
        return excerpt(text, weights, _SHOWN_CHARACTERS) if weights else one_line(text, _SHOWN_CHARACTERS)

    return ConversationEntry(
        exchange_id=exchange.id,
        **{name: getattr(exchange, name) for name in ("session_id", "host", "project_id", "at")},
        prompt=part(exchange.prompt),
        answer=part(exchange.answer or "") if weights else "",
    )

"""What an agent gets when it asks about past conversations: the passages that answer, or one exchange whole."""

from __future__ import annotations

import re
import shlex
from contextlib import suppress

from th_memory_core import times
from th_memory_core.domain import rendering
from th_memory_core.errors import NotFoundError, StoreError
from th_memory_core.history import exchanges, turns
from th_memory_core.history.exchanges import Exchange
from th_memory_core.hosts import HOSTS
from th_memory_core.recall.excerpts import excerpt
from th_memory_core.retrieval import exchange_index, exchange_ranking
from th_memory_core.retrieval.exchange_query import Spelling
from th_memory_core.schema.scopes import IN_PROJECTS, ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.wording import is_question

_CHARACTERS = 5000
_CHARACTERS_PER_HIT = 500
# How the room for answers is shared. The later hits show only their prompts. Other shares answered no more questions.
_SHARES = (10, 6, 4, 2, 2)
_PROMPT_CHARACTERS = 120
_FILES_CHARACTERS = 100
_OPENED_CHARACTERS = 8000
_NEIGHBOURS = 3
_POINTED_TO = 3
# More than this is left to `distill`, so that a search after an upgrade does not take minutes.
_INDEXED_AT_ONCE = 5000
_INDEX_WAIT_S = 1.0
_HOW_TO_OPEN = "search_history with `around`, or `th-memory show ID`, opens an exchange whole."


class Passage(Struct):
    """An exchange that was found, and the parts of it that match."""

    exchange: Exchange
    prompt: str
    answer: str


class Passages(Struct):
    """The best first, or for a file the latest."""

    query: str | None
    file: str | None
    hits: tuple[Passage, ...]
    unknown: tuple[str, ...] = ()
    """The query's words that no conversation has."""
    everywhere: bool = False

    def __str__(self) -> str:
        unknown = f"No conversation mentions {_quoted(', '.join(self.unknown))}." if self.unknown else ""
        if not self.hits:
            subject = f"matching {_quoted(self.query)}" if self.query else f"that edited {_quoted(self.file or '')}"
            says_more = self.unknown != (self.query,)
            return f"no past conversations found {subject}. {unknown * says_more}".strip(". ")
        lines = [line for hit in self.hits for line in _hit_lines(hit, with_project=self.everywhere)]
        return "\n".join(filter(None, (rendering.wrap(lines, rendering.PAST_PREAMBLE), unknown, _HOW_TO_OPEN)))


class Conversation(Struct):
    """One exchange whole, between the nearest others of its conversation."""

    exchange: Exchange
    before: tuple[Exchange, ...]
    after: tuple[Exchange, ...]
    resume: str | None
    """The command that takes the conversation up again in its host."""

    def __str__(self) -> str:
        lines = _whole_lines(self.exchange)
        room = max(_OPENED_CHARACTERS - sum(map(len, lines)), 0)
        others = (*self.before, *self.after)
        each = room // max(len(others), 1) - 2 * _PROMPT_CHARACTERS
        before, after = (
            [line for one in side for line in _hit_lines(_passage(one, [], each))] for side in (self.before, self.after)
        )
        resume = [f"To resume it: {self.resume}"] if self.resume else []
        return rendering.wrap([*before, *lines, *after, *resume], rendering.PAST_PREAMBLE)


def index(store: Store, limit: int = _INDEXED_AT_ONCE, wait_s: float = _INDEX_WAIT_S) -> None:
    """Call it before a search, outside a transaction. If the store is busy, the newest are found only word for word."""
    with suppress(StoreError), store.busy_timeout(wait_s):
        exchange_index.catch_up(store, limit)


def search(store: Store, query: str, read_filter: ReadFilter, limit: int, session_id: str | None) -> Passages:
    query = sanitize(query)  # What is stored is masked too, and the reply names the query's words.
    ranking = exchange_ranking.rank(store, query, read_filter, limit, session_id=session_id, left_out=_asking(store))
    found = exchanges.by_id(store, ranking.ids)
    empty = Passages(query=query, file=None, hits=(), unknown=tuple(ranking.unknown), everywhere=not read_filter.owners)
    return _filled(empty, [found[exchange_id] for exchange_id in ranking.ids], ranking.weights, limit)


def editing(store: Store, path: str, read_filter: ReadFilter, limit: int, session_id: str | None) -> Passages:
    """`path` is a file or a folder, from the repository's root."""
    found = exchanges.select(
        store,
        f"""WHERE id IN (SELECT id FROM exchanges WHERE {IN_PROJECTS} AND (:session IS NULL OR session_id = :session)
            AND id IN (SELECT exchange_id FROM exchange_files WHERE path = :path OR path BETWEEN :below AND :beyond)
            ORDER BY at DESC LIMIT :limit) ORDER BY at DESC, id DESC""",
        {
            "projects": read_filter.projects,
            "session": session_id,
            "limit": limit,
            "path": path,
            "below": f"{path}/",
            "beyond": f"{path}/\U0010ffff",
        },
    )
    weights: list[dict[Spelling, float]] = [{(term,): 1} for term in exchange_index.terms_in(path.rpartition("/")[2])]
    return _filled(Passages(query=None, file=path, hits=(), everywhere=not read_filter.owners), found, weights, limit)


def around(store: Store, exchange_id: int, read_filter: ReadFilter) -> Conversation:
    bindings = {"id": exchange_id, "projects": read_filter.projects}
    for found in exchanges.select(store, f"WHERE id = :id AND {IN_PROJECTS}", bindings):
        before, after = (
            exchanges.select(
                store,
                f"""WHERE session_id = :session AND (at, id) {side} (:at, :id) AND {IN_PROJECTS}
                ORDER BY at {order}, id {order} LIMIT {_NEIGHBOURS}""",
                {**bindings, "session": found.session_id, "at": found.at},
            )
            for side, order in (("<", "DESC"), (">", "ASC"))
        )
        resume = resume_command(found)
        return Conversation(exchange=found, before=tuple(before[::-1]), after=tuple(after), resume=resume)
    raise NotFoundError(f"exchange {exchange_id} not found in this project; search_history shows the ids")


def pointers(store: Store, topic: str, read_filter: ReadFilter) -> tuple[Exchange, ...]:
    """Return a few that have its words. A whole search would make `recall` ten times slower."""
    if not store.value("SELECT 1 FROM exchanges LIMIT 1"):
        return ()
    ids = exchange_ranking.with_all_words(store, topic, read_filter, _POINTED_TO, _asking(store))
    found = exchanges.by_id(store, ids)
    return tuple(found[exchange_id] for exchange_id in ids)


def heading(exchange: Exchange, *, with_project: bool = False) -> str:
    host, session = (one_line(name or "unknown", 80) for name in (exchange.host, exchange.session_id))
    project = f" project={one_line(exchange.project_id, 80)}" if with_project and exchange.project_id else ""
    return f"[{exchange.id}] {rendering.local_day(exchange.at)} {host} conversation={session}{project}"


def _asking(store: Store) -> list[int]:
    """The question that is being answered has all of the query's words, and is no past conversation."""
    unanswered = exchanges.select(
        store,
        """WHERE id IN (SELECT (SELECT id FROM exchanges WHERE session_id = s.session_id ORDER BY at DESC, id DESC)
            FROM sessions s WHERE in_turn AND prompted_at > ?) AND answer IS NULL""",
        (times.stamp(store.clock() - turns.TURN_S),),
    )
    return [one.id for one in unanswered if is_question(one.prompt)]


def _filled(empty: Passages, found: list[Exchange], weights: list[dict[Spelling, float]], limit: int) -> Passages:
    budget = max(_CHARACTERS, _CHARACTERS_PER_HIT * limit)
    hits = [_passage(one, weights, 0) for one in found]
    while hits and (room := budget - len(str(empty.replace(hits=tuple(hits))))) < 0:
        hits.pop()
    for at, share in enumerate(_SHARES[: len(hits)]):
        bare, fixed = _size(hits[at]), _FILES_CHARACTERS + _PROMPT_CHARACTERS - len(hits[at].prompt)
        hits[at] = _passage(found[at], weights, room * share // sum(_SHARES[at : len(hits)]) - fixed)
        room -= _size(hits[at]) - bare
    return empty.replace(hits=tuple(hits))


def _passage(exchange: Exchange, weights: list[dict[Spelling, float]], room: int) -> Passage:
    """`room` is what it may take beyond the start of its prompt."""
    room = room if room >= _PROMPT_CHARACTERS else 0
    answer = excerpt(exchange.answer, weights, room) if exchange.answer and room else ""
    # A pasted error may be all that matches, so the prompt gets what the answer leaves.
    prompt = excerpt(exchange.prompt, weights, _PROMPT_CHARACTERS + min(room - len(answer), 3 * _PROMPT_CHARACTERS))
    return Passage(exchange=exchange, prompt=prompt, answer=answer)


def _size(hit: Passage) -> int:
    return sum(len(line) + 1 for line in _hit_lines(hit))


def _hit_lines(hit: Passage, *, with_project: bool = False) -> list[str]:
    files = one_line(", ".join(hit.exchange.files), _FILES_CHARACTERS - 25) if hit.answer else ""
    parts = {"user": hit.prompt, "agent": hit.answer, "edited": files}
    return [heading(hit.exchange, with_project=with_project), *(f"  {k}: {text}" for k, text in parts.items() if text)]


def _whole_lines(exchange: Exchange) -> list[str]:
    """Its lines are indented, so that none can pass for one of ours."""
    lines = [heading(exchange) + (f" branch={one_line(exchange.branch, 80)}" if exchange.branch else "")]
    for speaker, text in (("user", exchange.prompt), ("agent", exchange.answer)):
        own = (line.expandtabs(4) for line in (text or "").splitlines())
        shown = [(" " * (4 + len(line) - len(line.lstrip())) + one_line(line)).rstrip() for line in own]
        lines += [f"  {speaker}:", *shown] if shown else []
    for fix in exchange.fixes:
        lines += [f"  failed: {one_line(fix.failed)}", f"    error: {one_line(fix.error)}"]
        lines += [f"    then: {one_line(step)}" for step in fix.worked.splitlines()]
    return [*lines, *([f"  edited: {one_line(', '.join(exchange.files))}"] if exchange.files else [])]


def resume_command(exchange: Exchange) -> str | None:
    """Hosts look for a conversation under the folder in which it began."""
    host = HOSTS.get(exchange.host or "")
    if not (host and re.fullmatch(r"\w[\w.-]*", exchange.session_id or "", re.ASCII)):
        return None
    folder = exchange.directory or ""
    start = f"cd {shlex.quote(folder)} && " if folder and folder == one_line(folder) else ""
    return f"{start}{host.resume} {exchange.session_id}"


def _quoted(text: str) -> str:
    return f'"{one_line(sanitize(text), 150)}"'

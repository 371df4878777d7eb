"""Exchanges: a prompt and the agent's answer, with the files that it edited. They outlast the log."""

from __future__ import annotations

import apsw

from th_memory_core import times
from th_memory_core.history import interactions
from th_memory_core.history.interactions import MAX_CHARACTERS, Interaction
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import split_list
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line, sanitize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.schema.store import Bindings, Store

FIRST_ID = 2_000_000_001
MAX_FILES = 100
_GAP = "\n[…]\n"
# Enough for any secret that a cut leaves half of, short of a private key, whose lines look random by themselves.
_MASKED_BEYOND_CUT = 4000


class Fix(Struct):
    """A command that failed, and what got past the error."""

    at: str
    signature: int
    """The same whenever this error comes again."""
    error: str
    failed: str
    worked: str
    """One step a line. The last is the command that worked."""


class Exchange(Struct):
    """One turn of a past conversation."""

    id: int = 0
    at: str
    updated_at: str
    """When the agent last edited a file or answered."""
    host: str | None = None
    session_id: str | None = None
    project_id: str | None = None
    interaction_id: int | None = None
    """Its prompt in the log, which is pruned sooner."""
    directory: str | None = None
    checkout: str | None = None
    """The top of the working tree."""
    branch: str | None = None
    author: str = "user"
    headless: bool = False
    sealed: bool = False
    """Some of what the agent wrote was kept out or forgotten."""
    prompt: str
    """Empty if the hooks saw only the agent's part."""
    answer: str | None = None
    files: tuple[str, ...] = ()
    """From the repository's root, the last edited first."""
    fixes: tuple[Fix, ...] = ()


_COLUMNS = tuple(Exchange.__annotations__)[:-2]
_FIX = "jsonb_object('at', f.at, 'signature', signature, 'error', error, 'failed', failed, 'worked', worked)"
_FIXES = (
    f"(SELECT jsonb_group_array({_FIX} ORDER BY f.at) FROM exchange_fixes f WHERE exchange_id = e.id AND NOT is_open)"
)
_FILES = "(SELECT group_concat(path, char(10) ORDER BY f.id DESC) FROM exchange_files f WHERE exchange_id = e.id)"


def log(store: Store, event: Interaction) -> int | None:
    """Keep a `sanitized` event. Return its id in the log, unless it is an answer or was delivered before."""
    if event.kind == "answer":
        add_answer(store, current(store, event), event.content, event.at)
        return None
    new_id = interactions.add(store, event)
    if new_id and event.kind == "prompt":
        add(store, begun_by(event.replace(id=new_id)))
    return new_id


def begun_by(prompt: Interaction) -> Exchange:
    same = {name: getattr(prompt, name) for name in ("at", "host", "session_id", "project_id", "directory", "author")}
    return Exchange(**same, updated_at=prompt.at, interaction_id=prompt.id or None, prompt=prompt.content)


def as_prompt(exchange: Exchange) -> Interaction:
    """Return what the log had of it, under the exchange's own id."""
    same = {name: getattr(exchange, name) for name in ("id", "at", "host", "session_id", "project_id", "author")}
    return Interaction(**same, kind="prompt", content=exchange.prompt)


def add(store: Store, exchange: Exchange) -> int:
    new_id = exchange_rows.insert(store, {name: getattr(exchange, name) for name in _COLUMNS[1:]})
    if exchange.files:
        exchange_rows.add_files(store, new_id, exchange.files)
    exchange_rows.add_fixes(store, new_id, map(vars, exchange.fixes))
    return new_id


def latest_id(store: Store, session_id: str | None) -> int | None:
    sql = "SELECT id FROM exchanges WHERE session_id = ? ORDER BY at DESC, id DESC LIMIT 1"
    found: int | None = store.value(sql, (session_id,))
    return found


def deleted_count(store: Store) -> int:
    """No id is given out twice, so this only grows."""
    last_id = store.value("SELECT seq FROM sqlite_sequence WHERE name = 'exchanges'")
    return int(last_id + 1 - FIRST_ID - store.value("SELECT count(*) FROM exchanges"))


def sealed_sessions(store: Store, host: str, project_id: str | None, answered_s: float | None) -> list[str]:
    """Return those in which something was kept out of a turn: one that may have ended at `answered_s`, or any."""
    since, until = ("", "~") if answered_s is None else map(times.stamp, (answered_s - times.DAY_S, answered_s + 60))
    sql = """SELECT DISTINCT session_id FROM exchanges
        WHERE project_id IS ? AND updated_at BETWEEN ? AND ? AND host = ? AND sealed AND session_id IS NOT NULL"""
    return store.column(sql, (project_id, since, until, host))


def current(store: Store, event: Interaction) -> int:
    """Return the exchange that the agent is working on. Hooks may have been set up in the middle of it."""
    return latest_id(store, event.session_id) or add(store, begun_by(event.replace(id=0, content="")))


def open_failures(store: Store, call: Interaction) -> dict[Fix, int]:
    """Return those of the call's conversation, each with its exchange's id."""
    sql = """SELECT id, f.at, signature, error, failed, worked
        FROM exchange_fixes f INDEXED BY open_failures CROSS JOIN exchanges ON id = exchange_id
        WHERE is_open AND session_id = ?"""
    found = store.rows(sql, (call.session_id,))
    return {Fix(**dict(zip(Fix.__annotations__, fix, strict=True))): exchange_id for exchange_id, *fix in found}


def add_answer(store: Store, exchange_id: int, text: str, at: str) -> None:
    """An agent may answer again, as when a task that it left running ends."""
    earlier = store.value("SELECT answer FROM exchanges WHERE id = ?", (exchange_id,)) or ""
    if text not in earlier:
        whole = text if earlier in text else f"{earlier}\n\n{text}"
        exchange_rows.update(store, exchange_id, answer=_ends(whole, MAX_CHARACTERS["answer"]), updated_at=at)


def masked_prompt(text: str) -> str:
    prompt = interactions.sanitized(Interaction(at="", kind="prompt", content=text))
    return prompt.content if prompt else ""


def masked_answer(text: str) -> str:
    """Return it as it may be kept. Of a long one that is the start, and the end with its conclusion."""
    limit = MAX_CHARACTERS["answer"]
    return _ends(sanitize(_ends(interactions.public_part(text), limit + 3 * _MASKED_BEYOND_CUT)), limit).strip()


def masked_files(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one_line(interactions.label(path) or "") for path in list(paths)[:MAX_FILES] if path))


def by_id(store: Store, ids: Iterable[int]) -> dict[int, Exchange]:
    return {found.id: found for found in select(store, "WHERE id IN (SELECT value FROM json_each(?))", (list(ids),))}


def select(store: Store, clauses: str, bindings: Bindings = ()) -> list[Exchange]:
    """Read the exchanges `e` that the SQL after `FROM exchanges e` picks."""
    found = []
    sql = f"SELECT {', '.join(_COLUMNS)}, {_FILES}, {_FIXES} FROM exchanges e {clauses}"
    for *values, files, fixes in store.rows(sql, bindings):
        fields = dict(zip(_COLUMNS, values, strict=True))
        fields.update(headless=bool(fields["headless"]), sealed=bool(fields["sealed"]), files=split_list(files))
        found.append(Exchange(**fields, fixes=tuple(Fix(**fix) for fix in apsw.jsonb_decode(fixes))))
    return found


def _ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit // 3] + _GAP + text[limit // 3 + len(_GAP) - limit :]

"""The log of prompts, tool calls and errors."""

from __future__ import annotations

import zlib

from th_memory_core.patterns import compiled
from th_memory_core.redaction import has_private, without_private
from th_memory_core.schema.scopes import INTERACTION_IN_SCOPE
from th_memory_core.schema.store import join_list, split_list
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import CHECK_TAG, GUIDE_TAG, WRAPPER_TAG, cut, one_line, sanitize, sanitize_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Bindings, Store

# It opens what reflection sends, which a host may hand to its hooks or keep in a transcript.
REFLECTION_MARK = "<th-memory-reflection>"
MAX_CHARACTERS = {"prompt": 4000, "answer": 20_000, "tool_call": 500, "error": 500}
# Text is masked before it is cut, or the cut could leave half of a secret that no rule knows. No secret is this long.
MASKED_BEYOND_CUT = 16_000
_LABEL_CHARACTERS = 500
_SAME_EVENT_S = 3


class Interaction(Struct):
    id: int = 0
    at: str
    kind: str
    """`prompt`, `tool_call` or `error`. An `answer` only passes by, on its way to its exchange."""
    content: str
    host: str | None = None
    session_id: str | None = None
    project_id: str | None = None
    directory: str | None = None
    tool: str | None = None
    event_id: str | None = None
    learned: bool = False
    """Whether extraction is done with it."""
    author: str = "user"
    """Who wrote a prompt, by the host's account: `user`, `program`, or `unknown` where it may be either."""
    command: str | None = None
    exit_status: int | None = None
    paths: tuple[str, ...] = ()
    """The files that a tool read or edited."""
    reflected: bool = False
    """Whether reflection is done with it."""

    def line(self, limit: int = 300) -> str:
        return f"[{self.id}] {self.at} [{self.kind}] {one_line(self.content, limit)}"


_FIELDS = tuple(Interaction.__annotations__)
_LABELS = ("host", "session_id", "project_id", "directory", "tool", "event_id", "command")
_MAX_PATHS = 50


def sanitized(draft: Interaction) -> Interaction | None:
    """Return it as it may be written anywhere, or None if nothing is left of it."""
    content = cut(masked_part(draft), MAX_CHARACTERS[draft.kind])
    labels = labels_of(draft)
    paths = tuple(one_line(label(path) or "") for path in draft.paths[:_MAX_PATHS] if path)
    learned = draft.learned or draft.kind != "prompt"
    author = "unknown" if draft.author == "user" and _has_gap(draft.content) else draft.author
    return draft.replace(content=content, learned=learned, paths=paths, author=author, **labels) if content else None


def labels_of(draft: Interaction) -> dict[str, str | None]:
    """Return its short fields, masked."""
    return {name: label(getattr(draft, name)) for name in _LABELS}


def _has_gap(text: str) -> bool:
    """A sentence that has lost private words from its middle is no longer what the user said, and may mean more."""
    return has_private(text) and bool(
        compiled(r"[^\s.!?。！？>] *\0 *[^\s.!?。！？]").search(without_private(text, "\0"))
    )


def masked_part(draft: Interaction) -> str:
    """Return as much of its text as is ever read, masked and not yet cut."""
    return sanitize(public_part(draft.content)[: MAX_CHARACTERS[draft.kind] + MASKED_BEYOND_CUT]).strip()


def label(text: str | None) -> str | None:
    return sanitize_name(text[:MASKED_BEYOND_CUT])[:_LABEL_CHARACTERS] if text else None


def public_part(text: str) -> str:
    """Drop what the user marked private, and what we injected ourselves. An unclosed block runs to the end."""
    if "<" not in text:
        return text
    if REFLECTION_MARK in text:
        return ""
    from th_memory_core.domain import rendering

    # The guide names the private tag, so it goes first. A block with any other tag in it is not ours.
    text = compiled(rf"<({CHECK_TAG}|{GUIDE_TAG})>(?:`<private>`|[^<]){{0,700}}</\1>").sub("", text)
    text = compiled(rf"(?is)<{WRAPPER_TAG}>.*?(?:</{WRAPPER_TAG}>|\Z)").sub("", without_private(text))
    for preamble in (rendering.PREAMBLE, rendering.OWN_PREAMBLE, rendering.PAST_PREAMBLE):
        text = text.replace(preamble, "")
    return text


def add(store: Store, interaction: Interaction) -> int | None:
    """Store a `sanitized` interaction and return its id, unless a host has delivered the same event already."""
    if store.value(
        f"""SELECT 1 FROM (SELECT at, kind, content, event_id FROM interactions
            WHERE session_id IS :session_id ORDER BY id DESC LIMIT 100)
        WHERE kind = :kind AND content = :content AND iif(event_id IS NULL OR :event_id IS NULL,
            abs(unixepoch(at, 'subsec') - unixepoch(:at, 'subsec')) < {_SAME_EVENT_S}, event_id = :event_id)""",
        vars(interaction),
    ):
        return None
    if interaction.kind == "prompt":
        note_seen(store, interaction)
    return insert(store, interaction)


def insert(store: Store, interaction: Interaction) -> int:
    fields = {name: getattr(interaction, name) for name in _FIELDS[1:]} | {"paths": join_list(interaction.paths)}
    new_id: int = store.value(
        f"INSERT INTO interactions ({', '.join(fields)}) VALUES (:{', :'.join(fields)}) RETURNING id", fields
    )
    return new_id


def note_seen(store: Store, prompt: Interaction) -> bool:
    """Return True the first time that a conversation shows this prompt, whether through a hook or a transcript."""
    checksum = zlib.crc32(" ".join(prompt.content.split()).encode())
    return bool(
        store.run(
            "INSERT OR IGNORE INTO seen_prompts (session_id, checksum) VALUES (?, ?)",
            (prompt.session_id or "", checksum),
        )
    )


def note_learned(store: Store, prompt_id: int, *, proposals_due: bool) -> bool:
    """Return False if another process has learned or forgotten it since it was read."""
    sql = "UPDATE interactions SET learned = 1, proposals_due = ? WHERE id = ? AND NOT learned"
    return bool(store.run(sql, (proposals_due, prompt_id)))


def note_proposed(store: Store, prompt_id: int) -> bool:
    """Like `note_learned`, for what waited until the end of its turn."""
    return bool(store.run("UPDATE interactions SET proposals_due = 0 WHERE id = ? AND proposals_due", (prompt_id,)))


def note_agent_saved(store: Store, prompt_id: int) -> None:
    store.run("UPDATE interactions SET agent_saved = 1 WHERE id = ?", (prompt_id,))


def note_backfilled(store: Store, ids: list[int]) -> None:
    sql = "UPDATE interactions SET backfilled_at = ? WHERE id IN (SELECT value FROM json_each(?))"
    store.run(sql, (store.now(), ids))


def note_reflected(store: Store, prompts: Iterable[Interaction]) -> None:
    """A model has read them, so the word rules have nothing to add."""
    sql = "UPDATE interactions SET reflected = 1, proposals_due = 0 WHERE id IN (SELECT value FROM json_each(?))"
    store.run(sql, ([prompt.id for prompt in prompts],))


def delete(store: Store, ids: list[int]) -> None:
    store.run("DELETE FROM interactions WHERE id IN (SELECT value FROM json_each(?))", (ids,))


def has_unlearned(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM interactions WHERE NOT learned LIMIT 1"))


def earliest_time(store: Store) -> str | None:
    at: str | None = store.value("SELECT min(at) FROM interactions")
    return at


def by_id(store: Store, interaction_id: int) -> Interaction | None:
    return next(iter(select(store, "WHERE id = ?", (interaction_id,))), None)


def with_proposals(store: Store, limit: int, session_id: str | None = None, except_id: int = 0) -> list[Interaction]:
    """Return the prompts whose proposals wait, and in whose turn the agent has saved nothing."""
    return select(
        store,
        """INDEXED BY interactions_with_proposals WHERE proposals_due AND NOT agent_saved
            AND (?1 IS NULL OR session_id = ?1) AND id != ?2 ORDER BY at, id LIMIT ?3""",
        (session_id, except_id, limit),
    )


def select(store: Store, clauses: str, bindings: Bindings = ()) -> list[Interaction]:
    """Read the interactions `i` that the SQL after `FROM interactions i` picks."""
    found = store.rows(f"SELECT {', '.join(_FIELDS)} FROM interactions i {clauses}", bindings)
    return [_interaction(row) for row in found]


def latest(
    store: Store,
    read_filter: ReadFilter,
    limit: int,
    *,
    kind: str | None = None,
    containing: str | None = None,
    session_id: str | None = None,
    since: str = "",
) -> list[Interaction]:
    """`containing` is literal, and ignores the case of ASCII letters."""
    return select(
        store,
        f"""WHERE at >= :since AND (:kind IS NULL OR kind = :kind) AND (:session IS NULL OR session_id = :session)
            AND (:text IS NULL OR instr(lower(content), lower(:text))) AND {INTERACTION_IN_SCOPE}
        ORDER BY at DESC, id DESC LIMIT :limit""",
        read_filter.bindings(kind=kind, text=containing, session=session_id, since=since, limit=limit),
    )


def _interaction(row: tuple[Any, ...]) -> Interaction:
    fields = dict(zip(_FIELDS, row, strict=True))
    fields.update(
        learned=bool(fields["learned"]), reflected=bool(fields["reflected"]), paths=split_list(fields["paths"])
    )
    return Interaction(**fields)

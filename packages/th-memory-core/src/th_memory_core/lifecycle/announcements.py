"""The writes that the user has not been told of. Text that an agent read can make it save things, so each is told."""

from __future__ import annotations

from th_memory_core.schema import scopes
from th_memory_core.schema.scopes import FOLLOWED
from th_memory_core.schema.store import join_list, split_list
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

_ROUTES = {
    "rules": "",
    "agent": " by a tool or command",
    "reflect": " by reflect",
    "import": " from an import",
}
_MAX_LINES = 4
_TEXT_SHOWN = 120


def note(
    store: Store, memory_id: int, route: str, session_id: str | None = None, blocked: tuple[str, ...] = ()
) -> None:
    """`route` is `file` or one of `_ROUTES`, in which `agent` is any explicit call. `blocked` were its guards."""
    sql = """REPLACE INTO announcements (memory_id, route, session_id, at, blocked)
        VALUES (?1, ?2, ?3, ?4, coalesce((SELECT blocked FROM announcements WHERE memory_id = ?1), ?5))"""
    store.run(sql, (memory_id, route, session_id, store.now(), join_list(blocked)))


def note_new(store: Store, memory_ids: list[int], route: str) -> None:
    """Like `note`, for memories that have just been inserted."""
    sql = "INSERT INTO announcements (memory_id, route, at) SELECT value, ?, ? FROM json_each(?)"
    store.run(sql, (route, store.now(), memory_ids))


def known_guards(store: Store) -> list[int]:
    """Return the memories that the user may take for guards."""
    return store.column(
        """SELECT id FROM memories WHERE blocks IS NOT NULL AND status IN ('active', 'stale')
        UNION SELECT memory_id FROM announcements WHERE blocked IS NOT NULL"""
    )


def waiting(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM announcements LIMIT 1"))


def take(store: Store, session_id: str, here: scopes.ReadFilter) -> str:
    """Return the lines for the user, once. Needs the write lock.

    Any session tells of any write, since the one that made it may be over. Of a pile, the guards, this session's own
    and the newest are spelled out, and the rest are counted.
    """
    from th_memory_core.schema import records  # Most hooks have nothing to announce.

    told = store.rows(
        """SELECT id, route, blocked FROM announcements a JOIN memories m ON m.id = memory_id
        ORDER BY coalesce(blocks, blocked) IS NULL, a.session_id IS NOT ?, route IN ('import', 'file'), at DESC, id DESC
        LIMIT ?""",
        (session_id, _MAX_LINES),
    )
    left_out = store.run("DELETE FROM announcements") - len(told)
    lines = [_line(store, records.get(store, one), route, blocked, here) for one, route, blocked in sorted(told)]
    if left_out:
        lines.append(f"th-memory saved or changed {left_out} more; `th-memory list` shows the newest")
    return "\n".join(lines)


def withdraw(store: Store, memory_ids: Iterable[int]) -> None:
    store.run("DELETE FROM announcements WHERE memory_id IN (SELECT value FROM json_each(?))", (list(memory_ids),))


def delete_of_session(store: Store, session_id: str) -> int:
    return store.run("DELETE FROM announcements WHERE session_id = ?", (session_id,))


def _line(store: Store, memory: Record, route: str, blocked: str | None, here: scopes.ReadFilter) -> str:
    from th_memory_core.domain import rendering

    ended = store.rows(
        f"""SELECT relation, id, iif({FOLLOWED}, NULL, blocks), iif({FOLLOWED}, source_file, NULL)
        FROM links JOIN memories m ON id = target_id
        WHERE source_id = ? AND relation IN ('supersedes', 'overrides')""",
        (memory.id,),
    )
    notes = [
        wording.format(rendering.id_list(ids, 5))
        for kind, wording in (("supersedes", "replaces {}"), ("overrides", "overrides {} here"))
        if (ids := [old_id for relation, old_id, *_ in ended if relation == kind])
    ]
    if files := dict.fromkeys(file for *_, file in ended if file and file != memory.source_file):
        notes.append(f"{one_line(', '.join(files), _TEXT_SHOWN)} still says otherwise, so edit it")
    has_ended = memory.status in ("archived", "superseded")
    blocks = () if has_ended else memory.blocks
    before = (
        *memory.blocks,
        *split_list(blocked),
        *(pattern for _, _, patterns, _ in ended for pattern in split_list(patterns)),
    )
    lifted = dict.fromkeys(pattern for pattern in before if pattern not in blocks)
    for wording, patterns in (("blocks", blocks), ("no longer blocks", lifted)):
        if patterns:
            notes.append(f"{wording} {one_line(', '.join(patterns), _TEXT_SHOWN)}")
    if blocks and not scopes.is_visible(store, memory.id, here):
        notes.append("it does not hold here at present")
    if not memory.trusted:
        notes.append("untrusted, so only searches show it")
    if memory.valid_until and memory.status != "superseded":
        notes.append(f"until {rendering.local_day(memory.valid_until)}")
    verb = memory.status if has_ended else "remembered"
    origin = f" from {one_line(memory.source_file or '')}" if route == "file" else _ROUTES.get(route, "")
    line = f"th-memory {verb} #{memory.id}{origin}: {rendering.text_of(memory, _TEXT_SHOWN)}"
    return f"{line} ({'; '.join(notes)})" if notes else line

"""The tables `mentions` and `mention_checks`, and the marks on what is about to be shown.

This module is on the hook's path. It only notices that files have changed, and loads the rest when they have.
"""

from __future__ import annotations

import os
import zlib

from th_memory_core.repository.checkouts import folder_id
from th_memory_core.schema.scopes import GLOBAL
from th_memory_core.schema.store import join_list, split_list
from th_memory_core.text.cleaning import sanitize_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from th_memory_core.domain.record import Hit, Record
    from th_memory_core.mentions.checker import Check, Checker
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

# The most that someone who waits is delayed. What is left over is done by `distill`.
BUDGET_S = 0.5
# SQL for the ids of the memories that were outdated in some checkout at its last check.
MARKED = "SELECT memory_id FROM mention_checks WHERE gone NOT NULL"
# Begins a watched path of which only the existence matters.
_EXISTS = "?"
# As `is_checked`.
_CHECKED = "m.status IN ('active', 'stale') AND m.type != 'EPISODE'"
_KNOWN = """SELECT n.memory_id, notes, noted_in, gone, watched, stamp, all_found FROM json_each(?) wanted
    CROSS JOIN mentions n ON n.memory_id = wanted.value
    LEFT JOIN mention_checks c ON c.memory_id = n.memory_id AND c.checkout = ?"""


def _stamp(top: str, watched: Sequence[str]) -> int:
    states: list[object] = []
    for path in watched:
        if path.startswith(_EXISTS):
            states.append(os.path.lexists(os.path.join(top, path[1:])))
            continue
        try:
            status = os.stat(os.path.join(top, path))
            states.append((status.st_mtime_ns, status.st_size, status.st_ino))
        except OSError:
            states.append(None)
    return zlib.crc32(repr(states).encode())


def is_checked(record: Record) -> bool:
    """A global memory is not about one repository, and an episode tells of the past."""
    return bool(record.project_id) and record.status in ("active", "stale") and record.type != "EPISODE"


class OutdatedMarks:
    """Finds what is gone, for one reply. Use it inside a transaction, after which what it learned is stored.

    With `notes_new`, a memory that has no notes yet gets them. With `doubting`, what was missing is looked for again
    even if no watched file has changed.
    """

    def __init__(
        self,
        store: Store,
        read_filter: ReadFilter,
        *,
        notes_new: bool = False,
        doubting: bool = False,
        budget_s: float | None = None,
    ) -> None:
        self._store = store
        self._read_filter = read_filter
        self._checkout = folder_id(read_filter.tree)
        self._notes_new = notes_new
        self._doubting = doubting
        self._budget_s = BUDGET_S if budget_s is None else budget_s
        self._checker: Checker | None = None

    def on(self, hits: Sequence[Hit]) -> list[Hit]:
        gone = self.of([hit.memory for hit in hits])
        return [hit.replace(outdated=gone[hit.memory.id]) if hit.memory.id in gone else hit for hit in hits]

    def of(self, memories: Sequence[Record]) -> dict[int, tuple[str, ...]]:
        """Return, by id, what is gone."""
        if self._read_filter.is_past or not (checked := list(filter(is_checked, memories))):
            return {}
        here = {record.id: record for record in checked if self._is_here(record)}
        gone = _gone_everywhere(self._store, [record.id for record in checked if record.id not in here])
        top = self._read_filter.tree
        rows = self._store.rows(_KNOWN, (list(here), self._checkout)) if here else ()
        for memory_id, notes, noted_in, missing, *state in rows:
            del here[memory_id]
            lines = split_list(missing)
            if notes and _is_due(top, *state, doubting=self._doubting):
                checker = self._checker_in_time()
                lines = self._learn(memory_id, checker.check(notes, noted_in)) if checker else ()
            gone[memory_id] = lines
        for record in here.values() if self._notes_new else ():
            if (checker := self._checker_in_time()) and (
                check := checker.note(record, _earlier_notes(self._store, record))
            ):
                gone[record.id] = self._learn(record.id, check, record)
        return {memory_id: lines for memory_id, lines in gone.items() if lines}

    def _is_here(self, record: Record) -> bool:
        return record.project_id in self._read_filter.tree_projects and record.checkout in (None, self._checkout)

    def _checker_in_time(self) -> Checker | None:
        if not self._checker:
            from th_memory_core.mentions.checker import Checker

            self._checker = Checker(self._read_filter.tree, self._budget_s)
        return self._checker if self._checker.has_time else None

    def _learn(self, memory_id: int, check: Check, newly_noted: Record | None = None) -> tuple[str, ...]:
        top, watched = self._read_filter.tree, [*(_EXISTS + path for path in check.paths), *check.sources]
        row = vars(check) | {"id": memory_id, "checkout": self._checkout, "directory": sanitize_name(top)}
        row |= {"gone": join_list(check.gone), "watched": join_list(watched), "stamp": _stamp(top, watched)}
        self._store.write_later(lambda: _keep(self._store, row, newly_noted))
        return check.gone


def _earlier_notes(store: Store, record: Record) -> list[str]:
    sql = """SELECT notes FROM memories m INDEXED BY memories_by_source_file JOIN mentions ON memory_id = m.id
        WHERE source_file = ? AND project_id = ? AND status = 'superseded' AND notes NOT NULL"""
    return store.column(sql, (record.source_file, record.project_id)) if record.is_followed else []


def _keep(store: Store, row: dict[str, object], newly_noted: Record | None) -> None:
    """The memory may have been reworded, confirmed or forgotten since it was read."""
    if newly_noted:
        store.run(
            """INSERT OR IGNORE INTO mentions (memory_id, notes, noted_in)
            SELECT id, :notes, :noted_in FROM memories WHERE id = :id AND content = :content""",
            {**row, "content": newly_noted.content},
        )
    if row["notes"]:
        store.run(
            """REPLACE INTO mention_checks (memory_id, checkout, directory, gone, watched, stamp, all_found)
            SELECT memory_id, :checkout, :directory, :gone, :watched, :stamp, :all_found FROM mentions
            WHERE memory_id = :id AND notes = :notes""",
            row,
        )


def due(store: Store, read_filter: ReadFilter, *, doubting: bool) -> list[int]:
    """Return the memories of the caller's checkout that have notes and need a check."""
    rows = store.rows(
        f"""SELECT m.id, watched, stamp, all_found FROM mentions n INDEXED BY mentions_with_notes
        CROSS JOIN memories m ON m.id = n.memory_id
        LEFT JOIN mention_checks c ON c.memory_id = m.id AND c.checkout = :checkout
        WHERE notes NOT NULL AND m.project_id IN (SELECT value FROM json_each(:projects)) AND {_CHECKED}""",
        {"checkout": folder_id(read_filter.tree), "projects": read_filter.tree_projects},
    )
    return [memory_id for memory_id, *state in rows if _is_due(read_filter.tree, *state, doubting=doubting)]


def unnoted(store: Store, read_filter: ReadFilter, limit: int) -> list[int]:
    """Return the newest memories of the caller's checkout that have yet to get their notes."""
    return store.column(
        f"""SELECT id FROM memories m WHERE owner IN (SELECT value FROM json_each(?)) AND {_CHECKED}
            AND id NOT IN (SELECT memory_id FROM mentions) ORDER BY id DESC LIMIT ?""",
        ([owner for owner in read_filter.owners or () if owner != GLOBAL], limit),
    )


def _is_due(top: str, watched: str | None, stamp: int | None, all_found: int | None, *, doubting: bool) -> bool:
    return (doubting and not all_found) or stamp != _stamp(top, split_list(watched))


def _gone_everywhere(store: Store, ids: list[int]) -> dict[int, tuple[str, ...]]:
    """Seen from outside its project, a memory is marked if it was in each checkout when that was last checked."""
    sql = """SELECT memory_id, min(gone) FROM mention_checks WHERE memory_id IN (SELECT value FROM json_each(?))
        GROUP BY memory_id HAVING count(gone) = count(*)"""
    return {memory_id: split_list(gone) for memory_id, gone in store.rows(sql, (ids,))} if ids else {}


def last_found(store: Store, top: str, ids: list[int]) -> dict[int, tuple[str, ...]]:
    rows = store.rows(_KNOWN, (ids, folder_id(top)))
    return {memory_id: split_list(gone) for memory_id, _, _, gone, *_ in rows if gone}


def was_asked(store: Store, memory_id: int) -> bool:
    """Whether an agent has been asked to correct it."""
    return bool(store.value("SELECT asked_at FROM mentions WHERE memory_id = ?", (memory_id,)))


def note_asked(store: Store, ids: Sequence[int]) -> None:
    sql = "UPDATE mentions SET asked_at = ? WHERE memory_id IN (SELECT value FROM json_each(?))"
    store.run(sql, (store.now(), list(ids)))


def take_notes(store: Store, ids: list[int]) -> list[Any]:
    """Remove these memories' notes, and so their marks. Returns what `put_back` takes."""
    return store.rows(
        """DELETE FROM mentions WHERE memory_id IN (SELECT value FROM json_each(?))
        RETURNING notes, noted_in, asked_at, memory_id""",
        (ids,),
    )


def put_back(store: Store, taken: list[Any]) -> None:
    for row in taken:
        sql = (
            "REPLACE INTO mentions (memory_id, notes, noted_in, asked_at) SELECT id, ?, ?, ? FROM memories WHERE id = ?"
        )
        store.run(sql, row)


def checkouts(store: Store) -> list[str]:
    """Return the top folders of those in which something has been checked."""
    return store.column("SELECT DISTINCT directory FROM mention_checks")


def drop_checkouts(store: Store, tops: list[str]) -> None:
    store.run("DELETE FROM mention_checks WHERE directory IN (SELECT value FROM json_each(?))", (tops,))

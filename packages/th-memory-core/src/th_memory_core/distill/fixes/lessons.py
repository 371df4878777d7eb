"""Keeping a fix as a lesson of its project: tentative at first, and firm once another session has needed it too."""

from __future__ import annotations

import zlib

from th_memory_core import times
from th_memory_core.distill.fixes import changes
from th_memory_core.domain.record import Record
from th_memory_core.history import interactions
from th_memory_core.history.interactions import Interaction
from th_memory_core.lifecycle import announcements
from th_memory_core.schema import records, scopes
from th_memory_core.struct import Struct
from th_memory_core.text.causes import Cause

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.store import Store

# An agent tries again within seconds, or after the user has answered. What comes later is other work.
_OPEN_S = 900
MAX_OPEN = 5
_ROUTE = "fix"


class Failure(Struct):
    call: Interaction
    cause: Cause


class Lesson(Struct):
    failure: Failure
    success: Interaction
    fix: changes.Fix

    @property
    def checksum(self) -> str:
        """The same for the same error and the same kind of change."""
        return str(zlib.crc32("\n".join((self.failure.cause.signature, *self.fix.change)).encode(errors="replace")))


def review(failures: Sequence[Failure], success: Interaction, *, edits: bool) -> tuple[list[Lesson], list[Failure]]:
    """Return what a successful call teaches, and the failures that are still open after it."""
    lessons, still_open = [], []
    line = success.command or ""
    for failure in failures:
        failed_line = failure.call.command or ""
        is_recent = times.epoch_s(success.at) - times.epoch_s(failure.call.at) <= _OPEN_S
        if not is_recent or failure.call.project_id != success.project_id:
            continue
        if fix := changes.fix_in(line, failed_line, failure.cause):
            lessons.append(Lesson(failure=failure, success=success, fix=fix))
        elif not changes.is_settled_by(line, failed_line, failure.cause, edits=edits):
            still_open.append(failure)
    return lessons, still_open


def keep(store: Store, lesson: Lesson) -> Record | None:
    """Return the lesson if it is new or has just turned firm. Needs the write lock.

    It does not go through `lifecycle.writing`, which compares prose: to that, the lessons for two missing modules are
    one statement.
    """
    from th_memory_core.distill.proposals import trace
    from th_memory_core.lifecycle import rows
    from th_memory_core.schema import suppressions

    success, project_id = lesson.success, lesson.success.project_id
    name = _name(lesson.checksum)
    # Whether a hook or a transcript shows it, a session counts once.
    if not project_id or not interactions.note_seen(store, success.replace(content=name)):
        return None
    if suppressions.is_suppressed(store, name, success.at, project_id):
        return None
    old = _known(store, lesson.checksum, project_id)
    if old is None:
        (kept,) = rows.insert(store, [_draft(lesson)])
    elif old.origin == success.session_id or (old.status not in ("active", "stale") and not _has_faded(old)):
        return None
    else:
        kept = rows.update(store, old, tentative=False, status="active", updated_at=max(old.updated_at, success.at))
        if old.tentative:
            announcements.note(store, kept.id, _ROUTE, success.session_id)
    for call in (lesson.failure.call, success):
        trace(store, kept.id, call.id)
    return kept if old is None or old.tentative else None


def suppress(store: Store, record: Record, project_id: str | None) -> None:
    """If it is a fix's lesson, keep older transcripts from teaching it again with other file names."""
    from th_memory_core.schema import suppressions

    if record.metadata and record.metadata.get("learned_by") == _ROUTE:
        suppressions.add(store, _name(str(record.metadata.get(_ROUTE))), project_id)


def _name(checksum: str) -> str:
    return f"{_ROUTE} {checksum}"


def _known(store: Store, checksum: str, project_id: str) -> Record | None:
    """The user may have moved it to the global scope."""
    found = records.select(
        store,
        f"""WHERE owner IN (SELECT value FROM json_each(?)) AND type = 'LESSON' AND trusted
            AND metadata ->> '{_ROUTE}' = ? ORDER BY id DESC""",
        (scopes.filter_for(store, scopes.ScopeKey(project_id=project_id)).owners, checksum),
    )
    return next(iter(found), None)


def _has_faded(record: Record) -> bool:
    """Whether age archived it, and not the user."""
    from th_memory_core.lifecycle.staleness import TENTATIVE_DAYS

    faded_at = times.stamp(times.epoch_s(record.updated_at) + TENTATIVE_DAYS * times.DAY_S)
    return record.tentative and record.status == "archived" and (record.archived_at or "") >= faded_at


def _draft(lesson: Lesson) -> Record:
    from th_memory_core.lifecycle import drafts

    fix, success = lesson.fix, lesson.success
    parts = drafts.lesson(f"Running `{fix.failed}`", lesson.failure.cause.signature, f"Run `{fix.fixed}` instead")
    return Record(
        content="",
        project_id=success.project_id,
        origin=success.session_id,
        valid_from=success.at,
        created_at=success.at,
        updated_at=success.at,
        metadata={"learned_by": _ROUTE, _ROUTE: lesson.checksum},
    ).replace(**parts | {"source": "captured", "confidence": Record.confidence, "reviewed": False, "tentative": True})

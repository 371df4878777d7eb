"""One statement in the place of another: it ends it, or overrides it in a narrower scope."""

from __future__ import annotations

from th_memory_core.errors import InvalidInputError
from th_memory_core.lifecycle import reversal, timeline
from th_memory_core.schema import links, records, scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

_WIDEST_FIRST = (scopes.GLOBAL, "USER", "PROJECT", "SESSION")


def replace(store: Store, old: Record, new: Record, at: str) -> None:
    if is_narrower(new, old):
        links.override(store, new.id, old.id)
    else:
        timeline.retire(store, old, new.id, at, confidence=links.REPLACEMENT)


def rescope(store: Store, moved: Record) -> None:
    """What a memory replaced is ended or only overridden, as its new scope requires."""
    for link in links.touching(store, moved.id):
        if link.relation == "overrides" and link.target_id == moved.id:
            reversal.release(store, link.source_id, only=moved.id)
        elif link.source_id == moved.id and link.confidence == links.REPLACEMENT:
            for old in reversal.release(store, moved.id, only=link.target_id):
                replace(store, old, moved, moved.valid_from)


def is_narrower(first: Record, second: Record) -> bool:
    return _width(first) > _width(second)


def in_widest_scope(draft: Record, others: Iterable[Record]) -> Record:
    scope_key = records.scope_of(min(others, key=_width, default=draft)).replace(checkout=None)
    return draft.replace(**vars(scope_key), scope=scope_key.scope)


def check(store: Store, ids: Iterable[int], draft: Record | None) -> None:
    """Refuse a request to replace what is gone or belongs elsewhere. Give the draft if its scope is settled."""
    replaced = [records.get(store, memory_id) for memory_id in ids]
    for old in replaced:
        refuse_superseded(store, old)
        if not all(links.may_pair(store, old, other) for other in (*replaced, draft or old)):
            raise InvalidInputError(f"memory {old.id} belongs to another scope; leave it out of `replaces`")


def refuse_teams(record: Record) -> None:
    if record.checkout:
        raise InvalidInputError(
            f"memory {record.id} is the team's; edit {record.source_file}, or archive it on this machine"
        )


def refuse_superseded(store: Store, record: Record) -> None:
    if record.status == "superseded":
        latest = [version.id for version in links.versions(store, record.id) if version.status != "superseded"]
        advice = f"use memory {latest[-1]}, its current version" if latest else "remember the text anew"
        raise InvalidInputError(f"memory {record.id} is superseded; {advice}")


def _width(record: Record) -> int:
    return _WIDEST_FIRST.index(records.scope_of(record).scope)

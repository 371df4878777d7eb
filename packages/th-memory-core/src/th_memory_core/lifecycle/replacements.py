"""One statement in the place of another: it ends it, or overrides it in a narrower scope."""

from __future__ import annotations

from th_memory_core.domain import fields
from th_memory_core.errors import InvalidInputError
from th_memory_core.history import turns
from th_memory_core.lifecycle import reversal, rows, timeline
from th_memory_core.schema import links, records, scopes
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.lifecycle.written import Written
    from th_memory_core.schema.store import Store

_WIDEST_FIRST = (scopes.GLOBAL, "USER", "PROJECT", "SESSION")


def take_place(store: Store, written: Written, others: Iterable[Record], at: str, chosen: Collection[str]) -> Written:
    """Let the written memory replace the others from `at` on. `chosen` is that of its statement."""
    new = written.memory
    current = records.by_id(store, [old.id for old in others if old.id != new.id])
    ended = [old for old in current.values() if old.status != "superseded"]
    for old in ended:
        replace(store, old, new, at, links.REPLACEMENT)
    of_files, ended = [old for old in ended if old.is_followed], [old for old in ended if not old.is_followed]
    written = written.replace(
        overridden_files=tuple(of_files),
        overridden=tuple(old.id for old in ended if is_narrower(new, old)),
        superseded=(*written.superseded, *(old.id for old in ended if not is_narrower(new, old))),
    )
    return inherit(store, written, ended, chosen)


def inherit(store: Store, written: Written, ended: Sequence[Record], chosen: Collection[str]) -> Written:
    """Pass on the cues, pin and guards of what a memory has replaced.

    A guard ends only if the caller gave `blocks`, or the new text plainly lifts it. Where the text is no mere repeat,
    it may be lifting it less plainly, so the reply asks.
    """
    if not ended:
        return written
    from th_memory_core import conflicts

    new = written.memory
    # A team's memory follows its file. Hiding another's guard behind it would end that guard unseen.
    if new.checkout:
        for old in ended:
            if old.blocks:
                refuse_followed(new)
        return written
    doubtful: list[str] = []
    for old in ended:
        lasting = () if "blocks" in chosen else old.blocks
        lasting = tuple(guard for guard in lasting if not conflicts.lifts(old.content, new.content, guard))
        if lasting and conflicts.classify(old.content, new.content) != "repeat":
            doubtful += lasting
        # What nobody has vouched for lends neither its guards nor its pin.
        if old.trusted:
            new = fields.joined(new, old.replace(blocks=lasting), fields.SUCCESSION)
        refuse_excess(new, old)
    if "importance" in chosen:
        new = new.replace(importance=written.memory.importance)
    guards = dict.fromkeys(guard for old in ended for guard in old.blocks)
    return written.replace(
        memory=new if new == written.memory else rows.update(store, written.memory, **vars(new)),
        inherited_guards=tuple(guard for guard in guards if guard in doubtful and guard in new.blocks),
        ended_guards=tuple(guard for guard in guards if guard not in new.blocks),
        dropped_paths=() if new.paths else tuple(dict.fromkeys(path for old in ended for path in old.paths)),
    )


def replace(store: Store, old: Record, new: Record, at: str, kind: str) -> Record:
    if not (is_narrower(new, old) or old.is_followed):
        return timeline.retire(store, old, new.id, at, kind)
    links.override(store, new.id, old.id, kind)
    return old


def rescope(store: Store, moved: Record) -> None:
    """What a memory replaced is ended or only overridden, as its new scope requires."""
    links.drop_unseen_conflicts(store, moved)
    for link in links.touching(store, moved.id):
        if link.relation == "overrides" and link.target_id == moved.id:
            reversal.release(store, link.source_id, only=moved.id)
        elif link.source_id == moved.id and (link.relation == "overrides" or link.kind == links.REPLACEMENT):
            for old in reversal.release(store, moved.id, only=link.target_id):
                if links.may_pair(store, old, moved):
                    replace(store, old, moved, moved.valid_from, link.kind or links.REPLACEMENT)


def is_narrower(first: Record, second: Record) -> bool:
    return _width(first) > _width(second)


def in_widest_scope(draft: Record, others: Iterable[Record]) -> Record:
    scope_key = records.scope_of(min(others, key=_width, default=draft)).replace(checkout=None)
    return draft.replace(**vars(scope_key), scope=scope_key.scope)


def named(store: Store, ids: Iterable[int], draft: Record, *, keeps_scope: bool) -> list[int]:
    """Return the memories that a caller's `replaces` means. Refuse what is gone or belongs elsewhere."""
    replaced = [_current(store, records.get(store, memory_id), draft) for memory_id in ids]
    for old in replaced:
        refuse_superseded(store, old)
        if not all(links.may_pair(store, old, other) for other in (*replaced, draft if keeps_scope else old)):
            raise InvalidInputError(f"memory {old.id} belongs to another scope; leave it out of `replaces`")
    for old in replaced:
        # The rules gave it a scope by its wording. The agent has read the conversation, and says that it is less.
        if keeps_scope and is_narrower(draft, old) and _was_just_typed(store, old):
            rescope(store, rows.update(store, old, **vars(records.scope_of(draft))))
    return [old.id for old in replaced]


def refuse_excess(joined: Record, other: Record) -> None:
    if excess := fields.excess(joined):
        raise InvalidInputError(f"joined with memory {other.id} it would have {excess}; shorten them there first")


def refuse_followed(record: Record) -> None:
    if record.is_followed:
        raise InvalidInputError(
            f"memory {record.id} follows {one_line(record.source_file or '')}; edit that file, archive the memory, or "
            "remember a rule of your own that `replaces` it"
        )


def refuse_superseded(store: Store, record: Record) -> None:
    if record.status == "superseded":
        latest = [version.id for version in links.versions(store, record.id) if version.status != "superseded"]
        advice = f"use memory {latest[-1]}, its current version" if latest else "remember the text anew"
        raise InvalidInputError(f"memory {record.id} is superseded; {advice}")


def _current(store: Store, old: Record, draft: Record) -> Record:
    """The user's own switch, or the same call made before, may have replaced it a moment ago."""
    if old.status == "superseded":
        for later in links.versions(store, old.id):
            if later.status == "active" and (later.content == draft.content or _was_just_typed(store, later)):
                return later
    return old


def _was_just_typed(store: Store, record: Record) -> bool:
    """Whether the word rules took it from a prompt on which an agent is still at work."""
    turn = turns.latest(store, record.origin) if record.origin and record.source == "captured" else None
    prompt = turns.prompt_of(store, turn) if turn and turn.is_open else None
    return prompt is not None and prompt.at == record.created_at


def _width(record: Record) -> int:
    return _WIDEST_FIRST.index(records.scope_of(record).scope)

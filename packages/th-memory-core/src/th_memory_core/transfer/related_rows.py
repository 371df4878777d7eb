"""Importing what hangs on the memories: links, merges, the profile and the log. Each step can be run twice."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from th_memory_core.history import exchanges, interactions, past_exchanges, profile_sections, retention
from th_memory_core.history.exchanges import Exchange, Fix
from th_memory_core.history.interactions import Interaction
from th_memory_core.lifecycle import rows
from th_memory_core.progress import Stage
from th_memory_core.schema import exchange_rows, known_checkouts, links, records, sources
from th_memory_core.schema.store import Store
from th_memory_core.text import causes
from th_memory_core.transfer import released
from th_memory_core.transfer.row_models import FORGOTTEN
from th_memory_core.transfer.stages import Fields, StagingArea

_LINK_COLUMNS = "number, source, relation, target, at"
_LOG_IDENTITY = ("at", "kind", "content", "session_id", "event_id")

Batch = list[tuple[Any, ...]]


def steps(store: Store, staging: StagingArea, stage: Stage) -> Iterator[Callable[[], None]]:
    """Yield the work in batches, each of which needs the write lock."""
    work: list[tuple[Callable[[Store, StagingArea, Batch], None], str, str, str]] = [
        (_each(_former_project), "others", "number", "section = 'formerProjects'"),
        # Conflicts go before the other links, so that only one of the store's own can have settled them.
        (_each(_link), "links", _LINK_COLUMNS, "relation = 'contradicts'"),
        (_each(_link), "links", _LINK_COLUMNS, "relation != 'contradicts' AND number"),
        (_each(_link), "links", _LINK_COLUMNS, "NOT number"),
        (_each(_note_merges), "statements", "stored_id, reference, merged", "merged NOTNULL AND stored_id NOTNULL"),
        (_each(_profile_section), "others", "number", "section = 'profile'"),
        (_interactions, "others", "number", "section = 'interactions'"),
        (_each(_exchange), "others", "number", "section = 'exchanges'"),
        (_each(_tally), "others", "number", "section = 'tallies'"),
    ]
    for take, table, columns, condition in work:
        for batch in staging.batches(table, columns, condition):
            yield partial(take, store, staging, batch)
            stage.done += len(batch)


def _each(take: Callable[..., None]) -> Callable[[Store, StagingArea, Batch], None]:
    def take_all(store: Store, staging: StagingArea, batch: Batch) -> None:
        for row in batch:
            take(store, staging, *row)

    return take_all


def _link(
    store: Store,
    staging: StagingArea,
    number: int,
    source: str,
    relation: str,
    target: str,
    at: str | None,
    fields: Fields,
) -> None:
    """`number` is 0 for a link that the file only implies."""
    source_id, target_id = staging.stored_id(source), staging.stored_id(target)
    statuses = staging.scratch.column("SELECT status FROM statements WHERE reference IN (?, ?)", (source, target))
    if source_id is None or target_id is None:
        if number and FORGOTTEN not in statuses and staging.team_references.isdisjoint((source, target)):
            staging.counts.refuse("memoryLinks", number, "each end must be the id of one valid memory in this file")
        return
    # Either may have been forgotten since its batch was written, or both may have turned out to be one memory.
    ends = store.rows("SELECT trusted FROM memories WHERE id IN (?, ?)", (source_id, target_id))
    if len(ends) < 2:
        return
    kind, confidence = _kind(staging, source, relation, target, fields)
    link = (source_id, relation, target_id, confidence, at or staging.exported_at or staging.now)
    if not staging.trusted and any(trusted for (trusted,) in ends):
        staging.counts.note("untrusted link", f"skip row {number} of memoryLinks: it touches a trusted memory")
    elif not _is_outdated(store, staging, target, link):
        columns = (*link[3:], fields.get("previous_until"), kind)
        staging.counts.count("link", links.take_in(store, link[:3], columns, overwrite=False))


def _kind(staging: StagingArea, source: str, relation: str, target: str, fields: Fields) -> tuple[str | None, float]:
    """Return a link's kind, and the confidence by which sync will know it."""
    confidence: float = fields["confidence"]
    if relation not in released.ENDING_RELATIONS:
        return None, confidence
    if kind := fields.get("kind"):
        return kind, released.CONFIDENCE.get(kind, confidence)
    sql = "SELECT 1 FROM statements, json_each(merged) j WHERE reference = ? AND j.value = ?"
    is_merged = bool(staging.scratch.value(sql, (source, target)))
    return released.link_kind(relation, confidence, is_merged=is_merged), confidence


def _is_outdated(store: Store, staging: StagingArea, target: str, link: tuple[int, str, int, float, str]) -> bool:
    source_id, relation, target_id, _, at = link
    if relation == "supersedes":
        offered = staging.scratch.value("SELECT status FROM statements WHERE reference = ?", (target,))
        return bool(offered == "superseded" and records.get(store, target_id).status != "superseded")
    if relation != "contradicts":
        return False
    # Earlier releases let a conflict arise between two projects, where nobody could settle it.
    return not links.may_pair(store, records.get(store, source_id), records.get(store, target_id)) or bool(
        store.value(
            """SELECT 1 FROM links WHERE relation IN ('supports', 'related_to')
                AND source_id IN (?1, ?2) AND target_id IN (?1, ?2) AND created_at > ?3""",
            (source_id, target_id, at),
        )
    )


def _note_merges(store: Store, staging: StagingArea, stored_id: int, source: str, merged: str, _: Fields) -> None:
    """Of the file's `merged_from`, the metadata keeps what no link stands for."""
    sql = "SELECT target FROM links WHERE source = ? AND relation IN (SELECT value FROM json_each(?))"
    linked = staging.scratch.column(sql, (source, released.ENDING_RELATIONS))
    unlinked = [reference for reference in json.loads(merged) if reference not in linked]
    for record in records.by_id(store, [stored_id]).values():
        metadata: released.Metadata = record.metadata or {}
        listed = (record.metadata or {}).get(released.MERGED_FROM)
        if not isinstance(listed, list) or (record.trusted and not staging.trusted):
            continue
        if all(type(item) is int for item in listed):
            ids = dict.fromkeys(filter(None, map(staging.stored_id, unlinked)))
            metadata = released.with_merges(metadata, [merged_id for merged_id in ids if merged_id != stored_id])
        else:
            # The user's own list, which still has the file's ids in it.
            own = [item for item in listed if type(item) is not int or str(item) not in linked]
            metadata = {**(metadata or {}), released.MERGED_FROM: own}
        metadata = metadata if unlinked else released.without_empty_merges(metadata)
        if metadata != record.metadata:
            rows.update(store, record, metadata=metadata)


def _former_project(store: Store, staging: StagingArea, number: int, fields: Fields) -> None:
    added = known_checkouts.add_former_id(store, fields["project_id"], fields["former_id"])
    staging.counts.count("former project", added)


def _profile_section(store: Store, staging: StagingArea, number: int, fields: Fields) -> None:
    stored_at = store.value("SELECT updated_at FROM profile WHERE owner = :owner AND section = :section", fields)
    if stored_at is None or stored_at < (fields["updated_at"] or ""):
        profile_sections.write(
            store, fields["owner"], fields["section"], fields["content"], fields["updated_at"] or staging.now
        )
        staging.counts.count("profile")


def _interactions(store: Store, staging: StagingArea, batch: Batch) -> None:
    """The batch is looked up at once: only the time is indexed, and in a log with bare dates thousands share one."""
    identities = [tuple(map(fields.get, _LOG_IDENTITY)) for _, fields in batch]
    ids: dict[tuple[Any, ...], int | None] = dict.fromkeys(identities)
    for stored in store.db.execute(
        f"SELECT id, {', '.join(_LOG_IDENTITY)} FROM interactions WHERE at IN (SELECT value FROM json_each(?))",
        (json.dumps([fields["at"] for _, fields in batch]),),
    ):
        if stored[1:] in ids:
            ids[stored[1:]] = stored[0]
    for identity, (_, fields) in zip(identities, batch, strict=True):
        memory_ids = fields.pop("memory_ids")
        logged = ids[identity] = ids[identity] or _log(store, staging, fields)
        for memory_id in map(staging.stored_id, memory_ids):
            if logged and memory_id:
                sources.add(store, memory_id, logged)


def _log(store: Store, staging: StagingArea, fields: Fields) -> int | None:
    unseen = fields["kind"] == "prompt" and interactions.note_seen(store, Interaction(**fields))
    if not unseen and _was_pruned(store, fields):
        return None
    staging.counts.count("interaction")
    logged = Interaction(**fields)
    new_id = interactions.insert(store, logged)
    if logged.kind == "prompt" and not _same_exchange(store, logged.session_id, logged.at, logged.content):
        exchanges.add(store, exchanges.begun_by(logged.replace(id=new_id)))
    return new_id


def _exchange(store: Store, staging: StagingArea, number: int, fields: Fields) -> None:
    given = {name: fields[name] for name in Exchange.__annotations__ if name in fields}
    fixes = tuple(Fix(**fix, signature=causes.signature(fix["error"])) for fix in fields["fixes"])
    past = Exchange(**given).replace(answer=fields["answer"] or None, fixes=fixes)
    if stored_id := _same_exchange(store, past.session_id, past.at, past.prompt):
        past_exchanges.complete(store, stored_id, past)
    else:
        stored_id = exchanges.add(store, past)
    for name, traced in (("memory_ids", True), ("saved_ids", False)):
        for memory_id in filter(None, map(staging.stored_id, fields[name])):
            exchange_rows.link_memory(store, stored_id, memory_id, traced=traced)


def _same_exchange(store: Store, session_id: str | None, at: str, prompt: str) -> int | None:
    sql = "SELECT id FROM exchanges WHERE session_id IS ? AND at = ? AND prompt = ?"
    found: int | None = store.value(sql, (session_id, at, prompt))
    return found


def _was_pruned(store: Store, fields: Fields) -> bool:
    """If its day is in the tallies already, taking it again would count it twice."""
    sql = (
        "SELECT 1 FROM tallies WHERE (project_id, kind, name) = (coalesce(:project_id, ''), 'day', substr(:at, 1, 10))"
    )
    return bool(store.value(sql, fields))


def _tally(store: Store, staging: StagingArea, number: int, fields: Fields) -> None:
    retention.raise_tally(store, fields["project_id"], fields["kind"], fields["name"], fields["count"])

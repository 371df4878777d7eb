"""Sorting out what was done on two machines at once. The results are ordinary changes, and travel like any other.

Two machines may settle the same case before they hear of each other, so each choice goes by what both know.
"""

from functools import partial
from itertools import combinations

from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import comparison, rows, timeline
from th_memory_core.progress import track
from th_memory_core.schema import links, records, scopes, sync_inbox
from th_memory_core.schema.store import Store
from th_memory_core.schema.sync_inbox import Batch
from th_memory_core.sync import duplicates, successors
from th_memory_core.sync.results import Counts
from th_memory_core.transfer import arrivals

# Comparing a text with its closest memories takes as long as a write. This is weeks of heavy use.
_MAX_COMPARED = 300
_SETTLED_AT_ONCE = 1000
_UIDS = "uid IN (SELECT value FROM json_each(?))"


def note_new(store: Store, uids: list[str]) -> None:
    """Have `settle` look at these memories. An entry for each would take a tenth of a first sync's time."""
    for start in range(0, len(uids), _SETTLED_AT_ONCE):
        sync_inbox.add(store, "new", tuple(uids[start : start + _SETTLED_AT_ONCE]))


def settle(store: Store, counts: Counts, *, had_memories: bool) -> None:
    """With `had_memories` false, all came from stores that have compared their own memories already."""
    with store.reading():
        newest = store.column(
            """SELECT j.value FROM sync_inbox i, json_each(i.key) j
            WHERE kind = 'new' OR (kind = 'unsettled' AND i.value != '') ORDER BY i.rowid DESC, j.key DESC LIMIT ?""",
            (_MAX_COMPARED if had_memories else 0,),
        )
    sync_inbox.work_off(store, "unsettled", partial(_settle_arrivals, store, counts))
    sync_inbox.work_off(store, "new", partial(_settle_arrivals, store, counts), limit=1)
    sync_inbox.work_off(store, "replaced", partial(_settle_replacements, store, counts))
    sync_inbox.work_off(store, "unseen", partial(successors.pass_on, store))
    for uid in track("Looking for conflicts", newest):
        with store.writing():
            _flag_contradictions(store, uid, counts)


def _settle_arrivals(store: Store, counts: Counts, batch: Batch) -> None:
    uids = [uid for key, _ in batch for uid in key]
    duplicates.merge_arrived(store, uids, counts)
    for record in records.select(store, f"WHERE {_UIDS} AND (slot IS NOT NULL OR status = 'superseded')", (uids,)):
        sync_inbox.add(store, "replaced", (record.uid,))


def _settle_replacements(store: Store, counts: Counts, batch: Batch) -> None:
    uids = [uid for (uid,), _ in batch]
    # Values that hold go first, or history would be cut to fit one that is about to end.
    for memory_id in store.column(f"SELECT id FROM memories WHERE {_UIDS} ORDER BY status = 'superseded'", (uids,)):
        _keep_shared(store, memory_id)
        _fit_timeline(store, memory_id)
        if revived := _break_circle(store, memory_id):
            _fit_timeline(store, revived)
        _flag_branches(store, memory_id, counts)


def _keep_shared(store: Store, memory_id: int) -> None:
    """A machine on release 0.2.0 ends the user's own memory when it reads the team's copy."""
    record = records.get(store, memory_id)
    if record.is_shared and record.status == "superseded" and not _related(store, memory_id, older=False):
        rows.update(store, record, status="active", valid_until=None)


def _fit_timeline(store: Store, memory_id: int) -> None:
    """A key has one value at a time: the one that starts later, unless that one has been replaced already."""

    def rank(record: Record) -> tuple[bool, str, str]:
        start = store.value("SELECT valid_from FROM sync_early WHERE uid = ?", (record.uid,)) or record.valid_from
        return record.status != "superseded", start, record.uid

    while rows.slot_of(record := records.get(store, memory_id)) and (others := timeline.overlapping(store, record)):
        loser, winner = sorted((record, max(others, key=rank)), key=rank)
        if loser.status == "superseded":
            rows.update(store, loser, valid_until=max(loser.valid_from, winner.valid_from))
        else:
            # With a link, the value was given in the knowledge of the other, and has what it was meant to have.
            if not _links_between(store, {winner.id}, {loser.id}):
                winner = arrivals.inherit(store, winner, loser)
            timeline.supersede(store, loser, winner)


def _break_circle(store: Store, memory_id: int) -> int | None:
    """Two memories that were each merged into the other would both be gone. Returns the id that holds again."""
    later = _related(store, memory_id, older=False)
    if memory_id not in later or any(record.status != "superseded" for record in later.values()):
        return None
    revived = max(
        (record for record in later.values() if record.id in _related(store, record.id, older=False)),
        key=lambda record: record.uid,
    )
    links.drop_successors(store, revived.id)
    return rows.update(store, revived, status="active", valid_until=None).id


def _flag_branches(store: Store, memory_id: int, counts: Counts) -> None:
    """Two new versions of one memory are both kept, as a conflict."""
    ancestors = _related(store, memory_id, older=True)
    heads = {
        head.id: head
        for start in (memory_id, *ancestors)
        for head in _related(store, start, older=False).values()
        if head.status in ("active", "stale") and not records.has_ended(head, store.now())
    }
    lines = {head_id: {head_id, *_related(store, head_id, older=True)} for head_id in heads} if len(heads) > 1 else {}
    for one, other in combinations(sorted(heads.values(), key=lambda head: head.uid), 2):
        mine, theirs = lines[one.id], lines[other.id]
        same_key = rows.slot_of(one) and rows.slot_of(one) == rows.slot_of(other)
        # A link between the branches shows that the conflict is known, or that the user has settled it.
        if mine & theirs and not same_key and not _links_between(store, mine - theirs, theirs - mine):
            counts["conflicts"] += links.add_conflict(store, one, other)


def _flag_contradictions(store: Store, uid: str, counts: Counts) -> None:
    """Judge an arrival as if it had been stated here, but replace nothing: which came later is not known."""
    for record in records.select(store, "WHERE uid = ? AND status = 'active'", (uid,)):
        # A link between two memories shows that they were judged already, perhaps by the user.
        ends = {end for link in links.touching(store, record.id) for end in (link.source_id, link.target_id)}
        read_filter = scopes.filter_for(store, records.scope_of(record))
        counts["conflicts"] += len(comparison.flag_conflicts(store, record, read_filter, ends))


def _related(store: Store, memory_id: int, *, older: bool) -> dict[int, Record]:
    """Return all that the memory replaced, or all that replaced it, directly or not."""
    here, there = ("source_id", "target_id") if older else ("target_id", "source_id")
    found = records.select(
        store,
        f"""WHERE id IN (
            WITH RECURSIVE chain (id, is_start) AS (
                VALUES (?, true)
                UNION SELECT {there}, false FROM chain JOIN links ON {here} = chain.id AND relation = 'supersedes'
                    JOIN memories ended ON ended.id = target_id AND ended.status = 'superseded')
            SELECT id FROM chain WHERE NOT is_start)""",
        (memory_id,),
    )
    return {record.id: record for record in found}


def _links_between(store: Store, some: set[int], others: set[int]) -> bool:
    sql = """SELECT 1 FROM links
        WHERE source_id IN (SELECT value FROM json_each(?)) AND +target_id IN (SELECT value FROM json_each(?))"""
    return any(store.value(sql, (list(one), list(other))) for one, other in ((some, others), (others, some)))

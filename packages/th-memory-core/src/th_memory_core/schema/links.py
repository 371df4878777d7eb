"""Typed links between memories, and the conflicts among them that are still open."""

from __future__ import annotations

from th_memory_core.domain.record import Hit
from th_memory_core.errors import InvalidInputError
from th_memory_core.schema import records
from th_memory_core.schema.scopes import FOLLOWED, HOLDS, IN_SCOPE, VISIBLE, ReadFilter, filter_for
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

    Key = tuple[int, str, int]

# A version or a key's next value continues one memory. A replacement is another statement, and may be a mistake:
# without it, what it replaced holds again.
VERSION, REPLACEMENT, MERGE = "version", "replacement", "merge"
# Released versions, which may read the same exports and sync target, know a replacement by its confidence.
_CONFIDENCE = {VERSION: 0.9, MERGE: 0.9, REPLACEMENT: 0.8}
_CONFLICT_CONFIDENCE = 0.8
_AGREEMENTS = ("supports", "related_to")

_IS_KEY = "(source_id, relation, target_id) = (?, ?, ?)"
_DISPUTES = f"NOT m.tentative AND {HOLDS}"
# Both ends of every link, each seen from the other.
_BOTH_WAYS = """(
    SELECT source_id AS here, target_id AS there, relation FROM links
    WHERE source_id IN (SELECT value FROM json_each(:ids))
    UNION ALL
    SELECT target_id, source_id, relation FROM links WHERE target_id IN (SELECT value FROM json_each(:ids)))"""


class Link(Struct):
    source_id: int
    relation: str
    target_id: int
    confidence: float
    created_at: str
    kind: str | None = None
    """Why it supersedes or overrides: `version`, `replacement` or `merge`."""

    def __str__(self) -> str:
        return f"linked memory {self.source_id} -[{self.relation}]-> {self.target_id}"


def add(
    store: Store, source_id: int, relation: str, target_id: int, confidence: float = 0.5, kind: str | None = None
) -> None:
    store.run(
        """INSERT OR IGNORE INTO links (source_id, relation, target_id, confidence, created_at, kind)
        VALUES (?, ?, ?, ?, ?, ?)""",
        (source_id, relation, target_id, confidence, store.now(), kind),
    )


def add_successor(store: Store, successor_id: int, old: Record, kind: str) -> None:
    """The link keeps the end that `old` had, and is never older than the successor, whatever the clock says."""
    store.run(
        """INSERT INTO links (source_id, relation, target_id, confidence, kind, created_at, previous_until)
        SELECT id, 'supersedes', :old, :confidence, :kind, max(:now, created_at), :until FROM memories WHERE id = :new
        ON CONFLICT DO UPDATE SET (created_at, confidence, kind) = (excluded.created_at, :confidence, :kind)
            WHERE :ends""",
        {
            "new": successor_id,
            "old": old.id,
            "confidence": _CONFIDENCE[kind],
            "kind": kind,
            "now": store.now(),
            "until": old.valid_until,
            "ends": old.status != "superseded",
        },
    )


def override(store: Store, narrow_id: int, wide_id: int, kind: str = REPLACEMENT) -> None:
    """Hide the wider memory wherever the narrower one is seen and holds."""
    _settle(store, narrow_id, wide_id)
    add(store, narrow_id, "overrides", wide_id, _CONFIDENCE[REPLACEMENT], kind)


def add_conflict(store: Store, one: Record, other: Record) -> bool:
    """Return whether they are now in conflict. They are not if it was settled, or if nobody sees both."""
    between = (found.relation for found in touching(store, one.id) if other.id in (found.source_id, found.target_id))
    relations = set(between)
    if "contradicts" in relations:
        return True
    if relations.intersection((*_AGREEMENTS, "overrides")) or not may_pair(store, one, other):
        return False
    add(store, one.id, "contradicts", other.id, _CONFLICT_CONFIDENCE)
    return True


def note_before_merge(store: Store, kept_id: int, merged_id: int, fields: str) -> None:
    sql = "UPDATE links SET before_merge = ? WHERE (source_id, target_id, kind) = (?, ?, ?)"
    store.run(sql, (fields, kept_id, merged_id, MERGE))


def drop_before_merge(store: Store, memory_id: int) -> None:
    store.run("UPDATE links SET before_merge = NULL WHERE source_id = ? AND before_merge IS NOT NULL", (memory_id,))


def link(store: Store, source_id: int, relation: str, target_id: int) -> Link:
    """Link on request. Saying that two memories agree or are merely related settles a conflict between them."""
    pair(store, source_id, target_id)
    if relation in _AGREEMENTS:
        _settle(store, source_id, target_id)
    add(store, source_id, relation, target_id)
    return _select(store, _IS_KEY, (source_id, relation, target_id))[0]


def pair(store: Store, source_id: int, target_id: int) -> tuple[Record, Record]:
    """Fetch two memories that may be linked or merged."""
    if source_id == target_id:
        raise InvalidInputError("`source_id` and `target_id` are the same memory; give two different ids")
    source, target = records.get(store, source_id), records.get(store, target_id)
    if not may_pair(store, source, target):
        raise InvalidInputError(
            f"memories {source_id} and {target_id} belong to different scopes; pick two of one scope, or a global one"
        )
    return source, target


def may_pair(store: Store, first: Record, second: Record) -> bool:
    scopes = (records.scope_of(first).scope, records.scope_of(second).scope)
    return not (
        ("USER" in scopes and first.user_id != second.user_id)
        or ("SESSION" in scopes and first.session_id != second.session_id)
        or (scopes == ("PROJECT", "PROJECT") and not _same_project(store, first, second))
    )


def touching(store: Store, memory_id: int) -> list[Link]:
    return _select(store, "source_id = ?1 OR target_id = ?1 ORDER BY created_at", (memory_id,))


def carry_over(store: Store, old_id: int, new_id: int, *, move: bool) -> None:
    """Give a memory's links to the one that replaces it. Its history stays its own, and its conflicts end with it."""
    for found in touching(store, old_id):
        if found.relation in ("supersedes", "contradicts", "overrides") or _quotes(store, found):
            continue
        ends = [new_id if end == old_id else end for end in (found.source_id, found.target_id)]
        if ends[0] != ends[1]:
            add(store, ends[0], found.relation, ends[1], found.confidence)
        if move:
            remove(store, (found.source_id, found.relation, found.target_id))


def carry_overrides(store: Store, old_id: int, new_id: int) -> None:
    """A project's exception stands when either the exception or the rule is replaced."""
    for found in touching(store, old_id):
        ends = [new_id if end == old_id else end for end in (found.source_id, found.target_id)]
        both = records.by_id(store, ends).values() if found.relation == "overrides" else ()
        # A shared memory and the team's copy are paired anew when the file changes.
        is_pair = len({end.source_file for end in both}) < 2
        if len({end.scope for end in both}) == 2 or (not is_pair and records.get(store, ends[1]).is_followed):
            override(store, ends[0], ends[1], (ends[0] == found.source_id and found.kind) or REPLACEMENT)


def hand_over(store: Store, dropped_id: int, kept_id: int) -> None:
    """Move every link of a duplicate, its history included, to the memory that stays."""
    ids = {"dropped": dropped_id, "kept": kept_id}
    store.run(
        """INSERT OR IGNORE INTO links (source_id, relation, target_id, confidence, created_at, previous_until, kind)
        SELECT iif(source_id = :dropped, :kept, source_id), relation, iif(target_id = :dropped, :kept, target_id),
            confidence, created_at, previous_until, kind
        FROM links WHERE (source_id = :dropped OR target_id = :dropped) AND :kept NOT IN (source_id, target_id)""",
        ids,
    )
    store.run("DELETE FROM links WHERE source_id = :dropped OR target_id = :dropped", ids)


def bridge(store: Store, memory_id: int) -> None:
    """Link the versions on both sides of a memory that is about to go.

    The link can be undone only if both of its halves could.
    """
    store.run(
        """INSERT OR IGNORE INTO links (source_id, relation, target_id, confidence, kind, created_at, previous_until)
        SELECT later.source_id, 'supersedes', earlier.target_id,
            iif(later.kind = ?2, earlier.confidence, later.confidence),
            iif(later.kind = ?2 AND earlier.kind = ?2, ?2, ?3), later.created_at, earlier.previous_until
        FROM links later JOIN links earlier ON earlier.source_id = ?1 AND earlier.relation = 'supersedes'
        WHERE later.target_id = ?1 AND later.relation = 'supersedes' AND later.source_id != earlier.target_id""",
        (memory_id, REPLACEMENT, VERSION),
    )


def take_in(store: Store, key: Key, columns: tuple[float, str, str | None, str | None], *, overwrite: bool) -> int:
    """Store a link from elsewhere, with its confidence, time, previous end and kind. Returns 1 if that changed it."""
    return store.run(
        """INSERT INTO links (source_id, relation, target_id, confidence, created_at, previous_until, kind)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
        ON CONFLICT DO UPDATE SET (confidence, created_at, previous_until, kind) = (?4, ?5, ?6, ?7)
            WHERE ?8 AND (confidence, created_at, previous_until) IS NOT (?4, ?5, ?6)""",
        (*key, *columns, overwrite),
    )


def mark_as_merge(store: Store, kept_id: int, merged_id: int) -> bool:
    """Return False if no link says that the one ended the other."""
    sql = "UPDATE links SET kind = ? WHERE (source_id, target_id) = (?, ?) AND relation IN ('supersedes', 'overrides')"
    return bool(store.run(sql, (MERGE, kept_id, merged_id)))


def whole_row(store: Store, key: Key) -> tuple[object, ...] | None:
    """Return a link in the form that `put_back` takes."""
    return next(iter(store.rows(f"SELECT * FROM links WHERE {_IS_KEY}", key)), None)


def put_back(store: Store, row: Sequence[object]) -> None:
    store.run(f"INSERT INTO links VALUES ({', '.join('?' * len(row))})", tuple(row))


def remove(store: Store, key: Key) -> None:
    store.run(f"DELETE FROM links WHERE {_IS_KEY}", key)


def remove_by_uids(store: Store, source_uid: str, relation: str, target_uid: str) -> int:
    return store.run(
        """DELETE FROM links WHERE (source_id, relation, target_id)
            = ((SELECT id FROM memories WHERE uid = ?), ?, (SELECT id FROM memories WHERE uid = ?))""",
        (source_uid, relation, target_uid),
    )


def drop_endings(store: Store, memory_id: int, ended_ids: Iterable[int]) -> None:
    """Cut the links by which a memory supersedes or overrides these."""
    store.run(
        """DELETE FROM links WHERE source_id = ? AND relation IN ('supersedes', 'overrides')
            AND target_id IN (SELECT value FROM json_each(?))""",
        (memory_id, list(ended_ids)),
    )


def drop_successors(store: Store, memory_id: int) -> None:
    store.run("DELETE FROM links WHERE relation = 'supersedes' AND target_id = ?", (memory_id,))


def drop_conflicts(store: Store, memory_id: int) -> None:
    store.run("DELETE FROM links WHERE relation = 'contradicts' AND ? IN (source_id, target_id)", (memory_id,))


def drop_unseen_conflicts(store: Store, moved: Record) -> None:
    """End a memory's conflicts with those that nobody sees beside it in its new scope."""
    for rival in records.by_id(store, rivals(store, moved.id)).values():
        if not may_pair(store, moved, rival):
            _settle(store, moved.id, rival.id)


def rivals(store: Store, memory_id: int) -> list[int]:
    return store.column(f"SELECT there FROM {_BOTH_WAYS} WHERE relation = 'contradicts'", {"ids": [memory_id]})


def versions(store: Store, memory_id: int) -> list[Record]:
    """Return the memory's whole supersession chain, oldest first."""
    return records.select(
        store,
        """WHERE id IN (
            WITH RECURSIVE chain (id) AS (
                VALUES (?)
                UNION SELECT target_id FROM links JOIN chain ON source_id = chain.id WHERE relation = 'supersedes'
                UNION SELECT source_id FROM links JOIN chain ON target_id = chain.id WHERE relation = 'supersedes')
            SELECT id FROM chain)
        ORDER BY valid_from, id""",
        (memory_id,),
    )


def mark_conflicts(store: Store, hits: list[Hit], read_filter: ReadFilter) -> list[Hit]:
    """Fill in `conflicts_with`, `overrides` and `overridden_by`. Each lasts for as long as both sides hold."""
    seen = read_filter.replace(at=read_filter.at or store.now())
    marked = {hit.memory.id: hit for hit in hits}
    for here, there, relation, file, is_followed in store.rows(
        f"""SELECT DISTINCT here, there, relation, source_file, {FOLLOWED}
        FROM {_BOTH_WAYS} CROSS JOIN memories m ON m.id = there
        WHERE relation IN ('contradicts', 'overrides') AND {IN_SCOPE} AND {_DISPUTES}
            AND EXISTS (SELECT 1 FROM memories m WHERE m.id = here AND {_DISPUTES}) ORDER BY there""",
        seen.bindings(ids=list(marked)),
    ):
        hit = marked[here]
        if relation == "contradicts":
            marked[here] = hit.replace(conflicts_with=(*hit.conflicts_with, there))
        elif file != hit.memory.source_file and is_followed:
            marked[here] = hit.replace(overrides=tuple(dict.fromkeys((*hit.overrides, file))))
        elif file != hit.memory.source_file and hit.memory.is_followed:
            marked[here] = hit.replace(overridden_by=(*hit.overridden_by, there))
    return [marked[hit.memory.id] for hit in hits]


def overriders(store: Store, memory_id: int) -> list[int]:
    return store.column("SELECT source_id FROM links WHERE target_id = ? AND relation = 'overrides'", (memory_id,))


def exceptions(store: Store, read_filter: ReadFilter) -> list[tuple[int, int]]:
    """Return each memory that overrides followed text, with that text's id."""
    return store.rows(
        f"""SELECT source_id, m.id FROM links CROSS JOIN memories m ON m.id = target_id
        WHERE relation = 'overrides' AND {FOLLOWED} AND {VISIBLE}
            AND EXISTS (SELECT 1 FROM memories m WHERE m.id = source_id AND {VISIBLE})""",
        read_filter.bindings(),
    )


def open_conflicts(store: Store, read_filter: ReadFilter, limit: int) -> list[tuple[Record, Record]]:
    """Return (older, newer) pairs, the latest conflict first. Ids say only which reached this machine first."""
    pairs = store.rows(
        f"""SELECT min(source_id, target_id) AS low, max(source_id, target_id) AS high FROM links
        WHERE relation = 'contradicts'
            AND (SELECT count(*) FROM memories m
                WHERE m.id IN (source_id, target_id) AND NOT m.tentative AND {VISIBLE}) = 2
        GROUP BY low, high ORDER BY high DESC LIMIT :limit""",
        read_filter.bindings(limit=limit),
    )
    found = records.by_id(store, [memory_id for both in pairs for memory_id in both])
    return [
        (found[high], found[low]) if found[high].updated_at < found[low].updated_at else (found[low], found[high])
        for low, high in pairs
    ]


def neighbours(store: Store, hits: list[Hit], read_filter: ReadFilter, limit: int) -> list[Hit]:
    """Follow links one step in both directions, to memories that the view may see."""
    order = {hit.memory.id: position for position, hit in enumerate(hits)}
    linked = store.rows(
        f"SELECT here, there FROM {_BOTH_WAYS} CROSS JOIN memories m ON m.id = there WHERE {VISIBLE}",
        read_filter.bindings(ids=list(order)),
    )
    linked_from: dict[int, int] = {}
    for here, there in sorted(linked, key=lambda ends: (order[ends[0]], -ends[1])):
        if there not in order and len(linked_from) < limit:
            linked_from.setdefault(there, here)
    found = records.by_id(store, linked_from)
    return [Hit(memory=found[there], linked_from=here) for there, here in linked_from.items()]


def _settle(store: Store, first_id: int, second_id: int) -> None:
    sql = "DELETE FROM links WHERE relation = 'contradicts' AND source_id IN (?1, ?2) AND target_id IN (?1, ?2)"
    store.run(sql, (first_id, second_id))


def _quotes(store: Store, found: Link) -> bool:
    """A derived text goes on quoting the old memory, and `forget` finds it by this link."""
    return found.relation == "derived_from" and records.get(store, found.target_id).type == "DERIVED"


def _same_project(store: Store, first: Record, second: Record) -> bool:
    return any(
        records.scope_of(one).owner in (filter_for(store, records.scope_of(other)).owners or ())
        for one, other in ((first, second), (second, first))
    )


def _select(store: Store, condition: str, bindings: tuple[object, ...]) -> list[Link]:
    rows = store.rows(f"SELECT {', '.join(Link.__annotations__)} FROM links WHERE {condition}", bindings)
    return [Link(**dict(zip(Link.__annotations__, row, strict=True))) for row in rows]

"""Grouping memories that say much the same, and writing one derived memory for each group on request."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Protocol

from th_memory_core.conflicts import classify
from th_memory_core.domain import rendering
from th_memory_core.domain.record import Record
from th_memory_core.lifecycle import rows, timeline
from th_memory_core.progress import Stage, track
from th_memory_core.schema import links, records
from th_memory_core.schema.scopes import FOLLOWED, VISIBLE, ReadFilter, current
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text import signatures
from th_memory_core.text.cleaning import cut

_MAX_CLUSTER_SIZE = 20
_DERIVED_CHARACTERS = 10_000
_LISTED_CHARACTERS = 6000
_CLUSTERS_PER_BATCH = 200
_ORDERINGS = 16
_NEIGHBOURS = 3
# Small stores can afford wider windows: up to about 140 memories, every pair is seen.
_COMPARISONS_PER_ORDERING = 20_000
_ROUNDING = 1e-9

Pair = tuple[int, int]
"""Two ids, the lower first."""


class Similarity(Protocol):
    """A way to compare the memories that it was made for."""

    def close_pairs(self, threshold: float) -> Iterable[Pair]: ...

    def between(self, first_id: int, second_id: int) -> float: ...


class Cluster(Struct):
    members: tuple[Record, ...]
    derived_id: int | None = None
    created: bool = False
    """Whether this call wrote the derived memory."""


class Consolidation(Struct):
    clusters: tuple[Cluster, ...]
    derive: bool

    def __str__(self) -> str:
        heading = f"Found {len(self.clusters)} cluster(s)"
        if self.derive:
            heading += f", created {sum(cluster.created for cluster in self.clusters)} derived memories"
        lines = []
        for cluster in self.clusters:
            lines += [f"Cluster ({len(cluster.members)}):", *(rendering.memory_line(m, 200) for m in cluster.members)]
            if cluster.derived_id:
                lines.append(
                    f"=> derived memory id={cluster.derived_id}{'' if cluster.created else ' (already there)'}"
                )
        return f"{heading}\n{rendering.wrap(rendering.within(lines, _LISTED_CHARACTERS)) if lines else '(no clusters)'}"


class SignatureSimilarity:
    """Similarity by the fuzzy channel's signatures."""

    def __init__(self, store: Store, ids: list[int]) -> None:
        sql = "SELECT id, signature FROM search_entries WHERE id IN (SELECT value FROM json_each(?))"
        self._bits = {found: signatures.from_blob(blob) for found, blob in store.rows(sql, (ids,))}

    def between(self, first_id: int, second_id: int) -> float:
        return signatures.similarity(self._bits[first_id], self._bits[second_id])

    def close_pairs(self, threshold: float) -> set[Pair]:
        """Sort by one stretch of the signature at a time and compare neighbours: look-alikes meet in some ordering."""
        window = max(_NEIGHBOURS, _COMPARISONS_PER_ORDERING // max(len(self._bits), 1))
        entries = [(found, bits, *signatures.moments(bits)) for found, bits in self._bits.items()]
        pairs = set()
        for start in track("Finding look-alikes", range(0, signatures.DIMENSIONS, signatures.DIMENSIONS // _ORDERINGS)):
            mask = (1 << signatures.DIMENSIONS - start) - 1
            ordered = sorted(entries, key=lambda entry: entry[1] & mask)
            for position, (one, bits, mean, spread) in enumerate(ordered, start=1):
                # This is `similarity`, spelt out because it runs about fifty times for each memory.
                minimum = threshold * spread - _ROUNDING
                for other, other_bits, other_mean, other_spread in ordered[position : position + window]:
                    if (bits & other_bits).bit_count() - mean * other_mean >= minimum * other_spread:
                        pairs.add((one, other) if one < other else (other, one))
            if window >= len(ordered):
                break
        return pairs


def consolidate(
    store: Store,
    read_filter: ReadFilter,
    *,
    threshold: float,
    minimum: int,
    derive: bool,
    similarity_of: Callable[[Store, list[int]], Similarity] = SignatureSimilarity,
) -> Consolidation:
    with Stage("Grouping the memories"), store.reading():
        ids = store.column(
            f"SELECT id FROM memories m WHERE type != 'DERIVED' AND NOT {FOLLOWED} AND {VISIBLE}",
            read_filter.bindings(),
        )
        groups = [group for group in _groups(store, similarity_of(store, ids), threshold) if len(group) >= minimum]
    clusters = [Cluster(members=tuple(group)) for group in groups]
    for start in track("Writing derived memories", range(0, len(clusters) if derive else 0, _CLUSTERS_PER_BATCH)):
        batch = slice(start, start + _CLUSTERS_PER_BATCH)
        with store.writing():
            clusters[batch] = [_derive(store, cluster, read_filter) for cluster in clusters[batch]]
        store.yield_write_lock()
    return Consolidation(clusters=tuple(clusters), derive=derive)


def _groups(store: Store, similarity: Similarity, threshold: float) -> list[list[Record]]:
    """Every member must be like every other and contradict none, so that unlike memories are not chained together."""
    pairs = sorted(similarity.close_pairs(threshold), key=lambda pair: (-similarity.between(*pair), pair))
    found = records.by_id(store, {member for pair in pairs for member in pair})
    rivals = set(
        store.rows(
            "SELECT min(source_id, target_id), max(source_id, target_id) FROM links WHERE relation = 'contradicts'"
        )
    )

    def alike(pair: Pair) -> bool:
        return pair not in rivals and similarity.between(*pair) >= threshold

    def agree(pair: Pair) -> bool:
        return classify(found[pair[0]].content, found[pair[1]].content) in ("repeat", "distinct")

    # Judging is slow and contradictions are rare. So groups form by similarity and are judged whole, which reads each
    # text once. Only those that fail are formed again, pair by pair.
    formed = track("Comparing look-alikes", _join(pairs, alike))
    groups = [group for group in formed if all(map(agree, combinations(group, 2)))]
    settled = {member for group in groups for member in group}
    groups += _join([pair for pair in pairs if settled.isdisjoint(pair)], lambda pair: alike(pair) and agree(pair))
    return [[found[member] for member in group] for group in sorted(groups, key=lambda group: (-len(group), group))]


def _join(pairs: list[Pair], fits: Callable[[Pair], bool]) -> list[list[int]]:
    """Join pairs in turn, if every pair that results fits. Returns the groups of two or more, each in order of id."""
    group_of: dict[int, list[int]] = {}
    for first, second in pairs:
        one, other = group_of.get(first) or [first], group_of.get(second) or [second]
        if one is other or len(one) + len(other) > _MAX_CLUSTER_SIZE:
            continue
        if all(fits((a, b) if a < b else (b, a)) for a in one for b in other):
            joined = sorted(one + other)
            group_of.update(dict.fromkeys(joined, joined))
    return [group for member, group in group_of.items() if member == group[0]]


def _derive(store: Store, cluster: Cluster, read_filter: ReadFilter) -> Cluster:
    ids = [member.id for member in cluster.members]
    latest = records.by_id(store, ids)
    if any(member.id not in latest or latest[member.id].content != member.content for member in cluster.members):
        return cluster
    narrowest = min(
        cluster.members, key=lambda member: (read_filter.owners or ()).index(records.scope_of(member).owner)
    )
    scope_key = records.scope_of(narrowest)
    earlier = records.select(
        store,
        f"""WHERE id IN (SELECT target_id FROM links
            WHERE relation = 'derived_from' AND source_id IN (SELECT value FROM json_each(:ids)))
        AND type = 'DERIVED' AND +owner = :owner AND {current("m")}""",
        {"ids": ids, "owner": scope_key.owner, "at": store.now()},
    )
    outgrown = []
    for old in earlier:
        members = {link.source_id for link in links.touching(store, old.id) if link.relation == "derived_from"}
        if members >= set(ids):
            return cluster.replace(derived_id=old.id)
        if members < set(ids):
            outgrown.append(old)

    now = store.now()
    draft = Record(
        type="DERIVED",
        content=cut("Consolidated: " + " | ".join(member.content for member in cluster.members), _DERIVED_CHARACTERS),
        source="consolidated",
        trusted=all(member.trusted for member in cluster.members),
        valid_from=now,
        valid_until=min((member.valid_until for member in cluster.members if member.valid_until), default=None),
        created_at=now,
        updated_at=now,
    ).replace(**vars(scope_key))
    if records.has_ended(draft, now):
        return cluster
    (derived,) = rows.insert(store, [draft])
    for member_id in ids:
        links.add(store, member_id, "derived_from", derived.id)
    for old in outgrown:
        timeline.supersede(store, old, derived)
    return cluster.replace(derived_id=derived.id, created=True)

"""The inverted index: for each term, the set of memory ids that have it.

Sets are read as bitmaps, so a query scores every memory with a few dozen big-integer operations however common its
words are. They are stored in blocks of ids, so a write touches only the last block. As in Roaring bitmaps, a block is a
list of 16-bit offsets while it is sparse and a bitmap once it is not.
"""

from __future__ import annotations

from collections import defaultdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from th_memory_core.schema.store import Store

# Raise this when terms, facets, signatures or the built-in glossary change. The next open then rebuilds the index.
VERSION = 2

# A bitmap of this size fits inside a b-tree page, and its odd length tells it from a list of offsets.
_BLOCK_BYTES = 875
_BLOCK_IDS = 8 * _BLOCK_BYTES
_EMPTY_BLOCK = bytes(_BLOCK_BYTES)
_BIT_AT = (1, 2, 4, 8, 16, 32, 64, 128) * _BLOCK_BYTES
# Reading an offset costs a turn of a Python loop; past this many, the larger bitmap is worth its space.
_MAX_OFFSETS = 28


def version(store: Store) -> int:
    found: int = store.value("SELECT version FROM search_state")
    return found


def counts(store: Store, terms: Iterable[str]) -> dict[str, int]:
    """Count the memories of each term. Unknown terms are left out."""
    return dict(
        store.rows(
            "SELECT term, memories FROM json_each(?) CROSS JOIN terms ON term = value",
            (list(terms),),
        )
    )


def starting_with(store: Store, prefix: str) -> list[str]:
    sql = "SELECT term FROM terms WHERE term >= ?1 AND term < ?1 || char(0x10FFFF)"
    return store.column(sql, (prefix,))


def any_starts_with(store: Store, prefix: str) -> bool:
    return bool(store.value("SELECT 1 FROM terms WHERE term >= ?1 AND term < ?1 || char(0x10FFFF) LIMIT 1", (prefix,)))


def bitmaps(store: Store, terms: Iterable[str]) -> dict[str, int]:
    """Read each term's memories as an integer in which bit n stands for id n. Unknown terms are left out."""
    return {term: int.from_bytes(table, "little") for term, table in tables(store, terms)}


def tables(store: Store, terms: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Like `bitmaps`, as little-endian bytes. This is a quarter of a long query's time, so it spares every call."""
    wanted = list(terms)
    rows = store.rows("SELECT key, block, members FROM json_each(?) CROSS JOIN postings ON term = value", (wanted,))
    blocks = max([row[1] for row in rows], default=0) + 1
    parts: list[list[bytes | bytearray]] = [[_EMPTY_BLOCK] * blocks for _ in wanted]
    empty = bytearray(_BLOCK_BYTES)
    for at, block, members in rows:
        if len(members) == _BLOCK_BYTES:
            parts[at][block] = members
        else:
            bits = parts[at][block] = empty.copy()
            for offset in memoryview(members).cast("H"):
                bits[offset >> 3] |= _BIT_AT[offset]
    for at in {row[0] for row in rows}:
        yield wanted[at], b"".join(parts[at])


def add(store: Store, terms_of_ids: Iterable[tuple[int, Iterable[str]]]) -> None:
    """Index memories that are not in the index."""
    blocks: dict[int, dict[str, bytearray]] = defaultdict(lambda: defaultdict(bytearray))
    for memory_id, terms in terms_of_ids:
        block, offset = divmod(memory_id, _BLOCK_IDS)
        packed = _packed(offset)
        for listed in map(blocks[block].__getitem__, terms):
            listed += packed
    for block, offsets in blocks.items():
        ordered = sorted(offsets)
        stored = dict(
            store.rows(
                "SELECT term, members FROM json_each(?) CROSS JOIN postings ON term = value AND block = ?",
                (ordered, block),
            )
        )
        store.db.executemany(
            """INSERT INTO postings (term, block, members) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET members = excluded.members""",
            [(term, block, _with(stored.get(term, b""), offsets[term])) for term in ordered],
        )
        store.db.executemany(
            """INSERT INTO terms (term, memories) VALUES (?, ?)
            ON CONFLICT DO UPDATE SET memories = memories + excluded.memories""",
            [(term, len(offsets[term]) // 2) for term in ordered],
        )


def remove(store: Store, ids: Collection[int], terms: Collection[str] | None = None) -> None:
    """Take memories out of these terms, or else out of every term.

    For that it scans their blocks instead of cutting their text into terms again, so no word is left behind even if
    another Python's Unicode tables or stemmer wrote it.
    """
    sql = "SELECT term, members FROM postings WHERE block = :block"
    if terms is not None:
        sql += " AND term IN (SELECT value FROM json_each(:terms))"
    erased: dict[int, set[int]] = {}
    for memory_id in ids:
        erased.setdefault(memory_id // _BLOCK_IDS, set()).add(memory_id % _BLOCK_IDS)
    for block, offsets in erased.items():
        mask = sum(1 << offset for offset in offsets)
        for term, members in store.rows(sql, {"block": block, "terms": list(terms or ())}):
            if len(members) == _BLOCK_BYTES:
                bits = int.from_bytes(members, "little")
                removed = (bits & mask).bit_count()
                kept = (bits & ~mask).to_bytes(_BLOCK_BYTES, "little")
            else:
                listed = _listed(members)
                removed = len(offsets.intersection(listed))
                kept = b"".join([_packed(offset) for offset in listed if offset not in offsets]) if removed else members
            if removed:
                _shrink(store, term, block, kept, removed)


def clear(store: Store) -> None:
    store.run("DELETE FROM terms; DELETE FROM postings")


def _shrink(store: Store, term: str, block: int, kept: bytes, removed: int) -> None:
    if kept in (b"", _EMPTY_BLOCK):
        store.run("DELETE FROM postings WHERE term = ? AND block = ?", (term, block))
    else:
        store.run("REPLACE INTO postings (term, block, members) VALUES (?, ?, ?)", (term, block, kept))
    store.run("UPDATE terms SET memories = memories - ? WHERE term = ?", (removed, term))
    store.run("DELETE FROM terms WHERE term = ? AND memories <= 0", (term,))


def _with(members: bytes, added: bytearray) -> bytes | bytearray:
    if len(members) == _BLOCK_BYTES:
        return _marked(members, _listed(added))
    both = members + added
    return both if len(both) <= 2 * _MAX_OFFSETS else _marked(_EMPTY_BLOCK, _listed(both))


def _packed(offset: int) -> bytes:
    return offset.to_bytes(2, "little")


def _listed(members: bytes | bytearray) -> memoryview:
    return memoryview(members).cast("H")


def _marked(bitmap: bytes, offsets: Iterable[int]) -> bytearray:
    bits = bytearray(bitmap)
    for offset in offsets:
        bits[offset >> 3] |= 1 << (offset & 7)
    return bits

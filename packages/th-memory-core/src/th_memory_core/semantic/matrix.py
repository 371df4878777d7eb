"""The store's vectors in memory, where row n belongs to memory n, and ranking by them and by keywords together."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from th_memory_core import settings
from th_memory_core.domain.record import Hit
from th_memory_core.retrieval import search
from th_memory_core.retrieval.search import NO_MATCH, Candidate
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.semantic import vectors

# Rows are read and compared this many at a time, which fits the processor's cache.
_CHUNK = 512
# Up to this many memories, every pair is compared, in one product of 16 MB.
_CELL = 2048
# A pair that one split parts is likely to stay together in another.
_SPLITTINGS = 6
# A cluster only has to be connected, and this keeps the pairs linear in the memories at any threshold.
_NEIGHBOURS = 5


# These were tuned on the benchmark's quality suites, with the default model.
_POOL = 100
_MEANING_WEIGHT = 1.75
# The best keyword match gets full marks only if it covers this much of the query. Across languages, it is often chance.
_MIN_COVERAGE = 0.4
# The least cosine for a memory that shares no word with the query...
_FLOOR = 0.3
# ...and for the best one, if none does. Most unrelated prompts have no neighbour this close.
_FLOOR_ALONE = 0.4
_SAMPLE = 1024


class Matrix:
    def __init__(self, tag: str, dimensions: int) -> None:
        self._tag = tag
        self._rows = np.zeros((0, dimensions), np.int8)
        self._scales = np.zeros(0, np.float32)
        """What makes each row a unit vector, or 0 for a memory that has none."""
        self._latest: tuple[int, int, bytes] | None = None

    def follow(self, store: Store) -> None:
        """Take in what changed. Call it inside a transaction."""
        columns = "SELECT id, memory_id, vector FROM vectors"
        # If the last row that was read is gone, the store may have been restored from a backup.
        if self._latest and store.rows(f"{columns} WHERE id = ?", self._latest[:1]) != [self._latest]:
            self._latest = None
            self._scales[:] = 0
        after = self._latest[0] if self._latest else 0
        added = store.db.execute(f"{columns} WHERE id > ? AND model = ? ORDER BY id", (after, self._tag))
        while batch := list(islice(added, _CHUNK)):
            self._put([row[1] for row in batch], b"".join(row[2] for row in batch))
            self._latest = batch[-1]
        if np.count_nonzero(self._scales) > vectors.count(store):
            gone = ~np.isin(np.arange(len(self._scales)), store.column("SELECT memory_id FROM vectors"))
            self._scales[gone], self._rows[gone] = 0, 0

    def cosines(self, vector: bytes, members: int) -> NDArray[np.float32]:
        """Compare with the memories in the set `members`. The result is by id, with NaN for all others."""
        wanted = np.frombuffer(vector, np.int8).astype(np.float32)
        wanted /= max(float(np.linalg.norm(wanted)), 1)
        size = len(self._scales)
        bits = np.frombuffer((members & (1 << size) - 1).to_bytes(size // 8 + 1, "little"), np.uint8)
        ids = np.flatnonzero(np.unpackbits(bits, count=size, bitorder="little") & (self._scales > 0))
        found = np.full(size, np.nan, np.float32)
        for start in range(0, len(ids), _CHUNK):
            chunk = ids[start : start + _CHUNK]
            # As fast as `@` here, and it wakes no pool of BLAS threads to compete with the user's build.
            found[chunk] = np.einsum("ij,j->i", self._rows.take(chunk, axis=0), wanted)
        return found * self._scales

    def has_all(self, ids: Sequence[int]) -> bool:
        return max(ids, default=-1) < len(self._scales) and bool(self._scales[list(ids)].all())

    def units(self, ids: Sequence[int]) -> NDArray[np.float32]:
        return np.multiply(self._rows[list(ids)], self._scales[list(ids), None], dtype=np.float32)

    def _put(self, ids: list[int], joined: bytes) -> None:
        if (short := max(ids) + 1 - len(self._scales)) > 0:
            spare = short + max(ids) // 8
            self._rows, self._scales = np.pad(self._rows, ((0, spare), (0, 0))), np.pad(self._scales, (0, spare))
        rows = np.frombuffer(joined, np.int8).reshape(len(ids), -1)
        self._rows[ids] = rows
        self._scales[ids] = 1 / np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1), 1)


class VectorSimilarity:
    """Similarity by the model's cosine, for consolidation."""

    def __init__(self, matrix: Matrix, ids: list[int]) -> None:
        self._ids = np.array(ids, np.int64)
        self._row_of = {memory_id: row for row, memory_id in enumerate(ids)}
        self._units = matrix.units(ids)

    def between(self, first_id: int, second_id: int) -> float:
        # Rounded, so that equal texts reach a threshold of 1.
        return round(float(self._units[self._row_of[first_id]] @ self._units[self._row_of[second_id]]), 4)

    def close_pairs(self, threshold: float) -> set[tuple[int, int]]:
        pairs: set[tuple[int, int]] = set()
        chance = np.random.default_rng(0)
        for _ in range(_SPLITTINGS if len(self._ids) > _CELL else int(len(self._ids) > 1)):
            for cell in self._cells(np.arange(len(self._ids)), chance):
                pairs.update(self._pairs_within(cell, threshold))
        return pairs

    def _cells(self, rows: NDArray[np.int64], chance: np.random.Generator) -> Iterator[NDArray[np.int64]]:
        """A random projection tree: halve the rows along the line between two of them until they fit a cell."""
        if len(rows) <= _CELL:
            yield rows
            return
        one, other = self._units[chance.choice(rows, 2, replace=False)]
        for half in np.array_split(rows[np.argsort(self._units[rows] @ (one - other))], 2):
            yield from self._cells(half, chance)

    def _pairs_within(self, cell: NDArray[np.int64], threshold: float) -> Iterator[tuple[int, int]]:
        ids, units = self._ids[cell], self._units[cell]
        cosines = units @ units.T
        np.fill_diagonal(cosines, -np.inf)
        rows = np.arange(len(cell))
        for _ in range(_NEIGHBOURS):
            nearest = cosines.argmax(axis=1)
            close = cosines[rows, nearest].round(4) >= threshold
            if not close.any():
                return
            first, second = ids[close], ids[nearest[close]]
            yield from zip(np.minimum(first, second).tolist(), np.maximum(first, second).tolist(), strict=True)
            cosines[rows, nearest] = -np.inf


def blend(
    store: Store, matrix: Matrix, text: str, vector: bytes, read_filter: ReadFilter, limit: int, types: Sequence[str]
) -> list[Hit]:
    cosines = matrix.cosines(vector, search.allowed(store, read_filter, types))
    nearest = _nearest(store, cosines, read_filter, limit + _POOL // 4)
    worded = (
        []
        if settings.retrieval_mode() == "vector-only"
        else _by_keyword(store, cosines, text, read_filter, limit, types)
    )
    if not worded and all(cosines[found.id] < _FLOOR_ALONE for found in nearest):
        return []
    candidates = list({found.id: found for found in (*nearest, *worded)}.values())
    embedded = [found.id for found in candidates if found.semantic is not None]
    meanings = _meanings(matrix, cosines, embedded)
    # A memory that still awaits its vector is taken to be as close as the best that have one, so it is not buried.
    stand_in = max((meanings[found.id] for found in worded if found.id in meanings), default=1.0)
    blended = [
        found.replace(
            score=found.score + _MEANING_WEIGHT * meanings.get(found.id, stand_in) * search.prior_boost(found.prior)
        )
        for found in candidates
    ]
    return search.hits(store, sorted(blended, key=lambda found: (-found.score, -found.id))[:limit])


def _meanings(matrix: Matrix, cosines: NDArray[np.float32], ids: list[int]) -> dict[int, float]:
    """Correct each cosine for blandness: a memory that is close to most others is close to most queries too."""
    if not ids:
        return {}
    in_scope = np.flatnonzero(~np.isnan(cosines))
    centre = matrix.units(in_scope[:: len(in_scope) // _SAMPLE + 1].tolist()).mean(axis=0)
    blandness = np.einsum("ij,j->i", matrix.units(ids) - centre, centre)
    return dict(zip(ids, (cosines[ids] - blandness).tolist(), strict=True))


def _by_keyword(
    store: Store, cosines: NDArray[np.float32], text: str, read_filter: ReadFilter, limit: int, types: Sequence[str]
) -> list[Candidate]:
    ranking = search.rank(store, text, read_filter, limit + _POOL, types=types)
    if not ranking.candidates:
        return []
    known = {
        found.id: float(cosines[found.id])
        for found in ranking.candidates
        if found.id < len(cosines) and not np.isnan(cosines[found.id])
    }
    full_marks = max(ranking.candidates[0].score, _MIN_COVERAGE * ranking.query.weight)
    return [found.replace(semantic=known.get(found.id), score=found.score / full_marks) for found in ranking.candidates]


def _nearest(store: Store, cosines: NDArray[np.float32], read_filter: ReadFilter, count: int) -> list[Candidate]:
    """Look further down until `count` are visible, so that expired memories never crowd out those that hold."""
    close = np.flatnonzero(cosines >= _FLOOR)
    close = close[np.argsort(-cosines[close])]
    priors: dict[int, float] = {}
    start, end = 0, count
    while start < len(close) and len(priors) < count:
        priors.update((row[0], row[3]) for row in search.visible(store, close[start:end].tolist(), read_filter))
        start, end = end, 4 * end
    return [
        Candidate(id=memory_id, match=NO_MATCH, prior=prior, keyword=0, fuzzy=0, semantic=float(cosines[memory_id]))
        for memory_id, prior in priors.items()
    ]

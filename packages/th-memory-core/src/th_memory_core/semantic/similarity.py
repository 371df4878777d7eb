"""How alike memories are in meaning, for consolidation."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from th_memory_core.semantic.matrix import Matrix

# Up to this many memories, every pair is compared, in one product of 16 MB.
_CELL = 2048
# A pair that one split parts is likely to stay together in another.
_SPLITTINGS = 6
# A cluster only has to be connected, and this keeps the pairs linear in the memories at any threshold.
_NEIGHBOURS = 5


class VectorSimilarity:
    """Similarity by the model's cosine."""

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

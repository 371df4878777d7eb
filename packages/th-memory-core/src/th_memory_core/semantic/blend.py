"""Ranking by keywords and meaning together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from th_memory_core import settings
from th_memory_core.domain.record import Hit
from th_memory_core.retrieval import search
from th_memory_core.retrieval.keywords import Match
from th_memory_core.retrieval.search import Candidate
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.semantic.matrix import Matrix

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
_NO_MATCH = Match(clauses=[], weight=0, borrowed=0)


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
        Candidate(
            id=memory_id,
            match=_NO_MATCH,
            prior=prior,
            keyword=0,
            fuzzy=0,
            semantic=float(cosines[memory_id]),
        )
        for memory_id, prior in priors.items()
    ]

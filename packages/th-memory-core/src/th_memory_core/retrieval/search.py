"""Ranking memories for a query: keyword matches, then the fuzzy channel or the optional model, then the prior."""

from __future__ import annotations

from itertools import zip_longest

from th_memory_core import settings
from th_memory_core.domain.record import PRIOR, Hit
from th_memory_core.retrieval import facets, postings, query_parser
from th_memory_core.retrieval.keywords import Match, Matches, TermSets, sets_for
from th_memory_core.schema import records
from th_memory_core.schema.scopes import VISIBLE, ReadFilter
from th_memory_core.struct import Struct
from th_memory_core.text import signatures
from th_memory_core.text.terms import Tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.store import Store

    # id, length, signature, prior, bonus
    Row = tuple[int, float, bytes, float, float]

# These were tuned on the benchmark's quality suites.
_POOL = 32
_LENGTH_EFFECT = 0.1
_RRF_K = 10
_FUZZY_WEIGHT = 0.15
# The prior and a narrow scope settle near-ties. As free multipliers they would drown relevance.
_PRIOR_EFFECT = 0.4
_OWN_SCOPE_BONUS = 0.03
_SPELLING_BONUS = 0.25
# A match this much weaker than the best one is noise.
_SHARE_OF_BEST = 0.15
# On its own, the fuzzy channel needs about four standard deviations above chance.
_FUZZY_FLOOR = 0.2

# One statement for any number of phrases: compiling it takes longer than running it.
_PHRASE_NAMES = [f"phrase{n}" for n in range(query_parser.MAX_PHRASES)]
_SPELLED = " + ".join(f"iif(:{name} IS NULL, 0, instr(m.content, :{name}) > 0)" for name in _PHRASE_NAMES)
_VISIBLE_ROWS = f"""SELECT m.id, e.length, e.signature, {PRIOR},
        1 + {_OWN_SCOPE_BONUS} * (m.owner != 'GLOBAL') + :per_phrase * ({_SPELLED})
    FROM json_each(:ids) wanted CROSS JOIN memories m ON m.id = wanted.value JOIN search_entries e ON e.id = m.id
    WHERE {VISIBLE}"""

NO_MATCH = Match(clauses=[], weight=0, borrowed=0)


class Candidate(Struct):
    id: int
    match: Match
    prior: float
    keyword: float
    fuzzy: float
    semantic: float | None = None
    score: float = 0.0


class Lookup(Struct):
    """What the index holds for a text. It is half the work of a ranking, and several can share it."""

    query: query_parser.ParsedQuery
    sets: TermSets
    signature: int
    """0 if the fuzzy channel is not wanted."""
    memories: int
    average_length: float


class Ranking(Struct):
    candidates: list[Candidate]
    query: query_parser.ParsedQuery
    memories: int


def search(store: Store, text: str, read_filter: ReadFilter, limit: int, *, types: Sequence[str] = ()) -> list[Hit]:
    """Return the best memories that really match, through the channel that MEMORY_RETRIEVAL_MODE selects."""
    mode = settings.retrieval_mode()
    if mode == "vector-only":
        return hits(store, _by_signature(store, text, read_filter, types)[:limit])
    ranking = rank(store, text, read_filter, limit, types=types)
    return hits(store, (ranking.candidates if mode == "fts-only" else fuse(ranking.candidates))[:limit])


def rank(
    store: Store,
    text: str,
    read_filter: ReadFilter,
    limit: int,
    *,
    types: Sequence[str] = (),
    among: int = -1,
    typos: bool = True,
    ignored: frozenset[str] = frozenset(),
) -> Ranking:
    """Run the keyword channel."""
    lookup = look_up(store, text, typos=typos, ignored=ignored)
    return rank_lookup(store, lookup, read_filter, limit, types=types, among=among)


def look_up(
    store: Store,
    text: str,
    *,
    typos: bool,
    fuzzy: bool = True,
    ignored: frozenset[str] = frozenset(),
    uncounted: int = 0,
) -> Lookup:
    """Words are weighed as if the store lacked the set of memories `uncounted`."""
    ((memories, total_length),) = store.rows("SELECT memories, length FROM search_state")
    tokens = Tokens(text)
    counted = max(memories - uncounted.bit_count(), 0)
    query = query_parser.analyse(store, tokens, counted, typos=typos, ignored=ignored, uncounted=uncounted)
    return Lookup(
        query=query,
        sets=sets_for(store, query),
        signature=signatures.signature(tokens) if fuzzy else 0,
        memories=counted,
        average_length=max(total_length / max(memories, 1), 1.0),
    )


def rank_lookup(
    store: Store,
    lookup: Lookup,
    read_filter: ReadFilter,
    limit: int,
    *,
    types: Sequence[str] = (),
    among: int = -1,
    siblings: bool = False,
) -> Ranking:
    """Scope, status and validity apply before the cut, so `limit` are found if they exist.

    With `siblings`, naming another tool of the same kind is enough to match. `among` is a set of memories to keep to.
    """
    query, wanted, average_length = lookup.query, lookup.signature, lookup.average_length
    if siblings:
        widened = [found.replace(stands_alone=True) if found.kind == "sibling" else found for found in query.clauses]
        query = query.replace(clauses=widened)
    matches = Matches(query, lookup.sets, among & allowed(store, read_filter, types))
    rows: dict[int, Row] = {}
    for batch in matches.candidates(max(_POOL, limit + _POOL // 2)):
        ids = batch + matches.neighbours(batch[:10])
        rows.update((row[0], row) for row in visible(store, ids, read_filter, query.phrases))
        if len(rows) >= limit + _POOL // 4:
            break

    candidates = []
    for memory_id, match in matches.describe(list(rows)).items():
        _, length, signature, prior, bonus = rows[memory_id]
        keyword = (match.weight + match.borrowed) / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / average_length)
        candidates.append(
            Candidate(
                id=memory_id,
                match=match,
                prior=prior,
                keyword=keyword,
                fuzzy=signatures.similarity(wanted, signatures.from_blob(signature)) if wanted else 0.0,
                score=keyword * prior_boost(prior) * bonus,
            )
        )
    candidates.sort(key=lambda candidate: (-candidate.score, -candidate.id))
    strong = [candidate for candidate in candidates if candidate.score >= _SHARE_OF_BEST * candidates[0].score]
    return Ranking(candidates=strong, query=query, memories=lookup.memories)


def fuse(by_keyword: list[Candidate]) -> list[Candidate]:
    """Weighted reciprocal rank fusion of the keyword and fuzzy orders."""
    by_fuzzy = sorted(by_keyword, key=lambda candidate: -candidate.fuzzy)
    fuzzy_rank = {candidate.id: position for position, candidate in enumerate(by_fuzzy, start=1)}
    fused = [
        candidate.replace(score=1 / (_RRF_K + position) + _FUZZY_WEIGHT / (_RRF_K + fuzzy_rank[candidate.id]))
        for position, candidate in enumerate(by_keyword, start=1)
    ]
    return sorted(fused, key=lambda candidate: -candidate.score)


def prior_boost(prior: float) -> float:
    return 1 + _PRIOR_EFFECT * (prior - 0.5)


def hits(store: Store, candidates: list[Candidate]) -> list[Hit]:
    found = records.by_id(store, [candidate.id for candidate in candidates])
    return [
        Hit(
            memory=found[candidate.id],
            score=candidate.score,
            matched=tuple(dict.fromkeys(clause.label for clause in candidate.match.clauses)),
            keyword=candidate.keyword,
            fuzzy=candidate.fuzzy,
            semantic=candidate.semantic,
            standing=candidate.prior,
        )
        for candidate in candidates
    ]


def allowed(store: Store, read_filter: ReadFilter, types: Sequence[str] = ()) -> int:
    """Return the set of memories in scope and of these types. -1 is the set of everything."""
    members = -1
    for terms in ([facets.owner(owner) for owner in read_filter.owners or ()], [facets.kind(kind) for kind in types]):
        if terms:
            # A memory has one owner and one type, so the sets are disjoint and their sum is their union.
            members &= sum(postings.bitmaps(store, terms).values())
    return members


def visible(store: Store, ids: list[int], read_filter: ReadFilter, phrases: Sequence[str] = ()) -> list[Row]:
    """Keep the memories that the view may see, with what ranking needs to know of each."""
    named = dict(zip_longest(_PHRASE_NAMES, phrases))
    per_phrase = _SPELLING_BONUS / max(len(phrases), 1)
    return store.rows(_VISIBLE_ROWS, read_filter.bindings(ids=ids, now=store.now(), per_phrase=per_phrase, **named))


def _by_signature(store: Store, text: str, read_filter: ReadFilter, types: Sequence[str]) -> list[Candidate]:
    """Scan every signature. It is for comparing channels, so it is not made fast."""
    wanted, members = signatures.signature(Tokens(text)), allowed(store, read_filter, types)
    close = {
        memory_id: fuzzy
        for memory_id, signature in store.db.execute("SELECT id, signature FROM search_entries")
        if (fuzzy := signatures.similarity(wanted, signatures.from_blob(signature))) >= _FUZZY_FLOOR
        and members >> memory_id & 1
    }
    candidates = [
        Candidate(id=i, match=NO_MATCH, prior=prior, keyword=0, fuzzy=close[i], score=close[i] * prior_boost(prior))
        for i, _, _, prior, _ in visible(store, list(close), read_filter)
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score)

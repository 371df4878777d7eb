"""The keyword channel: which memories match a query's clauses, and how well."""

from __future__ import annotations

from th_memory_core.retrieval import bitslices, facets, postings
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.retrieval.query_parser import ParsedQuery, QueryClause
    from th_memory_core.schema.store import Store

# A conversation's memories explain each other, so a term that one lacks counts in part if a neighbour has it.
_FROM_PREVIOUS = 0.6
_FROM_NEARBY = 0.4
# Candidates are chosen on weights rounded to this many steps, then scored exactly.
_WEIGHT_STEPS = 15


class Match(Struct):
    clauses: list[QueryClause]
    weight: float
    borrowed: float
    """The weight lent by its neighbours."""


class TermSets(Struct):
    """Each term's memories, twice: integers are quick to combine, and bytes to look one memory up in."""

    bitmaps: dict[str, int]
    tables: dict[str, bytes]


def sets_for(store: Store, query: ParsedQuery) -> TermSets:
    wanted = {term for clause in query.clauses for term in clause.terms}
    tables = dict(postings.tables(store, {*wanted, facets.CONTINUES, facets.PROMINENT}))
    return TermSets(bitmaps={term: int.from_bytes(table, "little") for term, table in tables.items()}, tables=tables)


class Matches:
    """One query's clauses as sets of memories, of which only those in `allowed` (-1 for all) count."""

    def __init__(self, query: ParsedQuery, term_sets: TermSets, allowed: int) -> None:
        sets = term_sets.bitmaps
        self._tables = term_sets.tables
        self._allowed = allowed
        self._clauses: list[tuple[QueryClause, int]] = []
        self._continues = sets.get(facets.CONTINUES, 0)
        self._prominent = sets.get(facets.PROMINENT, 0)
        real = 0
        for clause in query.clauses:
            members = _having_any(clause.terms, sets)
            rewarded = members ^ _having_all(clause.unless, sets, members) if clause.unless else members
            self._clauses.append((clause, rewarded))
            if clause.stands_alone:
                real |= members
            elif clause.follows:
                real |= members & _in_text_or_cues(clause.follows, sets)
        self.real = real & allowed
        """The memories that match a whole word, not just a fragment or a date."""

    def candidates(self, count: int) -> Iterator[list[int]]:
        """Yield all real matches, best first, in batches that grow from `count`."""
        remaining = self.real
        if not remaining:
            return
        step = self._clauses[0][0].weight / _WEIGHT_STEPS
        rounded = ((max(round(clause.weight / step), 1), members) for clause, members in self._clauses)
        digits = [self._prominent, *bitslices.weighted_sum(rounded)]
        while remaining:
            batch = bitslices.best(digits, remaining, count)
            yield batch
            remaining ^= bitslices.as_set(batch)
            count *= 4

    def neighbours(self, ids: list[int]) -> list[int]:
        """Return the real matches next to these in their conversations."""
        if not self._continues:
            return []
        members = bitslices.as_set(ids)
        beside = (members << 1 & self._continues) | (members & self._continues) >> 1
        return bitslices.highest(beside & self.real, 2 * len(ids))

    def describe(self, ids: list[int]) -> dict[int, Match]:
        size = max(ids, default=0) // 8 + 2
        tables = [(clause, self._table(clause, members).ljust(size, b"\0")) for clause, members in self._clauses]
        borrowed = self._borrowed(ids, tables, size) if self._continues else {}
        found = {}
        for memory_id in ids:
            byte, bit = memory_id >> 3, 1 << (memory_id & 7)
            matched = [clause for clause, table in tables if table[byte] & bit]
            weight = sum([clause.weight for clause in matched])
            found[memory_id] = Match(clauses=matched, weight=weight, borrowed=borrowed.get(memory_id, 0.0))
        return found

    def _borrowed(self, ids: list[int], tables: list[tuple[QueryClause, bytes]], size: int) -> dict[int, float]:
        """Weigh the clauses that each memory lacks and a neighbour has."""
        continues = _padded(self._tables[facets.CONTINUES], size)
        lenders = _padded(_as_bytes(self._allowed & (1 << 8 * size) - 1), size)
        tables = [(clause, _padded(table, size)) for clause, table in tables]
        borrowed = dict.fromkeys(ids, 0.0)
        for memory_id in ids:
            # A window of five bits: ids -2 to +2 around this one. Bit 2 is the memory itself.
            index, shift = divmod(memory_id + 6, 8)
            links = (continues[index] | continues[index + 1] << 8) >> shift
            nearby = _NEARBY[links >> 1 & 15] & (lenders[index] | lenders[index + 1] << 8) >> shift
            for clause, table in tables if nearby else ():
                window = (table[index] | table[index + 1] << 8) >> shift
                if window & nearby and not window & 4:
                    borrowed[memory_id] += clause.weight * (_FROM_PREVIOUS if window & nearby & 2 else _FROM_NEARBY)
        return borrowed

    def _table(self, clause: QueryClause, members: int) -> bytes:
        """Most clauses are one term, whose bytes are at hand."""
        return _as_bytes(members) if clause.unless or clause.terms[1:] else self._tables.get(clause.terms[0], b"")


def _having_any(terms: tuple[str, ...], sets: dict[str, int]) -> int:
    members = sets.get(terms[0], 0)
    for term in terms[1:]:
        members |= sets.get(term, 0)
    return members


def _having_all(terms: tuple[str, ...], sets: dict[str, int], among: int) -> int:
    for term in terms:
        among &= _in_text_or_cues(term, sets)
    return among


def _in_text_or_cues(term: str, sets: dict[str, int]) -> int:
    in_cues = sets.get(facets.CUE + term)
    return sets.get(term, 0) | in_cues if in_cues else sets.get(term, 0)


def _as_bytes(members: int) -> bytes:
    return members.to_bytes(members.bit_length() // 8 + 1, "little")


def _padded(table: bytes, size: int) -> bytes:
    """One spare byte in front lets a window start before id 0."""
    return b"\0" + table.ljust(size, b"\0")


def _reach(links: int) -> int:
    """From which of ids -1 to +2 continue the id before them, the window bits in the same conversation as id 0."""
    before = (2 | links & 1) if links & 2 else 0
    after = (8 | (links & 8) << 1) if links & 4 else 0
    return before | after


_NEARBY = [_reach(links) for links in range(16)]

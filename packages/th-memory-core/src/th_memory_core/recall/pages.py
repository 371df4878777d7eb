"""Pages of memories. Each is cut from one order of all that match, so that pages neither repeat nor skip any."""

import re
from collections.abc import Callable

from th_memory_core.domain import rendering
from th_memory_core.domain.record import PINNED_IMPORTANCE, Hit
from th_memory_core.recall import replies
from th_memory_core.retrieval import bitslices, postings
from th_memory_core.retrieval.keywords import Matches
from th_memory_core.retrieval.search import look_up
from th_memory_core.schema import records
from th_memory_core.schema.scopes import FOLLOWED, VISIBLE, ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.struct import Struct
from th_memory_core.text.terms import Tokens, stem

SUBSETS = {
    "global": "m.owner = 'GLOBAL'",
    "firm": "NOT m.tentative",
    "tentative": "m.tentative",
    "pinned": f"m.importance >= {PINNED_IMPORTANCE}",
    "guards": "m.blocks IS NOT NULL",
    "paths": "m.paths IS NOT NULL",
    "shared": f"m.source_file GLOB '{TEAM_FOLDER}/*'",
    "own": f"NOT {FOLLOWED}",
    "followed": FOLLOWED,
}
_COMPLETIONS = 5
_RANKED = 400
# Shorter pieces occur in almost any text, and more of them are a sentence, not a piece.
_PIECE_LETTERS = 3
_PIECES = 4
_AMONG = "m.id IN (SELECT value FROM json_each(:ids))"

Search = Callable[[str, int], list[Hit]]


class Page(Struct):
    hits: tuple[Hit, ...]
    more: bool
    total: int = 0
    """On all pages."""

    def __str__(self) -> str:
        lines = [rendering.hit_line(hit, 300) for hit in self.hits] or ["no memories found"]
        return "\n".join([*lines, *(["(more follow)"] if self.more else [])])


class Listing:
    """The memories that a view sees, of one type and one of `SUBSETS` if those are given."""

    def __init__(self, store: Store, read_filter: ReadFilter, memory_type: str | None, only: str | None) -> None:
        self._store = store
        self._read_filter = read_filter
        self._bindings = read_filter.bindings(type=memory_type)
        self._wanted = f"(:type IS NULL OR m.type = :type) AND {SUBSETS[only] if only else 'true'} AND {VISIBLE}"

    def newest(self, offset: int, limit: int) -> Page:
        return self._page(self._ids("true"), {}, offset, limit)

    def of_source(self, source_id: int, offset: int, limit: int) -> Page:
        """What a followed file or folder says now, file by file."""
        sql = "SELECT memory_id FROM followed_sections WHERE file_id = ? ORDER BY file, memory_id"
        return self._page(list(dict.fromkeys(self._store.column(sql, (source_id,)))), {}, offset, limit)

    def matching(self, query: str, search: Search, offset: int, limit: int) -> Page:
        """The memory with that id, then the best matches by rank, then the others, newest first."""
        text = _completed(self._store, query)
        ranked = {hit.memory.id: hit for hit in search(text, _RANKED)}
        wanted = set(self._ids(_AMONG, ids=list(ranked)))
        others = self._containing(query)
        if len(ranked) == _RANKED:
            others += self._ids(_AMONG, ids=_with_a_word(self._store, text))
        ids = [*self._named(query), *filter(wanted.__contains__, ranked), *sorted(others, reverse=True)]
        return self._page(list(dict.fromkeys(ids)), ranked, offset, limit)

    def _named(self, query: str) -> list[int]:
        """`#12` can mean nothing else, so it is found wherever it is."""
        if not (number := re.fullmatch(r"(#?)([0-9]{1,15})", query)):
            return []
        ids = [int(number[2])]
        return list(records.by_id(self._store, ids)) if number[1] else self._ids(_AMONG, ids=ids)

    def _containing(self, query: str) -> list[int]:
        """The index knows whole words only."""
        pieces = query.split()
        if len(pieces) > _PIECES or min(map(len, pieces), default=0) < _PIECE_LETTERS:
            return []
        patterns = {f"piece{n}": "%" + re.sub(r"[\\%_]", r"\\\g<0>", piece) + "%" for n, piece in enumerate(pieces)}
        return self._ids(" AND ".join(f"m.content LIKE :{name} ESCAPE '\\'" for name in patterns), **patterns)

    def _ids(self, condition: str, **bindings: object) -> list[int]:
        sql = f"SELECT m.id FROM memories m WHERE {condition} AND {self._wanted} ORDER BY m.id DESC"
        return self._store.column(sql, {**self._bindings, **bindings})

    def _page(self, ids: list[int], ranked: dict[int, Hit], offset: int, limit: int) -> Page:
        shown = ids[offset : offset + limit]
        found = records.by_id(self._store, shown)
        hits = [ranked.get(memory_id) or Hit(memory=found[memory_id]) for memory_id in shown]
        marked = replies.marked(self._store, hits, self._read_filter)
        return Page(hits=tuple(marked), more=len(ids) > offset + limit, total=len(ids))


def _completed(store: Store, query: str) -> str:
    """Someone may still be typing, so an unknown last word also stands for the commonest words that it could become."""
    last = Tokens(query[-100:]).words[-1:]
    if not last or not query.casefold().endswith(last[0]) or postings.counts(store, [stem(last[0])]):
        return query
    word = last[0]
    # The index holds stems, which a half-typed word may already have outgrown.
    outgrown = [word[:end] for end in range(max(len(word) - 3, 5), len(word))]
    counts = postings.counts(store, postings.starting_with(store, word) + outgrown)
    return " ".join([query, *sorted(counts, key=counts.__getitem__, reverse=True)[:_COMPLETIONS]])


def _with_a_word(store: Store, text: str) -> list[int]:
    lookup = look_up(store, text, typos=True, fuzzy=False)
    members = Matches(lookup.query, lookup.sets, -1).real
    return bitslices.highest(members, members.bit_count())

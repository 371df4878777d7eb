"""The lines of one injection, filled up to its limits."""

from __future__ import annotations

from th_memory_core import settings
from th_memory_core.domain import rendering
from th_memory_core.domain.record import Hit
from th_memory_core.schema import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.mentions.outdated_marks import OutdatedMarks
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

MAX_SIDES = 8


class Selection:
    """`withheld` is the set of memories that must stay out, even as the other side of a conflict."""

    def __init__(
        self, store: Store, read_filter: ReadFilter, withheld: int, characters: int, *, is_briefing: bool, may_ask: bool
    ) -> None:
        self.store = store
        self.read_filter = read_filter
        self.withheld = withheld
        self.lines: list[str] = []
        self.ids: list[int] = []
        self._texts: set[str] = set()
        self.outdated: dict[int, str] = {}
        """By id, what the agent is asked about a memory. The request has its room."""
        self._is_briefing, self._may_ask = is_briefing, may_ask
        self._marks: OutdatedMarks | None = None
        frame = len(rendering.wrap([], rendering.OWN_PREAMBLE))
        self.characters_left = characters - frame
        self._bytes_left = settings.MAX_INJECTED_BYTES - frame

    def fits(self, lines: Sequence[str]) -> bool:
        text = "".join(f"{line}\n" for line in lines)
        return len(text) <= self.characters_left and len(text.encode()) <= self._bytes_left

    def may_fit(self, characters: int, size: int) -> bool:
        """A quick test on the length of a memory's text, which spares reading the memory."""
        return characters < self.characters_left and size < self._bytes_left

    def reserve(self, lines: Sequence[str]) -> None:
        self.characters_left -= sum(len(line) + 1 for line in lines)
        self._bytes_left -= sum(len(line.encode()) + 1 for line in lines)

    def widen(self, characters: int) -> None:
        self.characters_left += characters

    def keep_free(self, size: int) -> None:
        self._bytes_left -= size

    def sides(self, memory_id: int, *, alone: bool = False) -> list[Hit]:
        """Return the memory with those that it is in open conflict with, oldest first, leaving out the listed ones."""
        found: dict[int, Hit] = {}
        wanted = [] if memory_id in self.ids else [memory_id]
        while wanted:
            hits = [Hit(memory=record) for record in records.by_id(self.store, wanted).values()]
            found.update((hit.memory.id, hit) for hit in self._with_conflicts(hits))
            rivals = {rival for hit in found.values() for rival in hit.conflicts_with}.difference(found, self.ids)
            wanted = [rival for rival in sorted(rivals, reverse=True) if not self.withheld >> rival & 1]
            del wanted[0 if alone else MAX_SIDES - len(found) :]
        return sorted(found.values(), key=lambda hit: (hit.memory.created_at, hit.memory.id))

    def add(self, hits: Sequence[Hit], limit: int | None = None, *, leaving: Sequence[str] = ()) -> bool:
        """List all of `hits` or none, each cut to `limit`, and only if there is room for `leaving` after them.

        A section is never cut, since it might lose an exception.
        """
        lines = [
            rendering.hit_line(hit, None if hit.memory.is_followed else limit, dated=bool(hit.conflicts_with))
            for hit in hits
        ]
        if not self.fits([*lines, *leaving]):
            return False
        # Only now, since a full briefing turns hundreds away.
        hits = self._marked(hits)
        lines = [line + rendering.outdated_mark(hit.outdated) for line, hit in zip(lines, hits, strict=True)]
        if any(hit.outdated for hit in hits) and not self.fits([*lines, *leaving]):
            return False
        self.write(lines)
        self.ids += [hit.memory.id for hit in hits]
        self._texts.update(rendering.text_of(hit.memory) for hit in hits)
        for hit in hits:
            if hit.outdated and self._may_ask:
                self._ask_about(hit.memory, leaving)
        return True

    def says(self, record: Record) -> bool:
        """Whether another memory with the same text is listed."""
        return rendering.text_of(record) in self._texts

    def _with_conflicts(self, hits: list[Hit]) -> list[Hit]:
        """Most memories have no link at all, which is far quicker to find out."""
        sql = "SELECT 1 FROM links WHERE source_id = ?1 OR target_id = ?1 LIMIT 1"
        if not any(self.store.value(sql, (hit.memory.id,)) for hit in hits):
            return hits
        from th_memory_core.schema import links

        return links.mark_conflicts(self.store, hits, self.read_filter)

    def _marked(self, hits: Sequence[Hit]) -> Sequence[Hit]:
        if not (self.read_filter.tree and any(hit.memory.project_id for hit in hits)):
            return hits
        if not self._marks:
            from th_memory_core.mentions.outdated_marks import OutdatedMarks

            self._marks = OutdatedMarks(self.store, self.read_filter, notes_new=self._is_briefing)
        return self._marks.on(hits)

    def _ask_about(self, record: Record, leaving: Sequence[str]) -> None:
        from th_memory_core.context import corrections

        sentence = corrections.sentence(self.store, record, len(self.outdated))
        more = [sentence] if self.outdated else [corrections.request([sentence])]
        if sentence and self.fits([*more, *leaving]):
            self.reserve(more)
            self.outdated[record.id] = sentence

    def write(self, lines: Sequence[str]) -> None:
        self.reserve(lines)
        self.lines += lines

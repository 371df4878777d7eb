"""`extract`: reporting what the latest prompts teach."""

from collections.abc import Sequence

from th_memory_core.distill import learning
from th_memory_core.domain import rendering
from th_memory_core.domain.interactions import Interaction
from th_memory_core.domain.records import Record
from th_memory_core.domain.results import Result
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_LISTED_CHARACTERS = 4000


class Extraction(Result):
    applied: bool
    scanned: int
    memories: tuple[Record, ...]
    """The new memories. In a dry run they are not stored, and their ids mean nothing."""
    repeats: int

    def __str__(self) -> str:
        scanned = counted(self.scanned, "interaction")
        if self.applied:
            heading = (
                f"extracted and created {len(self.memories)} memories from {scanned} ({self.repeats} already known)"
            )
        else:
            heading = f"proposed {len(self.memories)} memory candidate(s) from {scanned} (dry-run; apply stores them):"
        return f"{heading}\n{listing(self.memories, stored=self.applied)}"


def listing(memories: Sequence[Record], *, stored: bool) -> str:
    lines = [
        rendering.memory_line(record, 200) if stored else f"[{record.type}] {one_line(record.content, 200)}"
        for record in memories
    ]
    return rendering.wrap(rendering.within(lines, _LISTED_CHARACTERS)) if lines else "(no candidates)"


def extract(store: Store, scanned: list[Interaction], *, applied: bool, user_id: str | None) -> Extraction:
    written = learning.learn(store, [interaction for interaction in scanned if not interaction.learned], user_id)
    new = learning.created(written)
    return Extraction(applied=applied, scanned=len(scanned), memories=tuple(new), repeats=len(written) - len(new))

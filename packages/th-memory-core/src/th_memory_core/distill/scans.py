"""`extract`: reporting what the latest prompts teach."""

from collections.abc import Sequence

from th_memory_core.distill import proposals
from th_memory_core.domain import rendering
from th_memory_core.domain.record import Record
from th_memory_core.history.interactions import Interaction
from th_memory_core.schema import records
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_LISTED_CHARACTERS = 4000


class Extraction(Struct):
    applied: bool
    scanned: int
    memories: tuple[Record, ...]
    """What the scanned prompts taught. A dry run stores none that the hook had not, and their ids mean nothing."""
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
    lines = [rendering.memory_line(record, 200) if stored else _candidate(record) for record in memories]
    return rendering.wrap(rendering.within(lines, _LISTED_CHARACTERS)) if lines else "(no candidates)"


def extract(store: Store, scanned: list[Interaction], *, applied: bool, user_id: str | None) -> Extraction:
    """Write what is left of them, then report on all of it: the hook has usually been there first."""
    proposals.learn(store, scanned, user_id)
    said = store.rows(
        """SELECT memory_id, m.created_at >= i.at FROM sources
            JOIN memories m ON m.id = memory_id JOIN interactions i ON i.id = interaction_id
        WHERE interaction_id IN (SELECT value FROM json_each(?)) AND m.status != 'archived' ORDER BY memory_id""",
        ([interaction.id for interaction in scanned if proposals.findings_in(interaction)],),
    )
    new = records.by_id(store, {memory_id for memory_id, was_new in said if was_new})
    memories = tuple(new[memory_id] for memory_id in sorted(new))
    return Extraction(applied=applied, scanned=len(scanned), memories=memories, repeats=len(said) - len(new))


def _candidate(record: Record) -> str:
    return f"[{record.type}] {'[tentative] ' if record.tentative else ''}{one_line(record.content, 200)}"

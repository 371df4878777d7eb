"""Asking the agent, once for each, to put right the memories that are shown as outdated."""

from __future__ import annotations

from th_memory_core.mentions import outdated_marks
from th_memory_core.text.cleaning import CHECK_TAG, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

# The others wait for a later conversation, so that the user's own task comes first.
_MAX_ASKED = 5
_FILE_CHARACTERS = 120


def sentence(store: Store, record: Record, asked: int) -> str:
    """Return what to ask about an outdated memory, after `asked` others, or nothing if that is not due."""
    if asked >= _MAX_ASKED or outdated_marks.was_asked(store, record.id):
        return ""
    if record.source_file:
        file = one_line(record.source_file, _FILE_CHARACTERS)
        return f'#{record.id}: tell the user that the file "{file}" needs the edit.'
    return f"#{record.id}: correct it with `update_memory`, or run `th-memory update {record.id} --status archived`."


def request(sentences: Iterable[str]) -> str:
    return (
        f"<{CHECK_TAG}>These memories name something that this checkout no longer has. See what is there now, and "
        f"correct or archive each that no longer holds. {' '.join(sentences)}</{CHECK_TAG}>"
    )

"""How a tentative memory turns firm."""

from __future__ import annotations

import zlib

from th_memory_core.lifecycle import admission, rows
from th_memory_core.schema import records, scopes
from th_memory_core.text.canonical import canonical_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.record import Record
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

# Of what real users had said in two sessions, half was meant to last; in three, three quarters.
_SESSIONS = 3


def note_repetition(store: Store, record: Record, prompt: Interaction) -> bool:
    """Return whether it has now been said often enough. A prompt that is merely sent again counts once."""
    store.run(
        "INSERT OR IGNORE INTO repetitions (memory_id, session_id, checksum) VALUES (?, ?, ?)",
        (record.id, prompt.session_id or "", zlib.crc32(canonical_form(prompt.content).encode())),
    )
    return was_repeated(store, record)


def was_repeated(store: Store, record: Record) -> bool:
    said: int = store.value("SELECT count(DISTINCT checksum) FROM repetitions WHERE memory_id = ?", (record.id,))
    return said >= _SESSIONS


def promote(store: Store, record: Record) -> admission.Written:
    """Make it firm, and compare it with the other firm memories, as was never done."""
    firm = rows.update(store, record, tentative=False, status="active")
    return admission.settle(store, firm, scopes.filter_for(store, records.scope_of(firm)))

"""The prompts that an agent has scheduled for itself, which its host may later pass off as the user's.

Only checksums are kept.
"""

from __future__ import annotations

import zlib

import apsw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.store import Store

_MAX_PROMPTS = 100
# Claude Code reports the first 1,000 UTF-16 units of each.
_COMPARED_CHARACTERS = 400


def replace(store: Store, session_id: str, prompts: Sequence[str]) -> None:
    """Note all that is scheduled now. Call it outside a transaction: it takes the lock only for a change."""
    checksums = [_checksum(prompt) for prompt in prompts[:_MAX_PROMPTS]]
    with store.reading():
        is_known = checksums == _checksums(store, session_id)
    if not is_known:
        with store.writing():
            store.run(
                """INSERT INTO sessions (session_id, briefed, shown, deferred, updated_at, scheduled)
                VALUES (?1, false, '[]', false, ?2, json(?3)) ON CONFLICT DO UPDATE SET scheduled = json(?3)""",
                (session_id, store.now(), tuple(checksums)),
            )


def has(store: Store, session_id: str, prompt: str) -> bool:
    return _checksum(prompt) in _checksums(store, session_id)


def _checksums(store: Store, session_id: str) -> list[int]:
    stored = store.value("SELECT jsonb(scheduled) FROM sessions WHERE session_id = ?", (session_id,))
    return list(apsw.jsonb_decode(stored)) if stored else []


def _checksum(prompt: str) -> int:
    return zlib.crc32(prompt.strip()[:_COMPARED_CHARACTERS].encode(errors="replace"))

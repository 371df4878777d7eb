"""Hashes of forgotten statements, so that prompts from before the forgetting do not teach them again."""

from __future__ import annotations

import hashlib

from th_memory_core.conflicts import gist

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


def add(store: Store, content: str) -> None:
    store.run("REPLACE INTO forgotten VALUES (?, ?)", (_digest(content), store.now()))


def forbids(store: Store, content: str, stated_at: str) -> bool:
    """Saying it again afterwards is a new statement."""
    return bool(store.value("SELECT 1 FROM forgotten WHERE digest = ? AND at >= ?", (_digest(content), stated_at)))


def _digest(content: str) -> bytes:
    return hashlib.sha256(gist(content).encode()).digest()[:8]

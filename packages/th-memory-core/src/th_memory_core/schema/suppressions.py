"""Hashes of forgotten statements, so that prompts from before the forgetting do not teach them again.

Marks are hashes of what else was forgotten, by which a backup or a transcript can be brought in line later.
"""

from __future__ import annotations

import hashlib

from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.terms import Tokens, terms_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


def add(store: Store, content: str, project_id: str | None = None) -> None:
    """With `project_id`, other projects may still teach it."""
    now = store.now()
    put_all(store, [(digest, now) for digest in _digests(content, project_id)])


def put_all(store: Store, digests_and_times: list[tuple[bytes, str]]) -> None:
    store.db.executemany("REPLACE INTO suppressions (digest, at) VALUES (?, ?)", digests_and_times)


def is_suppressed(store: Store, content: str, stated_at: str, project_id: str | None = None) -> bool:
    """Saying it again afterwards is a new statement."""
    if not store.value("SELECT 1 FROM suppressions LIMIT 1"):
        return False
    return any(_has(store, digest, stated_at) for digest in _digests(content, None, project_id))


def among(store: Store, forms: set[str], stated_at: str, project_id: str | None) -> set[str]:
    """Like `is_suppressed`, for many canonical forms, of which only the very wording is looked up."""
    digests = set(store.column("SELECT digest FROM suppressions WHERE at >= ?", (stated_at,)))
    return {form for realm in {"", project_id or ""} for form in forms if _digest(realm, form) in digests}


def mark(store: Store, kind: str, name: str) -> None:
    """`kind` is `project`, `conversation`, `interaction`, `turn` or `prompt`."""
    put_all(store, [(_digest(f"\0{kind}", name), store.now())])


def is_marked(store: Store, kind: str, name: str, since: str) -> bool:
    return _has(store, _digest(f"\0{kind}", name), since)


def any_between(store: Store, start: str, end: str) -> bool:
    """Whether anything was forgotten in that time."""
    return bool(store.value("SELECT 1 FROM suppressions WHERE at BETWEEN ? AND ? LIMIT 1", (start, end)))


def any_since(store: Store, start: str) -> bool:
    return bool(store.value("SELECT 1 FROM suppressions WHERE at >= ? LIMIT 1", (start,)))


def _has(store: Store, digest: bytes, since: str) -> bool:
    return bool(store.value("SELECT 1 FROM suppressions WHERE digest = ? AND at >= ?", (digest, since)))


def _digest(realm: str, text: str) -> bytes:
    return hashlib.sha256(f"{realm}\0{text}".encode()).digest()[:8]


def _digests(content: str, *project_ids: str | None) -> set[bytes]:
    """The canonical form outlasts a change of the index; the terms know `codename = X` again in "the codename is X"."""
    wordings = (canonical_form(content), " ".join(sorted(terms_of(Tokens(templates.without_labels(content))))))
    return {_digest(project_id or "", wording) for project_id in project_ids for wording in wordings if wording}

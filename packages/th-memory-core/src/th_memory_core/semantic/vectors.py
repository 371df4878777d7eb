"""What the store keeps: the choice of a model, and the `vectors` table, which only ever holds that model's vectors.

The choice is in the store so that all processes agree, whatever their environment.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from th_memory_core.errors import StoreError
from th_memory_core.retrieval import indexer
from th_memory_core.schema.store import Store
from th_memory_core.startup.opening import identify
from th_memory_core.text import templates

_OPTION = "semantic"


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    name: str
    """A name on Hugging Face, or the absolute path of a folder."""
    folder: str
    """Where its prepared files are."""
    tag: str
    """A digest of those files. Vectors with different tags cannot be compared."""
    since: str
    """Changes with each `semantic on`, which tells a running server to try a failed model again."""


@dataclass(frozen=True, kw_only=True)
class MemoryText:
    id: int
    content: str
    summary: str | None

    @property
    def text(self) -> str:
        return f"{self.summary or ''}\n{templates.without_labels(self.content)}".strip()


def chosen_model(store: Store) -> ModelConfig | None:
    with store.reading():
        stored = store.option(_OPTION)
    return ModelConfig(**json.loads(stored)) if stored else None


def choose_model(store: Store, choice: ModelConfig | None) -> None:
    """Drop the vectors of any other."""
    store.set_option(_OPTION, None if choice is None else json.dumps(vars(choice)))
    indexer.keep_vectors_of_only(store, choice.tag if choice else None)


def peek_at_model(path: str) -> ModelConfig | None:
    """Read the choice without creating the store, upgrading it or waiting for it."""
    try:
        store = Store(path, clock=float, busy_timeout_s=0)
        try:
            with store.translating_errors():
                if identify(store) != "ours" or not store.schema_version():
                    return None
                store.configure()
            return chosen_model(store)
        finally:
            store.close()
    except StoreError:
        return None


def count(store: Store) -> int:
    found: int = store.value("SELECT count(*) FROM vectors")
    return found


def count_missing(store: Store) -> int:
    with store.reading():
        memories: int = store.value("SELECT count(*) FROM memories")
        return memories - count(store)


def missing(store: Store, limit: int | None = None) -> list[int]:
    """Return the memories without a vector, newest first. Counting them first lets the scan stop at the last one."""
    with store.reading():
        wanted = count_missing(store)
        sql = "SELECT id FROM memories WHERE id NOT IN (SELECT memory_id FROM vectors) ORDER BY id DESC LIMIT ?"
        return store.column(sql, (wanted if limit is None else min(wanted, limit),))


def wordings(store: Store, ids: Sequence[int]) -> list[MemoryText]:
    """Read those of `ids` that still need a vector."""
    with store.reading():
        rows = store.rows(
            """SELECT id, content, summary FROM memories
            WHERE id IN (SELECT value FROM json_each(?)) AND id NOT IN (SELECT memory_id FROM vectors)""",
            (ids,),
        )
    return [MemoryText(id=memory_id, content=content, summary=summary) for memory_id, content, summary in rows]


def save(store: Store, tag: str, embedded: Sequence[MemoryText], vectors: Sequence[bytes]) -> bool:
    """Return False if the model is no longer the chosen one.

    Embedding happens outside the write lock, so a memory that was reworded or forgotten meanwhile is passed over.
    """
    chosen = chosen_model(store)
    if chosen is None or chosen.tag != tag:
        return False
    pairs = zip(embedded, vectors, strict=True)
    indexer.add_vectors(store, tag, [(vector, old.id, old.content, old.summary) for old, vector in pairs])
    return True

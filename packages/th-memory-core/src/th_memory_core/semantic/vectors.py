"""The `vectors` table. It is derived data, and only ever holds vectors of the chosen model."""

from collections.abc import Sequence
from dataclasses import dataclass

from th_memory_core.schema.store import Store
from th_memory_core.semantic import model_config
from th_memory_core.text import templates


@dataclass(frozen=True, kw_only=True)
class MemoryText:
    id: int
    content: str
    summary: str | None

    @property
    def text(self) -> str:
        return f"{self.summary or ''}\n{templates.without_labels(self.content)}".strip()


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
    chosen = model_config.read(store)
    if chosen is None or chosen.tag != tag:
        return False
    store.db.executemany(
        """INSERT OR IGNORE INTO vectors (memory_id, model, vector)
        SELECT id, ?, ? FROM memories WHERE id = ? AND content = ? AND summary IS ?""",
        [(tag, vector, old.id, old.content, old.summary) for old, vector in zip(embedded, vectors, strict=True)],
    )
    return True


def keep_only(store: Store, tag: str | None) -> None:
    store.run("DELETE FROM vectors WHERE model IS NOT ?", (tag,))

"""A memory, and a memory in a result."""

from __future__ import annotations

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
else:
    Any = object  # For `typing.get_type_hints(Record)`.


class Record(Struct):
    """One memory. Times are UTC text such as `2026-03-01T06:30:00.000Z`; validity is `[valid_from, valid_until)`."""

    id: int = 0
    uid: str = ""
    """The same on every machine, unlike `id`."""
    type: str = "FACT"
    content: str
    summary: str | None = None
    status: str = "active"
    source: str = "explicit"
    trusted: bool = True
    reviewed: bool = True
    """False for a captured memory that nobody has looked at yet."""
    confidence: float = 0.5
    importance: float = 0.5
    salience: float = 0.5
    scope: str = "GLOBAL"
    project_id: str | None = None
    session_id: str | None = None
    user_id: str | None = None
    category: str | None = None
    key: str | None = None
    valid_from: str
    valid_until: str | None = None
    origin: str | None = None
    """The id of the host conversation that it was learned in."""
    created_at: str
    updated_at: str
    """When it was last stated, confirmed or edited."""
    used_at: str | None = None
    use_count: int = 0
    metadata: dict[str, Any] | None = None
    tentative: bool = False
    """It may have been meant for one task only, so it is found on request but never injected."""
    cues: str | None = None
    """Words for the moments at which it should come back. They are searched, never injected."""
    paths: tuple[str, ...] = ()
    """gitignore-style patterns for the files that it concerns."""
    blocks: tuple[str, ...] = ()
    """The commands, and the `edit:` patterns, that a hook stops in its name."""
    situation: str | None = None
    mistake: str | None = None
    correction: str | None = None
    """A lesson's three parts, which `content` joins."""
    archived_at: str | None = None
    source_file: str | None = None
    """The rule file or team file that it was read from."""
    checkout: str | None = None
    """Set on a team's memory: the id of the working tree whose file it follows."""
    learned_by: str | None = None
    """`reflect` or `fix`, for a captured memory that the word rules did not word."""

    @property
    def revision(self) -> str:
        """Names this memory in this state, for `Memory.act`. Being used does not change it."""
        from hashlib import blake2b

        state = self.replace(used_at=None, use_count=0, salience=0)
        return f"{self.id}-{blake2b(ascii(state).encode(), digest_size=8).hexdigest()}"


class Hit(Struct):
    """A memory in a result, and why it is there."""

    memory: Record
    score: float = 0.0
    matched: tuple[str, ...] = ()
    """The query's words, letter groups and glossary concepts that it has."""
    keyword: float = 0.0
    fuzzy: float = 0.0
    semantic: float | None = None
    """The model's cosine, when semantic search took part."""
    standing: float = 0.0
    """0 to 1, from importance, confidence, salience, source, age and status."""
    conflicts_with: tuple[int, ...] = ()
    linked_from: int | None = None
    """The hit whose link brought it in, if the query itself did not."""

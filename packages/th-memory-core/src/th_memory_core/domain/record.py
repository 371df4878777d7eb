"""A memory, a memory in a result, and how much one counts apart from any query."""

from __future__ import annotations

from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
else:
    Any = object  # For `typing.get_type_hints(Record)`.


# The rates and weights are the Node version's. A fact keeps half of its freshness for 139 days, a preference for 693.
DECAY_PER_DAY = {
    "PROFILE": 0.0,
    "CONSTRAINT": 0.0005,
    "DECISION": 0.001,
    "LESSON": 0.001,
    "PREFERENCE": 0.001,
    "DERIVED": 0.002,
    "FACT": 0.005,
    "PROCEDURE": 0.005,
    "RELATION": 0.005,
    "GOAL": 0.01,
    "EPISODE": 0.01,
}
PINNED_IMPORTANCE = 0.8
SOURCE_WEIGHT = {
    "explicit": 1.0,
    "corrected": 0.95,
    "system": 0.8,
    "consolidated": 0.75,
    "imported": 0.7,
    "inferred": 0.5,
    "captured": 0.3,
}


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
    """The file that it was read from, or the team's file that it was shared as."""
    checkout: str | None = None
    """Set on a team's memory: the id of the working tree whose file it follows."""
    learned_by: str | None = None
    """`reflect` or `fix`, for a captured memory that the word rules did not word. `file`, for a section."""

    @property
    def is_shared(self) -> bool:
        """Whether it is the team's, or the user's own that they have copied for the team."""
        return (self.source_file or "").startswith(f"{TEAM_FOLDER}/")

    @property
    def is_followed(self) -> bool:
        """Whether its text is a file's. A memory that the user has shared stays their own."""
        return self.source_file is not None and bool(self.checkout or not self.is_shared)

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
    overrides: tuple[str, ...] = ()
    """The followed files that still say otherwise."""
    overridden_by: tuple[int, ...] = ()
    """For followed text, the user's memories that hold in spite of it."""
    linked_from: int | None = None
    """The hit whose link brought it in, if the query itself did not."""
    outdated: tuple[str, ...] = ()
    """What it names that is gone from the checkout, such as `script lint is gone`."""


def _lookup(column: str, table: dict[str, float]) -> str:
    return f"CASE {column} {' '.join(f'WHEN {name!r} THEN {value}' for name, value in table.items())} END"


# SQL on a memory `m` at the moment :now. Both run from 0 to 1.
FRESHNESS = f"""exp({_lookup("m.type", DECAY_PER_DAY)}
    * min(julianday(max(m.updated_at, coalesce(m.used_at, ''))) - julianday(:now), 0))"""
PRIOR = f"""((0.35 * m.importance + 0.2 * m.confidence + 0.15 * m.salience
    + 0.2 * {_lookup("m.source", SOURCE_WEIGHT)} + 0.1 * {FRESHNESS})
    * iif(m.status = 'active' AND m.trusted, 1, 0.5))"""

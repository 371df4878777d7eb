"""The result of a write, and its reply."""

from __future__ import annotations

from th_memory_core.domain import rendering
from th_memory_core.domain.record import Record
from th_memory_core.patterns import compiled
from th_memory_core.redaction import MASK
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line

_TEXT_SHOWN = 300
_MAX_SAVES = 100


class Written(Struct):
    """The result of stating or changing a memory."""

    memory: Record
    """The memory that now holds the text."""
    outcome: str = "remembered"
    """`remembered`, `reinforced`, `updated` or `unchanged`."""
    superseded: tuple[int, ...] = ()
    superseded_by: int | None = None
    """Set when something stated later already replaces it."""
    conflicts: tuple[Record, ...] = ()
    masked: bool = False
    """Whether it holds a masked secret."""
    overridden: tuple[int, ...] = ()
    """Wider memories that it hides in its own scope, and that hold elsewhere."""
    overridden_files: tuple[Record, ...] = ()
    """The followed text that it overrides, which stays until the user edits its file."""
    restored: tuple[int, ...] = ()
    """What it had replaced, and holds again."""
    cleared: tuple[tuple[str, str], ...] = ()
    """The fields that an update emptied, each with the value that it had."""
    inherited_guards: tuple[str, ...] = ()
    """Guards that it took over from what it replaced, though its text may no longer mean them."""
    ended_guards: tuple[str, ...] = ()
    """Those that it did not take over."""
    dropped_paths: tuple[str, ...] = ()
    """The files to which what it replaced was limited, if it is limited to none."""
    guarding_hosts: tuple[str, ...] = ()
    """The hosts whose hooks enforce its guard."""
    guard_gaps: tuple[str, ...] = ()
    """Where no hook does, and what to do about it."""

    @property
    def guards(self) -> tuple[str, ...]:
        return self.memory.blocks if self.memory.status in ("active", "stale") else ()

    def __str__(self) -> str:
        memory = self.memory
        verb = "lesson saved" if (self.outcome, memory.type) == ("remembered", "LESSON") else self.outcome
        lines = [f"{verb} ({memory.type.lower()} id={memory.id}, confidence={memory.confidence:.2f}, {memory.scope})"]
        lines += [f"superseded id={memory_id}" for memory_id in self.superseded]
        lines += [f"overrides id={memory_id} here; it still holds elsewhere" for memory_id in self.overridden]
        lines += [still_says(section) for section in self.overridden_files]
        if memory.source_file and not memory.is_followed and self.outcome == "updated":
            lines.append(
                f"the team's copy is as it was; `th-memory share {memory.id}` rewrites {one_line(memory.source_file)}"
            )
        lines += [f"id={memory_id} holds again" for memory_id in self.restored]
        if self.cleared:
            lines.append(f"cleared {', '.join(dict(self.cleared))}; the old values are below, to set again if need be")
        lines += [wording.format(_listed(patterns), id=memory.id) for wording, patterns in self._reach() if patterns]
        lines += [f"not enforced: {gap}" for gap in self.guard_gaps]
        if self.superseded_by:
            lines.append(f"kept as history: the later id={self.superseded_by} replaces it")
        if memory.key and memory.valid_until and memory.status != "superseded":
            lines.append(f"the key has no value from {memory.valid_until}, unless one is remembered for then")
        lines += [f"conflicts with id={rival.id}: both are kept. {_advice(memory, rival)}" for rival in self.conflicts]
        if self.masked:
            lines.append(f"secrets masked as {MASK}")
        shown = [rendering.memory_line(record, _TEXT_SHOWN) for record in (memory, *self.conflicts)]
        shown += [f"{name} was: {one_line(value)}" for name, value in self.cleared]
        return "\n".join((*lines, rendering.wrap(shown)))

    def _reach(self) -> list[tuple[str, tuple[str, ...]]]:
        """What to say of its guards and paths, each with the patterns that it is about."""
        hosts = ", ".join(self.guarding_hosts)
        return [
            (f"guard set: hooks stop {{}} in {hosts}" if hosts else "guard saved on {}", self.guards),
            (
                "it keeps the old rule's guard on {}. Does the new rule still forbid that? If not, update the `blocks` "
                "of id={id}; if unsure, ask the user",
                self.inherited_guards,
            ),
            ("guard ended: hooks no longer stop {}", self.ended_guards),
            (
                "it holds for all files, and the old rule only for {}. To limit it too, update the `paths` of id={id}",
                self.dropped_paths,
            ),
        ]


def still_says(section: Record) -> str:
    guard = f"; until then its guard on {_listed(section.blocks)} holds" if section.blocks else ""
    return (
        f"overrides id={section.id}, which stays for its other rules. {one_line(section.source_file or '')} still says "
        f"otherwise: tell the user, who may want to edit that file{guard}"
    )


def saves_in(reply: str) -> list[tuple[int, bool]]:
    """Read the first line of each reply back, however a host has wrapped it: the id, and whether it is new."""
    found = compiled(r"(remembered|lesson saved|reinforced|updated) \([a-z]+ id=([0-9]{1,15}), confidence=").findall(
        reply
    )
    return [(int(memory_id), verb in ("remembered", "lesson saved")) for verb, memory_id in found[:_MAX_SAVES]]


def _listed(patterns: tuple[str, ...]) -> str:
    return one_line(", ".join(patterns), _TEXT_SHOWN)


def _advice(memory: Record, rival: Record) -> str:
    if memory.scope == rival.scope:
        return "Ask which is right, then merge the other into it"
    return "Ask which is right here, then merge the other into it; a global one still holds in other projects"

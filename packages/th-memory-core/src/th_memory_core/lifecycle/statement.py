"""What every writer hands to `admission`: the agent or a person, the word rules and reflection."""

from __future__ import annotations

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Literal

    from th_memory_core.domain.record import Record
    from th_memory_core.history.interactions import Interaction


class Statement(Struct):
    """A memory as it would be stored if it were new, stated as of its `created_at`, and how it was meant."""

    draft: Record
    route: Literal["agent", "rules", "reflect"]
    """`agent` is any explicit call."""
    chosen: Collection[str] = ()
    """The fields that its author set on purpose. The others hold defaults, which overrule nothing."""
    said_in: Sequence[Interaction] = ()
    """The logged prompts that it was read from, oldest first."""
    replaces: Sequence[int] = ()
    """Memories that it ends. Those that are gone, or were stated after it, are passed over."""
    repeats: int | None = None
    """A memory that it is known to say again, whatever the words."""
    keeps_scope: bool = False
    """It does not take the scope of what it replaces, and so only overrides a wider memory."""
    is_change: bool = False
    """It was said as a change of mind."""
    only_as_switch: bool = False
    """It is stored only if it names the old value of a memory."""

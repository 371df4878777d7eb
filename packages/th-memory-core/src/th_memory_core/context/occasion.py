"""The moment at which a hook may speak."""

from __future__ import annotations

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.context.updates import Updates


class Check(Struct):
    """The request to the agent that follows the wrapper. It gets its room, and the memories that it may concern."""

    block: str
    reason: str
    """As `extraction.check_reason` gives it. For "news", the check is made only if a memory is concerned."""
    repeated: str = ""
    """What the user has now said in several conversations. It goes inside the wrapper."""


class Occasion(Struct):
    host: str = ""
    root: str = ""
    """The top folder of the working tree."""
    folder: str = ""
    """Where the session runs, from `root`, with forward slashes."""
    started_in: str = ""
    """The folder in which the host was started, which decides what it loads. The agent may have left it."""
    agent_type: str | None = None
    """None in the main conversation, and else the subagent's type, which is empty if its host does not say."""
    shown: tuple[int, ...] = ()
    """What the session has been shown already."""
    brief: bool = False
    prompt: str = ""
    said: tuple[int, ...] = ()
    """The memories that the prompt itself taught or repeated."""
    files: tuple[str, ...] = ()
    """Those that a tool just read or edited, from `root`."""
    failure: tuple[str, str] | None = None
    """A command and its error."""
    earlier_fix: str = ""
    """What to say of the failure if no lesson matches."""
    guide: str = ""
    check: Check | None = None
    handoff: tuple[str, ...] = ()
    """Lines to end with."""
    updates: Updates | None = None
    """What has changed since the session was last told."""
    not_holding: int | None = None
    """The set that `eligibility.not_holding` returns, if that is known already."""
    may_ask: bool = False
    """Whether the agent may be asked to correct memories."""

"""The moment at which a hook may speak, and which memories it may speak of."""

from __future__ import annotations

from th_memory_core.retrieval import bitslices, facets, postings
from th_memory_core.schema.scopes import HOLDS, IN_SCOPE, MAY_NOT_HOLD
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.context.updates import Updates
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store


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
    """The set that `not_holding` returns, if that is known already."""
    may_ask: bool = False
    """Whether the agent may be asked to correct memories."""


def withheld(store: Store) -> int:
    """Return the set of memories that are never volunteered: the untrusted and the tentative ones."""
    members = 0
    for found in postings.bitmaps(store, (facets.UNTRUSTED, facets.TENTATIVE)).values():
        members |= found
    return members


def not_holding(store: Store, read_filter: ReadFilter) -> tuple[int, str]:
    """Return the set of memories in scope that do not hold, and the next moment at which the clock may change that.

    The index knows nothing of time. Few memories can fail to hold now.
    """
    rows = store.rows(
        f"""SELECT m.id, {HOLDS},
            min(iif(m.valid_from > :at, m.valid_from, '~'), iif(m.valid_until > :at, m.valid_until, '~'))
        FROM ({"SELECT id FROM memories" if read_filter.is_past else MAY_NOT_HOLD}) CROSS JOIN memories m USING (id)
        WHERE {IN_SCOPE}""",
        read_filter.bindings(),
    )
    over = bitslices.as_set(memory_id for memory_id, holds, _ in rows if not holds)
    return over, min((moment for _, _, moment in rows), default="~")

"""A call of one of the agent's tools, in terms that every host shares."""

from th_memory_core.struct import Struct


class ToolCall(Struct):
    tool: str
    command: str = ""
    """The command line, for a shell tool only."""
    paths: tuple[str, ...] = ()
    """The files that it names: absolute, or relative to the session's directory."""
    edits: bool = False
    """Whether it changes `paths`, or only reads them."""
    subject: str = ""
    """What else it is about, such as a query or an address."""
    id: str | None = None

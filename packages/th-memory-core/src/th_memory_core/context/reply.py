"""What a hook tells its host."""

from th_memory_core.struct import Struct


class Reply(Struct):
    context: str = ""
    """For the model."""
    notice: str = ""
    """For the user alone."""
    refusal: str = ""
    """Why the tool call must not run, for the model."""

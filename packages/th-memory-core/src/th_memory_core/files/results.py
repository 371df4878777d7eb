"""What the library says of followed files."""

from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted


class Followed(Struct):
    """A file or a folder that this machine follows, has offered to, or has stopped following."""

    name: str
    path: str
    kind: str
    """`rules`, `notes`, `team`, or `host` for all the notes that a host will keep."""
    state: str
    """`followed`, `offered` or `stopped`."""
    project_id: str | None
    memories: int
    problems: tuple[str, ...]


class Stopped(Struct):
    names: tuple[str, ...]
    ended: tuple[int, ...]

    def __str__(self) -> str:
        ended = counted(len(self.ended), "memory", "memories")
        return f"stopped following {one_line(', '.join(self.names), 500)}; {ended} ended, and no file was changed"

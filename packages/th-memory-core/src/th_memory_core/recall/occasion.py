"""The moment at which a hook may speak, and which memories it may speak of."""

from __future__ import annotations

from th_memory_core.retrieval import bitslices, facets, postings
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


class Occasion(Struct):
    host: str = ""
    root: str = ""
    """The top folder of the working tree."""
    folder: str = ""
    """Where the session runs, from `root`, with forward slashes."""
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
    check: str = ""
    """The request to the agent that will follow the wrapper. It gets its room, and the memories that it may concern."""
    handoff: tuple[str, ...] = ()
    """Lines to end with."""


def withheld(store: Store, occasion: Occasion) -> int:
    """Return the set of memories that are never volunteered: untrusted, tentative, or in the host's own rule files."""
    members = 0
    for found in postings.bitmaps(store, (facets.UNTRUSTED, facets.TENTATIVE)).values():
        members |= found
    if source_files := store.column("SELECT DISTINCT source_file FROM memories WHERE source_file IS NOT NULL"):
        from th_memory_core.recall.rule_files import is_loaded_by

        loaded = [path for path in source_files if is_loaded_by(occasion.host, path, occasion.root)]
        sql = "SELECT id FROM memories WHERE source_file IN (SELECT value FROM json_each(?))"
        members |= bitslices.as_set(store.column(sql, (loaded,)))
    return members

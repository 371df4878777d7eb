"""What the server and the command line need to offer the methods of `Memory`. It is not public."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from th_memory_core.calls.validation import error_line, expectation, json_schema, parameters, validated
from th_memory_core.distill.reflection import conversation, launchers
from th_memory_core.domain.arguments import (
    MAX_ID,
    MAX_INLINE_BYTES,
    MAX_METADATA_BYTES,
    MEMORY_TYPES,
    RELATIONS,
    STATUSES,
)
from th_memory_core.domain.record import PINNED_IMPORTANCE
from th_memory_core.domain.rendering import outdated_mark
from th_memory_core.domain.results import as_json, camel_case
from th_memory_core.files.host_files import personal_rules, project_rules
from th_memory_core.history.exchanges import FIRST_ID as FIRST_EXCHANGE_ID
from th_memory_core.history.interactions import label
from th_memory_core.memory import Memory
from th_memory_core.recall.highlights import highlight
from th_memory_core.text.templates import CATEGORIES

__all__ = [
    "CATEGORIES",
    "FIRST_EXCHANGE_ID",
    "FIRST_LOG_ID",
    "MAX_ID",
    "MAX_INLINE_BYTES",
    "MAX_METADATA_BYTES",
    "MEMORY_TYPES",
    "PINNED_IMPORTANCE",
    "REFLECTING_HOSTS",
    "RELATIONS",
    "STATUSES",
    "ServedMemory",
    "as_json",
    "camel_case",
    "error_line",
    "expectation",
    "highlight",
    "json_schema",
    "outdated_mark",
    "parameters",
    "personal_rules",
    "project_rules",
    "store_for",
]

REFLECTING_HOSTS = tuple(launchers.LAUNCHERS)
FIRST_LOG_ID = 1_000_000_001
"""Memories have lower ids, and interactions and exchanges these."""


class ServedMemory(Memory):
    """The calls are an agent's. Outside a repository, they concern the conversation that hooks last saw.

    `is_cancelled` is asked, in the calling thread, while a call waits for another process's lock. True ends the wait.
    """

    def __init__(
        self, path: str | None, *, directory: str | None, is_cancelled: Callable[[], bool] = lambda: False
    ) -> None:
        super().__init__(path, directory=directory)
        self._handle.is_server = True
        self._handle.is_cancelled = is_cancelled

    @contextmanager
    def in_conversation(self, session_id: str | None) -> Iterator[None]:
        """Credit the block's saves to the session that the host's hooks know by this id. One block at a time."""
        self._handle.conversation = label(session_id)
        try:
            yield
        finally:
            self._handle.conversation = None

    @validated
    def reflection_prompt(self) -> str:
        """Return this project's next batch of unread prompts, with instructions for an agent that has our tools."""
        store, project_id = self._handle.drain_spool(), self._handle.current_project()
        with store.reading():
            return conversation.next_request(store, project_id)


def store_for(path: str) -> str:
    """Return the file that is the store for `path`, which differs for a database of the Node version."""
    from th_memory_core.transfer import node_db

    return node_db.store_for(path)

"""`Memory` as the MCP server needs it. This is no part of the public interface."""

from collections.abc import Callable

from th_memory_core.api.facade import validated
from th_memory_core.distill.reflection import conversation
from th_memory_core.memory import Memory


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

    @validated
    def reflection_prompt(self) -> str:
        """Return this project's next batch of unread prompts, with instructions for an agent that has our tools."""
        store, project_id = self._handle.drain_spool(), self._handle.current_project()
        with store.reading():
            return conversation.next_request(store, project_id)

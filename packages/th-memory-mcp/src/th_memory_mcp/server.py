"""The MCP server: tools, prompts and the profile resource over one `Memory`."""

import logging
from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp import types
from mcp.server import MCPServer

from th_memory_core import Memory, ThMemoryError, __version__
from th_memory_core.api import error_line
from th_memory_core.errors import ArgumentError
from th_memory_mcp import catalogue

_log = logging.getLogger(__name__)


class MemoryServer(MCPServer[None]):
    """Dispatches tools itself, because the SDK ignores misspelt arguments and parses text that looks like JSON."""

    def __init__(self, memory: Memory) -> None:
        super().__init__("th-memory-mcp", instructions=catalogue.INSTRUCTIONS, version=__version__, log_level="WARNING")
        self._memory = memory
        self._tools = {tool.name: tool for tool in catalogue.TOOLS}

        @self.prompt(description="Read recent interactions and save what will last")
        def smart_distill() -> str:
            return catalogue.SMART_DISTILL

        @self.prompt(description="Go through open conflicts and newly captured memories")
        def review_conflicts() -> str:
            return f"{catalogue.REVIEW_CONFLICTS}\n{self._answer(memory.review)[0]}"

        @self.resource("memory://profile", description="The user's habits, preferences and latest lessons")
        def profile() -> str:
            return self._answer(memory.profile)[0]

    async def list_tools(self) -> list[types.Tool]:
        return [tool.listing() for tool in self._tools.values()]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> types.CallToolResult:
        tool = self._tools.get(name)

        def run() -> str:
            if tool is None:
                raise ArgumentError(f"unknown tool {name[:50]!r}; use one of {', '.join(self._tools)}")
            return tool.call(self._memory, arguments)

        text, failed = await to_thread.run_sync(self._answer, run, tool.spell if tool else str)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _answer(self, call: Callable[[], object], spell: Callable[[str], str] = str) -> tuple[str, bool]:
        """Return the reply and whether it is an error."""
        try:
            reply = str(call())
        except ThMemoryError as error:
            return f"error: {error_line(error, spell)}", True
        except Exception as error:
            # Only the type: the message could quote the user's text.
            _log.error("a call failed with %s", type(error).__name__)
            return f"error: th-memory hit an unexpected {type(error).__name__}; run `th-memory doctor`", True
        return "\n".join([reply, *(f"notice: {notice}" for notice in self._memory.take_notices())]), False

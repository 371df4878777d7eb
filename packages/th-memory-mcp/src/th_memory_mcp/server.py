"""The MCP server: tools, prompts and the profile resource over one `Memory`."""

import io
import json
import logging
from asyncio import CancelledError
from collections.abc import Callable, Mapping
from typing import Any, TextIO, cast

import anyio
from anyio import from_thread, to_thread
from mcp import types
from mcp.server import MCPServer
from mcp.server.stdio import stdio_server
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from th_memory_core import ThMemoryError, __version__, debug_log
from th_memory_core.api import ServedMemory, error_line
from th_memory_core.errors import ArgumentError
from th_memory_mcp import catalogue, recording
from th_memory_mcp.relay import Relay

_log = logging.getLogger(__name__)


def is_cancelled() -> bool:
    """Whether the host has given up on the request that this thread works for."""
    try:
        from_thread.check_cancelled()
    except CancelledError:
        return True
    except RuntimeError:  # Not a worker thread.
        pass
    return False


def _conversation(meta: Mapping[str, Any] | None) -> str | None:
    """Codex and OpenCode 2 name it in each call, by the id that hooks get. Others' variables go stale after /clear."""
    if not meta:
        return None
    named = meta.get("sessionId" if "x-codex-turn-metadata" in meta else "ai.opencode/sessionID")
    return named if isinstance(named, str) else None


class _Flushed(anyio.AsyncFile[str]):
    """Spares each reply two trips to a worker thread. While the host reads no replies, there is nothing else to do."""

    async def write(self, b: Any) -> int:
        return self.wrapped.write(b)

    async def flush(self) -> None:
        """The relay flushes as it writes."""


class MemoryServer(MCPServer[None]):
    """Dispatches tools itself, because the SDK ignores misspelt arguments and parses text that looks like JSON."""

    def __init__(self, memory: ServedMemory) -> None:
        # Our lists never change, and a host that subscribes to them waits for the SDK before it asks for the tools.
        super().__init__(
            "th-memory-mcp",
            instructions=catalogue.INSTRUCTIONS,
            version=__version__,
            log_level="WARNING",
            subscriptions=False,
        )
        self._memory = memory
        self._tools = {tool.name: tool for tool in catalogue.TOOLS}
        # Calls wait for their turn here, in order, where a cancelled one can still be dropped.
        self._turn = anyio.CapacityLimiter(1)

        @self.prompt(description="Read your unread prompts and save what will last")
        def smart_distill() -> str:
            return self._answer(memory.reflection_prompt)[0]

        @self.prompt(description="Go through open conflicts and newly captured memories")
        def review_conflicts() -> str:
            return f"{catalogue.REVIEW_CONFLICTS}\n{self._answer(memory.review)[0]}"

        @self.resource("memory://profile", description="The user's habits, preferences and latest lessons")
        def profile() -> str:
            return self._answer(memory.profile)[0]

    def serve(self, relay: Relay) -> None:
        async def connection() -> None:
            file, server = _Flushed(cast(TextIO, relay)), self._lowlevel_server
            async with stdio_server(file, file) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

        anyio.run(connection)

    def record(self) -> recording.Replies:
        """Ask ourselves, in each version of the protocol, what hosts ask first."""
        results = {}
        for version in (*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS):
            requests = recording.requests(version, stateless=version in MODERN_PROTOCOL_VERSIONS)
            output = io.BytesIO()
            relay = Relay(io.BytesIO("\n".join(map(json.dumps, requests)).encode()), output, {})
            relay.listen()
            self.serve(relay)
            replies = {reply.get("id"): reply for reply in map(json.loads, output.getvalue().splitlines())}
            for request in requests:
                if (key := recording.key(request, requests[0])) and "result" in replies.get(request["id"], ()):
                    results[key] = replies[request["id"]]["result"]
        return results

    async def list_tools(self) -> list[types.Tool]:
        return [tool.listing() for tool in self._tools.values()]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> types.CallToolResult:
        tool, conversation = self._tools.get(name), _conversation(context and context.request_context.meta)

        def run() -> object:
            with debug_log.entry("server", self._memory.path, conversation=conversation) as entry:
                if tool is None:
                    raise ArgumentError(f"unknown tool {name[:50]!r}; use one of {', '.join(self._tools)}")
                entry.note(tool=tool.name)
                given = tool.given(arguments)
                entry.note(arguments=[tool.spell(parameter) for parameter in given])
                with self._memory.in_conversation(conversation):
                    result = getattr(self._memory, tool.method)(**given)
                entry.note(result=result)
                return result

        text, failed = await to_thread.run_sync(self._answer, run, tool.spell if tool else str, limiter=self._turn)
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

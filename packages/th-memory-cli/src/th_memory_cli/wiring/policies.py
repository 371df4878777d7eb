"""The file of our own with which Gemini CLI's policy engine lets the agent call our harmless tools."""

import json
import tomllib
from collections.abc import Iterable

from th_memory_cli.wiring.programs import SERVER_NAME
from th_memory_cli.wiring.tool_lists import HARMLESS_TOOLS

_HEADING = b"# Written by `th-memory setup`, and deleted by `th-memory setup --remove`."
# The rank that Gemini CLI gives to `tools.allowed`, so that the user's own rules win and lose as they did.
_PRIORITY = 300


def render(tools: Iterable[str]) -> bytes:
    names = json.dumps(sorted(set(tools), key=HARMLESS_TOOLS.index))
    rule = f'[[rule]]\nmcpName = "{SERVER_NAME}"\ntoolName = {names}\ndecision = "allow"\npriority = {_PRIORITY}\n'
    return _HEADING + b"\n" + rule.encode()


def tools_in(content: bytes | None) -> list[str] | None:
    """Return None for a file that is not as we would write it, which makes it the user's."""
    if content is None:
        return []
    try:
        tools = list(tomllib.loads(content.decode())["rule"][0]["toolName"])
        return tools if render(tools) == content.replace(b"\r\n", b"\n") else None
    except (ValueError, LookupError, TypeError):
        return None

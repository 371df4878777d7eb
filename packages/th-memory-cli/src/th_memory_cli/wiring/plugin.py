"""The OpenCode plugin, which is installed as a copy with the hook's command line written into it."""

import json
import re
from importlib import resources

_COMMAND = re.compile(r"^(const HOOK: string\[\] = )(\[.*\])", re.MULTILINE)


def render(hook_argv: list[str]) -> bytes:
    source = resources.files("th_memory_hooks").joinpath("opencode-plugin.ts").read_text(encoding="utf-8")
    return _COMMAND.sub(lambda line: line[1] + json.dumps(hook_argv), source).encode()


def hook_argv_in(content: bytes) -> list[str] | None:
    """Return None for a file that is not our plugin."""
    line = _COMMAND.search(content.decode(errors="replace"))
    try:
        return [str(word) for word in json.loads(line[2])] if line else None
    except ValueError:
        return None

"""What happened in a conversation, in our own terms, and how to read it from the payloads that most hosts share.

A reader returns None for an event that is none of our business.
"""

from __future__ import annotations

from th_memory_core.struct import Struct
from th_memory_hooks.payload import UnreadablePayloadError, field, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from th_memory_hooks.payload import Payload

OWN_TOOLS = (
    *("remember", "recall", "get_profile", "save_lesson", "search_history", "forget", "memory_stats"),
    *("get_recent_interactions", "export_memory", "get_context", "consolidate", "link_memory", "merge_memory"),
    *("update_memory", "import_memory", "extract_memories"),
)
# The arguments that say what a tool call was about, most telling first. Results and file contents are never kept.
SUBJECT_ARGUMENTS = ("command", "cmd", "file_path", "filePath", "absolute_path", "pattern", "path", "url", "query")
# Programs that run the one which their arguments name.
LAUNCHERS = ("uv", "uvx", "pipx", "poetry", "env", "sudo", "time", "timeout", "xargs")

# Hosts mix these blocks into what they call the user's prompt.
HOST_TAGS = (
    *("system-reminder", "hook_context", "session_context", "environment_context", "user_instructions"),
    *("qwen:user-prompt-submit-context", "ide_opened_file", "ide_selection", "ide_diagnostics"),
)
# A prompt that starts like this was written by the host from end to end.
HOST_NOTICES = (
    *("<task-notification", "<subagent_notification", "<teammate-message", "<turn_aborted", "<user_shell_command"),
    *("<command-", "<local-command-", "<bash-", "<state_snapshot"),
    *(f"<{tag}>" for tag in HOST_TAGS),  # Still there, so cut off before its end.
    *("[Request interrupted by user", "[SYSTEM NOTIFICATION", "Stop hook feedback:"),
    *("This session is being continued from a previous conversation", "Caveat: The messages below were generated"),
)
# Qwen Code and Gemini CLI append the files that the user named with `@`.
ATTACHED_FILES = "--- Content from referenced files ---"


class Event(Struct):
    moment: Literal["start", "resume", "subagent", "prompt", "success", "failure", "end"]
    text: str = ""
    """What the user typed, or the error of a tool."""
    tool: str = ""
    subject: str = ""
    """The command, file or query that the tool was given."""
    id: str | None = None
    inject: bool = True
    """Whether the host passes our reply to this event on to the model."""


def start(payload: Payload) -> Event:
    return Event(moment="resume" if payload.get("source") == "resume" else "start")


def compacted_silently(_: Payload) -> Event:
    """The model lost its context, and the host gives us no way to answer just now."""
    return Event(moment="start", inject=False)


def subagent(_: Payload) -> Event:
    return Event(moment="subagent")


def end(_: Payload) -> Event:
    return Event(moment="end")


def prompt(payload: Payload, key: str = "prompt") -> Event | None:
    if not isinstance(payload.get(key), str):
        raise UnreadablePayloadError(f'a prompt event has no text under "{key}"')
    words = typed(payload[key])
    # A subagent's prompt was written by the model. Prompt and turn ids are no use as event ids: a message that is
    # sent while the agent works shares them with the one before.
    return Event(moment="prompt", text=words) if words and not payload.get("agent_id") else None


def success(payload: Payload) -> Event | None:
    return tool_call(payload, error=None)


def failure(payload: Payload) -> Event | None:
    return None if payload.get("is_interrupt") else tool_call(payload, error=text(payload, "error"))


def tool_call(payload: Payload, *, error: str | None) -> Event | None:
    tool = text(payload, "tool_name")
    if not tool:
        raise UnreadablePayloadError('a tool event has no "tool_name"')
    arguments = field(payload, "tool_input")
    subject = next(filter(None, (text(arguments, name) for name in SUBJECT_ARGUMENTS)), "")
    if _is_own_tool(tool) or _runs_own_cli(text(arguments, "command") or text(arguments, "cmd")):
        return None
    return Event(
        moment="success" if error is None else "failure",
        tool=tool,
        subject=subject,
        text=error or "",
        id=text(payload, "tool_use_id") or None,
    )


def typed(prompt: str) -> str:
    """Return the part of a prompt that the user wrote."""
    if "<" in prompt:
        for tag in HOST_TAGS:
            before, *blocks = prompt.split(f"<{tag}>")
            prompt = before + "".join(_after_block(block, tag) for block in blocks)
    prompt = prompt.partition(ATTACHED_FILES)[0].strip()
    return "" if prompt.startswith(HOST_NOTICES) else prompt


def _after_block(block: str, tag: str) -> str:
    _, closed, rest = block.partition(f"</{tag}>")
    return rest if closed else f"<{tag}>{block}"  # Never closed: the user merely mentions the tag.


def _is_own_tool(tool: str) -> bool:
    """Users name the server as they please, and each host joins that name to the tool's in its own way."""
    return any(tool.endswith(own) and not tool.removesuffix(own)[-1:].isalnum() for own in OWN_TOOLS)


def _runs_own_cli(command: str) -> bool:
    if "th-memory" not in command:
        return False
    for step in command.translate(dict.fromkeys(map(ord, "&|;("), "\n")).splitlines():
        program, *arguments = [word.strip("\"'") for word in step.split() if "=" not in word] or [""]
        if program.endswith(("th-memory", "th-memory.exe")) or (program in LAUNCHERS and "th-memory" in arguments):
            return True
    return False

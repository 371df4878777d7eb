"""What happened in a conversation, in our own terms, and how to read it from the payloads that most hosts share.

A reader returns None for an event that is none of our business.
"""

from __future__ import annotations

from th_memory_core.hosts import HOSTS
from th_memory_core.struct import Struct
from th_memory_hooks.payload import UnreadablePayloadError, file_head, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from th_memory_core.hook import ToolCall
    from th_memory_hooks.payload import Payload

PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt")
# Hosts mix these blocks into what they call the user's prompt.
HOST_TAGS = (
    *("system-reminder", "hook_context", "session_context", "environment_context", "user_instructions"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics"),
)
# These bring news of the work in hand, and so do not begin another turn.
WORK_NOTICES = (
    *("<task-notification", "<subagent_notification", "<teammate-message", "<agent-message", "<system_notification"),
    *("[SYSTEM NOTIFICATION", "Briefly inform the user about the task result", "Perform any necessary follow-up act"),
)
# A prompt that starts like this was written from end to end by the host, another agent or a plugin.
HOST_NOTICES = (
    *WORK_NOTICES,
    *("<turn_aborted", "<user_shell_command", "<cross-session-message", "Another Claude session sent a message"),
    *("[SYSTEM DIRECTIVE", "[SYSTEM REMINDER", "<hook_prompt"),
    *("<command-", "<local-command-", "<bash-", "<state_snapshot"),
    *(f"<{tag}>" for tag in HOST_TAGS),  # Still there, so cut off before its end.
    *("[Request interrupted by user", "Stop hook feedback:"),
    *("This session is being continued from a previous conversation", "Caveat: The messages below were generated"),
)
# With this, a popular OpenCode plugin signs the prompts that it sends in the user's name.
PLUGIN_MARK = "<!-- OMO_INTERNAL_INITIATOR -->"
# Some hosts append the files that the user named with `@`.
ATTACHED_FILES = "--- Content from referenced files ---"
# How Codex, and how Claude Code and Qwen Code, name a fork's parent at the start of its transcript.
BEFORE_PARENT, TRANSCRIPT_HEAD_BYTES = ('"forked_from_id":"', '"forkedFrom":{"sessionId":"'), 1 << 18
# What people type on a command line is about this long at most, and they speak of themselves in it.
MAX_HEADLESS_CHARACTERS = 500
PERSONAL_WORDS = ("i", "i'm", "i'd", "my", "we", "our", "remember")
PERSONAL_SIGNS = ("ฉัน", "ผม", "เรา", "จำไว้", "我", "记住")


class Fork(Struct):
    """What the host says of the conversation that this one may be a copy of."""

    parent_id: str = ""
    idle_s: float | None = None
    """How long ago its agent last answered."""


class Event(Struct):
    moment: Literal[
        "start",
        "resume",
        "subagent",
        "prompt",
        "other_prompt",
        "before_tool",
        "after_tool",
        "own_tool",
        "turn_end",
        "end",
    ]
    text: str = ""
    """What the user typed, the agent's last answer, or the reply of our own tool."""
    listing: str = ""
    """The reply of our own tool, if that only lists memories."""
    author: Literal["user", "program", "unknown"] = "user"
    id: str | None = None
    """A prompt's."""
    maybe_scheduled: bool = False
    """The host does not say whether the agent scheduled this prompt."""
    scheduled: tuple[str, ...] | None = None
    """At a turn's end, the prompts that the agent has set to come later, if the host says."""
    call: ToolCall | None = None
    error: str | None = None
    """None if the call succeeded."""
    exit_status: int | None = None
    fork: Fork | None = None
    agent_type: str = ""
    """That of the subagent which is about to start, if the payload is its parent's."""
    may_brief: bool = False
    """The call may be the first of a subagent whose start could not bring it the briefing."""
    inject: bool = True
    """Whether the host passes our reply to this event on to the model."""


def start(payload: Payload) -> Event:
    if payload.get("source") not in ("resume", "fork"):
        return Event(moment="start", fork=Fork() if payload.get("is_fork") is True else None)
    head = file_head(text(payload, "transcript_path"), TRANSCRIPT_HEAD_BYTES).decode(errors="replace")
    parent_id = next((head.partition(sign)[2].partition('"')[0] for sign in BEFORE_PARENT if sign in head), "")
    idle_s = payload.get("seconds_since_last_response")
    fork = Fork(parent_id=parent_id, idle_s=idle_s if isinstance(idle_s, int | float) else None)
    return Event(moment="resume", fork=fork)  # Some hosts resume under a new id.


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


def other_prompt(host: str, name: str, payload: Payload) -> Event | None:
    """Read a prompt that its host's reader passed over, such as a slash command, a picture or a scheduled one."""
    words = text(payload, "prompt").lstrip()
    if name not in PROMPT_EVENTS or payload.get("agent_id") or words.startswith(WORK_NOTICES):
        return None
    is_continued = HOSTS[host].prompts_after_tools and not (words or "submitted_prompt" in payload)
    return None if is_continued else Event(moment="other_prompt")


def turn_end(payload: Payload, key: str = "last_assistant_message") -> Event | None:
    return None if payload.get("agent_id") else Event(moment="turn_end", text=text(payload, key))


def headless_author(prompt: str) -> Literal["user", "unknown"]:
    """Say who wrote a prompt that came from a command line or an SDK, which both people and scripts use."""
    if len(prompt) > MAX_HEADLESS_CHARACTERS:
        return "unknown"
    is_one_sentence = "\n" not in prompt and ". " not in prompt
    is_personal = any(word in PERSONAL_WORDS for word in prompt.lower().split()) or any(
        sign in prompt for sign in PERSONAL_SIGNS
    )
    return "user" if is_one_sentence or is_personal else "unknown"


def typed(prompt: str) -> str:
    """Return the part of a prompt that the user wrote."""
    if "<" in prompt:
        for tag in HOST_TAGS:
            prompt = without_blocks(prompt, tag)
    prompt = prompt.partition(ATTACHED_FILES)[0].strip()
    return "" if prompt.startswith(HOST_NOTICES) or PLUGIN_MARK in prompt else prompt


def without_blocks(prompt: str, tag: str) -> str:
    before, *blocks = prompt.split(f"<{tag}>")
    return before + "".join(_after_block(block, tag) for block in blocks)


def _after_block(block: str, tag: str) -> str:
    _, closed, rest = block.partition(f"</{tag}>")
    return rest if closed else f"<{tag}>{block}"  # Never closed: the user merely mentions the tag.

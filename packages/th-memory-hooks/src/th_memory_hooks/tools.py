"""Reading the events around a tool call. Patches, file contents and other tools' results are never passed on."""

from __future__ import annotations

from th_memory_hooks.events import Event
from th_memory_hooks.payload import CUT, UnreadablePayloadError, field, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.hook import ToolCall
    from th_memory_hooks.payload import Payload

OWN_TOOLS = (
    *("remember", "recall", "get_profile", "save_lesson", "search_history", "forget", "memory_stats"),
    *("get_recent_interactions", "export_memory", "get_context", "consolidate", "link_memory", "merge_memory"),
    *("update_memory", "import_memory", "extract_memories"),
)
# The reply of any other may only quote a save.
SAVING_TOOLS = ("remember", "save_lesson", "update_memory")
LISTING_TOOLS = ("recall", "get_context", "get_profile")
RESULT_FIELDS = ("tool_response", "tool_result", "tool_output", "error")
# Of each end of a result. Our command may come before or after another that prints much.
REPLY_END_CHARACTERS = 10_000
# The hosts' own tools, in lower case.
SHELLS = ("bash", "powershell", "shell", "run_shell_command", "run_in_terminal", "monitor")
EDITORS = (
    *("edit", "multiedit", "write", "delete", "notebookedit", "notebook_edit", "replace", "write_file"),
    *("apply_patch", "patch", "create_file", "replace_string_in_file", "insert_edit_into_file"),
    *("create", "strreplace", "applypatch", "editnotebook", "multi_replace_string_in_file"),
)
READERS = ("read", "read_file")
# They show the user a plan or a closing report, which the agent does not repeat in a message.
PRESENTERS = ("exitplanmode", "exit_plan_mode", "createplan", "task_complete")
FILE_ARGUMENTS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_notebook", "path")
FOLDER_ARGUMENTS = ("workdir", "dir_path", "directory", "cwd", "working_directory")
# What says what any other call was about, most telling first.
SUBJECT_ARGUMENTS = ("command", "cmd", "file_path", "filePath", "pattern", "path", "url", "query")
PATCH_ARGUMENTS = ("command", "input", "patch", "patchText")
PATCH_START, PATCH_END = "*** Begin Patch", "*** End Patch"
PATCHED_FILE = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def before(payload: Payload) -> Event | None:
    """Some hosts ignore the matcher, and send every tool's calls."""
    call = _call(payload)
    return Event(moment="before_tool", call=call) if call.command or call.edits else None


def success(payload: Payload) -> Event | None:
    return after(payload, error=None)


def failure(payload: Payload, exit_status: int | None = None) -> Event | None:
    return (
        None if payload.get("is_interrupt") else after(payload, error=text(payload, "error"), exit_status=exit_status)
    )


def after(payload: Payload, *, error: str | None, exit_status: int | None = None) -> Event:
    call = _call(payload)
    if _is_own_tool(call.tool, failed=error is not None) or runs_own_cli(call.command):
        may_write = call.command or call.tool.endswith((*SAVING_TOOLS, "forget"))
        listing = _reply(payload) if call.tool.endswith(LISTING_TOOLS) else ""
        return Event(moment="own_tool", text=_reply(payload) if may_write else "", listing=listing)
    return Event(moment="after_tool", call=call, error=error, exit_status=exit_status)


def exit_status(written: object) -> int | None:
    """Read a number, or the one that starts a text."""
    if isinstance(written, str):
        word = written.partition("\n")[0].strip()
        written = int(word) if len(word) <= 11 and word.removeprefix("-").isdecimal() else None
    return written if type(written) is int and abs(written) < 1 << 32 else None


def _call(payload: Payload) -> ToolCall:
    from th_memory_core.hook import ToolCall  # Here, so that an event which we ignore does not pay for it.

    tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
    if not tool:
        raise UnreadablePayloadError('a tool event has no "tool_name"')
    kind, call = tool.lower(), ToolCall(tool=tool, id=text(payload, "tool_use_id") or None)
    if kind in SHELLS:
        command = command_in(arguments)
        call = call.replace(command=command, folder=folder_in(arguments), is_cut=CUT in command)
        return call.replace(command=patch[0], paths=patch[1], edits=True) if (patch := shell_patch(command)) else call
    if kind in EDITORS or kind in READERS:
        is_cut = not _first(arguments, FILE_ARGUMENTS) and CUT in _patch_in(arguments)
        return call.replace(paths=files_in(arguments), edits=kind in EDITORS, is_cut=is_cut)
    return call.replace(subject=_first(arguments, SUBJECT_ARGUMENTS))


def command_in(arguments: object) -> str:
    return _first(arguments, ("command", "cmd")) or _joined(field(arguments, "command"))


def folder_in(arguments: object) -> str:
    return _first(arguments, FOLDER_ARGUMENTS)


def files_in(arguments: object) -> tuple[str, ...]:
    """Return those that the call of an editor or a reader names."""
    if file := _first(arguments, FILE_ARGUMENTS):
        return (file,)
    if isinstance(edits := field(arguments, "replacements"), list):
        return tuple(filter(None, (text(edit, "filePath") for edit in edits)))
    return _patched_files(_patch_in(arguments))


def shell_patch(command: str) -> tuple[str, tuple[str, ...]] | None:
    """If a command applies patches, return it without them, and their files."""
    head, *patches = command.split(PATCH_START)
    if not (patches and "apply_patch" in head):
        return None
    tails = (patch.rpartition(PATCH_END)[2] for patch in patches if PATCH_END in patch)
    return head + "".join(tails), _patched_files(command)


def presented(tool: str, arguments: object) -> str:
    """Return the words that a call shows the user as the agent's own."""
    return _first(arguments, ("plan", "summary")) if tool.lower() in PRESENTERS else ""


def _patch_in(arguments: object) -> str:
    return text(arguments) or _first(arguments, PATCH_ARGUMENTS)


def _reply(payload: Payload) -> str:
    """Return all the text in a call's result, which each host nests in its own way."""
    texts, nested = [], [payload.get(name) for name in RESULT_FIELDS]
    for value in nested:
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, dict | list):
            nested += value.values() if isinstance(value, dict) else value
    reply, end = "\n".join(texts), REPLY_END_CHARACTERS
    return reply if len(reply) <= 2 * end else f"{reply[:end]}\n{reply[-end:]}"


def _first(arguments: object, names: tuple[str, ...]) -> str:
    if isinstance(arguments, dict):
        for name in names:
            if name in arguments and (found := text(arguments, name)):
                return found
    return ""


def _joined(argv: object) -> str:
    """Write a command that was given as a list of words as a line."""
    words = argv if isinstance(argv, list) else ()
    return " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in words)


def _patched_files(patch: str) -> tuple[str, ...]:
    headers = (line for line in patch.split("\n") if line.startswith(PATCHED_FILE))
    return tuple(dict.fromkeys(header.partition(": ")[2].strip() for header in headers))


def _is_own_tool(tool: str, *, failed: bool) -> bool:
    """Users name the server as they please, and each host joins that name to the tool's in its own way.

    Another server may have a `get_profile` too. Missing its success costs nothing, but a failure may have a lesson.
    """
    for own in OWN_TOOLS:
        if tool.endswith(own) and not (server := tool.removesuffix(own).lower())[-1:].isalnum():
            return not failed or "mem" in server or server in ("", "mcp:")
    return False


def runs_own_cli(command: str) -> bool:
    if "th-memory" not in command:
        return False
    from th_memory_core.text.commands import commands_in

    return any(found.program == "th-memory" for found in commands_in(command))

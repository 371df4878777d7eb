"""Stopping a command or an edit that a memory forbids. A guard stops forgetfulness, so a retry passes."""

from __future__ import annotations

import os
import zlib

from th_memory_core.capture import tool_calls
from th_memory_core.context.reply import Reply
from th_memory_core.domain import rendering
from th_memory_core.history import hook_activity, sessions
from th_memory_core.schema.scopes import VISIBLE
from th_memory_core.schema.store import split_list
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.capture.tool_calls import ToolCall
    from th_memory_core.schema.store import Store

_EDIT = "edit:"
_MAX_REASONS = 3
_REASON_CHARACTERS = 500
_NOTICE_CHARACTERS = 120


def judge(hook: HookContext, store: Store, call: ToolCall) -> Reply:
    """Raises `StoreError` if it cannot note a stop, for the retry would then be stopped too."""
    if not (rules := _rules_broken(hook, store, call)):
        return Reply()
    checksum = zlib.crc32(" ".join((*call.command.split(), *call.paths)).encode(errors="replace"))
    with store.writing():
        is_retry = not sessions.note_stop(store, hook.session_id, checksum)
        hook_activity.add(store, {"calls_stopped": not is_retry})
    if is_retry:
        named = "; ".join(f"#{memory_id} {one_line(text, _NOTICE_CHARACTERS)}" for memory_id, text in rules)
        return Reply(notice=f"th-memory: the agent repeated a stopped call, which now goes through despite {named}")
    reasons = rendering.wrap(f"[{memory_id}] {one_line(text, _REASON_CHARACTERS)}" for memory_id, text in rules)
    return Reply(
        refusal=f"th-memory stopped this call, because it goes against the user's own rule.\n{reasons}\n"
        "Keep to the rule, or ask the user. Only if they asked for exactly this, or the rule does not apply, "
        "repeat the same call: it will then go through, and they will be told."
    )


def _rules_broken(hook: HookContext, store: Store, call: ToolCall) -> list[tuple[int, str]]:
    """Patterns come first: compiling the SQL for what holds here takes longer than ruling them all out."""
    with store.reading():
        guards = store.rows("SELECT id, blocks FROM memories INDEXED BY memories_with_blocks WHERE blocks IS NOT NULL")
        if not (broken := _broken(hook, call, {memory_id: split_list(blocks) for memory_id, blocks in guards})):
            return []
        return store.rows(
            f"""SELECT id, content FROM memories m WHERE id IN (SELECT value FROM json_each(:ids))
                AND trusted AND NOT tentative AND {VISIBLE} ORDER BY id LIMIT {_MAX_REASONS}""",
            hook.read_filter(store).bindings(ids=list(broken)),
        )


def _broken(hook: HookContext, call: ToolCall, guards: dict[int, tuple[str, ...]]) -> set[int]:
    patterns = {pattern for blocks in guards.values() for pattern in blocks}
    on_edits = {pattern for pattern in patterns if pattern.startswith(_EDIT)}
    broken = _by_command(hook, call, guards, patterns - on_edits)
    if on_edits and (edited := hook.in_project(tool_calls.files_of(call, hook.host)[1])):
        from th_memory_core.repository import path_patterns

        folders = {path for path in edited if os.path.isdir(os.path.join(hook.root or "", path))}
        for memory_id, blocks in guards.items():
            globs = [pattern.removeprefix(_EDIT).strip() for pattern in blocks if pattern in on_edits]
            if any(path_patterns.matches(globs, path, is_folder=path in folders) for path in edited):
                broken.add(memory_id)
    return broken


def _by_command(hook: HookContext, call: ToolCall, guards: dict[int, tuple[str, ...]], patterns: set[str]) -> set[int]:
    # Most lines share no word with any pattern, and need no parsing.
    line = call.command.lower()
    possible = {pattern for pattern in patterns if any(word in line for word in tool_calls.bare_words(pattern))}
    if not possible:
        return set()
    from th_memory_core.text import commands

    found = tool_calls.commands_of(call, hook.host)
    matched = {pattern for pattern in possible if commands.matches(pattern, found)}
    return {memory_id for memory_id, blocks in guards.items() if matched.intersection(blocks)}

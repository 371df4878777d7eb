"""One of a host's files as it is being read, and the events that core learns from it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from th_memory_core import PastEvent, times
from th_memory_core.redaction import has_private
from th_memory_core.text.cleaning import well_formed
from th_memory_hooks import events, tools
from th_memory_hooks.transcripts import files

Events = tuple[PastEvent, ...]


class Transcript:
    """A reader keeps the attributes up to date. The methods return what happened there, if that is of use."""

    def __init__(self, host: str, path: Path, skipped: files.Skipped) -> None:
        self.host, self.path, self.skipped = host, path, skipped
        self.begin()

    def begin(self, session_id: str = "", directory: str = "") -> None:
        """Start the next of several conversations in one file."""
        self.session_id, self.directory, self.branch, self.headless = session_id, directory, "", False
        self.parent_id = ""
        self.at: object = None
        """As the host wrote it: ISO 8601 text, or milliseconds since 1970."""
        self._roots: dict[str, str] = {}
        self._is_private = self._lacks_prompt = False

    def lines(self, *keys: str) -> Iterator[files.Record]:
        return files.lines(self.path, self.skipped, *keys)

    def prompt(self, words: str, author: Literal["user", "unknown"] = "user") -> Events:
        if not (words := events.typed(words)):
            return ()
        self.note_private(words)
        if self.headless and author == "user":
            author = events.headless_author(words)
        found = self._event("prompt", words, author=author)
        self._lacks_prompt = not found  # Its answer must not pass for that of the one before.
        return found

    def note_private(self, words: str) -> None:
        """A fork has an id of its own, so core cannot know that its agent has read this."""
        self._is_private = self._is_private or has_private(words)

    def answer(self, words: str) -> Events:
        return self._event("answer", words) if words and not words.isspace() else ()

    def plan(self, tool: str, arguments: object) -> Events:
        """Take a call when it is made: the user has read the plan, even if they then turn it down."""
        return self.answer(tools.presented(tool, arguments))

    def call(self, tool: str, arguments: object, error: str | None) -> Events:
        """Take a call that has ended."""
        kind = tool.lower()
        if kind in tools.EDITORS:
            return self.edit(tools.files_in(arguments)) if error is None else ()
        command = tools.command_in(arguments) if kind in tools.SHELLS else ""
        if patch := tools.shell_patch(command):
            folder = os.path.join(tools.folder_in(arguments), _patched_in(patch[0]))
            return self.edit(os.path.join(folder, path) for path in patch[1]) if error is None else ()
        return self._event("command", command, error=error) if command and not tools.runs_own_cli(command) else ()

    def edit(self, paths: Iterable[str]) -> Events:
        return self._event("edit", "", paths=tuple(map(well_formed, paths)))

    def _event(self, kind: Literal["prompt", "answer", "command", "edit"], text: str, **more: Any) -> Events:
        if kind != "prompt" and (self._is_private or self._lacks_prompt):
            return ()
        if not (at := _instant(self.at)):
            self.skipped.lines += 1
            return ()
        # As it came, a damaged name could not even be looked up.
        session_id, directory = well_formed(self.session_id or self.path.stem), well_formed(self.directory)
        # Some hosts note where the agent's shell is. Where the conversation began names the project.
        root = self._roots.setdefault(session_id, directory)
        is_below = root and root != directory and directory.startswith((f"{root}/", f"{root}\\"))
        event = PastEvent(
            host=self.host,
            session_id=session_id,
            directory=directory or None,
            root=root if is_below else None,
            at=at,
            kind=kind,
            text=text,
            branch=None if self.branch in ("", "HEAD") else well_formed(self.branch),
            headless=self.headless,
            parent_id=well_formed(self.parent_id) or None,
            **more,
        )
        return (event,)


def _patched_in(command: str) -> str:
    from th_memory_core.text.commands import commands_in

    return next((found.folder for found in commands_in(command) if found.program == "apply_patch"), "")


def _instant(written: object) -> str | None:
    """Text is only checked. Core converts the few times that it keeps."""
    try:
        if isinstance(written, str):
            datetime.fromisoformat(written)
            return written
        return times.stamp(written / 1000) if isinstance(written, int | float) else None
    except (ValueError, OverflowError, OSError):
        return None

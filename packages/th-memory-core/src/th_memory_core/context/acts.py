"""What a tool call does, and which guards' patterns name that."""

from __future__ import annotations

import os
import time

from th_memory_core.capture import tool_calls
from th_memory_core.context import places
from th_memory_core.history.marks import checksum
from th_memory_core.repository import checkouts
from th_memory_core.repository.path_patterns import matches, whole_path
from th_memory_core.struct import Struct
from th_memory_core.text import commands
from th_memory_core.text.guard_patterns import EDIT, matching, meant_by, readings_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.capture.hook_context import Session
    from th_memory_core.capture.tool_calls import ToolCall
    from th_memory_core.text.commands import Command

_MAX_UPSTREAM = 10
_MAX_EDITED = 2000
# A host that gives up on a hook lets the call through. A usual line takes a thousandth of this.
_MAX_PROCESSOR_S = 2


class Act(Struct):
    """One thing that a call does: a command, or the edit of a file."""

    checksum: int
    trees: tuple[str | None, ...]
    """The working trees whose projects' guards concern it."""


class Acts:
    """What one call does."""

    def __init__(self, session: Session, call: ToolCall, top: str | None) -> None:
        self._call, self._top = call, top
        self._deadline = time.process_time() + _MAX_PROCESSOR_S
        self._directory = session.directory or top
        self._commands = tool_calls.commands_of(call, session.host) if call.command else []
        self._edited = tool_calls.files_of(call, session.host, self._commands, self._directory)[1]
        self.is_unread = call.is_cut or commands.UNREAD in self._commands or len(self._edited) > _MAX_EDITED
        self._whole = Act(checksum=checksum(call.command, call.paths), trees=(top,))

    def breaking(self, stored: dict[int, tuple[str, ...]]) -> dict[int, list[Act]]:
        """Return the acts that each guard names. What cannot be read whole may do anything."""
        guards = {key: [meant for pattern in own for meant in meant_by(pattern)] for key, own in stored.items()}
        patterns = {pattern for own in guards.values() for pattern in own}
        on_commands = [pattern for pattern in patterns if not pattern.startswith(EDIT)] if self._commands else []
        readings = list(self._readings(with_git=any("git" in pattern.lower() for pattern in on_commands)))
        hits = {pattern: matching(pattern, readings) for pattern in on_commands if self._goes_on()}
        edits = self._edits() if any(pattern.startswith(EDIT) for pattern in patterns) else []
        broken = {}
        for memory_id, own in guards.items():
            acts = [self._running(command) for pattern in own for command in hits.get(pattern, ()) if self._goes_on()]
            if (
                edits
                and self._goes_on()
                and (globs := [pattern[len(EDIT) :].strip() for pattern in own if pattern.startswith(EDIT)])
            ):
                acts += (act for act, path, is_folder in edits if matches(globs, path, is_folder=is_folder))
            if acts:
                broken[memory_id] = acts
        return broken if self._goes_on() else {memory_id: [self._whole] for memory_id in guards}

    def checksums(self) -> set[int]:
        run = {_checksum_of(command) for same in self._readings(with_git=True) for command in same}
        return {self._whole.checksum, *run, *(act.checksum for act, *_ in self._edits())}

    def _goes_on(self) -> bool:
        self.is_unread = self.is_unread or time.process_time() > self._deadline
        return not self.is_unread

    def _readings(self, *, with_git: bool) -> Iterator[list[Command]]:
        line = None
        for at, command in enumerate(self._commands):
            if not self._goes_on():
                return
            same = readings_of(command)
            if with_git and (line or command.program == "git"):
                from th_memory_core.repository.git_commands import Line

                line = line or Line(self._folder(""))
                same += line.readings(command, self._commands[at - min(command.upstream, _MAX_UPSTREAM) : at])
            yield same

    def _running(self, command: Command) -> Act:
        """The conversation's own guards hold wherever it runs a command."""
        tree = checkouts.working_tree(self._folder(command.folder))
        return Act(checksum=_checksum_of(command), trees=(self._top, tree or self._top))

    def _folder(self, inner: str) -> str:
        return whole_path(whole_path(self._directory, self._call.folder), inner)

    def _edits(self) -> list[tuple[Act, str, bool]]:
        """Each comes with its path from the top of its tree, and whether that is a folder."""
        return [
            (Act(checksum=checksum(tree, inside), trees=(tree,)), inside, os.path.isdir(os.path.join(tree, inside)))
            for path in self._edited
            if self._goes_on()
            for tree, inside in places.spellings(path, self._top, self._directory)
        ]


def _checksum_of(command: Command) -> int:
    return checksum(command.program, command.words, sorted(command.flags))

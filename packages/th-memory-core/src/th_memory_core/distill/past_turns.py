"""Putting a transcript's events together into turns, masked and cut as the hooks would have kept them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Literal

from th_memory_core import settings, times
from th_memory_core.distill.abridgement import abridged
from th_memory_core.history import exchanges, fixes, interactions, private_sessions
from th_memory_core.history.exchanges import Exchange, Fix
from th_memory_core.history.interactions import Interaction
from th_memory_core.redaction import has_private
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.repository.checkouts import folder_id
from th_memory_core.schema import known_checkouts
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct

# What is held in memory of one conversation, and of one answer before it is cut.
_TURNS_AT_ONCE = 1000
_ANSWER_PARTS = 2000
# Hosts make these inside the repository, and remove them when the work is done.
_WORKTREE = re.compile(r".*[/\\]\.?worktrees[/\\][^/\\]+")


class PastEvent(Struct):
    """A prompt, or something that the agent said or did. Give a conversation's events together, in their order."""

    host: str
    session_id: str
    directory: str | None = None
    root: str | None = None
    """The host's project folder, if the agent has moved on from it to `directory`."""
    at: str
    """ISO 8601."""
    text: str
    """What was typed, the agent's words, or the command line."""
    kind: Literal["prompt", "answer", "command", "edit"] = "prompt"
    """A command is kept only if it failed, or got past a failure."""
    author: Literal["user", "unknown"] = "user"
    """A prompt that a program may have written teaches nothing firm."""
    error: str | None = None
    """The output of a command that failed."""
    paths: tuple[str, ...] = ()
    """The files that an edit changed."""
    branch: str | None = None
    headless: bool = False
    """The conversation was started from a command line or an SDK."""
    parent_id: str | None = None
    """The conversation that this one is a fork of. Give that one first."""


@dataclass
class PastTurn:
    prompt: Interaction
    exchange: Exchange
    visited: set[str | None]
    """The projects of the folders that the agent was in."""


@dataclass
class _Draft:
    prompt: PastEvent
    is_private: bool
    last: PastEvent
    answer: list[str] = field(default_factory=list)
    edits: list[PastEvent] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    folders: set[str | None] = field(default_factory=set)


class Reader:
    def __init__(self, store: Store) -> None:
        self.unusable = 0
        """Prompts without a readable time or any public text."""
        self.doubled = 0
        self.private: set[str] = set()
        """The conversations that have had `<private>` text."""
        self._store_path = store.path
        self._keeps_answers = settings.handoff_is_on()
        self._project_of = lru_cache(maxsize=1000)(lambda *place: project_of(store, *place))
        self._tree_of = lru_cache(maxsize=1000)(_tree_of)

    def conversations(self, events: Iterable[PastEvent]) -> Iterator[list[PastTurn]]:
        """Yield the turns of each. A very long one comes in parts."""
        for _, own in groupby(events, key=lambda event: event.session_id):
            turns = []
            for draft in self._drafts(own):
                if turn := self._turn(draft):
                    turns.append(turn)
                elif draft.prompt.kind == "prompt":
                    self.unusable += 1
                if len(turns) == _TURNS_AT_ONCE:
                    yield turns
                    turns = []
            if turns:
                yield turns

    def _drafts(self, events: Iterable[PastEvent]) -> Iterator[_Draft]:
        """After `<private>` text, leave out what the agent does and the folders that it enters, as the hook does."""
        draft, tracker = None, fixes.Tracker()
        for event in events:
            if not draft and event.parent_id and self._was_private(event.parent_id):
                self.private.add(event.session_id)
            is_private = event.session_id in self.private
            if event.kind == "prompt":
                if (
                    draft
                    and draft.last is draft.prompt
                    and (draft.prompt.text, draft.prompt.at[:16]) == (event.text, event.at[:16])
                ):
                    self.doubled += 1
                    continue  # Written down twice, or sent again within the minute.
                if draft:
                    yield draft
                if has_private(event.text):
                    self.private.add(event.session_id)
                prompt = event.replace(directory=event.root or event.directory, branch=None) if is_private else event
                draft = _Draft(prompt, event.session_id in self.private, last=prompt)
            elif not is_private:
                # A conversation may begin with the agent at work, as on a plan that was made in another.
                draft = draft or _Draft(event.replace(text=""), is_private=False, last=event)
                draft.last = event
                draft.folders.add(event.directory)
                draft.fixes += self._fixed_by(event, tracker)
                if event.kind == "edit":
                    draft.edits.append(event)
                elif event.kind == "answer" and self._keeps_answers and event.text not in draft.answer[-1:]:
                    draft.answer[_ANSWER_PARTS:] = [event.text]
        if draft:
            yield draft

    def _was_private(self, session_id: str) -> bool:
        label = interactions.label(session_id) or ""
        return session_id in self.private or private_sessions.is_marked(self._store_path, label)

    def _fixed_by(self, event: PastEvent, tracker: fixes.Tracker) -> list[Fix]:
        error = fixes.error_in(event.text, event.error) if event.error else ""
        if event.kind == "edit" and tracker.open:
            tree = self._tree_of(event.directory, event.root)
            paths = (path_patterns.relative(path, tree, event.directory) or "" for path in event.paths if tree)
            tracker.edit(exchanges.masked_files(paths))
        elif event.kind == "command" and (error or (tracker.open and event.error is None)):
            command = interactions.label(interactions.public_part(event.text)) or ""
            with suppress(ValueError):  # Its time is unreadable.
                tracker.expire(times.epoch_s(at := times.parse(event.at)))
                if not error:
                    return tracker.succeed(command)
                tracker.fail(at, command, error)
        return []

    def _turn(self, draft: _Draft) -> PastTurn | None:
        event = draft.prompt
        try:
            at, ended_at = times.parse(event.at), times.parse(draft.last.at)
        except ValueError:
            return None
        project_id = self._project_of(event.directory or "", event.root, "" if event.directory else event.session_id)
        same = {name: getattr(event, name) for name in ("author", "host", "session_id", "directory")}
        typed = Interaction(**same, at=at, kind="prompt", content=event.text, project_id=project_id)
        if event.kind == "prompt":
            prompt = interactions.sanitized(abridged(typed))
        else:
            prompt = typed.replace(**interactions.labels_of(typed)) if draft.answer else None
        if not prompt:
            return None
        tree = self._tree_of(event.directory, event.root)
        files = (
            path_patterns.relative(path, tree, edit.directory) or ""
            for edit in reversed(draft.edits)
            for path in edit.paths
            if tree
        )
        exchange = exchanges.begun_by(prompt).replace(
            updated_at=max(at, ended_at),
            checkout=interactions.label(tree),
            branch=interactions.label(draft.last.branch),
            headless=event.headless,
            sealed=draft.is_private,
            answer=exchanges.masked_answer("\n\n".join(draft.answer)) or None,
            files=exchanges.masked_files(dict.fromkeys(files)),
            fixes=tuple(draft.fixes),
        )
        visited = {self._project_of(folder, None, "") for folder in (event.directory, *draft.folders) if folder}
        return PastTurn(prompt, exchange, {project_id, *visited})


def _tree_of(directory: str | None, root: str | None) -> str | None:
    folder = known_checkouts.project_folder(root, directory)
    if folder and not os.path.exists(folder) and (worktree := _WORKTREE.match(folder)):
        return worktree[0]
    return checkouts.top_of(folder) if folder and os.path.isabs(folder) else folder


def project_of(store: Store, directory: str, root: str | None = None, session_id: str = "") -> str | None:
    """What was said in a folder that is unknown or on another system must be neither global nor this project's."""
    is_here = os.path.isabs(directory) and (os.name != "nt" or bool(os.path.splitdrive(directory)[0]))
    checkout = known_checkouts.locate(known_checkouts.project_folder(root, directory) if is_here else None)
    if checkout is None:
        return None if is_here else folder_id((root or directory).replace("\\", "/") or f"{session_id}/unknown")
    return known_checkouts.identify(store, checkout).project_id

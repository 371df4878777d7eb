"""What one run of the hook works with: the session, its project, and the store if that can be had."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager, suppress

from th_memory_core import settings, times
from th_memory_core.errors import StoreUnavailableError, UpgradeNeededError
from th_memory_core.files import sources
from th_memory_core.history import exclusions, interactions, private_sessions, sessions
from th_memory_core.history.interactions import Interaction
from th_memory_core.repository import checkouts
from th_memory_core.repository.checkouts import Checkout
from th_memory_core.schema import known_checkouts, scopes
from th_memory_core.startup.opening import open_store
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from th_memory_core.schema.store import Store

# A checkpoint waits for the disk twice, but without one the next hook has to read the whole log to open the store.
_MAX_WAL_BYTES = 400_000
# How long each write after the first waits for a busy store.
SECOND_WAIT_S = 0.2


class Repair(Struct):
    version: str
    run: Callable[[str], str]
    """From the store's path to the lines for the user."""


class Session(Struct):
    """One conversation in a host."""

    host: str
    session_id: str
    directory: str | None = None
    store_path: str | None = None
    root: str | None = None
    """The host's project folder. It names the project even after the agent has left it or entered a nested one."""
    headless: bool = False
    """It was started from a command line or an SDK, which both people and scripts use."""
    parent_id: str = ""
    """The session that it is a fork of, or that started it as a subagent with an id of its own."""
    agent_type: str | None = None
    """None in the main conversation, and else the subagent's type, which is empty if its host does not say."""
    started_in: str = ""
    """The folder in which the host was started, if that is not `root`."""
    note: Callable[..., None] = lambda **facts: None
    """Takes what was decided, for the debug log."""


class HookContext(Struct):
    host: str
    session_id: str
    headless: bool
    agent_type: str | None
    started_in: str
    directory: str | None
    root: str | None
    """Where path patterns start: the top of the working tree, or else the project's folder."""
    checkout: Checkout | None
    store_path: str
    store: Store | None
    """None while it is locked or being upgraded."""
    captures: bool
    """Whether the user lets this session into the log."""
    is_private: bool
    """After `<private>` text, and in a turn that forgets, nothing that the agent writes or names may be kept."""
    forgotten: list[list[int]]
    """The fingerprints of each text that was forgotten while this session was at work."""
    place: sources.Place
    note: Callable[..., None]

    @property
    def project_id(self) -> str | None:
        return self.checkout.project_id if self.checkout else None

    @property
    def logged_directory(self) -> str | None:
        return self.root if self.is_private else self.directory

    def read_filter(self, store: Store) -> scopes.ReadFilter:
        scope_key = scopes.ScopeKey(project_id=self.project_id, session_id=self.session_id)
        return sources.read_filter(store, self.place, scope_key)

    def in_project(self, paths: Sequence[str]) -> list[str]:
        """Spell a tool's paths from the root, and leave out those that lie elsewhere."""
        if not (paths and self.root):
            return []
        from th_memory_core.repository import path_patterns

        return [inside for path in paths if (inside := path_patterns.relative(path, self.root, self.directory))]

    def without_forgotten(self, text: str) -> str:
        """Drop the lines in which the agent repeats what was forgotten."""
        if not self.forgotten:
            return text
        from th_memory_core.text import fingerprints

        return fingerprints.without_echoes(text, self.forgotten)

    def interaction(self, kind: str, content: str, **fields: Any) -> Interaction | None:
        """Return what happened just now, as it may be stored."""
        if self.is_private and (kind != "prompt" or fields.get("author") == "program"):
            return None
        if kind != "prompt" and self.forgotten:
            whole = "\n".join((content, fields.get("command") or "", *fields.get("paths", ())))
            if self.without_forgotten(whole) != whole:
                return None
        draft = Interaction(
            at=times.stamp(time.time()),
            kind=kind,
            content=content,
            host=self.host,
            session_id=self.session_id,
            project_id=self.project_id,
            directory=self.logged_directory,
            **fields,
        )
        if kind == "prompt" and len(content) > interactions.MAX_CHARACTERS[kind]:
            from th_memory_core.distill.abridgement import abridged

            draft = abridged(draft)
        return interactions.sanitized(draft)


@contextmanager
def hook_context(session: Session) -> Iterator[HookContext]:
    path = settings.store_path(session.store_path)
    folder = known_checkouts.project_folder(session.root, session.directory)
    checkout = known_checkouts.locate(folder)
    root = checkouts.top_of(folder)
    session_id = interactions.label(session.session_id) or ""
    if session.parent_id and private_sessions.is_marked(path, interactions.label(session.parent_id) or ""):
        private_sessions.mark(path, session_id)
    store = _open(path)
    try:
        checkout = known_checkouts.identify(store, checkout) if checkout else None
        is_sealed, forgotten = _secrets_of(store, session_id)
        elsewhere = None if session.directory == folder else session.directory
        yield HookContext(
            host=session.host,
            session_id=session_id,
            headless=session.headless,
            agent_type=session.agent_type,
            started_in=session.started_in or session.root or session.directory or "",
            directory=session.directory,
            root=root,
            checkout=checkout,
            store_path=path,
            store=store,
            captures=settings.capture_is_on() and not _is_excluded(store, checkout, elsewhere),
            is_private=private_sessions.is_marked(path, session_id) or is_sealed,
            forgotten=forgotten,
            place=sources.place_of(root, checkout),
            note=session.note,
        )
    finally:
        if store:
            _close(store)


def _is_excluded(store: Store | None, checkout: Checkout | None, elsewhere: str | None) -> bool:
    """The agent may have left its project for `elsewhere`. Without the store, the spool decides later."""
    if not (store and checkout):
        return False
    with store.reading():
        if not exclusions.has_projects(store):
            return False
    visited = known_checkouts.locate(elsewhere) if elsewhere else None
    entered = [checkout, known_checkouts.identify(store, visited)] if visited else [checkout]
    with store.reading():
        return any(exclusions.covers_project(store, each.project_id) for each in entered)


def _secrets_of(store: Store | None, session_id: str) -> tuple[bool, list[list[int]]]:
    """The store also knows of private sessions from before an upgrade, and of those whose mark could not be written."""
    if not store:
        return False, []
    with store.reading():
        return sessions.secrets_of(store, session_id)


def _open(path: str) -> Store | None:
    try:
        try:
            return open_store(path, for_hook=True)
        except UpgradeNeededError:
            from th_memory_core.capture import jobs

            jobs.upgrade(path)
            return open_store(path, for_hook=True)
    except StoreUnavailableError:
        return None


def _close(store: Store) -> None:
    with suppress(OSError):
        if 0 < os.path.getsize(f"{store.db.filename}-wal") < _MAX_WAL_BYTES:
            store.disable_checkpoint()
    store.close()

"""One process's hold on a store: opening it, knowing the current project, and the transactions that verbs run in."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from th_memory_core.calls import masking, projects
from th_memory_core.domain.record import Hit
from th_memory_core.errors import InvalidInputError
from th_memory_core.files import changes, sources
from th_memory_core.history import spool
from th_memory_core.repository import checkouts
from th_memory_core.repository.checkouts import Checkout
from th_memory_core.retrieval import glossary
from th_memory_core.schema import known_checkouts, records
from th_memory_core.schema.scopes import ReadFilter, ScopeKey
from th_memory_core.schema.store import Store
from th_memory_core.semantic.channel import SemanticSearch
from th_memory_core.startup.opening import open_store
from th_memory_core.text.cleaning import sanitize_name

_QUERY_READ = 2000


class StoreHandle:
    """Hold `lock` while using it."""

    def __init__(self, path: str, directory: str | None, clock: Callable[[], float]) -> None:
        self.path = path
        self.clock = clock
        self.lock = threading.RLock()
        self.notices: list[str] = []
        self.semantic = SemanticSearch(lambda: self.store, self.lock, self.notices.append)
        self.is_server = False
        self.conversation: str | None = None
        """The session that the present call comes from, if the host has said so."""
        self.is_cancelled: Callable[[], bool] = lambda: False
        self._directory = directory
        self._opened: Store | None = None

    @property
    def store(self) -> Store:
        if self._opened and self._opened.was_replaced():
            self.close()
        if self._opened is None:
            store = open_store(self.path, clock=self.clock, is_cancelled=self.is_cancelled)
            if store.node_db_path:
                from th_memory_core.transfer.node_migration import migrate_once

                self.notices += migrate_once(store)
            self.notices += glossary.notices(store)
            self.notices += masking.mask_if_owed(store)
            self._opened = store
        return self._opened

    @property
    def path_in_use(self) -> str:
        return self._opened.path if self._opened else self.path

    def close(self) -> None:
        self.semantic.close()
        if self._opened:
            self._opened.close()
            self._opened = None

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    @property
    def directory(self) -> str | None:
        if not self.is_server:
            return self._directory
        return projects.served_directory(self.store, self._directory, self.tell)

    def current_project(self) -> str | None:
        """Looked up on each call, because a server outlives `git init` and `git remote add`."""
        checkout = projects.checkout_at(self.store, self.directory)
        return checkout.project_id if checkout else None

    def default_project(self) -> str | None:
        """Where free text goes if the caller names no scope. A plain folder counts only for an agent working there."""
        checkout = projects.checkout_at(self.store, self.directory)
        if checkout and (checkout.is_repository or (self.is_server and self._has_had_sessions(checkout))):
            return checkout.project_id
        if self.is_server:
            self.tell("the project is unknown, so this holds everywhere; pass a project's folder as projectId")
        return None

    def project(self, named: str | None) -> str | None:
        """Return the project that the caller named, by its id or its folder, or else the current one."""
        if not (named and os.path.isabs(named) and os.path.isdir(named)):
            return named or self.current_project()
        located = checkouts.find_checkout(named) or checkouts.plain_folder(named)
        # A folder without git may have served as an id as it is spelled.
        if located is None or not (located.is_repository or self._has_had_sessions(located)):
            return named
        return sanitize_name(known_checkouts.identify(self.store, located).project_id)

    def expand_project_id(self, name: str) -> str:
        """Complete a shortened id. A folder stays one, which also tells its working tree."""
        if os.path.isabs(name) and os.path.isdir(name):
            return name
        current, tree = self.current_project(), self.working_tree()
        return projects.named_project(self.store, name, current, tree, self.tell, by_agent=self.is_server)

    def working_tree(self) -> str | None:
        directory = self.directory
        return checkouts.working_tree(directory) if directory else None

    def place(self, named: str | None = None) -> sources.Place:
        """Return where this runs, or where a project lies that is `named` by its folder."""
        is_folder = named and os.path.isabs(named) and os.path.isdir(named)
        top = checkouts.top_of(named if is_folder else self.directory)
        return sources.place_of(top, projects.checkout_at(self.store, top))

    def repository(self) -> sources.Place:
        if (place := self.place()).is_repository:
            return place
        raise InvalidInputError("this is no git repository; run it inside the project that the team shares")

    def with_team(self, named: str | None) -> str | None:
        """Name another project by a folder of it, so that a person sees the team's memories too."""
        if not named or named == self.current_project():
            return named
        with self.reading() as store:
            folders = projects.known_folders(store, named)
        return next((folder for folder in folders if self.project(folder) == named), named)

    def directory_of(self, named: str | None, read_filter: ReadFilter) -> str | None:
        """Return where a conversation in the project `named`, which sees `read_filter`, would run, if that is known."""
        if read_filter.owners == self.read_filter().owners:
            return self.directory
        return checkouts.working_tree(named) if named and os.path.isabs(named) else None

    def _has_had_sessions(self, checkout: Checkout) -> bool:
        with self.reading() as store:
            return known_checkouts.is_noted(store, checkout)

    def read_filter(
        self,
        project_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        *,
        as_of: str | None = None,
        history: bool = False,
        everywhere: bool = False,
    ) -> ReadFilter:
        """Call it outside a transaction, or inside one that writes."""
        place = self.place(project_id)
        scope_key = ScopeKey(
            # Finding the checkout a second time would be a tenth of a read.
            project_id=self.project(project_id) if project_id else place.project_id,
            session_id=session_id,
            user_id=user_id,
        )
        if place.project_id != scope_key.project_id:
            place = sources.Place(top=None, project_id=scope_key.project_id)
        changes.refresh(self.store, place)
        with self.reading() as store:
            read_filter = sources.read_filter(store, place, scope_key)
        return read_filter.replace(
            at=None if history else as_of or read_filter.at, owners=None if everywhere else read_filter.owners
        )

    @contextmanager
    def reading(self) -> Iterator[Store]:
        store = self.store
        with store.reading():
            yield store

    @contextmanager
    def searching(self, query: str) -> Iterator[Store]:
        """Like `reading`, with the model ready if there is one and a query for it."""
        if query:
            self.semantic.warm()
        with self.reading() as store:
            yield store

    @contextmanager
    def writing(self) -> Iterator[Store]:
        store = self.store
        with spool.writing(store):
            yield store

    def drain_spool(self) -> Store:
        """Return the store, with any events that hooks had to leave in the spool."""
        if spool.waiting(self.path):
            with self.writing():
                pass
        return self.store

    def search(
        self, store: Store, query: str, read_filter: ReadFilter, limit: int, memory_type: str | None = None
    ) -> list[Hit]:
        return self.semantic.search(
            store, query[:_QUERY_READ], read_filter, limit, [memory_type] if memory_type else []
        )

    def note_use(self, hits: Sequence[Hit]) -> None:
        """Only the best hit counts: the others may have been scrolled past."""
        store = self.store
        if hits and (hits[0].memory.used_at or "") < store.now()[:10]:
            store.write_if_free(lambda: records.mark_used(store, [hits[0].memory.id]))

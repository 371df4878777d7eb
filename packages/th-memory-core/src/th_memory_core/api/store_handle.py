"""One process's hold on a store: opening it, knowing the current project, and the transactions that verbs run in."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from th_memory_core import team
from th_memory_core.domain import repositories, scopes, spool
from th_memory_core.domain.records import Hit
from th_memory_core.domain.scopes import ReadFilter, ScopeKey
from th_memory_core.lifecycle import ageing
from th_memory_core.retrieval import glossary
from th_memory_core.schema.store import Store
from th_memory_core.semantic.channel import SemanticSearch
from th_memory_core.startup.opening import open_store

_QUERY_READ = 2000


class StoreHandle:
    """Hold `lock` while using it."""

    def __init__(
        self, path: str, directory: str | None, clock: Callable[[], float], is_cancelled: Callable[[], bool]
    ) -> None:
        self.path = path
        self.clock = clock
        self.lock = threading.RLock()
        self.notices: list[str] = []
        self.semantic = SemanticSearch(lambda: self.store, self.lock, self.notices.append)
        self.directory = directory
        self._is_cancelled = is_cancelled
        self._opened: Store | None = None

    @property
    def store(self) -> Store:
        if self._opened and self._opened.was_replaced():
            self.close()
        if self._opened is None:
            store = open_store(self.path, clock=self.clock, is_cancelled=self._is_cancelled)
            if store.node_db_path:
                from th_memory_core.transfer.node_migration import migrate_once

                self.notices += migrate_once(store)
            self.notices += glossary.notices(store)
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

    def current_project(self) -> str | None:
        """Looked up on each call, because a server outlives `git init` and `git remote add`."""
        store, checkout = self.store, scopes.locate(self.directory)
        if checkout is None:
            return None
        if store.db.in_transaction:
            scopes.note_checkout(store, checkout)
            return checkout.project_id
        with store.reading():
            noted = scopes.is_noted(store, checkout)
        if not noted:
            store.write_if_free(lambda: scopes.note_checkout(store, checkout))
        return checkout.project_id

    def working_tree(self) -> str | None:
        return repositories.working_tree(self.directory) if self.directory else None

    def team_folder(self, named: str | None = None) -> team.TeamFolder | None:
        """Return the current working tree's, or that of a project which is `named` by its folder."""
        directory = named if named and os.path.isabs(named) and os.path.isdir(named) else self.directory
        tree = directory and repositories.working_tree(directory)
        checkout = scopes.locate(tree) if tree else None
        return team.TeamFolder(tree=tree, project_id=checkout.project_id) if tree and checkout else None

    def read_filter(
        self,
        project_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        *,
        as_of: str | None = None,
        history: bool = False,
    ) -> ReadFilter:
        """Call it outside a transaction, or inside one that writes."""
        scope_key = ScopeKey(
            project_id=scopes.named_project(project_id) or self.current_project(),
            session_id=session_id,
            user_id=user_id,
        )
        if (folder := self.team_folder(project_id)) and folder.project_id == scope_key.project_id:
            scope_key = scope_key.replace(checkout=team.refresh(self.store, folder))
        with self.reading() as store:
            read_filter = scopes.filter_for(store, scope_key)
        return read_filter.replace(at=None if history else as_of or read_filter.at)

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

    def note_use(self, hits: list[Hit]) -> None:
        """Only the best hit counts: the others may have been scrolled past."""
        store = self.store
        if hits and (hits[0].memory.used_at or "") < store.now()[:10]:
            store.write_if_free(lambda: ageing.mark_used(store, [hits[0].memory.id]))

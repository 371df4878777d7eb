"""The library's facade. Every tool and command is one call to it, and `str()` of the result is the reply."""

import functools
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar, cast

from th_memory_core import settings
from th_memory_core.api import validation
from th_memory_core.api.store_handle import StoreHandle
from th_memory_core.distill import backfill, consolidation, learning
from th_memory_core.domain import arguments as a
from th_memory_core.domain import interactions, links
from th_memory_core.domain.interactions import History
from th_memory_core.domain.scopes import ScopeKey
from th_memory_core.errors import StoreError
from th_memory_core.lifecycle import drafting, editing, writing
from th_memory_core.maintenance import distillation, forgetting, health, statistics
from th_memory_core.recall import briefing, browsing, highlighting, replies, top_memories
from th_memory_core.schema.store import Store
from th_memory_core.semantic import switching

if TYPE_CHECKING:
    from th_memory_core.maintenance.backups import Backup, Restored
    from th_memory_core.maintenance.scrubbing import Scrubbed
    from th_memory_core.transfer.exporting import Exported
    from th_memory_core.transfer.importing import ImportReport

_P = ParamSpec("_P")
_R = TypeVar("_R")
_KEEP: Any = type("Keep", (), {"__repr__": lambda _: "<keep>"})()


def _validated(method: Callable[Concatenate["Memory", _P], _R]) -> Callable[Concatenate["Memory", _P], _R]:
    """Check the arguments against the signature, and run one call at a time."""
    names = [parameter.name for parameter in validation.parameters(method) if parameter.kind != parameter.KEYWORD_ONLY]

    @functools.wraps(method)
    def call(self: "Memory", /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if len(args) > len(names) or kwargs.keys() & names[: len(args)]:
            raise TypeError(f"{method.__name__}() takes {len(names)} positional arguments, each once")
        arguments = validation.checked(method, {**dict(zip(names, args, strict=False)), **kwargs})
        with self._handle.lock:
            return cast(Callable[..., _R], method)(self, **arguments)

    return call


class Memory:
    """One store, opened on first use. It is safe to share between threads.

    Reads see what is global, the current project, and any session or user that they name. Methods raise subclasses of
    `ThMemoryError`, and a call that is refused changes nothing.

    Args:
        path: The store. The default is MEMORY_DB_PATH, else the per-user data folder.
        directory: Decides the current project. The default is the working directory.
        clock: Returns seconds since the epoch.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        directory: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        store_path = settings.store_path(None if path is None else os.fspath(path))
        self._handle = StoreHandle(
            store_path, _working_directory() if directory is None else os.path.abspath(directory), clock
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file and the model. A later call opens them again."""
        with self._handle.lock:
            self._handle.close()

    @property
    def path(self) -> str:
        return self._handle.path_in_use

    def take_notices(self) -> list[str]:
        """Return, once, what the user should be told apart from any result."""
        with self._handle.lock:
            notices = self._handle.notices.copy()
            self._handle.notices.clear()
            return notices

    # Writing

    @_validated
    def remember(
        self,
        content: a.Content | None = None,
        *,
        type: a.MemoryType | None = None,
        category: a.Category | None = None,
        key: a.Key | None = None,
        value: a.Content | None = None,
        scope: a.Scope | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
        importance: a.Score = 0.5,
        valid_from: a.Instant = None,
        valid_until: a.Instant = None,
    ) -> writing.Written:
        """Store free text, by default in the current project, or a keyed preference, by default globally."""
        fields = drafting.statement(content, type, category, key, value)
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        timing = {"valid_from": valid_from} if valid_from else {}
        return self._state({**fields, **timing, "importance": importance, "valid_until": valid_until}, named, scope)

    @_validated
    def save_lesson(
        self,
        situation: a.LessonPart,
        mistake: a.LessonPart,
        correction: a.LessonPart,
        *,
        scope: a.Scope | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
    ) -> writing.Written:
        """Store a correction, by default globally."""
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        return self._state(drafting.lesson(situation, mistake, correction), named, scope)

    @_validated
    def update(
        self,
        id: a.Id,
        *,
        content: a.Content = _KEEP,
        summary: a.Summary | None = _KEEP,
        importance: a.Score = _KEEP,
        confidence: a.Score = _KEEP,
        valid_from: a.Instant = _KEEP,
        valid_until: a.Instant = _KEEP,
        metadata: a.Metadata = _KEEP,
        status: a.SettableStatus = _KEEP,
        supersede: bool = True,
    ) -> writing.Written:
        """Change the fields given; None clears one. New text makes a new version unless `supersede` is false."""
        fields = {"content": content, "summary": summary, "importance": importance, "confidence": confidence}
        fields |= {"valid_from": valid_from, "valid_until": valid_until, "metadata": metadata, "status": status}
        with self._handle.writing() as store:
            changes = {name: value for name, value in fields.items() if value is not _KEEP}
            return editing.update(store, id, changes, supersede=supersede)

    @_validated
    def confirm(self, id: a.Id) -> writing.Written:
        """Vouch for a memory: it is reinforced, trusted and taken off the review list."""
        with self._handle.writing() as store:
            return editing.confirm(store, id)

    @_validated
    def link(self, source_id: a.Id, target_id: a.Id, relation: a.Relation) -> links.Link:
        """Link two memories. `supports` and `related_to` also settle a conflict between them, keeping both."""
        with self._handle.writing() as store:
            return links.link(store, source_id, relation, target_id)

    @_validated
    def merge(self, source_id: a.Id, target_id: a.Id) -> editing.Merged:
        """Retire the source in favour of the target, which gets its links."""
        with self._handle.writing() as store:
            return editing.merge(store, source_id, target_id)

    @_validated
    def forget(self, target_id: a.Id, *, type: a.ForgottenKind | None = None) -> forgetting.Forgotten:
        """Erase a memory or an interaction from the file, with its copies. `type` guards against a wrong id."""
        return self._forget(lambda store: forgetting.forget_id(store, target_id, type), apply=True)

    @_validated
    def forget_project(self, project_id: a.Owner, *, apply: bool = False) -> forgetting.Forgotten:
        """Erase all that a project holds. Without `apply`, only count it."""
        return self._forget(lambda store: forgetting.forget_project(store, project_id), apply=apply)

    @_validated
    def forget_conversation(self, session_id: a.Owner, *, apply: bool = False) -> forgetting.Forgotten:
        """Erase a conversation and what was learned in it. Without `apply`, only count it."""
        return self._forget(lambda store: forgetting.forget_conversation(store, session_id), apply=apply)

    # Reading

    @_validated
    def recall(
        self,
        topic: a.Topic,
        *,
        limit: a.Limit = 8,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
        as_of: a.Instant = None,
    ) -> replies.Recall:
        """Search the memories that hold now, or that held at `as_of`."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id, as_of=as_of)
        with self._handle.searching(topic) as store:
            hits = links.mark_conflicts(store, self._handle.search(store, topic, read_filter, limit), read_filter)
            logged = () if as_of else replies.recent_mentions(store, read_filter, topic)
        self._handle.note_use([] if as_of else hits)
        return replies.Recall(topic=topic, hits=tuple(hits), interactions=logged)

    @_validated
    def context(
        self,
        query: a.Query = "",
        *,
        limit: a.Limit = 10,
        max_tokens: a.TokenBudget = 2000,
        include_history: bool = False,
        include_graph: bool = False,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
        as_of: a.Instant = None,
    ) -> replies.Context:
        """Pack the memories for a task into `max_tokens`. An empty query gives those that count most."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id, as_of=as_of, history=include_history)
        with self._handle.searching(query) as store:
            hits = (
                self._handle.search(store, query, read_filter, limit)
                if query
                else top_memories.strongest(store, read_filter, limit)
            )
            if include_graph:
                hits += links.neighbours(store, hits, read_filter, limit)
            hits = links.mark_conflicts(store, hits, read_filter)
        self._handle.note_use(hits if query and not as_of and not include_history else [])
        return replies.pack(query, hits, max_tokens)

    @_validated
    def profile(
        self, *, project_id: a.OwnerId = None, session_id: a.OwnerId = None, user_id: a.OwnerId = None
    ) -> replies.Profile:
        """Return the user's habits, main preferences, latest lessons and main memories."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id)
        with self._handle.reading() as store:
            return replies.profile(store, read_filter)

    @_validated
    def briefing(self, *, project_id: a.OwnerId = None, as_of: a.Instant = None) -> briefing.Briefing:
        """Return what a hook injects when a conversation starts."""
        read_filter = self._handle.read_filter(project_id, as_of=as_of)
        with self._handle.reading() as store:
            return briefing.preview(store, read_filter)

    @_validated
    def browse(
        self,
        query: a.Query = "",
        *,
        type: a.MemoryType | None = None,
        status: a.Status | None = None,
        include_history: bool = False,
        project_id: a.OwnerId = None,
        everywhere: bool = False,
        as_of: a.Instant = None,
        limit: a.PageSize = 50,
        offset: a.Offset = 0,
    ) -> browsing.Page:
        """Page through memories, best match or newest first. Looking does not count as use."""
        read_filter = self._handle.read_filter(
            project_id, as_of=as_of, history=include_history or status in ("superseded", "archived")
        )
        read_filter = read_filter.replace(status=status, owners=None if everywhere else read_filter.owners)
        end = offset + limit
        with self._handle.searching(query) as store:
            if query:
                hits = self._handle.search(
                    store, browsing.completed(store, query), read_filter, browsing.depth(end), type
                )
            else:
                hits = browsing.newest(store, read_filter, type, end + 1)
            return browsing.Page(
                hits=tuple(links.mark_conflicts(store, hits[offset:end], read_filter)), more=len(hits) > end
            )

    @_validated
    def show(self, id: a.Id) -> browsing.Detail:
        """Return one memory with its versions and links."""
        with self._handle.reading() as store:
            return browsing.detail(store, id)

    @_validated
    def review(self, *, project_id: a.OwnerId = None, everywhere: bool = False, limit: a.Limit = 20) -> browsing.Review:
        """Return open conflicts and newly captured memories."""
        read_filter = self._handle.read_filter(project_id)
        with self._handle.reading() as store:
            return browsing.review(store, read_filter.replace(owners=None) if everywhere else read_filter, limit)

    @_validated
    def highlight(self, text: str, topic: a.Topic, *, limit: a.Limit = 8) -> highlighting.Highlights:
        """Find where the memories recalled for `topic` occur in `text`."""
        read_filter = self._handle.read_filter()
        with self._handle.searching(topic) as store:
            hits = self._handle.search(store, topic, read_filter, limit)
        return highlighting.highlight(text, (found for hit in hits for found in highlighting.phrases_of(hit.memory)))

    @_validated
    def history(
        self, query: a.Topic, *, limit: a.Limit = 10, project_id: a.OwnerId = None, session_id: a.OwnerId = None
    ) -> History:
        """Find the prompts that contain `query` word for word."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        with store.reading():
            found = interactions.latest(
                store, read_filter, limit, kind="prompt", containing=query, session_id=session_id
            )
        return History(interactions=tuple(found), query=query)

    @_validated
    def recent(
        self,
        *,
        limit: a.RecentLimit = 20,
        kind: a.InteractionKind | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
    ) -> History:
        """Return the latest interactions."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        with store.reading():
            found = interactions.latest(store, read_filter, limit, kind=kind, session_id=session_id)
        return History(interactions=tuple(found), kind=kind)

    @_validated
    def stats(self) -> statistics.Stats:
        """Count what the whole store holds."""
        project_id, semantic = self._handle.current_project(), self._handle.semantic.state()
        with (store := self._handle.drain_spool()).reading():
            return statistics.stats(store, project_id, semantic)

    @_validated
    def activity(self, days: a.Days = 30) -> list[statistics.Day]:
        """Count new memories and prompts for each of the last days."""
        with self._handle.reading() as store:
            return statistics.activity(store, days)

    # Learning

    @_validated
    def extract(
        self,
        *,
        limit: a.ScanLimit = 50,
        kind: a.InteractionKind = "prompt",
        apply: bool = False,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
    ) -> learning.Extraction:
        """Find lasting statements in the latest prompts. Only the user's own words count. A dry run by default."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        with store.writing() if apply else store.dry_run():
            scanned = interactions.latest(store, read_filter, limit, kind=kind, session_id=session_id)
            return learning.extract(store, scanned, applied=apply, user_id=user_id)

    @_validated
    def consolidate(
        self,
        *,
        threshold: a.Score = 0.7,
        min_cluster_size: a.ClusterSize = 2,
        derive: bool = False,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
    ) -> consolidation.Consolidation:
        """Group similar memories. With `derive`, store one derived memory for each group."""
        self._handle.semantic.warm()
        store, read_filter = self._handle.store, self._handle.read_filter(project_id, session_id, user_id)
        return consolidation.consolidate(
            store,
            read_filter,
            threshold=threshold,
            minimum=min_cluster_size,
            derive=derive,
            similarity_of=self._handle.semantic.similarity,
        )

    @_validated
    def distill(self) -> distillation.Distillation:
        """Learn from new prompts, refresh the profile, age memories and prune old interactions."""
        return distillation.distill(self._handle.drain_spool())

    def backfill(self, events: Iterable[backfill.PastEvent], *, apply: bool = False) -> backfill.BackfillReport:
        """Learn from past prompts, each only once however often it is offered. A dry run by default."""
        with self._handle.lock:
            return backfill.backfill(self._handle.store, events, apply=apply)

    # Transfer

    @_validated
    def export(self, *, filename: a.FileName | None = None, include_interactions: bool = False) -> "Exported":
        """Write everything, of all scopes, to a JSON file in `exports/` beside the store."""
        from th_memory_core.transfer.exporting import export

        return export(self._handle.drain_spool(), filename=filename, include_interactions=include_interactions)

    @_validated
    def import_export(
        self,
        *,
        file: a.FilePath | None = None,
        json: a.InlineJson | None = None,
        apply: bool = False,
        trusted: bool = False,
        user_id: a.OwnerId = None,
    ) -> "ImportReport":
        """Import JSON text, or a file inside `exports/`. Safe to offer to an agent. A dry run by default."""
        from th_memory_core.transfer.importing import import_confined

        return import_confined(self._handle.store, file=file, text=json, apply=apply, trusted=trusted, user_id=user_id)

    @_validated
    def import_file(
        self, file: a.AnyPath, *, apply: bool = False, trusted: bool = True, user_id: a.OwnerId = None
    ) -> "ImportReport":
        """Import an export, or a database of the Node version, from any path. A dry run by default."""
        from th_memory_core.transfer.importing import import_file

        return import_file(self._handle.store, os.fspath(file), apply=apply, trusted=trusted, user_id=user_id)

    # Semantic search

    def semantic(
        self,
        action: Literal["on", "off", "status"] = "status",
        *,
        model: str | os.PathLike[str] | None = None,
        progress: Callable[[str], None] = lambda line: None,
    ) -> switching.SemanticStatus:
        """Switch search by meaning on or off, for every process that uses this store, and return how it stands.

        `on` fetches `model`, a name on Hugging Face or a folder, and returns once every memory is indexed.
        """
        with self._handle.lock:
            if action != "status":
                self._handle.semantic.close()
            return switching.switch(self._handle.store, action, None if model is None else os.fspath(model), progress)

    def load_model_in_background(self) -> None:
        """For a long-lived process: search by words while the model loads, instead of waiting for it on first use."""
        with self._handle.lock:
            self._handle.semantic.use_background(self._handle.path)

    # Maintenance

    @_validated
    def backup(self) -> "Backup":
        """Write a consistent copy of the store into `backups/` beside it."""
        from th_memory_core.maintenance.backups import back_up

        return back_up(self._handle.drain_spool())

    @_validated
    def restore(self, file: a.AnyPath) -> "Restored":
        """Put a backup in place, even of a damaged store, and keep what it replaces."""
        from th_memory_core.maintenance.backups import restore

        self.close()
        return restore(self._handle.path, os.fspath(file), clock=self._handle.clock)

    @_validated
    def scrub(self, *, apply: bool = False) -> "Scrubbed":
        """Mask secrets in old rows by today's rules. A dry run by default."""
        from th_memory_core.maintenance.scrubbing import scrub

        return scrub(self._handle.drain_spool(), apply=apply)

    @_validated
    def health(self, *, repair: bool = False) -> health.Health:
        """Check the store, and report on the hooks. `repair` rebuilds the search index. Damage is not raised."""
        try:
            return health.check(self._handle.store, repair=repair)
        except StoreError as error:
            return health.unusable(self._handle.path, error)

    def _state(self, fields: Mapping[str, Any], named: ScopeKey, scope: str | None) -> writing.Written:
        with self._handle.writing() as store:
            draft = drafting.scoped(fields, named, scope, self._handle.current_project(), store.now())
            return writing.write(
                store, draft, self._handle.read_filter(named.project_id, named.session_id, named.user_id)
            )

    def _forget(self, erase: Callable[[Store], forgetting.Forgotten], *, apply: bool) -> forgetting.Forgotten:
        with self._handle.writing() as store:
            if not apply:
                with store.dry_run():
                    return erase(store).replace(applied=False)
            forgotten = erase(store)
        return forgetting.finish(store, forgotten)


def _working_directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None

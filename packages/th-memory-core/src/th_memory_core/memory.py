"""The library's facade. Every tool and command is one call to it, and `str()` of the result is the reply."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

from th_memory_core import hosts, settings
from th_memory_core.calls import (
    actions,
    first_day,
    followed_sources,
    history_queries,
    masking,
    repository_checks,
    saves,
    upkeep,
)
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.calls.validation import validated
from th_memory_core.context import preview
from th_memory_core.distill import backfill, consolidation, scans
from th_memory_core.distill.past_turns import PastEvent
from th_memory_core.distill.reflection import conversation, readers, reports, runs
from th_memory_core.distill.reflection.choice import Choice
from th_memory_core.domain import arguments as a
from th_memory_core.domain.fields import FIELDS
from th_memory_core.erasure import excluded_projects, old_secrets, requests
from th_memory_core.erasure.deletion import Forgotten
from th_memory_core.files import results, team_shares
from th_memory_core.history import handoffs, interactions
from th_memory_core.lifecycle import drafts, edits
from th_memory_core.lifecycle.written import Written
from th_memory_core.maintenance import backups, distillation, health, statistics
from th_memory_core.recall import details, highlights, pages, past_conversations, replies, transcripts
from th_memory_core.recall.replies import History
from th_memory_core.schema import links
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.semantic import controls
from th_memory_core.sync.results import Synced, SyncStatus
from th_memory_core.system import sync_folder
from th_memory_core.transfer.report import Exported, ImportReport

_KEEP: Any = type("Keep", (), {"__repr__": lambda _: "<keep>"})()
_Action = Annotated[str, *a.choices(*actions.NAMES)]

_Subset = Annotated[str, *a.choices(*pages.SUBSETS)]
_Reader = Annotated[str, *a.text(4000)] | None
_Model = Annotated[str, *a.text(500)] | None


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
        self._actions = actions.Actions(self._handle)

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

    # Stating and changing

    @validated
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
        importance: a.Score | None = None,
        valid_from: a.Instant = None,
        valid_until: a.Instant = None,
        replaces: a.Ids = (),
        cues: a.Cues = None,
        paths: a.PathPatterns = (),
        blocks: a.BlockPatterns | None = None,
    ) -> Written:
        """Store free text, by default in the current project, or a keyed preference, by default globally.

        The memories in `replaces` end now. This one takes their cues, and unless it is given its own, their scope,
        importance and guards.
        """
        given: dict[str, Any] = {"importance": importance, "valid_from": valid_from, "valid_until": valid_until}
        given |= {"cues": cues, "paths": paths, "blocks": blocks}
        fields = drafts.statement(content, type, category, key, value) | given
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        return saves.save(self._handle, fields, named, scope, replaces)

    @validated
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
        cues: a.Cues = None,
        paths: a.PathPatterns = (),
    ) -> Written:
        """Store a correction, by default in the current project."""
        fields = drafts.lesson(situation, mistake, correction) | drafts.CORRECTION | {"cues": cues, "paths": paths}
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        return saves.save(self._handle, fields, named, scope)

    @validated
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
        scope: a.Scope = _KEEP,
        cues: a.Cues = _KEEP,
        paths: a.PathPatterns = _KEEP,
        blocks: a.BlockPatterns = _KEEP,
        type: a.MemoryType = _KEEP,
        project_id: a.OwnerId = None,
    ) -> Written:
        """Change the fields given; None clears one. New text makes a new version unless `supersede` is false.

        `scope` moves it between the current project and global, and `project_id` to any project.
        """
        given = {name: value for name, value in locals().items() if name in FIELDS and value is not _KEEP}
        return saves.edit(self._handle, given, supersede=supersede)

    @validated
    def confirm(self, id: a.Id) -> Written:
        """Vouch for a memory: it is reinforced, trusted, taken off the review list and no longer marked outdated."""
        with self._handle.writing() as store:
            written = edits.confirm(store, id)
        repository_checks.vouch(self._handle, [written.memory])
        return written

    @validated
    def pin(self, id: a.Id, *, pinned: bool = True) -> Written:
        """Put a memory first in every briefing, or give it the usual importance again."""
        with self._handle.writing() as store:
            return edits.pin(store, id, pinned=pinned)

    @validated
    def undo(self, id: a.Id) -> Written:
        """Take back the latest merge into a memory, or else archive it and let what it replaced hold again."""
        with self._handle.writing() as store:
            return edits.undo(store, id)

    @validated
    def link(self, source_id: a.Id, target_id: a.Id, relation: a.Relation) -> links.Link:
        """Link two memories. `supports` and `related_to` also settle a conflict between them, keeping both."""
        with self._handle.writing() as store:
            return edits.link(store, source_id, relation, target_id)

    @validated
    def merge(self, source_id: a.Id, target_id: a.Id) -> edits.Merged:
        """Retire the source in favour of the target, which gets its links. A wider source is only overridden."""
        with self._handle.writing() as store:
            return edits.merge(store, source_id, target_id)

    # Acting on what a screen shows, while agents go on writing

    @validated
    def act(
        self,
        action: _Action,
        seen: a.Revisions = (),
        *,
        fields: dict[str, Any] | None = None,
        exchange_id: a.OptionalId = None,
    ) -> actions.Change:
        """Act on memories as they were shown, or raise `ChangedError` and do nothing. `seen` has each one's `revision`.

        `keep`, `archive`, `restore`, `pin`, `unpin` and `bring_back`, which does as `undo`, take up to 1,000.
        `prefer` and `keep_both` settle a conflict between two, and `merge` joins two; the one that stays comes first.
        `share` and `unshare` take one. So does `edit`, with the arguments of `update` as `fields`. `add` takes none,
        and the arguments of `remember`; with `exchange_id`, the memory comes from that exchange. `keep_repeat` and
        `dismiss_repeat` take one of the repeats of `review`; the first saves its text, or the `content` in `fields`.
        """
        return self._actions.act(self, action, seen, fields or {}, exchange_id)

    @validated
    def revert(self, change_id: a.Id) -> tuple[int, ...]:
        """Undo one of this object's last 20 calls of `act`, or raise `ChangedError` if its memories changed again.

        If only some of many did, the others are undone. Returns the ids of those that are left as they are.
        """
        return self._actions.revert(change_id)

    # Erasing and keeping out

    @validated
    def forget(self, target_id: a.Id, *, type: a.ForgottenKind | None = None, all_versions: bool = False) -> Forgotten:
        """Erase a memory or an interaction from the file, with its copies. `type` guards against a wrong id."""
        return self.forget_many([target_id], type=type, all_versions=all_versions)

    @validated
    def forget_many(
        self,
        target_ids: a.ManyIds,
        *,
        type: a.ForgottenKind | None = None,
        all_versions: bool = False,
        seen: a.Revisions = (),
        at_most: a.PreviewedIds = None,
        apply: bool = True,
    ) -> Forgotten:
        """Erase up to 1,000 at once. If one id is unknown, or one of `seen` has changed (see `act`), none is erased.

        With `apply` false, only say what would go. Give the `memories`, `exchanges` and `shortened` of that reply as
        `at_most`, and `ChangedError` is raised if any other would go by then.
        """
        erase = partial(requests.forget_ids, ids=target_ids, kind=type, all_versions=all_versions, seen=seen)
        request = ", ".join(f"#{target_id}" for target_id in target_ids)
        return upkeep.forget(self._handle, request, upkeep.limited(erase, at_most), apply=apply)

    @validated
    def forget_project(self, project_id: a.Owner, *, apply: bool = False) -> Forgotten:
        """Erase all that a project holds. Without `apply`, only count it."""
        erase = partial(requests.forget_project, project_id=project_id)
        return upkeep.forget(self._handle, f"project {project_id}", erase, apply=apply)

    @validated
    def forget_conversation(
        self, session_id: a.Owner, *, at_most: a.PreviewedIds = None, apply: bool = False
    ) -> Forgotten:
        """Erase a conversation and what was learned in it. Without `apply`, only count it. See `forget_many`."""
        return upkeep.forget_conversation(self._handle, session_id, at_most, apply=apply)

    @validated
    def exclude_project(self, project_id: a.OwnerId = None, *, undo: bool = False) -> excluded_projects.Exclusion:
        """Keep a project, by default the current one, out of the log and out of backfill. `undo` lets it in again."""
        return upkeep.exclude(self._handle, project_id, undo=undo)

    # What an agent asks for

    @validated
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
        past_conversations.index(self._handle.store, limit=1, wait_s=0)
        with self._handle.searching(topic) as store:
            found = replies.recall(store, self._handle.search, topic, read_filter, limit, with_log=not as_of)
        self._handle.note_use(() if as_of else found.hits)
        return found

    @validated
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
            hits = replies.for_task(
                store, self._handle.search, query, read_filter, limit, with_neighbours=include_graph
            )
        self._handle.note_use(hits if query and not as_of and not include_history else [])
        return replies.pack(query, hits, max_tokens)

    @validated
    def profile(
        self, *, project_id: a.OwnerId = None, session_id: a.OwnerId = None, user_id: a.OwnerId = None
    ) -> replies.Profile:
        """Return the user's habits, main preferences, latest lessons and main memories."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id)
        with self._handle.reading() as store:
            return replies.profile(store, read_filter)

    @validated
    def briefing(
        self, *, project_id: a.OwnerId = None, as_of: a.Instant = None, host: a.OwnerId = None
    ) -> preview.Briefing:
        """Return what a hook injects when a conversation starts here. A `host` is spared its own rule files."""
        host = host and hosts.named(host).name
        named = self._handle.with_team(project_id)
        read_filter = self._handle.read_filter(named, as_of=as_of)
        project, directory = self._handle.project(named), self._handle.directory_of(named, read_filter)
        with self._handle.reading() as store:
            return preview.briefing(store, read_filter, project, directory, host, with_handoff=not as_of)

    @validated
    def highlight(self, text: str, topic: a.Topic, *, limit: a.Limit = 8) -> highlights.Highlights:
        """Find where the memories recalled for `topic` occur in `text`."""
        read_filter = self._handle.read_filter()
        with self._handle.searching(topic) as store:
            hits = self._handle.search(store, topic, read_filter, limit)
        return highlights.highlight(text, (found for hit in hits for found in highlights.phrases_of(hit.memory)))

    # Looking through the store as a person does

    @validated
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
        only: _Subset | None = None,
    ) -> pages.Page:
        """Page through memories, best match or newest first. Looking does not count as use.

        `query` may also be an id or the middle of a word. `only` is `global`, `firm`, `tentative`, `pinned`, `guards`,
        `paths`, `shared`, `followed`, or `own` for all but the followed.
        """
        history = include_history or status in ("superseded", "archived")
        named = self._handle.with_team(project_id)
        seen = self._handle.read_filter(named, as_of=as_of, history=history, everywhere=everywhere)
        read_filter = seen.replace(status=status)
        with self._handle.searching(query) as store:
            memories = pages.Listing(store, read_filter, type, only)
            if not query:
                return memories.newest(offset, limit)
            return memories.matching(
                query, lambda text, most: self._handle.search(store, text, read_filter, most, type), offset, limit
            )

    @validated
    def show(self, id: a.Id) -> details.Detail:
        """Return one memory with its versions and links."""
        read_filter = self._handle.read_filter()
        with self._handle.reading() as store:
            return details.detail(store, id, read_filter)

    @validated
    def review(
        self, *, project_id: a.OwnerId = None, everywhere: bool = False, limit: a.PageSize = 20, repeats: bool = True
    ) -> details.Review:
        """Return conflicts, outdated and newly captured memories, and `repeats`, the slowest, up to `limit` of each."""
        read_filter = self._handle.read_filter(self._handle.with_team(project_id), everywhere=everywhere)
        return actions.review(self._handle, read_filter, limit, with_repeats=repeats)

    @validated
    def history(
        self,
        query: a.OptionalTopic = None,
        *,
        around: a.OptionalId = None,
        file: a.OptionalTopic = None,
        limit: a.Limit = 10,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        everywhere: bool = False,
    ) -> past_conversations.Passages | past_conversations.Conversation:
        """Search past conversations for `query`, open the exchange `around`, or list those that edited `file`."""
        read_filter = self._handle.read_filter(project_id, everywhere=everywhere)
        return history_queries.history(
            self._handle, read_filter, query=query, around=around, file=file, limit=limit, session_id=session_id
        )

    @validated
    def conversations(
        self,
        query: a.OptionalTopic = None,
        *,
        project_id: a.OwnerId = None,
        everywhere: bool = False,
        limit: a.RecentLimit = 25,
        offset: a.Offset = 0,
    ) -> transcripts.ConversationPage:
        """Page through past conversations, the latest first, or through the 100 exchanges that best match `query`."""
        read_filter = self._handle.read_filter(project_id, everywhere=everywhere)
        return history_queries.conversations(self._handle, read_filter, query, offset, limit)

    @validated
    def transcript(
        self, exchange_id: a.Id, *, limit: a.Limit = 10, offset: a.Offset | None = None
    ) -> transcripts.Transcript:
        """Return a page of the conversation that an exchange is in: the one that holds it, or the one at `offset`."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter()
        with store.reading():
            return transcripts.transcript(store, exchange_id, read_filter, offset, limit)

    @validated
    def recent(
        self,
        *,
        limit: a.RecentLimit = 20,
        kind: a.InteractionKind | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        everywhere: bool = False,
    ) -> History:
        """Return the latest interactions."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id, everywhere=everywhere)
        with store.reading():
            found = interactions.latest(store, read_filter, limit, kind=kind, session_id=session_id)
        return History(interactions=tuple(found), kind=kind)

    @validated
    def handoff(self, *, project_id: a.OwnerId = None) -> handoffs.Handoff | None:
        """Return where the last conversation in this checkout and branch stopped, if there was one."""
        return history_queries.handoff(self._handle, project_id)

    @validated
    def stats(self, *, zone: a.Key | None = None) -> statistics.Stats:
        """Count what the whole store holds. The last 7 and 30 days are those of UTC, or of `zone` (see `activity`)."""
        project_id, semantic = self._handle.current_project(), self._handle.semantic.state()
        with (store := self._handle.drain_spool()).reading():
            return statistics.stats(store, project_id, semantic, statistics.time_zone(zone))

    @validated
    def activity(self, days: a.Days = 30, *, zone: a.Key | None = None) -> list[statistics.Day]:
        """Count new memories and prompts for each of the last days, in UTC or in a `zone` such as `Asia/Bangkok`."""
        with self._handle.reading() as store:
            return statistics.activity(store, days, statistics.time_zone(zone))

    @validated
    def data_version(self) -> str:
        """Return a text that differs from the last call's if any process may have changed the store. It is cheap."""
        self._handle.read_filter()  # Follows the team's files.
        with self._handle.reading() as store:
            return store.data_version()

    # Learning from prompts

    @validated
    def extract(
        self,
        *,
        limit: a.ScanLimit = 50,
        kind: a.InteractionKind = "prompt",
        apply: bool = False,
        read_through: a.Id | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
    ) -> scans.Extraction:
        """Find lasting statements in the latest prompts. Only the user's own words count. A dry run by default.

        `read_through` ends the server's `smart_distill`: it marks the project's prompts read, up to that one.
        """
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        with store.writing() if apply else store.dry_run():
            if read_through:
                project = self._handle.project(project_id)
                conversation.mark_read_through(store, project, read_through)
            scanned = interactions.latest(store, read_filter, limit, kind=kind, session_id=session_id)
            return scans.extract(store, scanned, applied=apply, user_id=user_id)

    @validated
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

    @validated
    def distill(self) -> distillation.Distillation:
        """Learn from new prompts, refresh the profile, age memories and prune old interactions.

        It also reflects, if that is automatic and due.
        """
        return distillation.distill(self._handle.drain_spool(), self._handle.directory)

    def backfill(self, events: Iterable[PastEvent], *, apply: bool = False) -> backfill.BackfillReport:
        """Keep past conversations and learn from their prompts, each only once. A dry run by default."""
        with self._handle.lock:
            return backfill.backfill(self._handle.store, events, apply=apply)

    @validated
    def backfill_offer(self, hosts: list[str], *, answered: bool = False) -> first_day.BackfillOffer:
        """Say for which of the hosts the user has yet to be offered `backfill`, or note that they have `answered`."""
        return first_day.offer(self._handle, hosts, answered=answered)

    @validated
    def example_search(self) -> str | None:
        """Return a query of the user's own words to which `history` has an answer, in any project."""
        return first_day.example_search(self._handle)

    # Reflection

    @validated
    def reflect(
        self,
        reader: _Reader = None,
        *,
        apply: bool = False,
        model: _Model = None,
        effort: _Model = None,
        use_keys: a.Names = (),
        retry: bool = False,
        max_tokens: Annotated[int, a.integer(10_000, 10**8)] = runs.MAX_TOKENS,
        timeout: Annotated[int, a.integer(1, 86_400)] = runs.TIMEOUT_S,
        progress: Callable[[str], None] = lambda line: None,
    ) -> reports.Reflection:
        """Send the unread prompts to `reader`, and store what it finds. A dry run by default, which sends nothing.

        `reader` is a host or a command line; the default is the host in which each prompt was typed. `timeout` is in
        seconds, for each batch. A batch that fails stays unread, and is reported in `failures` rather than raised.
        A host reads with its sign-in, its cheap model and low effort, unless `use_keys` names variables whose keys it
        may spend, or `model` or `effort` is given. `retry` also sends the prompts that were set aside.
        """
        store, choice = self._handle.drain_spool(), Choice(reader=reader, model=model, effort=effort, keys=(*use_keys,))
        if not apply:
            return runs.preview(store, choice, max_tokens, retry=retry)
        done = runs.reflect(store, readers.resolve(choice), max_tokens, timeout, progress, retry=retry)
        distillation.check_repositories(store, self._handle.directory)
        return done

    @validated
    def reflect_automatically(
        self,
        on: bool,
        reader: _Reader = None,
        *,
        model: _Model = None,
        effort: _Model = None,
        use_keys: a.Names = (),
    ) -> reports.ReflectionStatus:
        """Let `distill` reflect once a day within a budget, or stop it.

        A host then runs only while its provider's variables are as they are now. Some plans forbid such unattended use.
        """
        chosen = readers.resolve(Choice(reader=reader, model=model, effort=effort, keys=(*use_keys,))) if on else None
        with self._handle.writing() as store:
            reports.set_automatic_choice(store, chosen)
            return reports.status(store)

    @validated
    def reflection_status(self) -> reports.ReflectionStatus:
        """Say whether reflection is automatic, and what its last run cost."""
        with self._handle.reading() as store:
            return reports.status(store)

    # Export and import

    @validated
    def export(
        self, *, filename: a.FileName | None = None, include_interactions: bool = False, project_id: a.OwnerId = None
    ) -> Exported:
        """Write everything, or one project and nothing personal, to a JSON file in `exports/` beside the store."""
        from th_memory_core.transfer.exporter import export

        store, project_id = self._handle.drain_spool(), project_id and self._handle.project(project_id)
        return export(store, filename=filename, include_interactions=include_interactions, project_id=project_id)

    @validated
    def import_export(
        self,
        *,
        file: a.FilePath | None = None,
        json: a.InlineJson | None = None,
        apply: bool = False,
        trusted: bool = False,
        user_id: a.OwnerId = None,
    ) -> ImportReport:
        """Import JSON text, or a file inside `exports/`. Safe to offer to an agent. A dry run by default."""
        from th_memory_core.transfer.importer import import_confined

        return import_confined(self._handle.store, file=file, text=json, apply=apply, trusted=trusted, user_id=user_id)

    @validated
    def import_file(
        self, file: a.AnyPath, *, apply: bool = False, trusted: bool = True, user_id: a.OwnerId = None
    ) -> ImportReport:
        """Import an export or a database of the Node version, or follow a rule file or folder. A dry run by default."""
        from th_memory_core.files import following, readings
        from th_memory_core.transfer import importer

        store, path = self._handle.store, os.path.expanduser(file)
        if readings.is_rule_file(path):
            return following.follow(store, self._handle.place(), path, apply=apply, trusted=trusted, user_id=user_id)
        return importer.import_file(store, path, apply=apply, trusted=trusted, user_id=user_id)

    # Followed files

    def import_host_memory(
        self,
        host: str,
        folder: str,
        files: Sequence[str] = (),
        *,
        directory: str | None,
        heading: str = "",
        apply: bool = False,
    ) -> ImportReport:
        """Follow the notes that `host` keeps in `folder`, or only these `files` of it. A dry run by default.

        They belong to the project at `directory`, or hold everywhere if that is None. `heading` takes one section only.
        """
        from th_memory_core.files import following

        with self._handle.lock:
            store, paths = self._handle.store, files or [folder]
            return following.follow_notes(store, host, paths, directory, heading, apply=apply)

    @validated
    def follow_hosts(self, names: a.Names, *, rules: bool = True, apply: bool = False) -> list[results.Followed]:
        """Follow these hosts' notes, in every project, and their global rule files. A dry run by default.

        Returns what was not followed before. What the user has stopped stays so.
        """
        from th_memory_core.files import following

        return following.follow_hosts(self._handle.store, list(map(hosts.named, names)), rules=rules, apply=apply)

    @validated
    def stop_following(self, file: a.AnyPath) -> results.Stopped:
        """Stop following a file, or all that is in a folder. Its memories end, and no file is changed."""
        from th_memory_core.files import following

        return following.stop(self._handle.store, self._handle.place(), os.path.expanduser(file))

    @validated
    def followed_files(self, *, project_id: a.OwnerId = None, everywhere: bool = False) -> list[results.Followed]:
        """Return the files that this machine follows here or everywhere, and those that it has offered or stopped."""
        return followed_sources.listed(self._handle, project_id, everywhere=everywhere)

    @validated
    def followed_sections(
        self, path: a.AnyPath, project_id: a.OwnerId = None, *, limit: a.PageSize = 50, offset: a.Offset = 0
    ) -> pages.Page:
        """Page through the memories of one of `followed_files`, which is given by its `path` and `project_id`."""
        return followed_sources.sections(self._handle, os.fspath(path), project_id, offset, limit)

    # A team's memories

    @validated
    def share(self, ids: a.Ids) -> team_shares.Shared:
        """Copy some of the current project's memories into files under `.th-memory/`. They stay the user's own too."""
        return team_shares.share(self._handle.store, self._handle.repository(), ids)

    @validated
    def unshare(self, ids: a.Ids) -> team_shares.Shared:
        """Remove the files of shared memories, and keep the memories as the user's own."""
        return team_shares.unshare(self._handle.store, self._handle.repository(), ids)

    @validated
    def trust(self, *, revoke: bool = False) -> team_shares.TeamStatus:
        """Let the files under `.th-memory/` be memories of the current project, on this machine, or stop that."""
        return team_shares.trust(self._handle.store, self._handle.repository(), revoke=revoke)

    # Sync

    @validated
    def sync_init(self, target: a.AnyPath, *, key: a.Query | None = None) -> Synced:
        """Switch sync on, and run it once. `target` is a mirrored folder or a git remote.

        The first machine makes the key. The others give as `key` what `sync_key` returns there.
        """
        from th_memory_core.sync import control

        with upkeep.syncing(self._handle) as store:
            return control.init(store, os.fspath(target), key)

    @validated
    def sync(self) -> Synced:
        """Send and receive. Raises `SyncError` if the target cannot be reached; other trouble is in the result."""
        from th_memory_core.sync import control

        with upkeep.syncing(self._handle) as store:
            return control.run(store)

    @validated
    def sync_key(self) -> str:
        """Return the key, which opens everything in the target."""
        from th_memory_core.sync import control

        return control.key_of(self._handle.store)

    @validated
    def sync_status(self) -> SyncStatus:
        """Return the machines and any trouble, as of the last run."""
        if not sync_folder.is_on(self._handle.store.path):
            return SyncStatus(on=False)
        from th_memory_core.sync import control

        return control.status(self._handle.store)

    @validated
    def sync_remove(self, machine: a.Key, *, force: bool = False) -> SyncStatus:
        """Delete the files of a machine that no longer syncs from the target. Its memories stay.

        If some of them cannot be read, it raises `SyncError`, or with `force` gives those up.
        """
        from th_memory_core.sync import control

        return control.remove(self._handle.store, machine, force=force)

    @validated
    def sync_off(self) -> SyncStatus:
        """Stop syncing. The memories, the key and the target stay as they are."""
        from th_memory_core.sync import control

        return control.off(self._handle.store)

    # Backups, health and the optional model

    def semantic(
        self,
        action: Literal["on", "off", "status"] = "status",
        *,
        model: str | os.PathLike[str] | None = None,
        progress: Callable[[str], None] = lambda line: None,
    ) -> controls.SemanticStatus:
        """Switch search by meaning on or off, for every process that uses this store, and return how it stands.

        `on` fetches `model`, a name on Hugging Face or a folder, and returns once every memory is indexed.
        """
        with self._handle.lock:
            if action != "status":
                self._handle.semantic.close()
            return controls.switch(self._handle.store, action, None if model is None else os.fspath(model), progress)

    def load_model_in_background(self) -> None:
        """For a long-lived process: search by words while the model loads, instead of waiting for it on first use."""
        with self._handle.lock:
            self._handle.semantic.use_background(self._handle.path)

    @validated
    def backup(self) -> backups.Backup:
        """Write a consistent copy of the store into `backups/` beside it."""
        return backups.back_up(self._handle.drain_spool())

    @validated
    def restore(self, file: a.AnyPath) -> backups.Restored:
        """Put a backup in place, even of a damaged store, and keep what it replaces."""
        return upkeep.restore(self._handle, os.fspath(file))

    @validated
    def scrub(self, *, apply: bool = False) -> old_secrets.Scrubbed:
        """Mask secrets in old rows by today's rules. A dry run by default."""
        return masking.mask(self._handle.drain_spool(), apply=apply)

    @validated
    def health(self, *, repair: bool = False) -> health.Health:
        """Check the store, and report on hooks and sync. `repair` rebuilds the search index. Damage is not raised."""
        return upkeep.check(self._handle, repair=repair)


def _working_directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None

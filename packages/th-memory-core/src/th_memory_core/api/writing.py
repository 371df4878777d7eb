"""The methods of `Memory` for stating and changing memories."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from th_memory_core.api.facade import Facade, validated
from th_memory_core.distill import saving
from th_memory_core.domain import arguments as a
from th_memory_core.lifecycle import admission, drafts, edits
from th_memory_core.schema import links
from th_memory_core.schema.scopes import ScopeKey

_KEEP: Any = type("Keep", (), {"__repr__": lambda _: "<keep>"})()


class WritingMethods(Facade):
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
        importance: a.Score = 0.5,
        valid_from: a.Instant = None,
        valid_until: a.Instant = None,
        replaces: a.Ids = (),
        cues: a.Cues = None,
        paths: a.PathPatterns = (),
        blocks: a.BlockPatterns = (),
    ) -> admission.Written:
        """Store free text, by default in the current project, or a keyed preference, by default globally.

        The memories in `replaces` end now. This one takes their scope, unless it is given one.
        """
        fields = drafts.statement(content, type, category, key, value)
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        timing = {"valid_from": valid_from} if valid_from else {}
        more: dict[str, Any] = {"importance": importance, "valid_until": valid_until, "cues": cues}
        more |= {"paths": self._from_root(paths), "blocks": self._from_root(blocks, "edit:")}
        return self._write({**fields, **timing, **more}, named, scope, replaces)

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
    ) -> admission.Written:
        """Store a correction, by default globally."""
        named = ScopeKey(project_id=project_id, session_id=session_id, user_id=user_id)
        more = {"cues": cues, "paths": self._from_root(paths)}
        return self._write({**drafts.lesson(situation, mistake, correction), **more}, named, scope)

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
    ) -> admission.Written:
        """Change the fields given; None clears one. New text makes a new version unless `supersede` is false.

        `scope` moves it between the current project and global, and `project_id` to any project.
        """
        fields: dict[str, Any] = {
            "content": content,
            "summary": summary,
            "importance": importance,
            "confidence": confidence,
        }
        fields |= {"valid_from": valid_from, "valid_until": valid_until, "metadata": metadata, "status": status}
        fields |= {"cues": cues, "type": type}
        fields |= {"paths": self._from_root(paths), "blocks": self._from_root(blocks, "edit:")}
        with self._handle.writing() as store:
            changes = {name: value for name, value in fields.items() if value is not _KEEP}
            if scope is not _KEEP or project_id:
                named = project_id and self._handle.project(project_id)
                place = "project" if scope is _KEEP else scope
                changes |= edits.moved(store, id, place, named, self._handle.current_project())
            return edits.update(store, id, changes, supersede=supersede)

    @validated
    def confirm(self, id: a.Id) -> admission.Written:
        """Vouch for a memory: it is reinforced, trusted and taken off the review list."""
        with self._handle.writing() as store:
            return edits.confirm(store, id)

    @validated
    def pin(self, id: a.Id, *, pinned: bool = True) -> admission.Written:
        """Put a memory first in every briefing, or give it the usual importance again."""
        with self._handle.writing() as store:
            return edits.pin(store, id, pinned=pinned)

    @validated
    def undo(self, id: a.Id) -> admission.Written:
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

    def _write(
        self, fields: Mapping[str, Any], named: ScopeKey, scope: str | None, replaces: Sequence[int] = ()
    ) -> admission.Written:
        handle = self._handle
        with handle.writing() as store:
            project_id = handle.project(named.project_id)
            scope_key = named.replace(project_id=named.project_id and project_id)
            keep_scope = bool(scope) or named != ScopeKey()
            # Asking for the default may leave a notice, so it is asked only when it decides.
            is_decided = keep_scope or replaces or fields["paths"] or drafts.follows_user(fields)
            home = project_id if is_decided else handle.default_project()
            return saving.save(
                store,
                drafts.scoped(fields, scope_key, scope, home, store.now()),
                handle.read_filter(named.project_id, named.session_id, named.user_id),
                project_id=project_id,
                replaces=replaces,
                keep_scope=keep_scope,
            )

    def _from_root(self, patterns: Sequence[str], prefix: str = "") -> Sequence[str]:
        """Agents name files by their whole path, which as a pattern would match nothing."""
        if patterns is _KEEP or not patterns or not (tree := self._handle.working_tree()):
            return patterns
        starts = [f"{prefix}{top}/" for top in (tree, os.path.realpath(tree))]
        return tuple(
            next((f"{prefix}/{pattern.removeprefix(start)}" for start in starts if pattern.startswith(start)), pattern)
            for pattern in patterns
        )

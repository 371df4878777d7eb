"""The methods of `Memory` for erasing, and for keeping a project out."""

import os
from collections.abc import Callable

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.erasure import excluded_projects, requests
from th_memory_core.erasure.deletion import Forgotten
from th_memory_core.errors import NotFoundError
from th_memory_core.repository import checkouts
from th_memory_core.schema import records, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line


class ForgettingMethods(Facade):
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
    ) -> Forgotten:
        """Erase up to 1,000 at once. If one id is unknown, or one of `seen` has changed (see `act`), none is erased."""

        def erase(store: Store) -> Forgotten:
            records.as_seen(store, seen)
            return requests.forget_ids(store, target_ids, type, all_versions=all_versions)

        request = ", ".join(f"#{target_id}" for target_id in target_ids)
        return self._forget(request, erase, apply=True)

    @validated
    def forget_project(self, project_id: a.Owner, *, apply: bool = False) -> Forgotten:
        """Erase all that a project holds. Without `apply`, only count it."""
        request = f"project {project_id}"
        return self._forget(request, lambda store: requests.forget_project(store, project_id), apply=apply)

    @validated
    def forget_conversation(self, session_id: a.Owner, *, apply: bool = False) -> Forgotten:
        """Erase a conversation and what was learned in it. Without `apply`, only count it."""
        request = f"conversation {session_id}"
        return self._forget(request, lambda store: requests.forget_conversation(store, session_id), apply=apply)

    @validated
    def exclude_project(self, project_id: a.OwnerId = None, *, undo: bool = False) -> excluded_projects.Exclusion:
        """Keep a project, by default the current one, out of the log and out of backfill. `undo` lets it in again."""
        project_id = self._handle.project(project_id)
        # A folder without git in which no agent has worked yet: hooks will know it by this id, not by its path.
        if project_id and os.path.isabs(project_id) and os.path.isdir(project_id):
            folder = checkouts.plain_folder(project_id)
            project_id = folder.project_id if folder else None
        with self._handle.writing() as store:
            return excluded_projects.exclude(store, project_id, undo=undo)

    def _forget(self, request: str, erase: Callable[[Store], Forgotten], *, apply: bool) -> Forgotten:
        try:
            with self._handle.writing() as store:
                if not apply:
                    with store.dry_run():
                        return erase(store).replace(applied=False)
                forgotten = erase(store)
                vacuum.note_request(store, request)
        except NotFoundError:
            store = self._handle.store
            if not vacuum.is_owed_for(store, request):
                raise
            # The same request was committed before, and interrupted before it wiped the file.
            forgotten = Forgotten(subject=f"what was left of {one_line(request)}", applied=apply)
        return requests.finish(store, forgotten) if apply else forgotten

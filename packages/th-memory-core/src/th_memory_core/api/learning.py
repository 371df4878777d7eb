"""The methods of `Memory` for learning from prompts."""

from collections.abc import Iterable

from th_memory_core.api.facade import Facade, validated
from th_memory_core.distill import backfill, consolidation, scans
from th_memory_core.distill.reflection import conversation
from th_memory_core.domain import arguments as a
from th_memory_core.history import interactions
from th_memory_core.maintenance import distillation


class LearningMethods(Facade):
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
        return distillation.distill(self._handle.drain_spool())

    def backfill(self, events: Iterable[backfill.PastEvent], *, apply: bool = False) -> backfill.BackfillReport:
        """Learn from past prompts, each only once however often it is offered. A dry run by default."""
        with self._handle.lock:
            return backfill.backfill(self._handle.store, events, apply=apply)

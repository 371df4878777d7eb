"""The maintenance that follows a conversation. Every step is a short transaction, so two runs at once do no harm."""

from __future__ import annotations

from th_memory_core.distill import proposals, scans
from th_memory_core.distill.reflection import runs
from th_memory_core.distill.reflection.reports import Reflection
from th_memory_core.distill.repeats import window
from th_memory_core.domain.record import Record
from th_memory_core.history import retention, usage
from th_memory_core.lifecycle import staleness
from th_memory_core.maintenance import automatic_backups
from th_memory_core.mentions import rounds
from th_memory_core.progress import Stage
from th_memory_core.retrieval import exchange_index
from th_memory_core.schema import vacuum
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.plurals import counted

_CHECKING_S = 5


class Distillation(Struct):
    learned: tuple[Record, ...]
    profile_sections: int
    stale: int
    archived: int
    pruned: int
    pruned_exchanges: int = 0
    reflection: Reflection | None = None
    """Set if automatic reflection was due."""

    def __str__(self) -> str:
        summary = (
            f"learned {counted(len(self.learned), 'memory', 'memories')}, "
            f"refreshed {counted(self.profile_sections, 'profile section')}, "
            f"{self.stale} went stale, {self.archived} archived, pruned {counted(self.pruned, 'interaction')}"
        )
        summary += f" and {counted(self.pruned_exchanges, 'exchange')}" if self.pruned_exchanges else ""
        lines = [summary, scans.listing(self.learned, stored=True)] if self.learned else [summary]
        if self.reflection:
            lines += [str(self.reflection), *self.reflection.failures]
        return "\n".join(lines)


def check_repositories(store: Store, directory: str | None) -> None:
    """Note what new memories name, and check the others, starting with the checkout around `directory`."""
    with Stage("Checking memories against their repositories"):
        rounds.catch_up_everywhere(store, [directory], _CHECKING_S)


def distill(store: Store, directory: str | None) -> Distillation:
    with store.writing():
        store.set_option("distilled_at", store.now())
    with Stage("Learning from new prompts"):
        written = proposals.learn_backlog(store)
        window.catch_up(store)
    reflection = runs.reflect_if_due(store)
    with Stage("Learning from finished turns"):
        learned = proposals.created(written + proposals.propose(store))
    check_repositories(store, directory)
    exchange_index.catch_up(store)
    with Stage("Ageing the memories"):
        stale, archived = staleness.age(store)
    pruned = None
    try:
        with Stage("Pruning the log"):
            expired = retention.prune_exchanges(store)
            pruned = retention.prune(store)
    finally:  # A mistyped RETENTION_DAYS must not leave forgotten text on the disk.
        # After the pruning, since topics are words of the prompts.
        with Stage("Refreshing the profile"):
            profile_sections = usage.refresh(store)
        automatic_backups.scrub(store, prune=pruned is not None)
        vacuum.run_if_pending(store)
    return Distillation(
        learned=tuple(learned),
        profile_sections=profile_sections,
        stale=stale,
        archived=archived,
        pruned=pruned,
        pruned_exchanges=expired,
        reflection=reflection,
    )

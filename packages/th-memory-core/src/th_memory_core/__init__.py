"""The store, search and rules of th-memory.

The public interface is the names exported here. Submodules serve the sibling packages, which pin this one exactly.
Exports are lazy, because the hook imports this package and must not pay for the facade.
"""

__version__ = "0.2.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.api.acting import Change as Change
    from th_memory_core.api.memory import Memory as Memory
    from th_memory_core.distill.backfill import BackfillReport as BackfillReport
    from th_memory_core.distill.backfill import PastEvent as PastEvent
    from th_memory_core.distill.consolidation import Cluster as Cluster
    from th_memory_core.distill.consolidation import Consolidation as Consolidation
    from th_memory_core.distill.reflection.reports import Reflection as Reflection
    from th_memory_core.distill.reflection.reports import ReflectionRun as ReflectionRun
    from th_memory_core.distill.reflection.reports import ReflectionStatus as ReflectionStatus
    from th_memory_core.distill.scanning import Extraction as Extraction
    from th_memory_core.domain.error_log import Problem as Problem
    from th_memory_core.domain.handoffs import Handoff as Handoff
    from th_memory_core.domain.interactions import Interaction as Interaction
    from th_memory_core.domain.links import Link as Link
    from th_memory_core.domain.records import Hit as Hit
    from th_memory_core.domain.records import Record as Record
    from th_memory_core.errors import ChangedError as ChangedError
    from th_memory_core.errors import InvalidInputError as InvalidInputError
    from th_memory_core.errors import ModelError as ModelError
    from th_memory_core.errors import NotFoundError as NotFoundError
    from th_memory_core.errors import ReflectionError as ReflectionError
    from th_memory_core.errors import StoreError as StoreError
    from th_memory_core.errors import SyncError as SyncError
    from th_memory_core.errors import ThMemoryError as ThMemoryError
    from th_memory_core.lifecycle.editing import Merged as Merged
    from th_memory_core.lifecycle.written import Written as Written
    from th_memory_core.maintenance.backups import Backup as Backup
    from th_memory_core.maintenance.backups import Restored as Restored
    from th_memory_core.maintenance.distillation import Distillation as Distillation
    from th_memory_core.maintenance.erasing import Forgotten as Forgotten
    from th_memory_core.maintenance.excluding import Exclusion as Exclusion
    from th_memory_core.maintenance.health import Health as Health
    from th_memory_core.maintenance.health import HookRun as HookRun
    from th_memory_core.maintenance.scrubbing import Scrubbed as Scrubbed
    from th_memory_core.maintenance.statistics import Day as Day
    from th_memory_core.maintenance.statistics import Effect as Effect
    from th_memory_core.maintenance.statistics import Stats as Stats
    from th_memory_core.recall.briefing import Briefing as Briefing
    from th_memory_core.recall.browsing import Detail as Detail
    from th_memory_core.recall.browsing import Review as Review
    from th_memory_core.recall.highlighting import Highlights as Highlights
    from th_memory_core.recall.listing import Page as Page
    from th_memory_core.recall.replies import Context as Context
    from th_memory_core.recall.replies import History as History
    from th_memory_core.recall.replies import Profile as Profile
    from th_memory_core.recall.replies import Recall as Recall
    from th_memory_core.semantic.switching import SemanticStatus as SemanticStatus
    from th_memory_core.sync.results import Synced as Synced
    from th_memory_core.sync.results import SyncMachine as SyncMachine
    from th_memory_core.sync.results import SyncStatus as SyncStatus
    from th_memory_core.team.sharing import Shared as Shared
    from th_memory_core.team.sharing import TeamStatus as TeamStatus
    from th_memory_core.transfer.report import Exported as Exported
    from th_memory_core.transfer.report import ImportReport as ImportReport
else:
    _EXPORTS = {
        "api.acting": "Change",
        "api.memory": "Memory",
        "distill.backfill": "BackfillReport PastEvent",
        "distill.consolidation": "Cluster Consolidation",
        "distill.reflection.reports": "Reflection ReflectionRun ReflectionStatus",
        "distill.scanning": "Extraction",
        "domain.error_log": "Problem",
        "domain.handoffs": "Handoff",
        "domain.interactions": "Interaction",
        "domain.links": "Link",
        "domain.records": "Hit Record",
        "errors": "ChangedError InvalidInputError ModelError NotFoundError ReflectionError StoreError SyncError "
        "ThMemoryError",
        "lifecycle.editing": "Merged",
        "lifecycle.written": "Written",
        "maintenance.backups": "Backup Restored",
        "maintenance.distillation": "Distillation",
        "maintenance.erasing": "Forgotten",
        "maintenance.excluding": "Exclusion",
        "maintenance.health": "Health HookRun",
        "maintenance.scrubbing": "Scrubbed",
        "maintenance.statistics": "Day Effect Stats",
        "recall.briefing": "Briefing",
        "recall.browsing": "Detail Review",
        "recall.highlighting": "Highlights",
        "recall.listing": "Page",
        "recall.replies": "Context History Profile Recall",
        "semantic.switching": "SemanticStatus",
        "team.sharing": "Shared TeamStatus",
        "sync.results": "Synced SyncMachine SyncStatus",
        "transfer.report": "Exported ImportReport",
    }
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]

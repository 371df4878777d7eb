"""The store, search and rules of th-memory.

The public interface is the names exported here. Submodules serve the sibling packages, which pin this one exactly.
Exports are lazy, because the hook imports this package and must not pay for the facade.
"""

__version__ = "0.3.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.calls.actions import Change as Change
    from th_memory_core.calls.first_day import BackfillOffer as BackfillOffer
    from th_memory_core.context.preview import Briefing as Briefing
    from th_memory_core.distill.backfill import BackfillReport as BackfillReport
    from th_memory_core.distill.consolidation import Cluster as Cluster
    from th_memory_core.distill.consolidation import Consolidation as Consolidation
    from th_memory_core.distill.past_turns import PastEvent as PastEvent
    from th_memory_core.distill.reflection.reports import Reflection as Reflection
    from th_memory_core.distill.reflection.reports import ReflectionRun as ReflectionRun
    from th_memory_core.distill.reflection.reports import ReflectionStatus as ReflectionStatus
    from th_memory_core.distill.scans import Extraction as Extraction
    from th_memory_core.domain.record import Hit as Hit
    from th_memory_core.domain.record import Record as Record
    from th_memory_core.erasure.deletion import Forgotten as Forgotten
    from th_memory_core.erasure.excluded_projects import Exclusion as Exclusion
    from th_memory_core.erasure.old_secrets import Scrubbed as Scrubbed
    from th_memory_core.errors import ChangedError as ChangedError
    from th_memory_core.errors import InvalidInputError as InvalidInputError
    from th_memory_core.errors import ModelError as ModelError
    from th_memory_core.errors import NotFoundError as NotFoundError
    from th_memory_core.errors import ReflectionError as ReflectionError
    from th_memory_core.errors import StoreError as StoreError
    from th_memory_core.errors import SyncError as SyncError
    from th_memory_core.errors import ThMemoryError as ThMemoryError
    from th_memory_core.files.results import Followed as Followed
    from th_memory_core.files.results import Stopped as Stopped
    from th_memory_core.files.team_shares import Shared as Shared
    from th_memory_core.files.team_shares import TeamStatus as TeamStatus
    from th_memory_core.history.error_log import Problem as Problem
    from th_memory_core.history.exchanges import Exchange as Exchange
    from th_memory_core.history.exchanges import Fix as Fix
    from th_memory_core.history.handoffs import Handoff as Handoff
    from th_memory_core.history.interactions import Interaction as Interaction
    from th_memory_core.lifecycle.edits import Merged as Merged
    from th_memory_core.lifecycle.written import Written as Written
    from th_memory_core.maintenance.backups import Backup as Backup
    from th_memory_core.maintenance.backups import Restored as Restored
    from th_memory_core.maintenance.distillation import Distillation as Distillation
    from th_memory_core.maintenance.health import Health as Health
    from th_memory_core.maintenance.health import HookRun as HookRun
    from th_memory_core.maintenance.statistics import Day as Day
    from th_memory_core.maintenance.statistics import Effect as Effect
    from th_memory_core.maintenance.statistics import Stats as Stats
    from th_memory_core.memory import Memory as Memory
    from th_memory_core.recall.details import Detail as Detail
    from th_memory_core.recall.details import Repeat as Repeat
    from th_memory_core.recall.details import Review as Review
    from th_memory_core.recall.highlights import Highlights as Highlights
    from th_memory_core.recall.pages import Page as Page
    from th_memory_core.recall.past_conversations import Conversation as Conversation
    from th_memory_core.recall.past_conversations import Passage as Passage
    from th_memory_core.recall.past_conversations import Passages as Passages
    from th_memory_core.recall.replies import Context as Context
    from th_memory_core.recall.replies import History as History
    from th_memory_core.recall.replies import Profile as Profile
    from th_memory_core.recall.replies import Recall as Recall
    from th_memory_core.recall.transcripts import ConversationEntry as ConversationEntry
    from th_memory_core.recall.transcripts import ConversationPage as ConversationPage
    from th_memory_core.recall.transcripts import Transcript as Transcript
    from th_memory_core.schema.links import Link as Link
    from th_memory_core.semantic.controls import SemanticStatus as SemanticStatus
    from th_memory_core.sync.results import Synced as Synced
    from th_memory_core.sync.results import SyncMachine as SyncMachine
    from th_memory_core.sync.results import SyncStatus as SyncStatus
    from th_memory_core.transfer.report import Exported as Exported
    from th_memory_core.transfer.report import ImportReport as ImportReport
else:
    _EXPORTS = {
        "calls.actions": "Change",
        "calls.first_day": "BackfillOffer",
        "memory": "Memory",
        "distill.backfill": "BackfillReport",
        "distill.consolidation": "Cluster Consolidation",
        "distill.reflection.reports": "Reflection ReflectionRun ReflectionStatus",
        "distill.scans": "Extraction",
        "history.error_log": "Problem",
        "history.handoffs": "Handoff",
        "history.interactions": "Interaction",
        "schema.links": "Link",
        "domain.record": "Hit Record",
        "errors": "ChangedError InvalidInputError ModelError NotFoundError ReflectionError StoreError SyncError "
        "ThMemoryError",
        "lifecycle.edits": "Merged",
        "lifecycle.written": "Written",
        "maintenance.backups": "Backup Restored",
        "maintenance.distillation": "Distillation",
        "erasure.deletion": "Forgotten",
        "erasure.excluded_projects": "Exclusion",
        "maintenance.health": "Health HookRun",
        "erasure.old_secrets": "Scrubbed",
        "maintenance.statistics": "Day Effect Stats",
        "context.preview": "Briefing",
        "recall.details": "Detail Repeat Review",
        "recall.highlights": "Highlights",
        "recall.pages": "Page",
        "recall.past_conversations": "Conversation Passage Passages",
        "history.exchanges": "Exchange Fix",
        "distill.past_turns": "PastEvent",
        "recall.replies": "Context History Profile Recall",
        "recall.transcripts": "ConversationEntry ConversationPage Transcript",
        "semantic.controls": "SemanticStatus",
        "files.results": "Followed Stopped",
        "files.team_shares": "Shared TeamStatus",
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

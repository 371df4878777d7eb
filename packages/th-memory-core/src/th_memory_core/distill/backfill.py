"""Learning from prompts in the hosts' past transcripts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice

from th_memory_core import times
from th_memory_core.distill import learning, scanning
from th_memory_core.domain import exclusions, interactions, scopes
from th_memory_core.domain.interactions import Interaction
from th_memory_core.domain.records import Record
from th_memory_core.domain.repositories import folder_id
from th_memory_core.domain.results import Result
from th_memory_core.extraction import statements_in
from th_memory_core.lifecycle import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.plurals import counted

_PROMPTS_PER_BATCH = 100


class PastEvent(Result):
    """One prompt that the user typed."""

    host: str
    session_id: str
    directory: str | None = None
    at: str
    """ISO 8601."""
    text: str


class BackfillReport(Result):
    applied: bool
    prompts: int
    """The prompts that the store had not seen."""
    known: int
    skipped: int
    """Those without a readable time or any public text, and those that state something since forgotten."""
    memories: tuple[Record, ...]
    excluded: int = 0
    """Those of a project that is kept out, or of a session that was held with capture off."""

    def __str__(self) -> str:
        excluded = f"{self.excluded} kept out, " if self.excluded else ""
        return (
            f"backfill {'applied' if self.applied else 'dry-run'}: {counted(self.prompts, 'new prompt')}, "
            f"{self.known} already known, {self.skipped} skipped, {excluded}"
            f"{counted(len(self.memories), 'memory', 'memories')}\n"
            + scanning.listing(self.memories, stored=self.applied)
        )


def backfill(store: Store, events: Iterable[PastEvent], *, apply: bool) -> BackfillReport:
    locate = lru_cache(maxsize=1000)(partial(_project, store))
    remaining = iter(events)
    total = prompts = known = excluded = 0
    # A dry run undoes each batch, so it must itself remember what earlier batches held.
    memories: dict[tuple[str | None, str], Record] = {}
    seen: set[int] = set()
    while batch := list(islice(remaining, _PROMPTS_PER_BATCH)):
        total += len(batch)
        drafts = [
            draft
            for event in batch
            if (draft := _prompt(event, locate(event.directory or "", "" if event.directory else event.session_id)))
        ]
        with store.writing() if apply else store.dry_run():
            added = []
            for draft in drafts:
                identity = hash((draft.session_id, draft.content))
                if exclusions.covers_session(store, draft.session_id) or exclusions.covers_project(
                    store, draft.project_id
                ):
                    excluded += 1
                elif identity in seen or not interactions.note_seen(store, draft):
                    known += 1
                elif not _was_forgotten(store, draft) and (new_id := interactions.add(store, draft)):
                    added.append(draft.replace(id=new_id))
                    seen.add(identity)
            sql = "UPDATE interactions SET backfilled_at = ? WHERE id IN (SELECT value FROM json_each(?))"
            store.run(sql, (store.now(), [prompt.id for prompt in added]))
            for record in learning.created(learning.learn(store, added)):
                memories.setdefault((record.project_id, canonical_form(record.content)), record)
        prompts += len(added)
        store.yield_write_lock()
    skipped = total - prompts - known - excluded
    return BackfillReport(
        applied=apply, prompts=prompts, known=known, skipped=skipped, excluded=excluded, memories=(*memories.values(),)
    )


def _project(store: Store, directory: str, session_id: str) -> str | None:
    """What was said in a folder that is unknown or on another system must be neither global nor this project's."""
    is_here = os.path.isabs(directory) and (os.name != "nt" or bool(os.path.splitdrive(directory)[0]))
    checkout = scopes.locate(directory if is_here else None)
    if checkout is None:
        return None if is_here else folder_id(directory.replace("\\", "/") or f"{session_id}/unknown")
    return scopes.identify(store, checkout).project_id


def _prompt(event: PastEvent, project_id: str | None) -> Interaction | None:
    try:
        at = times.parse(event.at)
    except ValueError:
        return None
    return interactions.sanitized(
        Interaction(
            at=at,
            kind="prompt",
            content=event.text,
            host=event.host,
            session_id=event.session_id,
            project_id=project_id,
            directory=event.directory,
        )
    )


def _was_forgotten(store: Store, prompt: Interaction) -> bool:
    texts = (prompt.content, *(statement.text for statement in statements_in(prompt.content)))
    return any(suppressions.is_suppressed(store, text, prompt.at, prompt.project_id) for text in texts)

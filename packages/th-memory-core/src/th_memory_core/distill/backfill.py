"""Keeping the hosts' past conversations, and learning from their prompts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager

from th_memory_core.distill import proposals, scans
from th_memory_core.distill.forgotten_past import was_forgotten, without_forgotten
from th_memory_core.distill.past_turns import PastEvent, PastTurn, Reader
from th_memory_core.distill.repeats import window
from th_memory_core.domain.record import Record
from th_memory_core.history import exchanges, exclusions, interactions, past_exchanges, private_sessions, retention
from th_memory_core.history.exchanges import Exchange
from th_memory_core.history.interactions import Interaction
from th_memory_core.retrieval import exchange_index
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.plurals import counted

_PROMPTS_PER_BATCH = 200


class BackfillReport(Struct):
    applied: bool
    prompts: int
    """The prompts that the store had not seen."""
    known: int
    skipped: int
    """Those without a readable time or any public text, and those that state something since forgotten."""
    memories: tuple[Record, ...]
    excluded: int = 0
    """Those of a project that is kept out, or of a session that was held with capture off."""
    exchanges: int = 0
    """Those that are new, or have gained their answer."""

    def __str__(self) -> str:
        excluded = f"{self.excluded} kept out, " if self.excluded else ""
        return (
            f"backfill {'applied' if self.applied else 'dry-run'}: {counted(self.prompts, 'new prompt')}, "
            f"{self.known} already known, {self.skipped} skipped, {excluded}"
            f"{counted(len(self.memories), 'memory', 'memories')}, {counted(self.exchanges, 'exchange')} to search\n"
        ) + scans.listing(self.memories, stored=self.applied)


def backfill(store: Store, events: Iterable[PastEvent], *, apply: bool) -> BackfillReport:
    reader, run = Reader(store), _Run(store, apply=apply)
    for batch in _batches(reader.conversations(events)):
        for session_id in reader.private if apply else ():  # It may be resumed.
            private_sessions.mark(store.path, interactions.label(session_id) or "")
        run.take(batch)
        if apply:
            exchange_index.catch_up(store)
        store.yield_write_lock()
    run.take_pruned()
    if apply:
        window.catch_up(store, quickly=True)
    counts = run.counts
    return BackfillReport(
        applied=apply,
        prompts=counts["new"],
        known=counts["known"] + reader.doubled,
        skipped=counts["skipped"] + reader.unusable,
        excluded=counts["excluded"],
        exchanges=counts["exchanges"],
        memories=tuple(run.memories.values()),
    )


def _batches(conversations: Iterable[list[PastTurn]]) -> Iterator[list[list[PastTurn]]]:
    batch: list[list[PastTurn]] = []
    for turns in conversations:
        batch.append(turns)
        if sum(map(len, batch)) >= _PROMPTS_PER_BATCH:
            yield batch
            batch = []
    yield batch


class _Run:
    """A dry run undoes each batch, so it must itself remember what earlier batches held."""

    def __init__(self, store: Store, *, apply: bool) -> None:
        self.counts: Counter[str] = Counter()
        self.memories: dict[tuple[str | None, str], Record] = {}
        self._store, self._apply = store, apply
        self._oldest = retention.oldest_exchange(store)
        self._seen: set[int] = set()
        self._taken: dict[int, str] = {}
        self._absent: defaultdict[tuple[str | None, str], list[Exchange]] = defaultdict(list)

    def take(self, batch: list[list[PastTurn]]) -> None:
        store = self._store
        with self._transaction():
            added = [prompt for turns in batch for prompt in self._conversation(turns)]
            interactions.note_backfilled(store, [prompt.id for prompt in added])
            for record in proposals.created(proposals.learn(store, added)):
                self.memories.setdefault((record.project_id, canonical_form(record.content)), record)

    def take_pruned(self) -> None:
        """Bring back the prompts that were read before and have no exchange, if they were pruned and not forgotten.

        Release 0.2.0 left no trace of a forgotten conversation, but it counted each day's pruned prompts. A day that
        lacks more than those stays out.
        """
        for (project_id, day), absent in self._absent.items():
            with self._transaction():
                if len(absent) <= retention.pruned_without_exchange(self._store, project_id, day):
                    for exchange in absent:
                        self._add(exchange)
        if self._apply:
            exchange_index.catch_up(self._store)

    def _transaction(self) -> AbstractContextManager[None]:
        return self._store.writing() if self._apply else self._store.dry_run()

    def _conversation(self, turns: list[PastTurn]) -> Iterator[Interaction]:
        """Yield the prompts that enter the log."""
        store = self._store
        ids, openings = past_exchanges.stored_ids(store, [turn.exchange for turn in turns], self._taken)
        is_kept_out = exclusions.covers_session(store, turns[0].prompt.session_id)
        has_gap = store.value("SELECT 1 FROM exchanges WHERE session_id = ? AND sealed", (turns[0].prompt.session_id,))
        for turn, stored_id in zip(turns, ids, strict=True):
            prompt, exchange = turn.prompt, turn.exchange
            if has_gap:  # A fix that began in an earlier turn may hold what was kept out of that.
                exchange = exchange.replace(fixes=tuple(fix for fix in exchange.fixes if fix.at >= exchange.at))
            if is_kept_out or any(exclusions.covers_project(store, project_id) for project_id in turn.visited):
                self.counts["excluded"] += bool(prompt.content)
                has_gap = True
                continue
            if not prompt.content:
                self._take_opening(turn, stored_id, is_known=bool(openings))
                continue
            identity = hash((prompt.session_id, prompt.content))
            is_new = interactions.note_seen(store, prompt) and not stored_id and identity not in self._seen
            if was_forgotten(store, prompt):
                self.counts["skipped" if is_new else "known"] += 1
                has_gap = True
                continue
            self.counts["new" if is_new else "known"] += 1
            exchange = without_forgotten(store, exchange)
            if stored_id:
                self._note_taken(stored_id, exchange)
                self.counts["exchanges"] += past_exchanges.complete(store, stored_id, exchange)
            elif is_new:
                self._seen.add(identity)
                yield (logged := prompt.replace(id=interactions.insert(store, prompt)))
                self._add(exchange.replace(interaction_id=logged.id))
                openings.add(past_exchanges.opening(exchange.prompt))
            elif past_exchanges.opening(exchange.prompt) in openings:  # The same words, typed again.
                self._add(exchange)
            elif exchange.at >= self._oldest:
                self._absent[exchange.project_id, exchange.at[:10]].append(exchange)

    def _take_opening(self, turn: PastTurn, stored_id: int | None, *, is_known: bool) -> None:
        """Keep what the agent said before any prompt, unless a hook may have that under a prompt of the host's."""
        if (stored_id or not is_known) and not was_forgotten(self._store, turn.prompt):
            exchange = without_forgotten(self._store, turn.exchange)
            if stored_id:
                self.counts["exchanges"] += past_exchanges.complete(self._store, stored_id, exchange)
            elif interactions.note_seen(self._store, turn.prompt):
                self._add(exchange)

    def _add(self, exchange: Exchange) -> None:
        if exchange.at >= self._oldest:
            self._note_taken(exchanges.add(self._store, exchange), exchange)
            self.counts["exchanges"] += 1

    def _note_taken(self, stored_id: int, exchange: Exchange) -> None:
        if self._apply:  # A dry run's ids are given out again.
            self._taken[stored_id] = exchange.at

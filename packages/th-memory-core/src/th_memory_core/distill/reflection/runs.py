"""One run of reflection: batch after batch within a budget, while no other run can start."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from th_memory_core import times
from th_memory_core.distill import proposals
from th_memory_core.distill.reflection import batches, readers, reports
from th_memory_core.distill.reflection.batches import Batch
from th_memory_core.distill.reflection.launchers import LAUNCHERS
from th_memory_core.distill.reflection.reports import Reflection, ReflectionRun
from th_memory_core.domain.record import Record
from th_memory_core.errors import ReflectionError
from th_memory_core.schema.store import Store
from th_memory_core.system import locks
from th_memory_core.text.plurals import counted

MAX_TOKENS = 500_000
TIMEOUT_S = 300
# One failure may be the batch's fault. After two, more requests would only cost more.
_FAILURES_PER_READER = 2
_OTHER_RUN_WAIT_S = 10
_STARTED_AUTOMATICALLY = "reflected_at"


def preview(store: Store, reader: str | None, max_tokens: int) -> Reflection:
    with store.reading():
        planned = _plan(store, reader)
        read: Counter[str] = Counter()
        spent = 0
        for batch in planned:
            if batch.reader:
                cost = batches.tokens(batches.request(batch, batches.known_memories(store, batch, by_search=False)))
                if spent + cost > max_tokens:
                    break
                spent += cost
                read[readers.name_of(batch.reader)] += len(batch.prompts)
    return _report(planned, read, spent, applied=False)


def reflect(
    store: Store, reader: str | None, max_tokens: int, timeout_s: float, progress: Callable[[str], None]
) -> Reflection:
    with _alone(store, _OTHER_RUN_WAIT_S) as is_alone:
        if not is_alone:
            raise ReflectionError("another reflection is reading these prompts; try again when it has finished")
        return _Run(store, timeout_s, progress).read(reader, max_tokens)


def reflect_if_due(store: Store) -> Reflection | None:
    """Run if the user has turned that on, no automatic run began within a day, and there is something to read."""
    with store.reading():
        if not _is_due(store):
            return None
    with _alone(store, 0) as is_alone:
        with store.reading():
            reader = reports.automatic_reader(store) or None
            if not (is_alone and _is_due(store) and any(batch.reader for batch in _plan(store, reader))):
                return None
        with store.writing():
            store.set_option(_STARTED_AUTOMATICALLY, store.now())
        return _Run(store, TIMEOUT_S, lambda line: None).read(reader, reports.DAILY_TOKENS)


class _Run:
    def __init__(self, store: Store, timeout_s: float, progress: Callable[[str], None]) -> None:
        self._store, self._timeout_s, self._progress = store, timeout_s, progress
        self._read: Counter[str] = Counter()
        self._spent = self._dropped = self._last_known_id = 0
        self._memories: list[Record] = []
        self._failed: list[tuple[Batch, ReflectionError]] = []

    def read(self, reader: str | None, max_tokens: int) -> Reflection:
        # What the user asked to have remembered comes first, so that the model is shown it.
        proposals.learn_backlog(self._store)
        with self._store.reading():
            planned = _plan(self._store, reader)
            self._last_known_id = self._store.value("SELECT coalesce(max(id), 0) FROM memories")
        for batch in planned:
            if batch.reader and not self._is_held_up(batch) and not self._send(batch, batch.reader, max_tokens):
                break
        return _report(planned, self._read, self._spent, applied=True).replace(
            memories=tuple({memory.id: memory for memory in self._memories}.values()),
            reworded=len({memory.id for memory in self._memories if memory.id <= self._last_known_id}),
            dropped=self._dropped,
            failures=self._failures(quoting=True),
        )

    def _send(self, batch: Batch, reader: str, max_tokens: int) -> bool:
        """Return False if the budget has no room for it."""
        from th_memory_core.distill.reflection import findings  # Its model is slow to build.

        store, name = self._store, readers.name_of(reader)
        with store.reading():
            # In a long run, the user may have forgotten or excluded some since it was planned.
            batch = batch.replace(prompts=batches.still_unread(store, batch.prompts))
            known = batches.known_memories(store, batch)
        if not batch.prompts:
            return True
        request = batches.request(batch, known)
        if self._spent + batches.tokens(request) > max_tokens:
            return False
        self._progress(f"{name} is reading {counted(len(batch.prompts), 'prompt')}")
        try:
            readers.resolve(reader)
            self._spent += batches.tokens(request)
            reply = readers.ask(reader, request, self._timeout_s)
            self._spent += batches.tokens(reply)
            items = findings.array_in(reply)
        except ReflectionError as error:
            self._failed.append((batch, error))
        else:
            written = findings.store_all(store, batch, known, items)
            self._memories += proposals.created(written)
            self._dropped += len(items) - len(written)
            self._read[name] += len(batch.prompts)
        run = ReflectionRun(
            at=store.now(),
            prompts=self._read.total(),
            tokens=self._spent,
            memories=len({memory.id for memory in self._memories if memory.id > self._last_known_id}),
            # What a reader printed may quote a prompt, and `forget` would not find it here.
            failures=self._failures(quoting=False),
        )
        with store.writing():
            reports.note_run(store, run)
        return True

    def _is_held_up(self, batch: Batch) -> bool:
        """A project's later prompts wait for its earlier ones."""
        projects = [failed.project_id for failed, _ in self._failed if failed.reader == batch.reader]
        return batch.project_id in projects or len(projects) >= _FAILURES_PER_READER

    def _failures(self, *, quoting: bool) -> tuple[str, ...]:
        lines = (
            f"{readers.name_of(batch.reader or '')} failed: {error}"
            + (f": {error.output}" if quoting and error.output else "")
            for batch, error in self._failed
        )
        return tuple(dict.fromkeys(lines))


def _plan(store: Store, reader: str | None) -> list[Batch]:
    return batches.split(
        batches.unread(store), lambda prompt: reader or (prompt.host if prompt.host in LAUNCHERS else None)
    )


def _report(planned: list[Batch], read: Counter[str], tokens: int, *, applied: bool) -> Reflection:
    return Reflection(
        applied=applied,
        prompts=dict(read),
        tokens=tokens,
        unread=sum(len(batch.prompts) for batch in planned) - read.total(),
        without_reader=sum(len(batch.prompts) for batch in planned if not batch.reader),
    )


def _is_due(store: Store) -> bool:
    if reports.automatic_reader(store) is None:
        return False
    started = store.option(_STARTED_AUTOMATICALLY)
    return not started or abs(store.clock() - times.epoch_s(started)) >= times.DAY_S


@contextmanager
def _alone(store: Store, wait_s: float) -> Iterator[bool]:
    with store.translating_errors(), locks.exclusive(f"{os.path.realpath(store.path)}-reflecting", wait_s) as is_alone:
        yield is_alone

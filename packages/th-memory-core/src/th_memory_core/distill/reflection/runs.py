"""One run of reflection: batch after batch within a budget, while no other run can start."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from th_memory_core import times
from th_memory_core.distill import proposals
from th_memory_core.distill.reflection import accounts, attempts, batches, readers, reports
from th_memory_core.distill.reflection.batches import Batch
from th_memory_core.distill.reflection.choice import Choice
from th_memory_core.distill.reflection.launchers import LAUNCHERS
from th_memory_core.distill.reflection.reports import Reflection, ReflectionRun
from th_memory_core.distill.repeats import window
from th_memory_core.domain.record import Record
from th_memory_core.domain.rendering import tokens_in
from th_memory_core.errors import ReflectionError
from th_memory_core.history.interactions import Interaction
from th_memory_core.progress import Stage, track
from th_memory_core.schema.store import Store
from th_memory_core.system import locks

MAX_TOKENS = 500_000
TIMEOUT_S = 300
# One failure may be the batch's fault. After two, more requests would only cost more.
_FAILURES_PER_READER = 2
_OTHER_RUN_WAIT_S = 10
_PLANNING = "Planning the batches"
_OTHER_PROVIDER = (
    "some prompts were not sent, as they may have been typed for a provider of your own; "
    "run `th-memory reflect --apply` in a shell that sets COPILOT_PROVIDER_BASE_URL if they were"
)


def preview(store: Store, choice: Choice, max_tokens: int, *, retry: bool) -> Reflection:
    choice.check(tuple(LAUNCHERS))
    with Stage(_PLANNING), store.reading():
        planned = _plan(store, choice, retry=retry)
        read: Counter[str] = Counter()
        spent = 0
        for batch in planned:
            if batch.reader and batch.failures < attempts.LIMIT:
                known = batches.known_memories(store, batch, by_search=False)
                cost = tokens_in(batches.request(batch, known, batches.repeat_lines(store, batch)))
                if spent + cost > max_tokens:
                    break
                spent += cost
                read[readers.name_of(batch.reader)] += len(batch.prompts)
        return _report(store, choice, planned, read).replace(tokens=spent, **({"set_aside": 0} if retry else {}))


def reflect(
    store: Store, choice: Choice, max_tokens: int, timeout_s: float, report: Callable[[str], None], *, retry: bool
) -> Reflection:
    with _alone(store, _OTHER_RUN_WAIT_S) as is_alone:
        if not is_alone:
            raise ReflectionError("another reflection is reading these prompts; try again when it has finished")
        if retry:
            with store.writing():
                attempts.clear(store)
        return _Run(store, choice, timeout_s).read(max_tokens, report)


def reflect_if_due(store: Store) -> Reflection | None:
    """Run if the user has turned that on, no automatic run has sent within a day, and there is something to read."""
    with store.reading():
        if not _due(store):
            return None
    with _alone(store, 0) as is_alone:
        with store.reading():
            choice = _due(store) if is_alone else None
            if not (choice and any(b.reader and b.failures < attempts.DOUBTFUL for b in _plan(store, choice))):
                return None
        return _Run(store, choice, TIMEOUT_S).read(reports.DAILY_TOKENS)


class _Run:
    def __init__(self, store: Store, choice: Choice, timeout_s: float) -> None:
        self._store, self._choice, self._timeout_s = store, choice, timeout_s
        self._is_automatic = choice.agreed is not None
        self._read: Counter[str] = Counter()
        self._spent = self._dropped = self._last_known_id = 0
        self._memories: list[Record] = []
        self._failed: list[tuple[str, ReflectionError]] = []
        self._strikes: Counter[str] = Counter()

    def read(self, max_tokens: int, report: Callable[[str], None] | None = None) -> Reflection:
        store = self._store
        # What the user asked to have remembered comes first, so that the model is shown it.
        proposals.learn_backlog(store)
        window.catch_up(store)
        with Stage(_PLANNING), store.reading():
            planned = _plan(store, self._choice)
            self._last_known_id = store.value("SELECT coalesce(max(id), 0) FROM memories")
        for batch in track("Your agent is reading prompts", planned, report):
            if batch.reader and self._is_worth(batch, batch.reader) and not self._send(batch, batch.reader, max_tokens):
                break
        with store.reading():
            return _report(store, self._choice, planned, self._read).replace(
                applied=True,
                tokens=self._spent,
                memories=tuple({memory.id: memory for memory in self._memories}.values()),
                reworded=len({memory.id for memory in self._memories if memory.id <= self._last_known_id}),
                dropped=self._dropped,
                failures=self._failures(quoting=True),
            )

    def _is_worth(self, batch: Batch, reader: str) -> bool:
        is_in_doubt = self._is_automatic and not self._read[readers.name_of(reader)]
        limit = attempts.DOUBTFUL if is_in_doubt else attempts.LIMIT
        return batch.failures < limit and self._strikes[reader] < _FAILURES_PER_READER

    def _send(self, batch: Batch, reader: str, max_tokens: int) -> bool:
        """Return False if the budget has no room for it."""
        store = self._store
        # Naming a host for one run is the user's own word on where the prompts may go.
        if self._is_automatic or not self._choice.reader:
            batch = batch.replace(prompts=self._for_the_same_provider(batch.prompts, reader))
        with store.reading():
            # In a long run, the user may have forgotten or excluded some since it was planned.
            batch = batch.replace(prompts=batches.still_unread(store, [prompt.id for prompt in batch.prompts]))
            known, repeats = batches.known_memories(store, batch), batches.repeat_lines(store, batch)
        if batch.prompts:
            request = batches.request(batch, known, repeats)
            if self._spent + tokens_in(request) > max_tokens:
                return False
            self._ask(batch, reader, known, request)
        with store.writing():
            run = ReflectionRun(
                at=store.now(),
                prompts=self._read.total(),
                tokens=self._spent,
                memories=len({memory.id for memory in self._memories if memory.id > self._last_known_id}),
                # What a reader printed may quote a prompt, and `forget` would not find it here.
                failures=self._failures(quoting=False),
                set_aside=_set_aside(store, self._choice),
            )
            reports.note_run(store, run)
        return True

    def _for_the_same_provider(self, prompts: list[Interaction], reader: str) -> list[Interaction]:
        sessions = {prompt.session_id for prompt in prompts if prompt.host == reader}
        held = {session for session in sessions if accounts.would_change_provider(reader, session, self._choice)}
        if held:
            self._failed.append((reader, ReflectionError(_OTHER_PROVIDER)))
        return [prompt for prompt in prompts if prompt.session_id not in held]

    def _ask(self, batch: Batch, reader: str, known: list[Record], request: str) -> None:
        from th_memory_core.distill.reflection import findings  # Its model is slow to build.

        store, name, spent_before = self._store, readers.name_of(reader), self._spent

        def on_sending() -> None:
            if self._is_automatic and not self._spent:
                with store.writing():
                    store.set_option(reports.STARTED_AUTOMATICALLY, store.now())
            self._spent += tokens_in(request)

        try:
            reply = readers.ask(reader, request, self._choice, self._timeout_s, on_sending)
            self._spent += tokens_in(reply)
            items = findings.usable(reply, batch)
        except ReflectionError as error:
            self._failed.append((reader, error))
            self._strikes[reader] += 1
            if self._spent > spent_before:
                with store.writing():
                    attempts.note_failure(store, self._choice, batch.prompts)
        else:
            written = findings.store_all(store, batch, known, items)
            self._memories += proposals.created(written)
            self._dropped += len(items) - len(written)
            self._read[name] += len(batch.prompts)

    def _failures(self, *, quoting: bool) -> tuple[str, ...]:
        lines = (
            f"{readers.name_of(reader)} failed: {error}" + (f": {error.output}" if quoting and error.output else "")
            for reader, error in self._failed
        )
        return tuple(dict.fromkeys(lines))


def _plan(store: Store, choice: Choice, *, retry: bool = False) -> list[Batch]:
    """What has failed least goes first, so that a bad batch holds up no other."""
    failures, unread = {} if retry else attempts.failures(store, choice), list(batches.unread(store))
    return [
        part
        for count in range(attempts.LIMIT + 1)
        for batch in batches.split(
            (prompt for prompt in unread if failures.get(prompt.id, 0) == count),
            lambda prompt: choice.reader or (prompt.host if prompt.host in LAUNCHERS else None),
        )
        for part in attempts.parts(batch, count)
    ]


def _report(store: Store, choice: Choice, planned: list[Batch], read: Counter[str]) -> Reflection:
    return Reflection(
        applied=False,
        prompts=dict(read),
        tokens=0,
        unread=sum(len(batch.prompts) for batch in planned) - read.total(),
        without_reader=sum(len(batch.prompts) for batch in planned if not batch.reader),
        set_aside=_set_aside(store, choice),
        keys=reports.spendable_keys({batch.reader or "" for batch in planned}, choice),
    )


def _set_aside(store: Store, choice: Choice) -> int:
    ids = [prompt_id for prompt_id, count in attempts.failures(store, choice).items() if count >= attempts.LIMIT]
    return len(batches.still_unread(store, ids))


def _due(store: Store) -> Choice | None:
    started = store.option(reports.STARTED_AUTOMATICALLY)
    is_due = not started or abs(store.clock() - times.epoch_s(started)) >= times.DAY_S
    return reports.automatic_choice(store) if is_due else None


@contextmanager
def _alone(store: Store, wait_s: float) -> Iterator[bool]:
    with store.translating_errors(), locks.exclusive(f"{os.path.realpath(store.path)}-reflecting", wait_s) as is_alone:
        yield is_alone

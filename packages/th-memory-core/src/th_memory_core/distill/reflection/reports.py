"""What a run did or would do, and how reflection stands."""

import json

from th_memory_core.distill import scans
from th_memory_core.distill.reflection.readers import name_of
from th_memory_core.domain.record import Record
from th_memory_core.domain.results import Result
from th_memory_core.schema.store import Store
from th_memory_core.text.plurals import counted

# Some 400 ordinary prompts, which is more than a busy day's.
DAILY_TOKENS = 30_000
_AUTOMATIC, _LAST_RUN = "reflect_with", "last_reflection"


class Reflection(Result):
    applied: bool
    prompts: dict[str, int]
    """How many each reader read, or would read."""
    tokens: int
    """An estimate from the bytes sent and received. A host adds some of its own."""
    memories: tuple[Record, ...] = ()
    """The new ones, and the tentative ones that it made firm."""
    dropped: int = 0
    """Findings that were malformed, cited no prompt of their batch, or had been forgotten."""
    unread: int = 0
    """The prompts that are left for a later run."""
    without_reader: int = 0
    """Those of them that were typed in a host which cannot be run headless."""
    failures: tuple[str, ...] = ()
    reworded: int = 0
    """How many of `memories` were there before, as tentative ones."""

    def __str__(self) -> str:
        total = counted(sum(self.prompts.values()), "prompt")
        readers = ", ".join(f"{count} to {reader}" for reader, count in self.prompts.items())
        sent = f"{total}{f' ({readers})' if readers else ''}, about {self.tokens} tokens"
        if self.applied:
            new = counted(len(self.memories) - self.reworded, "new memory", "new memories")
            new += f", {self.reworded} made firm" if self.reworded else ""
            lines = [f"reflect applied: read {sent}; {new}, {counted(self.dropped, 'finding')} dropped"]
        else:
            lines = [f"reflect dry-run: would send {sent}"]
        if self.memories:
            lines.append(scans.listing(self.memories, stored=True))
        if later := self.unread - self.without_reader:
            lines.append(f"{counted(later, 'prompt')} left unread for the next run")
        if self.without_reader:
            lines.append(
                f"{counted(self.without_reader, 'prompt')} left unread, from hosts that cannot be run headless; "
                "name a reader with --with"
            )
        return "\n".join(lines)


class ReflectionRun(Result):
    at: str
    prompts: int
    tokens: int
    memories: int
    failures: tuple[str, ...]


class ReflectionStatus(Result):
    automatic: bool = False
    reader: str | None = None
    """Who reads in automatic runs, if not the host in which each prompt was typed."""
    daily_tokens: int = DAILY_TOKENS
    last_run: ReflectionRun | None = None

    def __str__(self) -> str:
        line = "only on request"
        if self.automatic:
            line = f"automatic with {self.reader or 'the host of each prompt'}, up to {self.daily_tokens} tokens a day"
        if not (run := self.last_run):
            return f"{line}; never run"
        return (
            f"{line}; last run {run.at}: {counted(run.prompts, 'prompt')}, about {run.tokens} tokens, "
            f"{counted(run.memories, 'new memory', 'new memories')}" + "".join(f"; {why}" for why in run.failures)
        )


def status(store: Store) -> ReflectionStatus:
    reader, run = automatic_reader(store), json.loads(store.option(_LAST_RUN) or "null")
    return ReflectionStatus(
        automatic=reader is not None,
        reader=name_of(reader) if reader else None,
        last_run=ReflectionRun(**{**run, "failures": tuple(run["failures"])}) if run else None,
    )


def automatic_reader(store: Store) -> str | None:
    """Return None if automatic runs are off, and "" for the host of each prompt."""
    return store.option(_AUTOMATIC)


def set_automatic_reader(store: Store, reader: str | None) -> None:
    store.set_option(_AUTOMATIC, reader)


def note_run(store: Store, run: ReflectionRun) -> None:
    store.set_option(_LAST_RUN, json.dumps(vars(run)))

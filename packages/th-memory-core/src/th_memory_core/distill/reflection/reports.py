"""What a run did or would do, and how reflection stands."""

import json
from collections.abc import Iterable
from typing import Any

from th_memory_core.distill import scans
from th_memory_core.distill.reflection import accounts, readers
from th_memory_core.distill.reflection.choice import Choice
from th_memory_core.distill.reflection.launchers import LAUNCHERS
from th_memory_core.domain.record import Record
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.plurals import counted

# Some 400 ordinary prompts, which is more than a busy day's.
DAILY_TOKENS = 30_000
_AUTOMATIC, _LAST_RUN = "reflect_with", "last_reflection"
_TERMS, _DECLINED, _NOTICE = "reflect_terms", "reflect_declined", "reflect_notice"
STARTED_AUTOMATICALLY = "reflected_at"


class Reflection(Struct):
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
    set_aside: int = 0
    """Those of `unread` that have failed too often to be sent again unasked."""
    keys: tuple[str, ...] = ()
    """The variables whose keys the hosts may spend."""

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
        if self.keys:
            lines.append(f"a host may spend the key in {', '.join(self.keys)}")
        if self.memories:
            lines.append(scans.listing(self.memories, stored=True))
        if later := self.unread - self.without_reader - self.set_aside:
            lines.append(f"{counted(later, 'prompt')} left unread for the next run")
        if self.without_reader:
            lines.append(
                f"{counted(self.without_reader, 'prompt')} left unread, from hosts that cannot be run headless; "
                "name a reader with --with"
            )
        if self.set_aside:
            lines.append(_set_aside(self.set_aside))
        return "\n".join(lines)


class ReflectionRun(Struct):
    at: str
    prompts: int
    tokens: int
    memories: int
    failures: tuple[str, ...]
    set_aside: int = 0


class ReflectionStatus(Struct):
    automatic: bool = False
    reader: str | None = None
    """Who reads in automatic runs, if not the host in which each prompt was typed."""
    daily_tokens: int = DAILY_TOKENS
    last_run: ReflectionRun | None = None
    declined: bool = False
    """Whether the user has turned automatic runs off, or said no to them."""
    model: str | None = None
    effort: str | None = None
    keys: tuple[str, ...] = ()
    """The variables whose keys automatic runs may spend."""
    notice: str | None = None
    """Why th-memory itself has turned them off."""

    def __str__(self) -> str:
        line = self.notice or "only on request"
        if self.automatic:
            terms = [self.model, self.effort and f"{self.effort} effort", *(f"may spend {key}" for key in self.keys)]
            chosen = f" ({', '.join(filter(None, terms))})" if any(terms) else ""
            reader = self.reader or "the host of each prompt"
            line = f"automatic with {reader}{chosen}, up to {self.daily_tokens} tokens a day"
        if not (run := self.last_run):
            return f"{line}; never run"
        troubles = [*run.failures, *([_set_aside(run.set_aside)] if run.set_aside else [])]
        return (
            f"{line}; last run {run.at}: {counted(run.prompts, 'prompt')}, about {run.tokens} tokens, "
            f"{counted(run.memories, 'new memory', 'new memories')}" + "".join(f"; {why}" for why in troubles)
        )


def status(store: Store) -> ReflectionStatus:
    choice, run = automatic_choice(store), json.loads(store.option(_LAST_RUN) or "null")
    return ReflectionStatus(
        automatic=choice is not None,
        reader=readers.name_of(choice.reader) if choice and choice.reader else None,
        last_run=ReflectionRun(**{**run, "failures": tuple(run["failures"])}) if run else None,
        # 0.2.0 kept no record of turning it off, but did of having run.
        declined=not choice and any(store.option(name) for name in (_DECLINED, _NOTICE, STARTED_AUTOMATICALLY)),
        model=choice.model if choice else None,
        effort=choice.effort if choice else None,
        keys=tuple(_terms(store).get("spendable", ())),
        notice=store.option(_NOTICE),
    )


def automatic_choice(store: Store) -> Choice | None:
    """Return None if automatic runs are off."""
    if (reader := store.option(_AUTOMATIC)) is None:
        return None
    terms = _terms(store)
    return Choice(
        reader=reader or None,
        model=terms.get("model"),
        effort=terms.get("effort"),
        keys=tuple(terms.get("keys", ())),
        agreed=terms.get("agreed") or accounts.agreed_without_record(),
    )


def set_automatic_choice(store: Store, choice: Choice | None) -> None:
    """Of the environment, it keeps only names and fingerprints."""
    terms = None
    if choice:
        hosts = [choice.reader] if choice.reader else readers.installed_hosts()
        terms = json.dumps(
            {
                "model": choice.model,
                "effort": choice.effort,
                "keys": choice.keys,
                "agreed": {host: accounts.fingerprint(host, choice) for host in LAUNCHERS},
                "spendable": spendable_keys(hosts, choice),
            }
        )
    store.set_option(_AUTOMATIC, (choice.reader or "") if choice else None)
    store.set_option(_TERMS, terms)
    store.set_option(_DECLINED, None if choice else store.now())
    store.set_option(_NOTICE, None)


def spendable_keys(hosts: Iterable[str], choice: Choice) -> tuple[str, ...]:
    return tuple(sorted({key for host in hosts if host in LAUNCHERS for key in accounts.spendable_keys(host, choice)}))


def note_run(store: Store, run: ReflectionRun) -> None:
    store.set_option(_LAST_RUN, json.dumps(vars(run)))


def _terms(store: Store) -> dict[str, Any]:
    return dict(json.loads(store.option(_TERMS) or "{}"))


def _set_aside(count: int) -> str:
    return f"{counted(count, 'prompt')} set aside after failing again and again, until you add --retry"

"""The end of `setup`: offering to follow files and to `backfill`, and showing something that was found."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import click

from th_memory_cli.commands.backfill import backfill
from th_memory_cli.invocation import Invocation
from th_memory_core import Memory
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.transcripts import SOURCES, source

_REPEATS_SHOWN = 3
_TEXT_SHOWN = 70
_LATER = "`th-memory backfill --apply` reads your past conversations whenever you like."


@dataclass
class _Unprinted(Invocation):
    """Keeps a command's result, which is too long for the end of a set-up."""

    result: dict[str, Any] = field(default_factory=dict)

    def emit(self, result: Any, text: str | None = None, *, ok: bool = True) -> None:
        self.result = result


def welcome(run: Invocation, names: list[str], wants: Callable[[str], bool | None]) -> None:
    """`wants` asks the user, and returns None if nobody answers. The hosts are wired by now, so nothing here fails."""
    try:
        for line in chain(_about_files(run, names, wants), _dialogue(run, names, wants)):
            click.echo(line, err=run.json)
    except (click.Abort, KeyboardInterrupt):
        click.echo(f"\nThe set-up is complete. {_LATER}", err=True)
    except Exception as error:
        problem = one_line(str(error), 300)
        click.echo(
            f"The set-up is complete, but reading files or past conversations failed: {problem}\n{_LATER}", err=True
        )


def _about_files(run: Invocation, names: list[str], wants: Callable[[str], bool | None]) -> Iterator[str]:
    if not (new := run.memory.follow_hosts(names)):
        return
    files = [one.name for one in new if one.kind == "rules" and os.path.exists(one.path)]
    found = f" There are rules in {one_line(', '.join(files))}." if files else ""
    yield f"\nth-memory can pass each host's global rules, and its agent's notes, on to your other agents.{found}"
    if not wants("Follow those files? They are only read."):
        yield "Run `th-memory setup` again if you change your mind."
        return
    for one in run.memory.follow_hosts(names, apply=True):
        if one.memories:
            yield f"Following {one_line(one.name)}: {counted(one.memories, 'section')}."
        yield from (f"Skipped {problem}" for problem in one.problems)


def _dialogue(run: Invocation, names: list[str], wants: Callable[[str], bool | None]) -> Iterator[str]:
    found = {name: count for name in names if name in SOURCES and (count := len(source.transcripts(SOURCES[name])))}
    if not (found and (offer := run.memory.backfill_offer(list(found))).hosts):
        return
    hosts = list(offer.hosts)
    transcripts = counted(sum(found[name] for name in hosts), "transcript")
    yield f"\nth-memory can read your past conversations: {transcripts} of {', '.join(hosts)}.\n{offer}"
    if answer := wants("Read them now?"):
        read = _backfill(run, hosts)
    if answer is not None:
        run.memory.backfill_offer(hosts, answered=True)
    if not answer:
        yield _LATER
        return
    yield from (f"Could not read {one_line(failure)}" for failure in read["unreadableFiles"])
    yield f"Kept {counted(read['exchanges'], 'exchange')}, which your agents can now search."
    yield from _findings(run.memory)


def _backfill(run: Invocation, hosts: list[str]) -> dict[str, Any]:
    unprinted = _Unprinted(db=run.db, json=run.json)
    try:
        click.Context(backfill, obj=unprinted).invoke(backfill, names=tuple(hosts), apply=True, with_notes=False)
    finally:
        unprinted.close()
    return unprinted.result


def _findings(memory: Memory) -> Iterator[str]:
    if repeats := memory.review(everywhere=True, limit=_REPEATS_SHOWN).repeats:
        yield "\nYou keep saying:"
        yield from (f'  "{one_line(one.text, _TEXT_SHOWN)}" ({one.conversations} conversations)' for one in repeats)
        yield "To choose what is remembered:\n  th-memory review --everywhere"
    if query := memory.example_search():
        yield f'\nThis search has an answer in your own history:\n  th-memory history --everywhere "{query}"'

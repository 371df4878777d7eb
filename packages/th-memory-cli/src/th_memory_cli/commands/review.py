"""Commands with which the user goes through their memories, and the dialogue of `review` in a terminal.

Each screen is read afresh from the store, and each answer goes to core with the revisions that were on that screen.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_cli.listing import memory_entry
from th_memory_core import Change, InvalidInputError, Record, Repeat, Review
from th_memory_core.api import error_line
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_MOST_LISTED = 1000
_PAGE = 10
_TEXT_SHOWN = 70
_VERBS = {"k": "keep", "keep": "keep", "d": "archive", "drop": "archive"}


@command()
@options.project_id
@options.everywhere
def review(run: Invocation, /, project_id: str | None, everywhere: bool) -> None:
    """Settle conflicts, outdated memories, proposals and repeats.

    In a terminal it asks, ten memories at a time, and acts on none that changed after it was shown. In a pipe it only
    lists, up to 1,000 of each kind. A script keeps a memory with `confirm`, drops one with `update --status archived`,
    and settles a conflict with `merge` or `link`. It keeps a repeat with `remember`.
    """
    waiting = partial(run.memory.review, project_id=project_id, everywhere=everywhere, limit=_MOST_LISTED)
    if run.in_terminal and sys.stdin.isatty():
        _Dialogue(run, waiting).hold()
    else:
        run.emit(waiting())
    if not (everywhere or run.json):
        here, anywhere = waiting(limit=1, repeats=False), waiting(limit=1, repeats=False, everywhere=True)
        if more := _count(anywhere) - _count(here):
            click.echo(f"Other projects have {more} to review; --everywhere includes them.", err=True)


@command()
@click.argument("id", type=int)
def confirm(run: Invocation, /, id: int) -> None:
    """Vouch for a memory, so that it is firm and not outdated."""
    run.emit(run.memory.confirm(id))


@command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="0, the default, picks a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address; open no browser.")
def ui(run: Invocation, /, port: int, no_open: bool) -> None:
    """See and fix the memories in a browser."""
    # Here, because `--help` imports every command's module.
    from th_memory_cli.viewer.server import serve

    def announce(address: str) -> None:
        run.emit({"address": address}, address)
        click.echo("The viewer runs until you press Ctrl+C.", err=True)

    # A store that cannot be opened fails the command, not the page, and its notices are not left for the exit.
    run.memory.browse(limit=1)
    run.close()
    run.memory.load_model_in_background()
    serve(run.unwatched_memory, port, announce, opens_browser=not no_open)


class _Quit(Exception):
    """The user is done, or nothing is left to ask."""


class _Undone(Exception):
    """The screen is out of date."""


class _Dialogue:
    def __init__(self, run: Invocation, waiting: Callable[..., Review]) -> None:
        self._run = run
        self._waiting = waiting
        self._skipped_conflicts: set[tuple[int, int]] = set()
        self._skipped: set[int] = set()
        self._repeats: Sequence[Repeat] | None = None
        """They are slow to find, so they are read again only if one has changed or an answer was undone."""
        self._skipped_repeats: set[str] = set()
        self._done: list[tuple[int, str]] = []
        """Each change's id, and what was said of it."""

    def hold(self) -> None:
        with suppress(_Quit, KeyboardInterrupt):
            while True:
                review = self._waiting(repeats=self._repeats is None)
                if self._repeats is None:
                    self._repeats = review.repeats
                try:
                    self._next_screen(review.replace(repeats=self._repeats))
                except _Undone:
                    self._repeats = None
                except InvalidInputError as error:
                    self._repeats = None
                    self._say(click.style(error_line(error, str), fg="yellow"))
        left = self._waiting(repeats=False)
        counts = [counted(left.conflict_count, "conflict"), counted(left.captured_count, "memory", "memories")]
        if left.outdated_count:
            counts[0] += f", {left.outdated_count} outdated"
        if self._repeats:
            counts[0] += f", {counted(len(self._repeats), 'repeat')}"
        is_done = not (_count(left) or self._repeats)
        self._say("Nothing is left to review." if is_done else f"Left for later: {' and '.join(counts)}.")

    def _next_screen(self, review: Review) -> None:
        conflicts = [pair for pair in review.conflicts if (pair[0].id, pair[1].id) not in self._skipped_conflicts]
        captured = [memory for memory in review.captured if memory.id not in self._skipped]
        outdated = [memory for memory in review.outdated if memory.id not in self._skipped]
        repeats = [repeat for repeat in review.repeats if repeat.revision not in self._skipped_repeats]
        if conflicts:
            self._settle(*conflicts[0], review, left=review.conflict_count - len(review.conflicts) + len(conflicts))
        elif outdated:
            left = review.outdated_count - len(review.outdated) + len(outdated)
            self._sort(f"These name something that is gone ({left} to go)", outdated[:_PAGE], review)
        elif repeats:
            self._judge(repeats)
        elif captured:
            left = review.captured_count - len(review.captured) + len(captured)
            self._sort(f"Learned from your prompts ({left} to go)", captured[:_PAGE], review)
        else:
            if self._done:
                # Or the last answer would be the only one that cannot be taken back.
                self._ask("That was all. Enter ends")
            raise _Quit

    def _settle(self, older: Record, newer: Record, review: Review, *, left: int) -> None:
        self._say("", click.style(f"These conflict ({left} to go)", bold=True))
        for age, memory in (("older", older), ("newer", newer)):
            as_of = f"{age}, as of {memory.updated_at[:19].replace('T', ' ')} UTC"
            self._say(memory_entry(memory, as_of, gone=review.gone.get(memory.id, ())))
        while answer := self._ask(f"Which holds? {older.id}, {newer.id} or both · Enter skips"):
            if answer in (["b"], ["both"]):
                self._act("keep_both", (older, newer), f"kept both #{older.id} and #{newer.id}")
                return
            for kept, dropped in ((older, newer), (newer, older)):
                if answer == [str(kept.id)]:
                    self._act("prefer", (kept, dropped), f"kept {_named(kept)}")
                    return
        self._skipped_conflicts.add((older.id, newer.id))

    def _judge(self, repeats: Sequence[Repeat]) -> None:
        repeat = repeats[0]
        facts = f"in {repeat.conversations} conversations · {one_line(repeat.project_id or 'no project')}"
        self._say("", click.style(f"You keep saying this ({len(repeats)} to go)", bold=True))
        self._say(f"  {one_line(repeat.text)}", click.style(f"  {facts}", dim=True))
        while answer := self._ask("k(eep), e(dit and keep) or d(ismiss for good) · Enter skips · s skips all"):
            if answer in (["k"], ["keep"]):
                return self._decide(repeat, "keep_repeat")
            if answer in (["d"], ["dismiss"]):
                return self._decide(repeat, "dismiss_repeat")
            if answer in (["e"], ["edit"]) and (text := _edited(one_line(repeat.text))):
                return self._decide(repeat, "keep_repeat", content=text)
            if answer in (["s"], ["skip"]):
                break
        return self._skipped_repeats.update(one.revision for one in (repeats if answer else [repeat]))

    def _decide(self, repeat: Repeat, action: str, **fields: str) -> None:
        change = self._run.memory.act(action, [repeat.revision], fields=fields)
        self._repeats = [other for other in self._repeats or () if other != repeat]
        dismissed = f'dismissed "{one_line(repeat.text, _TEXT_SHOWN)}"'
        self._report(change, f"kept {_named(change.written.memory)}" if change.written else dismissed)

    def _sort(self, title: str, page: Sequence[Record], review: Review) -> None:
        self._say("", click.style(title, bold=True))
        for memory in page:
            notes = [f"replaces {_named(old)}" for old in review.replaced.get(memory.id, ())]
            notes += [f"to correct it, edit {memory.source_file}"] if memory.source_file else []
            self._say(memory_entry(memory, *notes, gone=review.gone.get(memory.id, ())))
        undecided = {str(memory.id): memory for memory in page}
        while undecided and (answer := self._ask("k(eep) or d(rop), then ids or all · Enter skips")):
            verb, *ids = answer
            ids = list(undecided if ids == ["all"] else dict.fromkeys(ids))
            if verb not in _VERBS or not ids or not undecided.keys() >= set(ids):
                self._say(f"Nothing was done. Give k or d, and then all or some of: {' '.join(undecided)}")
                continue
            chosen = [undecided.pop(memory_id) for memory_id in ids]
            named = _named(chosen[0]) if len(chosen) == 1 else ", ".join(f"#{memory.id}" for memory in chosen)
            self._act(_VERBS[verb], chosen, f"{'kept' if _VERBS[verb] == 'keep' else 'archived'} {named}")
        self._skipped.update(memory.id for memory in undecided.values())

    def _act(self, action: str, shown: Sequence[Record], said: str) -> None:
        self._report(self._run.memory.act(action, [memory.revision for memory in shown]), said)

    def _report(self, change: Change, said: str) -> None:
        self._done.append((change.id, said))
        self._say(
            said,
            *(f"  {_named(memory)} no longer holds" for memory in change.ended),
            *(f"  {_named(memory)} holds again" for memory in change.restored),
        )

    def _ask(self, choices: str) -> list[str]:
        """Return the answer's words."""
        undo = " · u undoes" if self._done else ""
        click.echo(click.style(f"{choices}{undo} · q quits", dim=True) + "\n> ", nl=False, color=self._run.styled)
        line = sys.stdin.readline()
        words = line.lower().replace(",", " ").replace("#", " ").split()
        if not line or words in (["q"], ["quit"]):
            raise _Quit
        if self._done and words in (["u"], ["undo"]):
            change_id, said = self._done.pop()
            left = self._run.memory.revert(change_id)
            self._say(f"undone: {said}", *(f"  but not #{memory_id}, which has changed since" for memory_id in left))
            raise _Undone
        return words

    def _say(self, *lines: str) -> None:
        click.echo("\n".join(lines), color=self._run.styled)


def _edited(text: str) -> str:
    """Let the user rewrite a line, starting from `text` where the terminal allows. Empty if they give up."""
    if sys.platform != "win32":
        with suppress(ImportError):
            import readline

            readline.set_startup_hook(lambda: readline.insert_text(text))
    click.echo("Your wording, or an empty line to go back")
    try:
        return input("> ").strip()
    except EOFError:
        return ""


def _count(review: Review) -> int:
    return review.conflict_count + review.outdated_count + review.captured_count


def _named(memory: Record) -> str:
    return f'#{memory.id} "{one_line(memory.content, _TEXT_SHOWN)}"'

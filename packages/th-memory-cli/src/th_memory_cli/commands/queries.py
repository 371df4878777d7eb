"""Commands that look at memories, interactions and the hand-off."""

from typing import Any

import click

from th_memory_cli import listing, options
from th_memory_cli.invocation import Invocation, command, given, or_stdin
from th_memory_core import Highlights, History, Passages
from th_memory_core.api import FIRST_EXCHANGE_ID, STATUSES
from th_memory_core.api import highlight as find_in


@command()
@click.argument("topic", nargs=-1, required=True)
@options.limit(8)
@click.option("--highlight", "marked", is_flag=True, help="Mark the topic's words in the result.")
@options.owners
@options.as_of
def recall(run: Invocation, /, topic: tuple[str, ...], marked: bool, **rest: Any) -> None:
    """Search the memories."""
    found = run.memory.recall(" ".join(topic), **given(**rest))
    run.emit(found, _marked(run, find_in(str(found), found.topic.split())) if marked and found.hits else None)


@command()
@click.argument("query", nargs=-1)
@options.limit(10)
@click.option("--max-tokens", type=int, default=2000, show_default=True, help="The budget for the whole reply.")
@options.include_history
@click.option("--include-graph", is_flag=True, help="Include linked memories.")
@options.owners
@options.as_of
def context(run: Invocation, /, query: tuple[str, ...], **rest: Any) -> None:
    """Show what an agent gets for a task.

    With no QUERY, show what counts most.
    """
    run.emit(run.memory.context(" ".join(query), **given(**rest)))


@command()
@options.owners
def profile(run: Invocation, /, **rest: Any) -> None:
    """Show habits, main preferences and the latest lessons."""
    run.emit(run.memory.profile(**rest))


@command()
@click.option("--host", help="As for this host, such as claude or codex, which is spared its own rule files.")
@options.project_id
@options.as_of
def briefing(run: Invocation, /, **rest: Any) -> None:
    """Show what an agent is told when a conversation starts here."""
    run.emit(run.memory.briefing(**given(**rest)))


@command("list")
@click.option("--type", help="Only memories of this type.")
@click.option("--status", help=f"Only those that are {', '.join(STATUSES)}.")
@options.include_history
@options.project_id
@options.everywhere
@options.as_of
@options.limit(50)
@click.option("--offset", type=int, default=0, help="How many to skip.")
def list_memories(run: Invocation, /, offset: int, **rest: Any) -> None:
    """List memories, newest first."""
    page = run.memory.browse(offset=offset, **rest)
    if not (run.in_terminal and page.hits):
        run.emit(page)
        return
    more = [f"More follow; --offset {offset + len(page.hits)} shows them."] if page.more else []
    run.emit(page, "\n".join([*map(listing.hit_entry, page.hits), *more]))


@command()
@click.argument("id", type=int)
def show(run: Invocation, /, id: int) -> None:
    """Show a memory with its history and origin, or an exchange."""
    run.emit(run.memory.history(around=id, everywhere=True) if id >= FIRST_EXCHANGE_ID else run.memory.show(id))


@command()
@click.argument("words", nargs=-1)
@click.option("--query", help="The same as WORDS.")
@click.option("--file", help="List the exchanges that edited this file or folder.")
@click.option("--limit", type=int, help="The most to take (default: 10 for a search, else 20).")
@options.project_id
@options.session_id
@options.everywhere
def history(run: Invocation, /, words: tuple[str, ...], query: str | None, file: str | None, **rest: Any) -> None:
    """Search this project's past conversations.

    With no WORDS, list the latest prompts.
    """
    text = query or " ".join(words)
    if not (text or file):
        _emit_log(run, run.memory.recent(kind="prompt", **given(**rest)), rest)
        return
    found = run.memory.history(text or None, file=file, **given(**rest))
    hits = found.hits if isinstance(found, Passages) else ()
    run.emit(found, "\n\n".join(map(listing.passage_entry, hits)) if run.in_terminal and hits else None)
    if not hits:
        _say_what_was_covered(run, rest)


@command()
@options.limit(20)
@options.kind
@options.project_id
@options.session_id
@options.everywhere
def recent(run: Invocation, /, **rest: Any) -> None:
    """List this project's latest prompts, tool calls and errors."""
    _emit_log(run, run.memory.recent(**rest), rest)


@command()
@click.argument("text", nargs=-1)
@click.option("-q", "--topic", required=True, help="What to recall.")
@options.limit(8)
def highlight(run: Invocation, /, text: tuple[str, ...], topic: str, limit: int) -> None:
    """Mark where recalled memories occur in a text.

    With no TEXT, read standard input.
    """
    found = run.memory.highlight(or_stdin(" ".join(text) or "-") or "", topic, limit=limit)
    run.emit(found, _marked(run, found))


@command()
@options.project_id
def handoff(run: Invocation, /, project_id: str | None) -> None:
    """Show where work in this checkout and branch stopped."""
    note = run.memory.handoff(project_id=project_id)
    run.emit(note, None if note else "no hand-off: this checkout and branch have had no recent conversation")


def _emit_log(run: Invocation, found: History, asked: dict[str, Any]) -> None:
    entries = map(listing.interaction_entry, found.interactions)
    run.emit(found, "\n".join(entries) if run.in_terminal and found.interactions else None)
    if not found.interactions:
        _say_what_was_covered(run, asked)


def _say_what_was_covered(run: Invocation, asked: dict[str, Any]) -> None:
    if not (asked["everywhere"] or run.json):
        covered = asked["project_id"] or "this project"
        click.echo(f"That covers {covered} only; --everywhere covers all projects.", err=True)


def _marked(run: Invocation, found: Highlights) -> str:
    return found.marked("\x1b[4m", "\x1b[24m") if run.styled else str(found)

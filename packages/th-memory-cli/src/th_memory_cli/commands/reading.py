"""Commands that look at memories and interactions."""

from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command, given, or_stdin
from th_memory_core import Highlights
from th_memory_core.api import STATUSES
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
    """Show what an agent gets for a task; with no QUERY, what counts most."""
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
    """Show exactly what an agent is told when a conversation starts in this folder."""
    run.emit(run.memory.briefing(**given(**rest)))


@command("list")
@click.option("--type", help="Only memories of this type.")
@click.option("--status", help=f"Only those that are {', '.join(STATUSES)}.")
@options.include_history
@options.project_id
@click.option("--everywhere", is_flag=True, help="Include all projects, conversations and users.")
@options.as_of
@options.limit(50)
@click.option("--offset", type=int, default=0, help="How many to skip.")
def list_memories(run: Invocation, /, **rest: Any) -> None:
    """List memories, newest first."""
    run.emit(run.memory.browse(**rest))


@command()
@click.argument("id", type=int)
def show(run: Invocation, /, id: int) -> None:
    """Show one memory with its history, links and origin."""
    run.emit(run.memory.show(id))


@command()
@click.argument("words", nargs=-1)
@click.option("--query", help="The same as WORDS.")
@click.option("--limit", type=int, help="The most to take (default: 10 for a search, else 20).")
@options.project_id
@options.session_id
def history(run: Invocation, /, words: tuple[str, ...], query: str | None, **rest: Any) -> None:
    """Find this project's past prompts that contain WORDS; with none, list the latest."""
    text = query or " ".join(words)
    run.emit(run.memory.history(text, **given(**rest)) if text else run.memory.recent(kind="prompt", **given(**rest)))


@command()
@options.limit(20)
@options.kind
@options.project_id
@options.session_id
def recent(run: Invocation, /, **rest: Any) -> None:
    """List this project's latest prompts, tool calls and errors."""
    run.emit(run.memory.recent(**rest))


@command()
@click.argument("text", nargs=-1)
@click.option("-q", "--topic", required=True, help="What to recall.")
@options.limit(8)
def highlight(run: Invocation, /, text: tuple[str, ...], topic: str, limit: int) -> None:
    """Mark where recalled memories occur in TEXT or standard input."""
    found = run.memory.highlight(or_stdin(" ".join(text) or "-") or "", topic, limit=limit)
    run.emit(found, _marked(run, found))


@command()
def stats(run: Invocation, /) -> None:
    """Show how much is stored, and where."""
    run.emit(run.memory.stats())


def _marked(run: Invocation, found: Highlights) -> str:
    return found.marked("\x1b[4m", "\x1b[24m") if run.styled else str(found)

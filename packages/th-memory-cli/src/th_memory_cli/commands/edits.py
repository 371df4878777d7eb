"""Commands that state and change memories."""

from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command, given, or_stdin
from th_memory_core.api import CATEGORIES, MEMORY_TYPES, RELATIONS

_cues = click.option("--cues", help="Words for the tasks, commands and files at which it should come back.")
_paths = click.option(
    "--path", "paths", metavar="GLOB", multiple=True, help="A file pattern that it concerns. Repeatable."
)
_blocks = click.option(
    "--block",
    "blocks",
    metavar="PATTERN",
    multiple=True,
    help="A command, or edit:GLOB, for hooks to stop. Repeatable.",
)


@command()
@click.argument("text", nargs=-1)
@click.option("--type", help=f"For TEXT: {', '.join(MEMORY_TYPES)} (default: FACT).")
@click.option("--category", help=f"For a preference: {', '.join(CATEGORIES)}.")
@click.option("--key", help="For a preference: its name.")
@click.option("--value", help="For a preference: its value, or - for standard input.")
@options.scope
@options.owners
@options.importance
@options.valid_from
@options.valid_until
@click.option("--replaces", metavar="ID", type=int, multiple=True, help="A memory that ends now. Repeatable.")
@_cues
@_paths
@_blocks
def remember(
    run: Invocation, /, text: tuple[str, ...], value: str | None, blocks: tuple[str, ...], **rest: Any
) -> None:
    """Store a statement or a preference.

    TEXT (- for standard input) goes to this project by default, and a preference to all.

    It takes the scope, importance and guards of a memory that it replaces, unless you give its own. --block "" ends
    those guards.
    """
    content = or_stdin(" ".join(text) or None)
    run.emit(run.memory.remember(content, value=or_stdin(value), **given(blocks=blocks or None, **rest)))


@command()
@click.option("--situation", required=True, help="What was going on.")
@click.option("--mistake", required=True, help="What went wrong, with the command and the error.")
@click.option("--correction", required=True, help="What to do instead.")
@options.scope
@options.owners
@_cues
@_paths
def lesson(run: Invocation, /, **rest: Any) -> None:
    """Store a correction, for when the mistake comes up again.

    It goes to this project by default; with --scope global it holds in all.
    """
    run.emit(run.memory.save_lesson(**given(**rest)))


@command()
@click.argument("id", type=int)
@click.option("--content", help="The new text or value, or - for standard input.")
@click.option("--summary", help="A short form that is searched too.")
@options.importance
@click.option("--confidence", type=float, help="From 0 to 1.")
@options.valid_from
@options.valid_until
@click.option("--metadata", metavar="JSON", help="Replaces the old metadata.")
@click.option("--status", metavar="active|archived", help="Archive it, or bring it back.")
@click.option("--in-place", is_flag=True, help="Keep no earlier version of the text.")
@options.scope
@_cues
@_paths
@_blocks
def update(run: Invocation, /, content: str | None, in_place: bool, **rest: Any) -> None:
    """Change, move or archive a memory.

    An empty value clears a summary, a date, the metadata, the cues, the paths or the blocks.
    """
    changes: dict[str, Any] = {
        name: None if value == "" else value for name, value in given(**rest).items() if value != ()
    }
    run.emit(run.memory.update(supersede=not in_place, **given(content=or_stdin(content)), **changes))


@command()
@click.argument("source_id", type=int)
@click.argument("target_id", type=int)
@click.option("--relation", default="related_to", show_default=True, help=f"One of {', '.join(RELATIONS)}.")
def link(run: Invocation, /, source_id: int, target_id: int, relation: str) -> None:
    """Link two memories.

    related_to and supports also settle a conflict, keeping both.
    """
    run.emit(run.memory.link(source_id, target_id, relation))


@command()
@click.argument("source_id", type=int)
@click.argument("target_id", type=int)
def merge(run: Invocation, /, source_id: int, target_id: int) -> None:
    """Retire the first memory in favour of the second."""
    run.emit(run.memory.merge(source_id, target_id))


@command()
@click.argument("id", type=int)
@click.option("--remove", is_flag=True, help="Unpin it.")
def pin(run: Invocation, /, id: int, remove: bool) -> None:
    """Put a memory first in every briefing."""
    run.emit(run.memory.pin(id, pinned=not remove))


@command()
@click.argument("id", type=int)
def undo(run: Invocation, /, id: int) -> None:
    """Take back a memory, or a merge into it.

    If nothing was merged into it, the memory is archived and what it replaced holds again.
    """
    run.emit(run.memory.undo(id))

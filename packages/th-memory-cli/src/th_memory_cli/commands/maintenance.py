"""Commands that look after the store: its file, and its optional index by meaning."""

from typing import Literal

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command


@command()
def stats(run: Invocation, /) -> None:
    """Show how much is stored, and where."""
    run.emit(run.memory.stats())


@command()
def backup(run: Invocation, /) -> None:
    """Write a consistent copy of the store into backups/ beside it."""
    run.emit(run.memory.backup())


@command()
@click.argument("file")
def restore(run: Invocation, /, file: str) -> None:
    """Put a backup in place, keeping what it replaces."""
    run.emit(run.memory.restore(file))


@command()
@options.apply
def scrub(run: Invocation, /, apply: bool) -> None:
    """Mask secrets in old rows by today's rules."""
    run.emit(run.memory.scrub(apply=apply))


@command()
@click.argument("action", type=click.Choice(["on", "off", "status"], case_sensitive=False), default="status")
@click.option("--model", metavar="NAME|FOLDER", help="For on: a name on Hugging Face, or a local folder.")
def semantic(run: Invocation, /, action: Literal["on", "off", "status"], model: str | None) -> None:
    """Switch search by meaning on or off, or show how it stands."""
    # A download draws its own bars, which a line of ours would overwrite.
    memory = run.unwatched_memory if action == "on" else run.memory
    run.emit(memory.semantic(action, model=model, progress=lambda line: click.echo(line, err=True)))

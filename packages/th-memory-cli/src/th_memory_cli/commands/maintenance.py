"""Commands that look after the store's file."""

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

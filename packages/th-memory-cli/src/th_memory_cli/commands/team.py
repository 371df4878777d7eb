"""Commands for a team's memories in the repository."""

import click

from th_memory_cli.invocation import Invocation, command

_ids = click.argument("ids", metavar="ID...", type=int, nargs=-1, required=True)


@command()
@_ids
def share(run: Invocation, /, ids: tuple[int, ...]) -> None:
    """Write memories as files under .th-memory/, for you to commit."""
    run.emit(run.memory.share(ids))


@command()
@_ids
def unshare(run: Invocation, /, ids: tuple[int, ...]) -> None:
    """Remove shared memories' files, and keep them as your own."""
    run.emit(run.memory.unshare(ids))


@command()
@click.option("--revoke", is_flag=True, help="Stop using the files.")
def trust(run: Invocation, /, revoke: bool) -> None:
    """Use this repository's .th-memory/ files, and list them."""
    run.emit(run.memory.trust(revoke=revoke))

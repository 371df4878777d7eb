"""Commands for what waits for the user's word."""

import sys
from functools import partial

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_cli.review_screens import MOST_LISTED, Dialogue


@command()
@options.project_id
@options.everywhere
def review(run: Invocation, /, project_id: str | None, everywhere: bool) -> None:
    """Settle conflicts, and keep or drop what was learned.

    In a terminal it asks, ten memories at a time, and acts on none that changed after it was shown. In a pipe it only
    lists, up to 1,000 of each kind. A script keeps a memory with `confirm`, drops one with `update --status archived`,
    and settles a conflict with `merge` or `link`.
    """
    waiting = partial(run.memory.review, project_id=project_id, everywhere=everywhere, limit=MOST_LISTED)
    if run.in_terminal and sys.stdin.isatty():
        Dialogue(run, waiting).hold()
    else:
        run.emit(waiting())
    if not (everywhere or run.json):
        here, anywhere = waiting(limit=1), waiting(limit=1, everywhere=True)
        if more := anywhere.conflict_count + anywhere.captured_count - here.conflict_count - here.captured_count:
            click.echo(f"Other projects have {more} to review; --everywhere includes them.", err=True)


@command()
@click.argument("id", type=int)
def confirm(run: Invocation, /, id: int) -> None:
    """Vouch for a memory, which makes a tentative one firm."""
    run.emit(run.memory.confirm(id))

"""Commands that learn from what was captured and tidy what was learned."""

from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command, given


@command()
@options.limit(50)
@options.kind
@options.apply
@options.owners
def extract(run: Invocation, /, **rest: Any) -> None:
    """Find lasting statements in the latest prompts."""
    run.emit(run.memory.extract(**given(**rest)))


@command()
@click.option("--threshold", type=float, default=0.7, show_default=True, help="The least similarity, from 0 to 1.")
@click.option("--min-cluster-size", type=int, default=2, show_default=True, help="The smallest group to show.")
@click.option("--derive", is_flag=True, help="Store one derived memory for each group.")
@options.owners
def consolidate(run: Invocation, /, **rest: Any) -> None:
    """Group similar memories."""
    run.emit(run.memory.consolidate(**rest))


@command()
def distill(run: Invocation, /) -> None:
    """Do the upkeep that hooks start after a conversation.

    Learn from new prompts, refresh the profile, age memories and prune the log.
    """
    run.emit(run.memory.distill())

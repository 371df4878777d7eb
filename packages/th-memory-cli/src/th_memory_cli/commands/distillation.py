"""Commands that learn from what was captured and tidy what was learned."""

import sys
from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command, given
from th_memory_core import ReflectionStatus
from th_memory_core.api import REFLECTING_HOSTS

_TERMS = (
    "Automatic runs use your plan while you are away. Some plans forbid non-interactive use "
    "(Alibaba's Coding Plan is quoted as doing so), so check the terms of yours."
)
REFLECTION_QUESTION = (
    "Your agent can read your new prompts once a day, to find rules that you stated in passing. Each prompt goes "
    "back to the host in which you typed it, on your sign-in and its cheap model, at a cost of up to "
    f"{ReflectionStatus.daily_tokens:,} tokens a day. {_TERMS}\nTurn that on?"
)
"""What `setup` asks."""


@command()
@click.option(
    "--with",
    "reader",
    metavar="HOST|COMMAND",
    help="Who reads (default: the host in which each prompt was typed). A command is run with no shell.",
)
@click.option("--model", metavar="[HOST=]MODEL,...", help="The model that reads (default: the host's cheap one).")
@click.option("--effort", metavar="LEVEL", help="How hard it thinks (default: low).")
@click.option("--use-key", "use_keys", metavar="VARIABLE", multiple=True, help="Let a host spend this variable's key.")
@options.apply
@click.option("--retry", is_flag=True, help="Also send the prompts that were set aside after failing.")
@click.option("--auto", type=click.Choice(["on", "off"], case_sensitive=False), help="Let distill do it once a day.")
@click.option("--max-tokens", type=int, help="The most to spend in this run (default: 500000).")
@click.option("--timeout", type=int, metavar="SECONDS", help="How long to wait for each reply (default: 300).")
def reflect(run: Invocation, /, reader: str | None, apply: bool, auto: str | None, **rest: Any) -> None:
    """Have your own agent read new prompts for what should last."""
    terms = {name: rest.pop(name) for name in ("model", "effort", "use_keys")}
    limits = given(**{**rest, "retry": rest["retry"] or None})
    if auto:
        if limits and not apply:
            raise click.UsageError("--max-tokens, --timeout and --retry are for one run, not for automatic ones.")
        if auto == "on":
            click.echo(_TERMS, err=run.json)
            if sys.stdin.isatty() and sys.stdout.isatty() and not run.json:
                click.confirm("Turn them on?", default=True, abort=True)
        status = run.memory.reflect_automatically(auto == "on", reader, **terms)
        if not apply:
            run.emit(status, f"reflection: {status}")
            return
    report = run.memory.reflect(reader, apply=apply, **terms, **limits)
    lines = [str(report), *(["Nothing was sent. Run it again with --apply."] if report.prompts and not apply else [])]
    errors = [f"error: {failure}" for failure in report.failures]
    run.emit(report, "\n".join(lines + errors if run.json else lines), ok=not errors)
    if errors:
        if not run.json:
            click.echo("\n".join(errors), err=True)
        raise click.exceptions.Exit(1)


reflect.help = f"{reflect.help}\n\nHOST is one of {', '.join(REFLECTING_HOSTS)}."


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

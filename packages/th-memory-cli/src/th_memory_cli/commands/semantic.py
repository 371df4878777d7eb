"""The command for the optional model."""

from typing import Literal

import click

from th_memory_cli.invocation import Invocation, command


@command()
@click.argument("action", type=click.Choice(["on", "off", "status"], case_sensitive=False), default="status")
@click.option("--model", metavar="NAME|FOLDER", help="For on: a name on Hugging Face, or a local folder.")
def semantic(run: Invocation, /, action: Literal["on", "off", "status"], model: str | None) -> None:
    """Switch search by meaning on or off, or show how it stands."""
    run.emit(run.memory.semantic(action, model=model, progress=lambda line: click.echo(line, err=True)))

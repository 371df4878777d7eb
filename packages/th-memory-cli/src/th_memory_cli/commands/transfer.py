"""Commands that move memories out of and into the store."""

from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import FALSE_WORDS, TRUE_WORDS, Invocation, command, or_stdin


@command()
@click.option("--include-interactions", is_flag=True, help="Include prompts, tool calls and errors.")
@click.option("--filename", help="The name inside exports/ (default: one with the time).")
@click.option("--project", "project_id", metavar="PROJECT_ID", help="Only this project, and nothing personal.")
def export(run: Invocation, /, **rest: Any) -> None:
    """Write the memories as JSON into exports/ beside the store."""
    run.emit(run.memory.export(**rest))


@command("import")
@click.option(
    "--file", metavar="PATH", help="An export, a rule file such as CLAUDE.md, or a database of the Node version."
)
@click.option(
    "--json",
    "inline",
    is_flag=False,
    flag_value="true",
    multiple=True,
    metavar="[TEXT]",
    help="The export as TEXT, or - for standard input. Alone: print one line of JSON.",
)
@options.apply
@click.option("--untrusted", is_flag=True, help="Label the memories, and never inject them unasked.")
@options.user_id
def import_memories(
    run: Invocation, /, file: str | None, inline: tuple[str, ...], untrusted: bool, **rest: Any
) -> None:
    """Load an export or a rule file.

    Importing twice changes nothing.
    """
    run.json |= any(value.lower() in TRUE_WORDS for value in inline)
    texts = [value for value in inline if value.lower() not in TRUE_WORDS + FALSE_WORDS]
    if len(texts) + (file is not None) != 1:
        raise click.UsageError("Give either --file PATH or --json TEXT.")
    if file is None:
        run.emit(run.memory.import_export(json=or_stdin(texts[0]), trusted=not untrusted, **rest))
    else:
        run.emit(run.memory.import_file(file, trusted=not untrusted, **rest))

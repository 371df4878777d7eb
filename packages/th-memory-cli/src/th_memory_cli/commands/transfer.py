"""Commands that move memories out of and into the store: exports, a team's files and sync."""

import os
from typing import Any

import click

from th_memory_cli import options
from th_memory_cli.invocation import FALSE_WORDS, TRUE_WORDS, Invocation, command, or_stdin
from th_memory_core import InvalidInputError, Synced
from th_memory_core.text.decoding import decode

_ids = click.argument("ids", metavar="ID...", type=int, nargs=-1, required=True)
_SYNC_ARGUMENTS = {"init": "TARGET", "remove": "MACHINE"}
_MAX_KEY_FILE_BYTES = 8192


@command()
@click.option("--include-interactions", is_flag=True, help="Include prompts, tool calls and errors.")
@click.option("--filename", help="The name inside exports/ (default: one with the time).")
@click.option("--project", "project_id", metavar="PROJECT_ID", help="Only this project, and nothing personal.")
def export(run: Invocation, /, **rest: Any) -> None:
    """Write the memories as JSON into exports/ beside the store."""
    run.emit(run.memory.export(**rest))


@command("import")
@click.option("--file", metavar="PATH", help="An export, a rule file or folder, or the Node version's database.")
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
@click.option("--stop", is_flag=True, help="Stop following the file or folder.")
@click.option("--untrusted", is_flag=True, help="Label the memories, and never inject them unasked.")
@options.user_id
def import_memories(
    run: Invocation, /, file: str | None, inline: tuple[str, ...], stop: bool, untrusted: bool, **rest: Any
) -> None:
    """Load an export, or follow a rule file.

    Importing twice changes nothing. A followed file's memories keep saying what the file says.
    """
    run.json |= any(value.lower() in TRUE_WORDS for value in inline)
    texts = [value for value in inline if value.lower() not in TRUE_WORDS + FALSE_WORDS]
    if len(texts) + (file is not None) != 1:
        raise click.UsageError("Give either --file PATH or --json TEXT.")
    if stop and file is None:
        raise click.UsageError("--stop takes --file PATH.")
    if stop:
        run.emit(run.memory.stop_following(file or ""))
    elif file is None:
        run.emit(run.memory.import_export(json=or_stdin(texts[0]), trusted=not untrusted, **rest))
    else:
        run.emit(run.memory.import_file(file, trusted=not untrusted, **rest))


@command()
@_ids
def share(run: Invocation, /, ids: tuple[int, ...]) -> None:
    """Copy memories into files under .th-memory/, for you to commit."""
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


@command()
@click.argument("action", type=click.Choice(["init", "key", "status", "remove", "off"]), required=False)
@click.argument("argument", metavar="[TARGET|MACHINE]", required=False)
@click.option("--key-file", metavar="FILE", help="For init: the first machine's key, or - for standard input.")
@click.option("--force", is_flag=True, help="For remove: also give up the files that cannot be read.")
def sync(run: Invocation, /, action: str | None, argument: str | None, key_file: str | None, force: bool) -> None:
    """Send and receive changes between your machines.

    `init TARGET` starts with a mirrored folder or a git remote, `key` prints the key for the other machines, `status`
    lists them, `remove MACHINE` deletes the files of one that is gone, and `off` stops.
    """
    if (action in _SYNC_ARGUMENTS) != (argument is not None):
        raise click.UsageError(f"`sync {action}` takes {_SYNC_ARGUMENTS.get(action or '', 'no argument')}.")
    if key_file is not None and action != "init":
        raise click.UsageError("Only `sync init` takes --key-file.")
    if force and action != "remove":
        raise click.UsageError("Only `sync remove` takes --force.")
    memory = run.memory
    if action == "init":
        _report_sync(run, memory.sync_init(argument or "", key=None if key_file is None else _key_in(key_file)))
    elif action == "key":
        run.emit(memory.sync_key())
    elif action == "status":
        run.emit(memory.sync_status())
    elif action == "remove":
        run.emit(memory.sync_remove(argument or "", force=force))
    elif action == "off":
        run.emit(memory.sync_off())
    else:
        _report_sync(run, memory.sync())


def _report_sync(run: Invocation, synced: Synced) -> None:
    run.emit(synced, ok=not synced.problems)
    if synced.problems:
        raise click.exceptions.Exit(1)


def _key_in(path: str) -> str | None:
    if path == "-":
        return or_stdin(path)
    if "AGE-SECRET-KEY-" in path.upper():
        raise InvalidInputError("--key-file takes a file that holds the key, or - for standard input")
    with open(os.path.expanduser(path), "rb") as file:
        return decode(file.read(_MAX_KEY_FILE_BYTES), "replace")

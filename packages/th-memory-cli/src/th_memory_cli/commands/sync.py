"""`th-memory sync`: one memory on several machines."""

import os

import click

from th_memory_cli.invocation import Invocation, command, or_stdin
from th_memory_core import InvalidInputError, Synced
from th_memory_core.text.decoding import decode

_ARGUMENTS = {"init": "TARGET", "remove": "MACHINE"}
_MAX_KEY_FILE_BYTES = 8192


@command()
@click.argument("action", type=click.Choice(["init", "key", "status", "remove", "off"]), required=False)
@click.argument("argument", metavar="[TARGET|MACHINE]", required=False)
@click.option("--key-file", metavar="FILE", help="For init: the first machine's key, or - for standard input.")
def sync(run: Invocation, /, action: str | None, argument: str | None, key_file: str | None) -> None:
    """Send and receive changes between your machines.

    `init TARGET` starts with a mirrored folder or a git remote, `key` prints the key for the other machines, `status`
    lists them, `remove MACHINE` deletes the files of one that is gone, and `off` stops.
    """
    if (action in _ARGUMENTS) != (argument is not None):
        raise click.UsageError(f"`sync {action}` takes {_ARGUMENTS.get(action or '', 'no argument')}.")
    if key_file is not None and action != "init":
        raise click.UsageError("Only `sync init` takes --key-file.")
    memory = run.memory
    if action == "init":
        _report(run, memory.sync_init(argument or "", key=None if key_file is None else _key_in(key_file)))
    elif action == "key":
        run.emit(memory.sync_key())
    elif action == "status":
        run.emit(memory.sync_status())
    elif action == "remove":
        run.emit(memory.sync_remove(argument or ""))
    elif action == "off":
        run.emit(memory.sync_off())
    else:
        _report(run, memory.sync())


def _report(run: Invocation, synced: Synced) -> None:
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

"""The values that a shell offers after Tab. None comes from the store, which a key press must not create or upgrade.

Most values are checked by the facade and not by click, which therefore has to be told of them here.
"""

import click

from th_memory_core.hosts import HOSTS

_PATHS = ("db", "file", "key_file", "paths")
_PATHS_OF_ONE_COMMAND = (("sync", "argument"), ("semantic", "model"))


def prepared(command: click.Command) -> click.Command:
    """Give its parameters types that complete. It is then no longer fit to be run."""
    for parameter in command.params:
        parameter.callback = None  # That of `--version` would print.
        if parameter.name in _PATHS or (command.name, parameter.name) in _PATHS_OF_ONE_COMMAND:
            parameter.type = click.Path()
        elif words := _words(parameter):
            parameter.type = click.Choice(words, case_sensitive=False)
    return command


def _words(parameter: click.Parameter) -> tuple[str, ...]:
    if parameter.metavar and parameter.metavar.islower():  # Such as `global|project`.
        return tuple(parameter.metavar.split("|"))
    if parameter.name == "host":
        return tuple(HOSTS)
    if parameter.name not in ("type", "category", "status", "relation", "reader"):
        return ()
    from th_memory_core import api

    return {
        "type": api.MEMORY_TYPES,
        "category": api.CATEGORIES,
        "status": api.STATUSES,
        "relation": api.RELATIONS,
        "reader": api.REFLECTING_HOSTS,
    }[parameter.name]

"""Options that several commands take. Values are checked by the facade, so that tools and commands agree."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_F = TypeVar("_F", bound=Callable[..., Any])

project_id = click.option("--project-id", help="The project (default: the current git repository).")
session_id = click.option("--session-id", help="A conversation's id.")
user_id = click.option("--user-id", help="A user's id.")
scope = click.option("--scope", metavar="global|project", help="Where it belongs.")
as_of = click.option("--as-of", metavar="WHEN", help="Show what held at this date or date-time.")
apply = click.option("--apply", is_flag=True, help="Do it; the default is a dry run.")
importance = click.option("--importance", type=float, help="From 0 to 1.")
valid_from = click.option("--valid-from", metavar="WHEN", help="When it starts to hold.")
valid_until = click.option("--valid-until", metavar="WHEN", help="When it stops holding.")
kind = click.option("--kind", metavar="prompt|tool_call|error", help="Only interactions of this kind.")
include_history = click.option("--include-history", is_flag=True, help="Include replaced and expired memories.")
everywhere = click.option("--everywhere", is_flag=True, help="Include all projects, conversations and users.")


def limit(default: int) -> Callable[[_F], _F]:
    return click.option("--limit", type=int, default=default, show_default=True, help="The most to take.")


def owners(function: _F) -> _F:
    return project_id(session_id(user_id(function)))

"""People and agents name files by their whole path, which as a pattern would match nothing."""

import os
from collections.abc import Mapping
from typing import Any

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.errors import InvalidInputError
from th_memory_core.files import sources
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.schema import records
from th_memory_core.text.cleaning import one_line

_PREFIXES = {"paths": "", "blocks": "edit:"}


def from_root(handle: StoreHandle, fields: Mapping[str, Any], named: str | None) -> dict[str, Any]:
    """Spell the patterns of a memory of the project `named`, or of no other than this one, from its top folder."""

    def spelled(item: str, prefix: str) -> str:
        pattern = item.removeprefix(prefix).strip()
        return prefix + _anchored(handle, pattern, named) if item.startswith(prefix) and pattern[:1] == "/" else item

    lists = {name: prefix for name, prefix in _PREFIXES.items() if fields.get(name)}
    return {**fields, **{name: tuple(spelled(one, prefix) for one in fields[name]) for name, prefix in lists.items()}}


def of_edit(handle: StoreHandle, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The same for the arguments of `update`, whose memory may be any project's."""
    with handle.reading() as store:
        stays_in = None if arguments.get("scope") == "global" else records.get(store, arguments["id"]).project_id
    return from_root(handle, arguments, arguments["project_id"] or stays_in)


def _anchored(handle: StoreHandle, pattern: str, named: str | None) -> str:
    """A leading slash also ties a pattern to the top folder, so only one that names real folders is taken as whole."""
    own_top = handle.place(handle.with_team(named)).top
    tops = [top for top in (own_top, checkouts.working_tree(pattern)) if top and _is_of(handle, top, named)]
    for top in tops:
        if inside := path_patterns.relative(pattern, top):
            return f"/{inside}{'/' * pattern.endswith('/')}"
    leading = pattern.split("/")[1:3]
    is_whole = len(leading) == 2 and all(leading) and os.path.isdir(os.path.join("/", *leading))
    if is_whole and not any(os.path.isdir(os.path.join(top, *leading)) for top in tops):
        raise InvalidInputError(
            f"{one_line(pattern, 200)} does not lie in the memory's project, so it would match nothing; spell it from "
            "the project's top folder, with no slash before it, such as src/api/**"
        )
    return pattern


def _is_of(handle: StoreHandle, top: str, named: str | None) -> bool:
    if not named:
        return True
    wanted, found = handle.project(named), handle.place(top).project_id
    with handle.reading() as store:
        return wanted in sources.ids_of(store, found)

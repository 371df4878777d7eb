"""Memories that concern certain files only, and when those files come up."""

from __future__ import annotations

from th_memory_core.repository import path_patterns
from th_memory_core.schema.scopes import IN_SCOPE, VISIBLE
from th_memory_core.schema.store import split_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_MAX_NAMED_FILES = 30
_AROUND_A_PATH = str.maketrans(dict.fromkeys("\"'`<>,;!?=#“”‘’，。：；、（）「」", " "))


def patterns_by_id(store: Store, read_filter: ReadFilter) -> dict[int, tuple[str, ...]]:
    """Return the patterns of every memory in scope that has some, whether or not it is `in_force`."""
    sql = f"SELECT id, paths FROM memories m INDEXED BY memories_with_paths WHERE paths IS NOT NULL AND {IN_SCOPE}"
    return {memory_id: split_list(paths) for memory_id, paths in store.rows(sql, read_filter.bindings())}


def in_force(store: Store, read_filter: ReadFilter, ids: list[int]) -> list[int]:
    """Keep those that may be injected, the most important first. Compiling this takes longer than matching patterns."""
    sql = f"""SELECT m.id FROM json_each(:ids) wanted CROSS JOIN memories m ON m.id = wanted.value
        WHERE trusted AND NOT tentative AND {VISIBLE} ORDER BY importance DESC, m.id DESC"""
    return store.column(sql, read_filter.bindings(ids=ids)) if ids else []


def matching(store: Store, read_filter: ReadFilter, files: Sequence[str]) -> list[int]:
    """Return the memories that concern any of `files`, which are relative to the repository's root."""
    patterns = patterns_by_id(store, read_filter) if files else {}
    # The sections of one file all have the same.
    touched = {own for own in set(patterns.values()) if any(path_patterns.matches(own, file) for file in files)}
    ids = [memory_id for memory_id, own in patterns.items() if own in touched]
    return in_force(store, read_filter, ids)


def named_in(prompt: str, patterns: dict[int, tuple[str, ...]], root: str, folder: str) -> list[int]:
    """Return the memories that concern a file or folder which the prompt names, from the root or from `folder`."""
    if not patterns:
        return []
    # A space in the root, as in many a home on Windows, must not cut a whole path in two.
    spelt = root.replace("\\", "/")
    if (joined := spelt.translate(_AROUND_A_PATH).replace(" ", "_")) != spelt:
        prompt, root = prompt.replace(root, joined).replace(spelt, joined), joined
    names = _path_like(prompt)
    paths = {path_patterns.relative(name, root or "/", f"{root}/{start}") for name in names for start in ("", folder)}
    return [
        memory_id
        for memory_id, own in patterns.items()
        if any(path_patterns.matches(own, path, is_folder=True) for path in paths if path)
        or any(pattern.rpartition("/")[2] in names for pattern in own if not pattern.startswith("!"))
    ]


def elsewhere(store: Store, read_filter: ReadFilter, folder: str) -> dict[int, bool]:
    """Return the memories whose files are not around `folder`, and whether each is a prohibition."""
    from th_memory_core.text import wording

    patterns = patterns_by_id(store, read_filter)
    outside = {own for own in set(patterns.values()) if not _is_inside(folder, own)}
    ids = [memory_id for memory_id, own in patterns.items() if own in outside]
    sql = "SELECT id, content, blocks FROM memories WHERE id IN (SELECT value FROM json_each(?))"
    rows = store.rows(sql, (in_force(store, read_filter, ids),))
    return {memory_id: bool(blocks) or wording.forbids(content) for memory_id, content, blocks in rows}


def _is_inside(folder: str, patterns: Sequence[str]) -> bool:
    """`web/**/*.tsx` counts for all of `web`, while `*.sql` names no folder."""
    folders = []
    for pattern in patterns:
        parent, _, name = pattern.rpartition("/")
        names_files = "." in name and "*" in name and parent.strip("*/") and not pattern.startswith("!")
        folders.append(f"/{parent}/" if names_files else pattern)
    return path_patterns.matches(folders, folder, is_folder=True)


def _path_like(prompt: str) -> list[str]:
    """Thai and Chinese set no space around a name, so its plain letters are tried on their own as well."""
    words = prompt.translate(_AROUND_A_PATH).split()
    words += "".join(
        letter if letter.isascii() else " " for word in words if not word.isascii() for letter in f"{word} "
    ).split()
    names: dict[str, None] = {}
    for word in words:
        name = word.lstrip("(@*").rstrip(").:*")
        if "://" not in name:
            name = name[:2] + name[2:].partition(":")[0]
            if "/" in name or "\\" in name or "." in name or name.endswith("file"):
                names[name] = None
    return list(names)[:_MAX_NAMED_FILES]

"""Memories that concern certain files only, and when those files come up."""

from __future__ import annotations

from th_memory_core.domain import path_patterns
from th_memory_core.domain.scopes import VISIBLE
from th_memory_core.schema.store import split_list
from th_memory_core.text import wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.domain.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_MAX_NAMED_FILES = 30
_AROUND_A_PATH = str.maketrans(dict.fromkeys("\"'`<>,;!?=#“”‘’，。：；、（）「」", " "))


def patterns_by_id(store: Store, read_filter: ReadFilter) -> dict[int, tuple[str, ...]]:
    """Return the patterns of every memory that has some and may be injected, the most important first."""
    rows = store.rows(
        f"""SELECT id, paths FROM memories m INDEXED BY memories_with_paths
        WHERE paths IS NOT NULL AND trusted AND NOT tentative AND {VISIBLE} ORDER BY importance DESC, id DESC""",
        read_filter.bindings(),
    )
    return {memory_id: split_list(paths) for memory_id, paths in rows}


def matching(store: Store, read_filter: ReadFilter, files: Sequence[str]) -> list[int]:
    """Return the memories that concern any of `files`, which are relative to the repository's root."""
    return [
        memory_id
        for memory_id, patterns in (patterns_by_id(store, read_filter) if files else {}).items()
        if any(path_patterns.matches(patterns, file) for file in files)
    ]


def named_in(prompt: str, patterns: dict[int, tuple[str, ...]], root: str, folder: str) -> list[int]:
    """Return the memories that concern a file or folder which the prompt names, from the root or from `folder`."""
    names = _path_like(prompt) if patterns else []
    paths = {path_patterns.relative(name, root or "/", f"{root}/{start}") for name in names for start in ("", folder)}
    return [
        memory_id
        for memory_id, own in patterns.items()
        if any(path_patterns.matches(own, path, is_folder=True) for path in paths if path)
        or any(pattern.rpartition("/")[2] in names for pattern in own if not pattern.startswith("!"))
    ]


def elsewhere(store: Store, read_filter: ReadFilter, folder: str) -> dict[int, bool]:
    """Return the memories whose files are not around `folder`, and whether each is a prohibition."""
    ids = [memory_id for memory_id, own in patterns_by_id(store, read_filter).items() if not _is_inside(folder, own)]
    rows = store.rows("SELECT id, content, blocks FROM memories WHERE id IN (SELECT value FROM json_each(?))", (ids,))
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

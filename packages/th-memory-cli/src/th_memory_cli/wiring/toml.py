"""Editing TOML a statement at a time, so that everything else stays as the user wrote it.

tomlkit is not used: adding a table with it can move the keys that follow into that table, and mixes line ends.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from th_memory_cli.wiring.jsonc import KeyPath


@dataclass(frozen=True)
class _Statement:
    """A table's header or a key with its value. A blank line or a comment has no path."""

    text: str
    path: KeyPath = ()


def parse(text: str) -> Any:
    """Raises ValueError."""
    return tomllib.loads(text)


def put(text: str, path: KeyPath, value: object) -> str:
    """Add a table at the end, or set one key of a table that has a header."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    if isinstance(value, dict):
        text = drop(text, path)
        return text + (newline if text else "") + _table(path, value).replace("\n", newline)
    statements = list(_statements(text))
    line = _Statement(f"{_key(path[-1:])} = {_value(value)}{newline}")
    paths = [statement.path for statement in statements]
    if path in paths:
        statements[paths.index(path)] = line
    elif path[:-1] in paths:
        statements.insert(paths.index(path[:-1]) + 1, line)
    return "".join(statement.text for statement in statements)


def drop(text: str, path: KeyPath) -> str:
    """Remove everything at or under `path`, and the blank line above each header that goes. Comment lines stay."""
    kept: list[str] = []
    for statement in _statements(text):
        if statement.path[: len(path)] != path:
            kept.append(statement.text)
        elif statement.text.startswith("[") and kept and not kept[-1].strip():
            kept.pop()
    return "".join(kept)


def is_bare(text: str, path: KeyPath) -> bool:
    """An empty table that is still there has a header which the user wrote."""
    return False


def snippet(data: dict[str, Any]) -> str:
    tables = (_table((outer, inner), table) for outer, group in data.items() for inner, table in group.items())
    return "\n".join(tables).rstrip()


def _statements(text: str) -> Iterator[_Statement]:
    table: KeyPath = ()
    pending = ""
    for line in re.findall(r".*\n|.+", text):
        pending += line
        try:
            parsed = tomllib.loads(pending)
        except tomllib.TOMLDecodeError:
            continue  # The whole file parses, so this is a value that goes on in the next line.
        if pending.lstrip().startswith("["):
            table = _keys(parsed)
            yield _Statement(pending, table)
        else:
            yield _Statement(pending, table + _keys(parsed) if parsed else ())
        pending = ""


def _keys(parsed: object) -> KeyPath:
    if isinstance(parsed, dict) and len(parsed) == 1:
        [(key, inner)] = parsed.items()
        return (key, *_keys(inner))
    return ()


def _table(path: KeyPath, table: dict[str, object]) -> str:
    return f"[{_key(path)}]\n" + "".join(f"{_key((key,))} = {_value(value)}\n" for key, value in table.items())


def _key(path: KeyPath) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key) for key in map(str, path))


def _value(value: object) -> str:
    """Strings, numbers, booleans and lists of them are spelled as in JSON."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

"""Reading a database of the Node version as if it were an export. Its bytes never change."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import apsw

from th_memory_core.errors import InvalidInputError
from th_memory_core.schema.store import Store
from th_memory_core.settings import sibling_of
from th_memory_core.startup.opening import identify
from th_memory_core.transfer.parser import HEADER, Item

SQLITE_MARK = b"SQLite format 3\0"
_BUSY_TIMEOUT_S = 30
_SECTIONS = {
    "memories": "memories",
    "memory_links": "memoryLinks",
    "preferences": "preferences",
    "lessons": "lessons",
    "profile": "profile",
    "interactions": "interactions",
    "thai_dict": "thai_dict",
}
_RENAMED = {
    "last_accessed_at": "used_at",
    "access_count": "use_count",
    "source_memory_id": "source_id",
    "target_memory_id": "target_id",
}


class _ReadOnly(Store):
    """A store opens its file for writing, so this one starts without a file and then swaps its connection."""

    def __init__(self, path: str, *, idle: bool) -> None:
        super().__init__("", clock=time.time, busy_timeout_s=_BUSY_TIMEOUT_S)
        self.db.close()
        self.path = path
        uri = Path(path).as_uri() + ("?immutable=1" if idle else "")
        self.db = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        self.db.set_busy_handler(self.wait_for_lock)


def store_for(path: str) -> str:
    """Return the file that is the store for `path`, without creating or changing anything."""
    try:
        with closing(_ReadOnly(os.path.realpath(path), idle=_is_idle(path))) as source:
            return sibling_of(path) if identify(source) == "node" else path
    except (apsw.Error, OSError):
        return path


def items_in(path: str) -> Iterator[Item]:
    """Tables and columns are probed, because the schema's version number does not tell the layouts apart."""
    path = os.path.realpath(path)
    idle = _is_idle(path)
    try:
        modified = os.stat(path).st_mtime_ns
        with closing(_ReadOnly(path, idle=idle)) as source:
            source.run("BEGIN")
            kind = identify(source)
            if kind == "ours":
                raise InvalidInputError(f"{path} is a th-memory store; export from it, or use `th-memory restore`")
            if kind != "node":
                raise InvalidInputError(f"{path} is another program's database; give an export instead")
            yield from _items(source)
        if idle and os.stat(path).st_mtime_ns != modified:
            raise InvalidInputError(f"{path} changed while it was read; try again")
    except (apsw.Error, OSError) as error:
        raise InvalidInputError(f"cannot read {path} ({error}); export JSON with the Node version instead") from error


def _is_idle(path: str) -> bool:
    """Even a reader makes SQLite create side files, unless it is told that nobody is writing."""
    return not any(os.path.exists(os.path.realpath(path) + suffix) for suffix in ("-wal", "-journal"))


def _items(source: Store) -> Iterator[Item]:
    tables = set(source.column("SELECT name FROM sqlite_schema WHERE type = 'table'"))
    users = {user["id"]: user["external_id"] for user in _rows(source, "users")} if "users" in tables else {}
    present = {table: section for table, section in _SECTIONS.items() if table in tables}
    yield HEADER, {"version": "database", "sections": set(present.values())}
    for table, section in present.items():
        for row in _rows(source, table):
            # A row whose user is gone must not become everybody's.
            yield section, {**row, "user_id": users.get(row.get("user_id"), row.get("user_id"))}


def _rows(source: Store, table: str) -> Iterator[dict[str, Any]]:
    columns = source.column("SELECT name FROM pragma_table_info(?) WHERE name NOT GLOB '*[^a-z_]*'", (table,))
    names = [_RENAMED.get(column, column) for column in columns]
    # Text is read as bytes: where JavaScript cut an emoji in half, it is not UTF-8.
    picked = ", ".join(f"iif(typeof([{name}]) = 'text', CAST([{name}] AS BLOB), [{name}])" for name in columns)
    for row in source.db.execute(f"SELECT {picked} FROM {table} ORDER BY rowid"):
        values = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in row)
        yield dict(zip(names, values, strict=True))

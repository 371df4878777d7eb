"""Writing the whole store as one JSON file. The format is a permanent promise: keys may be added, never changed."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from th_memory_core import __version__
from th_memory_core.domain.fields import FIELDS
from th_memory_core.domain.record import Record
from th_memory_core.domain.results import camel_case
from th_memory_core.errors import ArgumentError, NotFoundError, StoreError
from th_memory_core.history import exchanges, interactions
from th_memory_core.progress import Stage
from th_memory_core.schema import links, records
from th_memory_core.schema.scopes import GLOBAL, ScopeKey, current, same_scope
from th_memory_core.schema.store import Store
from th_memory_core.system import whole_files
from th_memory_core.text import templates
from th_memory_core.transfer import export_folder, released
from th_memory_core.transfer.report import Exported

FORMAT = "th-memory-mcp/v2"
_BATCH = 2000
_MEMORY_KEYS = {name: camel_case(name) for name in FIELDS}
_INTERACTION_KEYS = (
    "host",
    "project_id",
    "event_id",
    "learned",
    "author",
    "command",
    "exit_status",
    "paths",
    "reflected",
)
_PERSONAL = ("origin", "metadata", "learned_by", "source_file", "used_at", "use_count", "salience")
_EMPTY_FOR_A_PROJECT = ("formerProjects", "users", "entities", "relations", "preferences", "lessons", "profile")
# With `indent`, json falls back to its Python encoder, which is five times slower. This separator indents a row too.
_encode_row = json.JSONEncoder(ensure_ascii=False, separators=(",\n", ": ")).encode

Rows = Iterator[dict[str, Any]]


def export(store: Store, *, filename: str | None, include_interactions: bool, project_id: str | None) -> Exported:
    """Write one snapshot of every scope, or of one project. The file appears whole or not at all."""
    if project_id and include_interactions:
        raise ArgumentError("the log is personal, so give either a project or `include_interactions`")
    header = {"exported_at": store.now(), "version": __version__, "format": FORMAT}
    path = export_folder.path_to_write(store, filename)
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with Stage("Exporting the rows") as stage, whole_files.writing(path) as file, store.reading():
            ids = _shareable(store, project_id) if project_id else []
            memories = len(ids) or store.value("SELECT count(*) FROM memories")
            sections = _project_sections(store, project_id, ids) if project_id else _sections(store)
            logged = store.value("SELECT count(*) FROM interactions") if include_interactions else 0
            log: dict[str, Any] = {"included": include_interactions, "count": logged}
            if include_interactions:
                tallies = _table(store, "SELECT project_id, kind, name, count FROM tallies")
                log |= {"rows": _interactions(store), "tallies": tallies, "exchanges": _exchanges(store)}
            file.writelines(map(str.encode, _object({**header, **sections, "interactions": log}, "", stage)))
            file.write(b"\n")
            size = file.tell()
    except OSError as error:
        raise StoreError(
            f"cannot write {path} ({error.strerror}); free some disk space, or check the folder and the name"
        ) from error
    return Exported(path=path, size=size, memories=memories, interactions=logged)


def _sections(store: Store) -> dict[str, Any]:
    now = store.now()
    return {
        "memories": _memories(store),
        "memoryLinks": _table(
            store,
            "SELECT source_id AS sourceId, relation, target_id AS targetId, confidence, created_at AS createdAt, "
            "previous_until AS previousUntil, kind FROM links",
        ),
        "formerProjects": _table(store, "SELECT project_id AS projectId, former_id AS formerId FROM former_projects"),
        "users": [],
        "entities": [],
        "relations": [],
        "preferences": _preferences(store, now),
        "lessons": _lessons(store, now),
        "profile": _table(
            store,
            f"SELECT section, content, updated_at, owner FROM profile ORDER BY owner = '{GLOBAL}', owner, section",
        ),
    }


def _shareable(store: Store, project_id: str) -> list[int]:
    """Not the derived ones, which may quote a global one."""
    ids = store.column(
        f"""SELECT id FROM memories m WHERE owner IN (SELECT value FROM json_each(:owners)) AND {current("m")}
            AND trusted AND NOT tentative AND user_id IS NULL AND type != 'DERIVED' ORDER BY id""",
        {"owners": same_scope(store, ScopeKey(project_id=project_id)), "at": store.now()},
    )
    if not ids:
        raise NotFoundError(f"project {project_id} has nothing to export; `th-memory stats` names the current one")
    return ids


def _project_sections(store: Store, project_id: str, ids: list[int]) -> dict[str, Any]:
    """What the project's memories say, and nothing about who said or used them."""
    defaults = {name: getattr(Record, name) for name in _PERSONAL}
    memories = (_row(record.replace(project_id=project_id, **defaults)) for record in _in_order(store, ids))
    between = _table(
        store,
        """SELECT source_id AS sourceId, relation, target_id AS targetId, confidence, created_at AS createdAt, kind
        FROM links
        WHERE source_id IN (SELECT value FROM json_each(?1)) AND +target_id IN (SELECT value FROM json_each(?1))""",
        (ids,),
    )
    return {**{name: [] for name in _EMPTY_FOR_A_PROJECT}, "memories": memories, "memoryLinks": between}


def _row(record: Record) -> dict[str, Any]:
    return {key: getattr(record, name) for name, key in _MEMORY_KEYS.items()}


def _memories(store: Store) -> Rows:
    merges: dict[int, list[int]] = {}
    sql = "SELECT source_id, target_id FROM links WHERE kind = ? ORDER BY created_at, target_id"
    for kept_id, merged_id in store.rows(sql, (links.MERGE,)):
        merges.setdefault(kept_id, []).append(merged_id)
    for batch in records.in_batches(store):
        for record in batch:
            metadata = released.with_learner(record.metadata, record.learned_by)
            if record.id in merges:
                metadata = released.with_merges(metadata, merges[record.id])
            yield _row(record) | {"metadata": metadata}


def _preferences(store: Store, now: str) -> Rows:
    for record in _current(store, "PREFERENCE", now):
        if record.key and (parts := templates.preference_parts(record.content, record.key)):
            keyed = dict(zip(("category", "key", "value"), parts, strict=True))
            weights = {"confidence": record.confidence, "source": record.source, "updated_at": record.updated_at}
            yield {"id": record.id, **keyed, **weights, "uid": record.uid}


def _lessons(store: Store, now: str) -> Rows:
    for record in _current(store, "LESSON", now):
        if record.correction:
            told = {"situation": record.situation, "mistake": record.mistake, "correction": record.correction}
            yield {"id": record.id, **told, "created_at": record.created_at, "uid": record.uid}


def _current(store: Store, memory_type: str, now: str) -> Iterator[Record]:
    """Global ones come last, because an older reader knows no scopes here and keeps the last of each key."""
    ids = store.column(
        f"SELECT id FROM memories m WHERE type = :type AND trusted AND {current('m')} ORDER BY owner = '{GLOBAL}', id",
        {"type": memory_type, "at": now},
    )
    return _in_order(store, ids)


def _in_order(store: Store, ids: list[int]) -> Iterator[Record]:
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        yield from map(records.by_id(store, batch).__getitem__, batch)


def _interactions(store: Store) -> Rows:
    last_id = 0
    while batch := interactions.select(store, "WHERE id > ? ORDER BY id LIMIT ?", (last_id, _BATCH)):
        last_id = batch[-1].id
        for found in batch:
            meta = {name: value for name in ("tool", "directory") if (value := getattr(found, name))}
            yield {
                "id": found.id,
                "ts": found.at,
                "session_id": found.session_id,
                "kind": found.kind,
                "content": found.content,
                "meta": json.dumps(meta, ensure_ascii=False) if meta else None,
                **{name: getattr(found, name) for name in _INTERACTION_KEYS},
                "memory_ids": store.column("SELECT memory_id FROM sources WHERE interaction_id = ?", (found.id,)),
            }


def _exchanges(store: Store) -> Rows:
    last_id = 0
    while batch := exchanges.select(store, "WHERE id > ? ORDER BY id LIMIT ?", (last_id, _BATCH // 10)):
        last_id = batch[-1].id
        for found in batch:
            sql = "SELECT memory_id FROM exchange_memories WHERE exchange_id = ? AND traced = ?"
            traced, saved = (store.column(sql, (found.id, is_traced)) for is_traced in (True, False))
            yield {**vars(found), "fixes": [*map(vars, found.fixes)], "memory_ids": traced, "saved_ids": saved}


def _table(store: Store, sql: str, bindings: tuple[Any, ...] = ()) -> Rows:
    cursor = store.db.execute(sql, bindings)
    for row in cursor:
        yield {name: value for (name, _), value in zip(cursor.get_description(), row, strict=True)}


def _object(members: dict[str, Any], indent: str, stage: Stage) -> Iterator[str]:
    inner, separator = indent + "  ", "{"
    for key, value in members.items():
        yield f'{separator}\n{inner}"{key}": '
        separator = ","
        if isinstance(value, dict):
            yield from _object(value, inner, stage)
        elif isinstance(value, Iterator):
            yield from _array(value, inner, stage)
        else:
            yield json.dumps(value)
    yield f"\n{indent}}}"


def _array(rows: Iterable[dict[str, Any]], indent: str, stage: Stage) -> Iterator[str]:
    separator, margin = "[", f"\n{indent}    "
    for row in rows:
        members = _encode_row(row)[1:-1].replace("\n", margin)
        yield f"{separator}\n{indent}  {{{margin}{members}\n{indent}  }}"
        separator = ","
        stage.done += 1
    yield "[]" if separator == "[" else f"\n{indent}]"

"""The checked and masked rows of one import, held in a temporary database until the whole file has been read.

That keeps memory bounded, lets sections come in any order, and means that a broken file writes nothing.
"""

import hashlib
import json
import marshal
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import ValidationError

from th_memory_core.domain.fields import FIELDS
from th_memory_core.history import interactions
from th_memory_core.history.interactions import Interaction
from th_memory_core.lifecycle import rows
from th_memory_core.progress import Stage
from th_memory_core.schema import links
from th_memory_core.schema.store import Store
from th_memory_core.text import templates
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.transfer import released, row_models
from th_memory_core.transfer.parser import HEADER, Item
from th_memory_core.transfer.report import ImportCounts

# A batch holds the write lock for about half a second, and for a second if its texts are long.
BATCH_ROWS, _BATCH_BYTES = 1000, 2 << 20
_CHECKED_AT_ONCE = 25
_PROJECTS_NAMED = 5
_KEPT = FIELDS.keys() - {"id"}
# Part of the format: with other fields, a file imported before an upgrade would be new to the store after it.
_IDENTITY = ("type", "content", "project_id", "session_id", "user_id", "created_at", "valid_from", "valid_until")
_ROW_MODELS: dict[str, type[row_models.Row]] = {
    "memories": row_models.MemoryRow,
    "preferences": row_models.PreferenceRow,
    "lessons": row_models.LessonRow,
    "memoryLinks": row_models.LinkRow,
    "profile": row_models.ProfileRow,
    "formerProjects": row_models.FormerProjectRow,
    "interactions": row_models.InteractionRow,
    "tallies": row_models.TallyRow,
    "exchanges": row_models.ExchangeRow,
}
# None of these can carry an "untrusted" label.
_TRUSTED_ONLY = ("profile", "formerProjects", "interactions", "tallies", "exchanges")
_LAYOUT = """
PRAGMA journal_mode = OFF;
CREATE TABLE statements (
    position INTEGER PRIMARY KEY,
    section TEXT,
    number INTEGER,
    reference TEXT, -- its id in the file
    uid TEXT,
    has_uid INTEGER, -- whether the file gave it
    status TEXT,
    subject TEXT,   -- shared by a row of `preferences` or `lessons` and its copy in `memories`
    merged TEXT,    -- the references in `metadata.merged_from`
    stored_id INTEGER,
    fields BLOB
);
CREATE INDEX statements_by_reference ON statements (reference) WHERE reference IS NOT NULL;
CREATE INDEX statements_by_subject ON statements (subject, section) WHERE subject IS NOT NULL;
CREATE TABLE links (
    position INTEGER PRIMARY KEY, number INTEGER, source TEXT, relation TEXT, target TEXT, at TEXT, fields BLOB
);
CREATE INDEX links_by_source ON links (source, relation, target);
CREATE INDEX links_by_target ON links (target, relation);
CREATE TABLE others (position INTEGER PRIMARY KEY, section TEXT, number INTEGER, fields BLOB);
"""

Fields = dict[str, Any]


def temporary_store(like: Store) -> Store:
    """SQLite keeps a nameless database in memory while it is small, then in a private file that it unlinks at once."""
    store = Store("", clock=like.clock, busy_timeout_s=0, durable=False)
    store.path = "a temporary file"
    return store


class StagingArea:
    def __init__(self, store: Store, *, trusted: bool, user_id: str | None) -> None:
        self.trusted = trusted
        self.counts = ImportCounts()
        self.now = store.now()
        self.exported_at: str | None = None
        self.earliest = self.now
        """The first moment that the file mentions."""
        self.sections: set[str] = set()
        self.is_export = False
        """Whether a program wrote it, so that its sections are complete."""
        self.named_projects: dict[str, None] = {}
        """The first few projects that another program named, and that no repository will therefore be taken for."""
        self.team_references: set[str | None] = set()
        """The ids of the rows that were left out because their files are in a repository."""
        self.last_id_before = 0
        """The store's newest memory when writing began."""
        self._user_id = user_id
        self.scratch = temporary_store(store)
        self.scratch.run(_LAYOUT)

    def close(self) -> None:
        self.scratch.close()

    def load(self, items: Iterable[Item]) -> None:
        numbers: Counter[str] = Counter()
        with Stage("Checking the rows") as stage, self.scratch.writing():
            for section, row in _ahead((section, self._checked(section, row)) for section, row in items):
                stage.done += 1
                numbers[section] += 1
                if section == HEADER:
                    self._take_header(row)
                elif isinstance(row, str):
                    self.counts.refuse(section, numbers[section], row)
                elif row is not None:
                    self._take(section, numbers[section], row)
            if "memories" in self.sections:
                # Our own exports repeat these for older readers.
                self.scratch.run("DELETE FROM statements WHERE section != 'memories' AND has_uid")
            # Uids come in no order, so sorting them once is quicker.
            self.scratch.run("CREATE INDEX statements_by_uid ON statements (uid)")
        self._note_gaps(numbers)

    def size(self) -> int:
        return sum(self.scratch.value(f"SELECT count(*) FROM {table}") for table in ("statements", "links", "others"))

    def rewrite(self, position: int, fields: Fields) -> None:
        sql = "UPDATE statements SET uid = ?, status = ?, fields = ? WHERE position = ?"
        self.scratch.run(sql, (fields["uid"], fields["status"], marshal.dumps(fields), position))

    def set_status(self, position: int, status: str) -> None:
        self.scratch.run("UPDATE statements SET status = ? WHERE position = ?", (status, position))

    def note_stored(self, ids_and_positions: list[tuple[int, int]]) -> None:
        self.scratch.db.executemany("UPDATE statements SET stored_id = ? WHERE position = ?", ids_and_positions)

    def drop_statement(self, position: int) -> None:
        self.scratch.run("DELETE FROM statements WHERE position = ?", (position,))

    def drop_other(self, position: int) -> None:
        self.scratch.run("DELETE FROM others WHERE position = ?", (position,))

    def advice(self) -> list[str]:
        if not (self.trusted and self.is_export and self.named_projects):
            return []
        names = ", ".join(self.named_projects)
        return [f"to see the memories of a project ({names}), pass its name as the project id or set MEMORY_PROJECT"]

    def _note_gaps(self, numbers: Counter[str]) -> None:
        for advice in self.advice():
            self.counts.note("projects", advice)
        if not self.trusted and (left := [section for section in _TRUSTED_ONLY if numbers[section]]):
            self.counts.note("untrusted", f"skip {', '.join(left)}: only a trusted import brings them")
        if numbers["thai_dict"]:
            self.counts.note("dictionary", "skip thai_dict: add its synonyms to glossary.txt beside the store")

    def batches(
        self, table: str, columns: str, condition: str = "true", limit: int = BATCH_ROWS
    ) -> Iterator[list[tuple[Any, ...]]]:
        """Read rows in file order: `columns`, then the fields."""
        sql = f"SELECT position, {columns}, fields FROM {table} WHERE position > ? AND {condition} ORDER BY position"
        position = 0
        while True:
            batch: list[tuple[Any, ...]] = []
            size = 0
            cursor = self.scratch.db.execute(sql, (position,))
            for position, *values, fields in cursor:  # noqa: B007
                batch.append((*values, marshal.loads(fields)))
                size += len(fields)
                if len(batch) >= limit or size >= _BATCH_BYTES:
                    break
            cursor.close(force=True)
            if not batch:
                return
            yield batch

    def stored_id(self, reference: str) -> int | None:
        """Return the memory that now holds the row with this id, unless the row was left out or shares its id."""
        found = self.scratch.column("SELECT stored_id FROM statements WHERE reference = ? LIMIT 2", (reference,))
        return found[0] if len(found) == 1 else None

    def imply_version(self, source: str, target: str, at: str | None) -> None:
        """Add a link that the file has no row for."""
        ends = {"source_id": source, "relation": "supersedes", "target_id": target}
        self._add_link(0, {**ends, "created_at": at, "confidence": released.CONFIDENCE[links.VERSION]})

    def _add_link(self, number: int, row: Fields) -> None:
        self.scratch.run(
            "INSERT INTO links (number, source, relation, target, at, fields) VALUES (?, ?, ?, ?, ?, ?)",
            (number, row["source_id"], row["relation"], row["target_id"], row["created_at"], marshal.dumps(row)),
        )

    def _checked(self, section: str, row: Any) -> Any:
        """Return the row's fields or what is wrong with them, or None if its section is passed over."""
        if section == HEADER:
            return row
        if section not in _ROW_MODELS or (not self.trusted and section in _TRUSTED_ONLY):
            return None
        try:
            return vars(_ROW_MODELS[section].model_validate(row))
        except ValidationError as error:
            return row_models.error_message(_ROW_MODELS[section], error)

    def _take_header(self, row: Fields) -> None:
        self.sections = row["sections"]
        self.is_export = "exportedat" in row or "version" in row
        with suppress(ValidationError):
            exported_at = row_models.Header.model_validate(row).exported_at
            self.exported_at = exported_at and min(exported_at, self.now)

    def _take(self, section: str, number: int, row: Fields) -> None:
        self.earliest = min(self.earliest, row.get("created_at") or row.get("updated_at") or self.now)
        if section == "memoryLinks":
            self._add_link(number, row)
        elif section == "memories" and row.get("checkout"):
            self.team_references.add(row["id"])
            self.counts.note("team", f"skip row {number}: a team's memory, which `th-memory trust` reads from its file")
        elif section not in _TRUSTED_ONLY:
            self._take_statement(section, number, row)
        elif fields := _sanitized(row) if section == "interactions" else row:
            sql = "INSERT INTO others (section, number, fields) VALUES (?, ?, ?)"
            self.scratch.run(sql, (section, number, marshal.dumps(fields)))

    def _take_statement(self, section: str, number: int, row: Fields) -> None:
        row = {**row, **_wording(section, row), "scope": None}
        row["metadata"], row["learned_by"] = released.without_learner(row.get("metadata"), row.get("learned_by"))
        fields = {name: value for name, value in row.items() if value is not None and name in _KEPT}
        if self._user_id and self._user_id != row["user_id"]:
            # The same row given to another user is another memory.
            fields |= {"user_id": self._user_id, "uid": row["uid"] and _digest(row["uid"], self._user_id)}
        if not self.trusted:
            fields |= {"trusted": False, "source": "imported", "blocks": ()}
        fields["uid"] = fields.get("uid") or _digest(row["id"] or row.get("status"), *map(fields.get, _IDENTITY))
        merged = _mask_metadata(fields)
        if row["project_id"] and not row["uid"] and len(self.named_projects) < _PROJECTS_NAMED:
            self.named_projects[one_line(row["project_id"], 60)] = None
        reference = row["id"] if section == "memories" else f"{section} {number}"
        subject = _subject(fields) if section != "memories" or _may_be_copy(row) else None
        self.scratch.run(
            """INSERT INTO statements (section, number, reference, uid, has_uid, status, subject, merged, fields)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                *(section, number, reference, fields["uid"], bool(row["uid"]), row.get("status", "active")),
                *(subject, merged, marshal.dumps(fields)),
            ),
        )
        if reference and row.get("supersedes_id"):
            self.imply_version(reference, row["supersedes_id"], row["created_at"])


def _ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make several before the first is used. Code that runs for many rows in a row stays in the processor's caches."""
    while made := [*islice(items, _CHECKED_AT_ONCE)]:
        yield from made


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _wording(section: str, row: Fields) -> Fields:
    if section == "preferences":
        content = sanitize(templates.preference_text(row["category"], row["key"], row["value"]))
        return {"type": "PREFERENCE", "content": content, "created_at": row["created_at"] or row["updated_at"]}
    if section == "lessons":
        content = sanitize(templates.lesson_text(row["situation"], row["mistake"], row["correction"]))
        return {"type": "LESSON", "content": content}
    if row["type"] in (None, "PREFERENCE") and not row["unkeyed"]:
        if row["key"] and row["category"]:
            return {"type": "PREFERENCE"}
        if parts := templates.preference_parts(row["content"]):
            return {"type": "PREFERENCE", "category": parts[0], "key": parts[1]}
    return {"type": row["type"] or "FACT", "category": None, "key": None}


def _may_be_copy(row: Fields) -> bool:
    """Version 2 of the Node program copied each preference and lesson into `memories` once, and never again."""
    untouched = not row["uid"] and row["metadata"] is None and row["status"] != "superseded"
    is_global = not (row["project_id"] or row["session_id"] or row["user_id"])
    return untouched and is_global and row["source"] != "imported"


def _subject(fields: Fields) -> str | None:
    if "key" in fields:
        return f"{fields.get('user_id')} {templates.slot(fields['category'], fields['key'])}"
    is_lesson = fields["type"] == "LESSON" and templates.lesson_parts(fields["content"])
    return _digest(fields.get("user_id"), fields["content"]) if is_lesson else None


def _mask_metadata(fields: Fields) -> str | None:
    """Also return the ids in `merged_from`. A list of nothing else is emptied: here they would name other memories."""
    if not (metadata := fields.get("metadata")):
        return None
    listed = released.listed_merges(metadata)
    references = [str(item) for item in listed if str(item).isdigit()]
    if references and len(references) == len(listed):
        metadata = {**metadata, released.MERGED_FROM: []}
    fields["metadata"] = rows.sanitized_metadata(metadata)
    return json.dumps(references) if references else None


def _sanitized(row: Fields) -> Fields | None:
    given = {name: row[name] for name in Interaction.__annotations__ if name in row}
    sanitized = interactions.sanitized(Interaction(at=row["ts"], **given))
    return {**vars(sanitized), "memory_ids": row["memory_ids"]} if sanitized else None

"""Importing the notes that a host's agent keeps for itself, so that what it was told reaches the other agents.

The folder is the source of its memories, but this runs unasked as part of `backfill`, so it never undoes what the user
has since forgotten, reworded or archived.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence

from th_memory_core import times
from th_memory_core.distill.past_turns import project_of
from th_memory_core.domain.record import Record
from th_memory_core.errors import ThMemoryError
from th_memory_core.files import rule_import
from th_memory_core.files.markdown_rules import gives_order, rules_in
from th_memory_core.history import exclusions
from th_memory_core.lifecycle import rows
from th_memory_core.redaction import without_private
from th_memory_core.schema import records, suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.front_matter import FrontMatter
from th_memory_core.transfer.report import ImportCounts, ImportReport

# A note is one statement with its reasons. More would crowd others out of a briefing.
_MAX_NOTE_CHARACTERS = 600
# The index has a line for each note: a link to its file, and perhaps a summary.
_INDEX_LINE = re.compile(r"(?m)^[ \t]*(?:[-*][ \t]+)?\[[^]\n]*]\([^):\n]*\.md\).*$")
_TYPES = {"feedback": "CONSTRAINT", "user": "PREFERENCE"}
_READER = "host_memory_reader"


def import_folder(
    store: Store, host: str, folder: str, files: Sequence[str], directory: str | None, heading: str, *, apply: bool
) -> ImportReport:
    counts = ImportCounts()
    project_id = project_of(store, directory) if directory else None
    drafts: list[Record] = []
    unread = set()
    for path in files:
        try:
            drafts += _drafts(path, heading, project_id, store.now())
        except (ThMemoryError, OSError, ValueError) as error:
            counts.note("invalid", f"could not read {one_line(path)}: {one_line(str(error), 300)}")
            unread.add(_name(path))
    with store.writing() if apply else store.dry_run():
        if not exclusions.covers_project(store, project_id):
            # Sync brings the notes of other machines' folders of the same name, which are not ours to end.
            store.set_option(_READER, reader := store.option(_READER) or os.urandom(4).hex())
            mark = {"host": host, "reader": reader}
            _mirror(
                store,
                drafts,
                [old for old in _known(store, folder, mark) if old.source_file not in unread],
                mark,
                counts,
            )
    return counts.report(applied=apply, trusted=True)


def _mirror(
    store: Store, drafts: list[Record], known: list[Record], mark: dict[str, str], counts: ImportCounts
) -> None:
    wanted = {zlib.crc32(draft.content.encode()): draft for draft in drafts}
    for old in known:
        as_read = (old.metadata or {}).get("checksum")
        if isinstance(as_read, int) and as_read in wanted:
            del wanted[as_read]
            counts.count("duplicate")
        elif as_read == zlib.crc32(old.content.encode()):
            rule_import.retire(store, old, counts)
    for checksum, draft in wanted.items():
        is_kept_out = exclusions.covers_session(store, draft.origin)
        if is_kept_out or suppressions.is_suppressed(store, draft.content, "", draft.project_id):
            counts.count("forgotten")
        else:
            rule_import.add(store, draft.replace(metadata={**mark, "checksum": checksum}), counts)


def _known(store: Store, folder: str, mark: dict[str, str]) -> list[Record]:
    """Include those that the user has moved to another scope."""
    start = _name(os.path.join(folder, "_"))[:-1]
    return records.select(
        store,
        """WHERE source_file > :start AND source_file < :start || char(0x10FFFF)
            AND metadata ->> 'host' = :host AND metadata ->> 'reader' = :reader ORDER BY id""",
        {"start": start, **mark},
    )


def _drafts(path: str, heading: str, project_id: str | None, now: str) -> Iterator[Record]:
    if not (file := rule_import.read(path, None)):
        raise ValueError("it is not Markdown")
    head = FrontMatter(file.markdown)
    body, at = without_private(head.body), min(times.stamp(os.path.getmtime(path)), now)
    if "description" in head.keys:
        found = [
            (_note(body) or without_private(head.text("description") or ""), _TYPES.get(_field(file, "type") or ""))
        ]
    else:
        rules = rule_import.limited(rules_in(_INDEX_LINE.sub("", body)), file.name)
        start = f"{heading}: " if heading else ""
        found = [(rule.text.removeprefix(start), None) for rule in rules if rule.text.startswith(start)]
    for text, stated_type in found:
        if text.strip():
            # An agent's own notes are mostly observations, which must not displace the user's rules.
            draft = Record(
                type=stated_type or ("CONSTRAINT" if gives_order(text) else "FACT"),
                content=text,
                source="imported",
                reviewed=False,
                project_id=project_id,
                origin=_field(file, "originSessionId"),
                source_file=file.name,
                valid_from=at,
                created_at=at,
                updated_at=at,
            )
            masked = rows.sanitized(draft)
            yield masked.replace(content=one_line(masked.content, _MAX_NOTE_CHARACTERS))


def _note(body: str) -> str:
    """Return as many whole statements from its start as fit."""
    note = ""
    for rule in rules_in(body):
        joined = f"{note}{' ' if note.endswith(('.', '!', '?', '。')) else '; '}{rule.text}" if note else rule.text
        if len(joined) > _MAX_NOTE_CHARACTERS:
            break
        note = joined
    return note


def _field(file: rule_import.RuleFile, key: str) -> str | None:
    """Find a word in the front matter, where some versions put it under `metadata`."""
    found = re.search(rf"(?m)^[ \t]*{key}:[ \t]*['\"]?([\w-]+)", file.markdown.lstrip().partition("\n---")[0])
    return found[1] if found and file.markdown.lstrip().startswith("---") else None


def _name(path: str) -> str:
    return sanitize(rule_import.name_of(os.path.abspath(path), None))

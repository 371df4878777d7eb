"""Reading a source: its files become drafts of memories, and whatever is left out is named."""

from __future__ import annotations

import os
import re
import stat
from dataclasses import dataclass, field

from th_memory_core.domain.record import Record
from th_memory_core.files import host_files, sources
from th_memory_core.files.sources import MARKDOWN, MAX_FILES, NOTES, RULES, TEAM, Source
from th_memory_core.lifecycle import rows
from th_memory_core.redaction import without_private
from th_memory_core.schema import known_checkouts, records, suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.decoding import decode

_MAX_FILE_BYTES = 256 << 10


@dataclass
class Reading:
    source: Source
    fingerprint: str
    drafts: list[Record] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)
    """The names of the files, or of the source itself, whose memories must stay as they are."""
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """What is not taken on purpose. Like the problems, it is named by its place, and never quoted."""


def read(store: Store, source: Source) -> Reading:
    # Taken before the files are read, so that a change in between is noticed next time.
    reading = Reading(source, sources.fingerprint(store, source))
    if not sources.may_be_read(store, source):
        reading.unread = set() if source.kind == TEAM else {source.name}
        return reading
    if source.kind == RULES and _is_anothers(store, source):
        return reading
    try:
        if source.kind == NOTES and (_is_anothers(store, source) or host_files.is_mixed(source.path, source.directory)):
            raise OSError(0, "another project's notes go into it too, so it is not read")
        paths = sources.files_of(source)
    except OSError as error:
        paths = []
        _note_unread(reading, source.name, error)
    for path in paths[:MAX_FILES]:
        # The parsers take 30 ms to load, and often there is no file yet.
        from th_memory_core.files.rule_format import RuleFile

        inside = os.path.relpath(path, source.path).replace(os.sep, "/")
        name = one_line(sanitize(source.name if path == source.path else f"{source.name}/{inside}"))
        try:
            markdown = _text_of(path, is_team=source.kind == TEAM)
            if source.kind == TEAM:
                _add_teams(store, reading, _template(store, source, name), markdown)
            else:
                file = RuleFile(store, source, _template(store, source, name), markdown)
                reading.drafts += file.drafts
                reading.problems += file.problems
                reading.left_out += file.left_out
        except (OSError, ValueError) as error:
            _note_unread(reading, name, error)
    if len(paths) > MAX_FILES:
        reading.problems.append(f"{source.name}: only its first {MAX_FILES} files are read")
    return reading


def is_rule_file(path: str) -> bool:
    """An export may have been given any name."""
    is_markdown = path.lower().endswith(MARKDOWN)
    if not (is_markdown and os.path.isfile(path)):
        return is_markdown or os.path.isdir(path)
    try:
        with open(path, "rb") as file:
            start = decode(file.read(200), errors="ignore")
    except OSError:
        return True
    return path.lower().endswith("rules") or not re.match(r'\s*(?:\[\s*)?{\s*"', start)


def _is_anothers(store: Store, source: Source) -> bool:
    """The checkout may have moved, and another project may lie where it was."""
    if not (there := os.path.isdir(source.directory or "") and known_checkouts.locate(source.directory)):
        return False
    found = known_checkouts.identify(store, there)
    # The remote may have changed since the checkout was last used.
    ids = {found.project_id, found.former_id, known_checkouts.last_id(store, found)}
    return not any(source.project_id in sources.ids_of(store, one) for one in ids if one)


def _text_of(path: str, *, is_team: bool) -> str:
    """A link in a repository may lead to any of the user's files."""
    from th_memory_core.files import team_format

    if is_team and os.path.islink(path):
        raise ValueError("it is a symbolic link")
    is_file = stat.S_ISREG(os.stat(path).st_mode)
    if not (is_file and os.path.realpath(path).lower().endswith(".md" if is_team else MARKDOWN)):
        raise ValueError("only .md files directly in the folder are read" if is_team else "it is no Markdown file")
    limit = team_format.MAX_FILE_BYTES if is_team else _MAX_FILE_BYTES
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"it is over {limit >> 10} KiB; divide it")
    if team_format.has_conflict_markers(markdown := decode(data)):
        raise ValueError("it has merge conflict markers")
    return markdown


def _template(store: Store, source: Source, name: str) -> Record:
    now = store.now()
    return Record(
        content="",
        source="imported",
        # A section's is low, so that where memories are taken by prominence, the user's own come first.
        confidence=0.9 if source.kind == TEAM else 0.4,
        trusted=bool(source.trusted),
        source_file=name,
        valid_from=now,
        created_at=now,
        updated_at=now,
        **vars(source.scope_key),
    )


def _add_teams(store: Store, reading: Reading, template: Record, markdown: str) -> None:
    """What the user did with a copy in one checkout holds in the others too."""
    from th_memory_core.files import team_format

    said = team_format.from_markdown(without_private(markdown))
    draft = template.replace(source="explicit", uid=team_format.uid(template, said), **said)
    draft = rows.sanitized(draft.replace(valid_from=min(draft.valid_from, draft.valid_until or draft.valid_from)))
    reading.problems += [f"{draft.source_file}: {fault}" for fault in team_format.idle_guards(said["blocks"])]
    copies = records.team_twins(store, draft)
    if not copies and suppressions.is_suppressed(store, draft.content, "", draft.project_id):
        reading.problems.append(f"{draft.source_file}: you have forgotten what it says")
    elif any(copy.status == "archived" for copy in copies):
        reading.drafts.append(draft.replace(status="archived", archived_at=store.now()))
    else:
        reading.drafts.append(draft)


def _note_unread(reading: Reading, name: str, error: OSError | ValueError) -> None:
    cause = getattr(error, "strerror", None) or str(error)
    reading.unread.add(name)
    reading.problems.append(
        f"{name}: {'it is not UTF-8; save it as UTF-8' if isinstance(error, UnicodeError) else one_line(cause)}"
    )

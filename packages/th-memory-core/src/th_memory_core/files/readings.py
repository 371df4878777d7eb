"""Reading a source: its files become drafts of memories, and whatever is left out is named."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from th_memory_core.domain.record import Record
from th_memory_core.files import earlier_imports, rule_headers, sections, sources, team_format
from th_memory_core.files.sources import MARKDOWN, MAX_FILES, NOTES, TEAM, Source
from th_memory_core.history import exclusions, private_sessions
from th_memory_core.lifecycle import rows
from th_memory_core.redaction import has_private, private_lines_blanked, without_private
from th_memory_core.schema import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text import wording
from th_memory_core.text.cleaning import one_line, sanitize
from th_memory_core.text.decoding import decode
from th_memory_core.text.front_matter import FrontMatter

_MAX_FILE_BYTES = 256 << 10
_MAX_TEAM_FILE_BYTES = 32 << 10
_MAX_SECTIONS = 1000
_MAX_CUES_CHARACTERS = 300
# An index of notes has a line for each: a link to its file, and perhaps a summary.
_INDEX_LINE = re.compile(r"[ \t]*(?:[-*][ \t]+)?\[[^]\n]*]\([^):\n]*\.md\).*")
_IMPORT_LINE = re.compile(r"[ \t]*(?:[-*][ \t]+)?@[\w~./-]+\.\w+[ \t]*")
_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]] )?")
_NOTE_TYPES = {"feedback": "CONSTRAINT", "user": "PREFERENCE"}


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
    try:
        paths = sources.files_of(source)
    except OSError as error:
        paths = []
        _note_unread(reading, source.name, error)
    for path in paths[:MAX_FILES]:
        inside = os.path.relpath(path, source.path).replace(os.sep, "/")
        name = one_line(sanitize(source.name if path == source.path else f"{source.name}/{inside}"))
        try:
            markdown = _text_of(path, is_team=source.kind == TEAM)
            reading.drafts += list((_team_drafts if source.kind == TEAM else _drafts)(store, reading, name, markdown))
        except (OSError, ValueError) as error:
            _note_unread(reading, name, error)
    if len(paths) > MAX_FILES:
        reading.problems.append(f"{source.name}: only its first {MAX_FILES} files are read")
    return reading


def is_rule_file(path: str) -> bool:
    """An export may have been given any name."""
    if os.path.isdir(path) or not path.lower().endswith(MARKDOWN) or not os.path.isfile(path):
        return os.path.isdir(path) or path.lower().endswith(MARKDOWN)
    try:
        with open(path, "rb") as file:
            start = decode(file.read(200), errors="ignore")
    except OSError:
        return True
    return path.lower().endswith("rules") or not re.match(r'\s*(?:\[\s*)?{\s*"', start)


def _note_unread(reading: Reading, name: str, error: OSError | ValueError) -> None:
    cause = getattr(error, "strerror", None) or str(error)
    reading.unread.add(name)
    reading.problems.append(
        f"{name}: {'it is not UTF-8; save it as UTF-8' if isinstance(error, UnicodeError) else one_line(cause)}"
    )


def _text_of(path: str, *, is_team: bool) -> str:
    """A link in a repository may lead to any of the user's files."""
    if is_team and os.path.islink(path):
        raise ValueError("it is a symbolic link")
    is_file = stat.S_ISREG(os.stat(path).st_mode)
    if not (is_file and os.path.realpath(path).lower().endswith(".md" if is_team else MARKDOWN)):
        raise ValueError("only .md files directly in the folder are read" if is_team else "it is no Markdown file")
    limit = _MAX_TEAM_FILE_BYTES if is_team else _MAX_FILE_BYTES
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"it is over {limit >> 10} KiB; divide it")
    if team_format.has_conflict_markers(markdown := decode(data)):
        raise ValueError("it has merge conflict markers")
    return markdown


def _draft(store: Store, source: Source, name: str) -> Record:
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


def _team_drafts(store: Store, reading: Reading, name: str, markdown: str) -> Iterator[Record]:
    draft = _draft(store, reading.source, name)
    said = team_format.from_markdown(without_private(markdown))
    reading.problems += [f"{name}: {fault}" for fault in team_format.idle_guards(said["blocks"])]
    draft = draft.replace(source="explicit", uid=team_format.uid(draft, said), **said)
    yield draft.replace(valid_from=min(draft.valid_from, draft.valid_until or draft.valid_from))


def _drafts(store: Store, reading: Reading, name: str, markdown: str) -> Iterator[Record]:
    source, head = reading.source, FrontMatter(markdown)
    draft = _draft(store, source, name).replace(
        learned_by="file", cues=rule_headers.description(head)[:_MAX_CUES_CHARACTERS] or None
    )
    if source.kind == NOTES:
        draft = draft.replace(
            type=_NOTE_TYPES.get(head.nested("type"), ""), origin=head.nested("originSessionId") or None
        )
        if draft.origin and (
            exclusions.covers_session(store, draft.origin) or private_sessions.is_marked(store.path, draft.origin)
        ):
            reading.left_out.append(f"{name}: it comes from a conversation that is kept out")
            return
    else:
        paths = rule_headers.paths(head, name)
        on_demand = {"on_demand": True} if not paths and rule_headers.is_on_demand(head, name) else None
        draft = draft.replace(type="CONSTRAINT", paths=paths, metadata=on_demand)
    body = _body(store, reading, name, head)
    found = sections.split(body) or [(1, rule_headers.description(head))] * (
        source.kind == NOTES and not head.body.strip()
    )
    if len(found) > _MAX_SECTIONS:
        raise ValueError(f"it has over {_MAX_SECTIONS} sections; divide it")
    for line, text in found:
        if len(text) > sections.MAX_CHARACTERS:
            cause = f"with what introduces it, the block is over {sections.MAX_CHARACTERS} characters; divide it"
            reading.problems.append(f"{name}:{line}: {cause}")
        elif source.kind != NOTES:
            yield rows.sanitized(draft.replace(content=text))
        elif cause := _cause_to_pass_over(store, source, text):
            reading.left_out.append(f"{name}:{line}: {cause}")
        else:
            # An agent's own notes are mostly observations.
            is_rule = wording.forbids(text) or wording.is_order(text)
            yield rows.sanitized(draft.replace(content=text, type=draft.type or ("CONSTRAINT" if is_rule else "FACT")))


def _body(store: Store, reading: Reading, name: str, head: FrontMatter) -> str:
    """Return the text to divide. What is not taken is blanked, so that the lines keep their numbers."""
    is_notes = reading.source.kind == NOTES
    body = "\n" * head.lines + head.body
    if head.keys and not is_notes:
        reading.left_out.append(f"{name}: its front matter, which only says when the rules apply")
    if has_private(body):
        reading.left_out.append(f"{name}: its <private> text")
    # Masking comes before the division, since a secret may span several blocks.
    body, comments = sections.without_comments(sanitize(private_lines_blanked(body)))
    reading.left_out += [f"{name}:{line}: a comment" for line in comments]
    lines, heading = body.split("\n"), ""
    is_unwanted = _unwanted(store, reading.source, name)
    for at, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        item = _LIST_MARK.match(line)
        stands_alone = not following.strip() or (_LIST_MARK.match(following) and _depth(following) <= _depth(line))
        if line.startswith("#"):
            heading = line.strip("#*_:： ")
        elif is_notes and _INDEX_LINE.fullmatch(line):
            reading.left_out.append(f"{name}:{at + 1}: a link to a note")
            lines[at] = ""
        elif (
            line.strip()
            and stands_alone
            and (item or is_notes)
            and is_unwanted(heading, line[item.end() if item else 0 :])
        ):
            reading.left_out.append(f"{name}:{at + 1}: you forgot or archived it")
            lines[at] = ""
        elif _IMPORT_LINE.fullmatch(line):
            reading.left_out.append(f"{name}:{at + 1}: the file that it pulls in; follow that one too")
    return "\n".join(lines)


def _unwanted(store: Store, source: Source, name: str) -> Callable[[str, str], bool]:
    """A line that the user has done away with does not return as part of a section."""
    archived = earlier_imports.archived_texts(store, source, name)
    may_be_forgotten = suppressions.any_since(store, "")

    def is_unwanted(heading: str, text: str) -> bool:
        return any(
            earlier_imports.plain(one) in archived
            or (may_be_forgotten and suppressions.is_suppressed(store, one, "", source.project_id))
            for one in (text, f"{heading}: {text}")
        )

    return is_unwanted if archived or may_be_forgotten else lambda heading, text: False


def _cause_to_pass_over(store: Store, source: Source, text: str) -> str:
    headings = [line.lstrip("# ") for line in text.split("\n") if line.startswith("#")]
    if source.heading and source.heading not in headings:
        return f"it is not under {source.heading}"
    if len(headings) == len([line for line in text.split("\n") if line.strip()]):
        return "a heading with no note"
    return "you forgot it" if suppressions.is_suppressed(store, text, "", source.project_id) else ""


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())

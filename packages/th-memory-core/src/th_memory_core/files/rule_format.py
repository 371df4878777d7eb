"""A rule file or an agent's note, as drafts of memories."""

from __future__ import annotations

import re
from collections.abc import Callable

from th_memory_core.domain.record import Record
from th_memory_core.files import earlier_imports, rule_headers, sections
from th_memory_core.files.sources import MAX_CUES_CHARACTERS, NOTES, Source
from th_memory_core.history import exclusions, private_sessions
from th_memory_core.lifecycle import rows
from th_memory_core.redaction import has_private, private_lines_blanked
from th_memory_core.schema import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text import wording
from th_memory_core.text.cleaning import sanitize
from th_memory_core.text.front_matter import FrontMatter

_MAX_SECTIONS = 1000
# An index of notes has a line for each: a link to its file, and perhaps a summary.
_INDEX_LINE = re.compile(r"[ \t]*(?:[-*][ \t]+)?\[[^]\n]*]\([^):\n]*\.md\).*")
_IMPORT_LINE = re.compile(r"[ \t]*(?:[-*][ \t]+)?@[\w~./-]+\.(?:md|mdc|txt)[ \t]*")
_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]] )?")
_NOTE_TYPES = {"feedback": "CONSTRAINT", "user": "PREFERENCE"}


class RuleFile:
    """`template` has the scope and the file's name. Raises ValueError, whose message says what to change."""

    def __init__(self, store: Store, source: Source, template: Record, markdown: str) -> None:
        self._store, self._source, self._name = store, source, template.source_file or ""
        self.problems: list[str] = []
        self.left_out: list[str] = []
        head = FrontMatter(markdown)
        description = rule_headers.description(head)
        template = template.replace(learned_by="file", cues=description[:MAX_CUES_CHARACTERS] or None)
        drafts = self._notes(template, head, description) if source.kind == NOTES else self._rules(template, head)
        self.drafts = [rows.sanitized(draft) for draft in drafts]

    def _rules(self, template: Record, head: FrontMatter) -> list[Record]:
        paths = rule_headers.paths(head, self._name)
        on_demand = {"on_demand": True} if not paths and rule_headers.is_on_demand(head, self._name) else None
        template = template.replace(type="CONSTRAINT", paths=paths, metadata=on_demand)
        # A block between two rules across the page may be prose.
        if has_header := rule_headers.is_header(head):
            self.left_out.append(f"{self._name}: its front matter")
        text = "\n" * head.lines + head.body if has_header else head.whole
        return [template.replace(content=section) for _, section in self._sections(text)]

    def _notes(self, template: Record, head: FrontMatter, description: str) -> list[Record]:
        store, origin = self._store, head.nested("originSessionId") or None
        if origin and (exclusions.covers_session(store, origin) or private_sessions.is_marked(store.path, origin)):
            self.left_out.append(f"{self._name}: it comes from a conversation that is kept out")
            return []
        drafts = []
        for line, text in self._sections("\n" * head.lines + ((head.body.strip() and head.body) or description)):
            if cause := self._cause_to_pass_over(text):
                self.left_out.append(f"{self._name}:{line}: {cause}")
                continue
            # An agent's own notes are mostly observations.
            guessed = "CONSTRAINT" if wording.forbids(text) or wording.is_order(text) else "FACT"
            drafts.append(
                template.replace(content=text, origin=origin, type=_NOTE_TYPES.get(head.nested("type"), guessed))
            )
        return drafts

    def _cause_to_pass_over(self, note: str) -> str:
        lines, wanted = [line for line in note.split("\n") if line.strip()], self._source.heading
        headings = [line.lstrip("# ") for line in lines if line.startswith("#")]
        if wanted and wanted not in headings:
            return f"it is not under {wanted}"
        if len(headings) == len(lines):
            return "a heading with no note"
        return "you forgot it" if suppressions.is_suppressed(self._store, note, "", self._source.project_id) else ""

    def _sections(self, markdown: str) -> list[tuple[int, str]]:
        """What is not taken is blanked, so that the lines keep their numbers."""
        # An editor that trims line ends has not changed the text.
        markdown = "\n".join(line.rstrip(" \t") for line in markdown.split("\n"))
        if has_private(markdown):
            self.left_out.append(f"{self._name}: its <private> text")
            if private_lines_blanked(f"{markdown}\nend").endswith("\n"):
                self.problems.append(f"{self._name}: all after a <private> that is never closed; add </private>")
        # Masking comes before the division, since a secret may span several blocks.
        markdown, comments = sections.without_comments(sanitize(private_lines_blanked(markdown)))
        for line, is_closed in comments:
            if is_closed:
                self.left_out.append(f"{self._name}:{line}: a comment")
            else:
                self.problems.append(f"{self._name}:{line}: all after a comment that is never closed; add -->")
        if len(found := sections.split(self._without_unwanted_lines(markdown))) > _MAX_SECTIONS:
            raise ValueError(f"it has over {_MAX_SECTIONS} sections; divide it")
        for line, text in found:
            if len(text) > sections.MAX_CHARACTERS:
                advice = "close its block of code" if text.count("```") % 2 else "divide it"
                self.problems.append(
                    f"{self._name}:{line}: a block of over {sections.MAX_CHARACTERS} characters; {advice}"
                )
        return [(line, text) for line, text in found if len(text) <= sections.MAX_CHARACTERS]

    def _without_unwanted_lines(self, markdown: str) -> str:
        """A line goes only if no other depends on it."""
        is_notes, is_unwanted = self._source.kind == NOTES, self._unwanted()
        lines, heading, in_code = markdown.split("\n"), "", False
        for at, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
            in_code ^= line.lstrip().startswith(("```", "~~~"))
            item, cause = _LIST_MARK.match(line), ""
            is_last = not following.strip() or (_LIST_MARK.match(following) and _depth(following) <= _depth(line))
            if in_code or not line.strip():
                continue
            if line.startswith("#"):
                heading = line.strip("#*_:： ")
            elif is_notes and _INDEX_LINE.fullmatch(line):
                lines[at], cause = "", "a link to a note"
            elif is_last and (item or is_notes) and is_unwanted(heading, line[item.end() if item else 0 :]):
                lines[at], cause = "", "you forgot or archived it"
            elif _IMPORT_LINE.fullmatch(line):
                cause = "the file that it pulls in; follow that one too"
            self.left_out += [f"{self._name}:{at + 1}: {cause}"] * bool(cause)
        return "\n".join(lines)

    def _unwanted(self) -> Callable[[str, str], bool]:
        """A memory that the user has done away with does not return as a line of a section."""
        store, project_id = self._store, self._source.project_id
        archived = earlier_imports.archived_texts(store, self._source, self._name)
        may_be_forgotten = suppressions.any_since(store, "")
        return lambda heading, text: any(
            (archived and earlier_imports.plain(one) in archived)
            or (may_be_forgotten and suppressions.is_suppressed(store, one, "", project_id))
            for one in (text, f"{heading}: {text}")
        )


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())

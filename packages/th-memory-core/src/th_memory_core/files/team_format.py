"""One memory as a Markdown file that is pleasant to review and to write by hand."""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress

from th_memory_core import times
from th_memory_core.domain.record import DECAY_PER_DAY, Record
from th_memory_core.files import sections
from th_memory_core.files.sources import MAX_CUES_CHARACTERS, MAX_PATTERNS
from th_memory_core.text import guard_patterns, templates
from th_memory_core.text.front_matter import FrontMatter, with_front_matter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEYS = ("type", "category", "key", "cues", "paths", "blocks", "importance", "from", "until", "verbatim")
_PARTS = ("situation", "mistake", "correction")
_PART_LABEL = re.compile(rf"(?im)^(?:#+[ \t]*({'|'.join(_PARTS)}):?[ \t]*$|\**({'|'.join(_PARTS)})\**:\**)")
MAX_FILE_BYTES = 32 << 10
_MAX_TEXT_CHARACTERS = 4000
_MAX_PATTERN_CHARACTERS = 200


def to_markdown(record: Record, now: str) -> str:
    """Only what the memory says, and nothing about who said it, where or when. Raises ValueError if no file can."""
    if has_conflict_markers(record.content):
        raise ValueError("it would look like a merge conflict; put the markers in a block of code")
    text, plain = re.sub(r"\r\n?", "\n", record.content).strip(), _written(record, now, verbatim=False)
    with suppress(ValueError):
        if from_markdown(plain)["content"] == text:
            return plain
    if from_markdown(verbatim := _written(record, now, verbatim=True))["content"] != text:
        raise ValueError("its text would not be read back as it is")
    return verbatim


def uid(draft: Record, said: dict[str, Any]) -> str:
    """Each file is a memory of its own. Release 0.2.0 made the same uid, so what was forgotten then stays so."""
    return hashlib.sha256(ascii((draft.checkout, draft.project_id, draft.source_file, said)).encode()).hexdigest()[:32]


def idle_guards(blocks: tuple[str, ...]) -> list[str]:
    """Say which patterns would stop nothing, even when read as their author meant them."""
    return [
        f"pattern {number} of blocks stops nothing: it {faults[0]}"
        for number, pattern in enumerate(blocks, 1)
        if all(faults := [guard_patterns.fault_of(meant) for meant in guard_patterns.meant_by(pattern)])
    ]


def has_conflict_markers(markdown: str) -> bool:
    """A rule may show in a block of code what they look like."""
    return any(re.search(r"(?m)^(?:<{7}|>{7}) ", prose) for prose in re.split(r"(?m)^[ \t]*```", markdown)[::2])


def _written(record: Record, now: str, *, verbatim: bool) -> str:
    fields: dict[str, object] = {"type": record.type.lower()}
    body = record.content
    if record.key and (parts := templates.preference_parts(record.content, record.key)):
        fields["category"], fields["key"], body = parts
    elif record.correction and not verbatim:
        body = "\n\n".join(f"## {part.title()}\n\n{getattr(record, part)}" for part in _PARTS)
    optional = {
        "cues": record.cues,
        "paths": list(record.paths),
        "blocks": list(record.blocks),
        "importance": record.importance if record.importance != Record.importance else None,
        "from": record.valid_from if record.valid_from > max(now, record.created_at) else None,
        "until": record.valid_until,
        "verbatim": verbatim,
    }
    return with_front_matter(fields | {key: value for key, value in optional.items() if value}, body)


def from_markdown(markdown: str) -> dict[str, Any]:
    """Return fields of a `Record`. Raises ValueError, whose message says what to change."""
    head = FrontMatter(markdown)
    verbatim = head.loose("verbatim").lower() == "true"
    if head.body.lstrip().startswith("---") and not verbatim:
        raise ValueError("its front matter must be `key: value` lines between two lines of ---")
    if unknown := [key for key in head.keys if key not in _KEYS]:
        raise ValueError(f"{unknown[0][:30]} is no known key; use {', '.join(_KEYS)}")
    body = (head.body_as_typed if verbatim else sections.without_comments(head.body)[0]).strip()
    if not 0 < len(body) <= _MAX_TEXT_CHARACTERS:
        raise ValueError(f"its text must have 1 to {_MAX_TEXT_CHARACTERS} characters")
    fields = {**_statement(head, body, verbatim=verbatim), "cues": head.text("cues")}
    if len(fields["cues"] or "") > MAX_CUES_CHARACTERS:
        raise ValueError(f"cues is over {MAX_CUES_CHARACTERS} characters")
    for key, patterns in (("paths", head.patterns("paths")), ("blocks", head.items("blocks"))):
        if len(patterns) > MAX_PATTERNS or any(len(pattern) > _MAX_PATTERN_CHARACTERS for pattern in patterns):
            raise ValueError(f"{key} takes at most {MAX_PATTERNS} patterns of {_MAX_PATTERN_CHARACTERS} characters")
        fields[key] = tuple(patterns)
    return fields | _importance(head) | _period(head)


def _statement(head: FrontMatter, body: str, *, verbatim: bool) -> dict[str, Any]:
    if key := head.text("key"):
        category = (head.text("category") or "other").lower()
        content = templates.preference_text(category, key, body)
        if not templates.preference_parts(content, key):
            raise ValueError(f"key must be short, and category one of {', '.join(templates.CATEGORIES)}")
        return {"type": "PREFERENCE", "category": category, "key": key, "content": content}
    lesson = {} if verbatim else _lesson_parts(body)
    memory_type = (head.text("type") or ("lesson" if lesson else "rule")).upper().replace("RULE", "CONSTRAINT")
    if memory_type not in DECAY_PER_DAY:
        raise ValueError("type must be rule, preference, decision, procedure, lesson or fact")
    if lesson and memory_type == "LESSON":
        return {"type": memory_type, "content": templates.lesson_text(**lesson), **lesson}
    # A heading that opens it, and is the only one, is its title.
    if not verbatim and re.match(r"#+[ \t]", body) and "\n#" not in body:
        body = re.sub(r"\A#+[ \t]+(.*?):?[ \t]*\n\s*", r"\1: ", body).lstrip("# ")
    return {"type": memory_type, "content": body}


def _lesson_parts(body: str) -> dict[str, str]:
    above, *split = _PART_LABEL.split(body)
    labels = [(heading or label).lower() for heading, label in zip(split[::3], split[1::3], strict=True)]
    texts = [text.strip() for text in split[2::3]]
    # Anything but a title above the parts would be lost.
    is_whole = re.fullmatch(r"(?:# .*)?\s*", above) and sorted(labels) == sorted(_PARTS) and all(texts)
    return dict(zip(labels, texts, strict=True)) if is_whole else {}


def _importance(head: FrontMatter) -> dict[str, float]:
    given = head.text("importance")
    if given and not re.fullmatch(r"0?\.[0-9]+|[01](?:\.0*)?", given):
        raise ValueError("importance must be a number from 0 to 1, such as 0.8")
    return {"importance": float(given)} if given else {}


def _period(head: FrontMatter) -> dict[str, str | None]:
    period: dict[str, str | None] = {"valid_until": None}
    for key in ("until", "from"):
        if given := head.text(key):
            try:
                period[f"valid_{key}"] = times.parse(given)
            except ValueError:
                raise ValueError(f"{key} must be a date such as 2026-03-01") from None
    return period

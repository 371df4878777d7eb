"""One memory as a Markdown file that is pleasant to review and to write by hand."""

from __future__ import annotations

import re

from th_memory_core import times
from th_memory_core.domain.record import DECAY_PER_DAY, Record
from th_memory_core.text import templates
from th_memory_core.text.front_matter import FrontMatter, with_front_matter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_KEYS = ("type", "category", "key", "cues", "paths", "blocks", "importance", "until")
_PARTS = ("situation", "mistake", "correction")
_PART_LABEL = re.compile(rf"(?im)^(?:#+[ \t]*({'|'.join(_PARTS)}):?[ \t]*$|\**({'|'.join(_PARTS)})\**:\**)")
_MAX_TEXT_CHARACTERS = 4000
_MAX_CUES_CHARACTERS = 300
_MAX_PATTERNS = 20
_MAX_PATTERN_CHARACTERS = 200


def to_markdown(record: Record) -> str:
    """Only what the memory says, and nothing about who said it, where or when."""
    fields: dict[str, object] = {"type": record.type.lower()}
    body = record.content
    if record.key and (parts := templates.preference_parts(record.content, record.key)):
        fields["category"], fields["key"], body = parts
    elif record.correction:
        body = "\n\n".join(f"## {part.title()}\n\n{getattr(record, part)}" for part in _PARTS)
    optional = {
        "cues": record.cues,
        "paths": list(record.paths),
        "blocks": list(record.blocks),
        "importance": record.importance if record.importance != Record.importance else None,
        "until": record.valid_until,
    }
    return with_front_matter(fields | {key: value for key, value in optional.items() if value}, body)


def from_markdown(markdown: str) -> dict[str, Any]:
    """Return fields of a `Record`. Raises ValueError, whose message says what to change."""
    if re.search(r"(?m)^(?:<{7}|>{7}) ", markdown):
        raise ValueError("it has merge conflict markers")
    head = FrontMatter(markdown)
    if head.body.lstrip().startswith("---"):
        raise ValueError("its front matter must be `key: value` lines between two lines of ---")
    if unknown := [key for key in head.keys if key not in _KEYS]:
        raise ValueError(f"{unknown[0][:30]} is no known key; use {', '.join(_KEYS)}")
    body = re.sub(r"(?s)<!--.*?(?:-->|$)", "", head.body).strip()
    if not 0 < len(body) <= _MAX_TEXT_CHARACTERS:
        raise ValueError(f"its text must have 1 to {_MAX_TEXT_CHARACTERS} characters")
    fields = {**_statement(head, body), "cues": head.text("cues")}
    if len(fields["cues"] or "") > _MAX_CUES_CHARACTERS:
        raise ValueError(f"cues is over {_MAX_CUES_CHARACTERS} characters")
    for key, patterns in (("paths", head.patterns("paths")), ("blocks", head.items("blocks"))):
        if len(patterns) > _MAX_PATTERNS or any(len(pattern) > _MAX_PATTERN_CHARACTERS for pattern in patterns):
            raise ValueError(f"{key} takes at most {_MAX_PATTERNS} patterns of {_MAX_PATTERN_CHARACTERS} characters")
        fields[key] = tuple(patterns)
    return fields | _importance(head) | _end(head)


def _statement(head: FrontMatter, body: str) -> dict[str, Any]:
    if key := head.text("key"):
        category = (head.text("category") or "other").lower()
        content = templates.preference_text(category, key, body)
        if not templates.preference_parts(content, key):
            raise ValueError(f"key must be short, and category one of {', '.join(templates.CATEGORIES)}")
        return {"type": "PREFERENCE", "category": category, "key": key, "content": content}
    lesson = _lesson_parts(body)
    memory_type = (head.text("type") or ("lesson" if lesson else "rule")).upper().replace("RULE", "CONSTRAINT")
    if memory_type not in DECAY_PER_DAY:
        raise ValueError("type must be rule, preference, decision, procedure, lesson or fact")
    if lesson and memory_type == "LESSON":
        return {"type": memory_type, "content": templates.lesson_text(**lesson), **lesson}
    # A heading is a title for the text below it.
    return {"type": memory_type, "content": re.sub(r"(?m)^#+[ \t]+(.*?):?[ \t]*\n\s*", r"\1: ", body).lstrip("# ")}


def _lesson_parts(body: str) -> dict[str, str]:
    split = _PART_LABEL.split(body)[1:]
    labels = [(heading or label).lower() for heading, label in zip(split[::3], split[1::3], strict=True)]
    texts = [text.strip() for text in split[2::3]]
    return dict(zip(labels, texts, strict=True)) if sorted(labels) == sorted(_PARTS) and all(texts) else {}


def _importance(head: FrontMatter) -> dict[str, float]:
    given = head.text("importance")
    if given and not re.fullmatch(r"0?\.[0-9]+|[01](?:\.0*)?", given):
        raise ValueError("importance must be a number from 0 to 1, such as 0.8")
    return {"importance": float(given)} if given else {}


def _end(head: FrontMatter) -> dict[str, str | None]:
    given = head.text("until")
    try:
        return {"valid_until": given and times.parse(given)}
    except ValueError:
        raise ValueError("until must be a date such as 2026-03-01") from None

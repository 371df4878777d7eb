"""Editing JSON with comments by splicing its text, so that everything else stays as the user wrote it.

With comments and trailing commas blanked out, the text is plain JSON with the same offsets, and the standard decoder
can say where each value ends.
"""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

KeyPath = tuple[str | int, ...]

_STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"?'  # Matching an unclosed one too keeps the scan linear.
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
# In both, a group is text that stays. It takes long runs at once, because ~/.claude.json grows to megabytes.
_TEXT_OR_COMMENT = re.compile(rf'((?:[^"/]++|{_STRING}){{1,1000}})|{_COMMENT}|(/(?s:.*))')
_TEXT_OR_TRAILING_COMMA = re.compile(rf'((?:[^",\[{{]++|{_STRING}|[\[{{](?:\s*+,)?|,(?!\s*+[\]}}])){{1,1000}})|,')
_GAP = re.compile(rf"(?>(?:\s++|{_COMMENT})*)")
_SEPARATORS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Item:
    """A member of an object, an element of an array, or the root."""

    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    """Raises ValueError. A file with nothing but comments counts as an empty object."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def line_of_spare_comma(text: str) -> int | None:
    """Find the first comma that follows the last item of an object or array."""
    commas = (match for match in _TEXT_OR_TRAILING_COMMA.finditer(_without_comments(text)) if not match[1])
    return next((text.count("\n", 0, comma.start()) + 1 for comma in commas), None)


def put(text: str, path: KeyPath, value: object) -> str:
    """Replace or add the value at `path`, whose parent exists. An index past the end of an array appends."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text += ("" if text[-1:] in ("", "\n") else newline) + "{}" + newline
    parent, items = _container(text, path[:-1])
    step = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    one_line = bool(items) and "\n" not in text[parent.value_start : parent.end]

    def spelled(indent: str) -> str:
        return json.dumps(value, ensure_ascii=False, indent=None if one_line else step).replace("\n", newline + indent)

    if old := _find(items, path[-1]):
        return text[: old.value_start] + spelled(_indent(text, old.start)) + text[old.end :]

    closer = parent.end - 1
    place = len(text[:closer].rstrip())  # After any comment on the last item.
    outer = _indent(text, parent.start)
    indent = _indent(text, items[-1].start) if items and "\n" in text[parent.start : items[-1].start] else outer + step
    key = json.dumps(path[-1], ensure_ascii=False) + ": " if isinstance(path[-1], str) else ""
    added = (" " if one_line else newline + indent) + key + spelled(indent)
    if not items:
        return text[:place] + added + ("" if "\n" in text[place:closer] else newline + outer) + text[place:]
    last = items[-1].end
    if _comma_after(text, items[-1]) is not None:
        return text[:place] + added + "," + text[place:]
    return text[:last] + "," + text[last:place] + added + text[place:]


def drop(text: str, path: KeyPath) -> str:
    """Remove the item at `path`, with its comma. Comments around it stay."""
    _, items = _container(text, path[:-1])
    item = _find(items, path[-1])
    assert item
    start, end = item.start, item.end
    if (comma := _comma_after(text, item)) is not None:
        text = text[:comma] + text[comma + 1 :]
    elif len(items) > 1 and (comma := _comma_after(text, items[-2])) is not None:
        text = text[:comma] + text[comma + 1 :]
        start, end = start - 1, end - 1
    before, after = text[:start].rstrip(" \t"), text[end:]
    if before.endswith("\n") and (rest_of_line := re.match(r"[ \t]*\r?\n", after)):
        after = after[rest_of_line.end() :]
    elif before.endswith("\n"):
        before = text[:start]
    text = before + after
    if is_bare(text, path[:-1]):
        parent, _ = _container(text, path[:-1])
        text = text[: parent.value_start + 1] + text[parent.end - 1 :]
    return text


def is_bare(text: str, path: KeyPath) -> bool:
    """Whether the object or array at `path` holds nothing, not even a comment."""
    container, _ = _container(text, path)
    return not text[container.value_start + 1 : container.end - 1].strip()


def snippet(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2)


@lru_cache(maxsize=2)
def _plain(text: str) -> str:
    """A stray slash and all after it stay, for the decoder to complain of."""
    return _TEXT_OR_TRAILING_COMMA.sub(lambda match: match[1] or " ", _without_comments(text))


def _without_comments(text: str) -> str:
    return _TEXT_OR_COMMENT.sub(lambda match: match[0] if match.lastindex else re.sub(".", " ", match[0]), text)


def _container(text: str, path: KeyPath) -> tuple[_Item, list[_Item]]:
    plain = _plain(text)
    start = len(plain) - len(plain.lstrip())
    container = _Item("", start, start, len(plain.rstrip()))
    for key in path:
        found = _find(_items(plain, container), key)
        assert found
        container = found
    return container, _items(plain, container)


def _items(plain: str, container: _Item) -> list[_Item]:
    items: list[_Item] = []
    end = container.value_start + 1
    while (start := _skip(_SEPARATORS, plain, end)) < container.end - 1:
        key, value_start = len(items), start
        if plain[container.value_start] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip(_SEPARATORS, plain, key_end)
        _, end = _DECODER.raw_decode(plain, value_start)
        items.append(_Item(key, start, value_start, end))
    return items


def _find(items: list[_Item], key: str | int) -> _Item | None:
    return next((item for item in reversed(items) if item.key == key), None)  # Of two equal keys, the last counts.


def _comma_after(text: str, item: _Item) -> int | None:
    position = _skip(_GAP, text, item.end)
    return position if text.startswith(",", position) else None


def _indent(text: str, position: int) -> str:
    line = text.rfind("\n", 0, position) + 1
    return text[line : _skip(_INDENT, text, line)]


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    assert match
    return match.end()

"""The YAML block at the top of a Markdown file, as people and coding hosts really write it."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter

import yaml

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*:.*(?:\n(?:[ \t#\]-].*)?$)*""", re.MULTILINE)
# To YAML, `*.ts` is an alias and `!keep.ts` a tag. Cursor writes its patterns that way, and so do people.
_BARE_PATTERN = re.compile(r"^([ \t]*(?:[\w-]+:|-)[ \t]+)([*!{].*?)(?:[ \t]#.*|[ \t]*)$", re.MULTILINE)
_MAX_ENTRY_CHARACTERS = 8000


class FrontMatter:
    """Each key is parsed when it is asked for, so a fault in one that nobody needs does no harm."""

    def __init__(self, markdown: str) -> None:
        # Text pasted from a web page has no-break spaces, after which a dash starts no list.
        markdown = unicodedata.normalize("NFC", as_typed := re.sub(r"\r\n?", "\n", markdown)).replace("\xa0", " ")
        block = _BLOCK.match(markdown)
        # A file may also open with a rule across the page.
        if block and (entries := re.sub(r"(?m)^#.*", "", block[1]).strip()) and not _ENTRY.match(entries):
            block = None
        self._block = block[1] if block else ""
        found = [(entry[1].lower(), entry[0]) for entry in _ENTRY.finditer(self._block)]
        self._entries, self._counts = dict(found), Counter(key for key, _ in found)
        self.whole = markdown
        self.body = markdown[block.end() :] if block and (self._entries or not block[1].strip()) else markdown
        self.lines = markdown.count("\n") - self.body.count("\n")
        """How many come before the body."""
        self.body_as_typed = as_typed.split("\n", self.lines)[-1] if self.body else ""

    @property
    def keys(self) -> list[str]:
        return list(self._entries)

    def items(self, key: str) -> list[str]:
        """Return a list, or a single value as a list of one. Raises ValueError."""
        if key not in self._entries:
            return []
        if self._counts[key] > 1:
            raise ValueError(f"{key} is given twice; make it one list")
        if len(self._entries[key]) > _MAX_ENTRY_CHARACTERS:
            raise ValueError(f"{key} is over {_MAX_ENTRY_CHARACTERS} characters")
        entry = _BARE_PATTERN.sub(lambda bare: "{}'{}'".format(bare[1], bare[2].replace("'", "''")), self._entries[key])
        try:
            # This loader makes nothing but text, lists and mappings, so `no` and `1.10` stay as they were typed.
            (value,) = yaml.load(entry, yaml.BaseLoader).values()
        except (yaml.YAMLError, RecursionError, AttributeError, ValueError):
            raise ValueError(
                f"{key} is not valid YAML; put a space after the colon, and quotes around each value"
            ) from None
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f"{key} must be text or a list of texts; put quotes around a value that has a colon")
        return [] if value in ("null", "~") else [item.strip() for item in items if item.strip()]

    def text(self, key: str) -> str | None:
        return ", ".join(self.items(key)) or None

    def loose(self, key: str) -> str:
        """Return prose, which people seldom quote as YAML requires."""
        try:
            return self.text(key) or ""
        except ValueError:
            return self._entries[key].partition(":")[2].strip()

    def nested(self, key: str) -> str:
        """Return a word whose key may stand under another."""
        found = re.search(rf"(?m)^[ \t]*{key}:[ \t]*['\"]?([\w-]+)", self._block)
        return found[1] if found else ""

    def patterns(self, key: str) -> list[str]:
        """Like `items`, but commas also separate, except inside the braces of `*.{ts,tsx}`."""
        parts = (part.strip() for item in self.items(key) for part in re.split(r",(?![^{}]*})", item))
        return list(filter(None, parts))


def with_front_matter(fields: dict[str, object], body: str) -> str:
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{body}\n"

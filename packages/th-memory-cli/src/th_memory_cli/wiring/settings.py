"""A host's settings file in memory. Every edit is parsed again and compared with what was meant."""

import codecs
import json
from typing import Any

from th_memory_cli.wiring import jsonc, toml
from th_memory_cli.wiring.files import UneditableError
from th_memory_cli.wiring.jsonc import KeyPath
from th_memory_hooks.hosts import SettingsFile


class Settings:
    def __init__(self, file: SettingsFile, content: bytes | None) -> None:
        """`content` is None for a file that does not exist. Raises UneditableError."""
        self.file = file
        self._editor = toml if file.dialect == "toml" else jsonc
        self._mark = codecs.BOM_UTF8 if content and content.startswith(codecs.BOM_UTF8) else b""
        try:
            self._text = (content or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UneditableError("it is not saved as UTF-8") from None
        try:
            self._data = self._editor.parse(self._text)
        except (ValueError, RecursionError) as error:
            raise UneditableError(f"it is not valid {'TOML' if file.dialect == 'toml' else 'JSON'}: {error}") from None
        if not isinstance(self._data, dict):
            raise UneditableError("it does not hold a JSON object")

    @property
    def content(self) -> bytes:
        return self._mark + self._text.encode()

    def require_dialect(self) -> None:
        """Refuse a file that we can read but its host cannot, since entries in it would do nothing."""
        if self.file.dialect == "json" and self._text.strip():
            try:
                json.loads(self._text)
            except json.JSONDecodeError as error:
                raise UneditableError(
                    f"its host reads only plain JSON, and it has a comment or a spare comma at line {error.lineno}"
                ) from None
        elif self.file.dialect == "json with comments" and (line := jsonc.line_of_spare_comma(self._text)):
            raise UneditableError(f"its host cannot read the spare comma at line {line}")

    def get(self, path: KeyPath) -> Any:
        """Return the value at `path`, or None."""
        return _lookup(self._data, path)

    def put(self, path: KeyPath, value: object) -> None:
        """Set a value, creating what leads to it. The index after the last of a list appends."""
        if self.get(path) == value:
            return
        parent, key = self.get(path[:-1]), path[-1]
        if parent is None and self._editor is jsonc:  # In TOML, a header creates the tables above it.
            self.put(path[:-1], {key: value} if isinstance(key, str) else [value])
            return
        if parent is not None and not isinstance(parent, dict if isinstance(key, str) else list):
            raise UneditableError(f"its {dotted(path[:-1])} is not {'a table' if isinstance(key, str) else 'a list'}")
        expected = self._editor.parse(self._text)
        if parent is None:
            expected[path[0]] = {key: value}
        elif isinstance(key, str):
            _lookup(expected, path[:-1])[key] = value
        else:
            _lookup(expected, path[:-1])[key : key + 1] = [value]
        self._accept(self._editor.put(self._text, path, value), expected, path)

    def drop(self, path: KeyPath) -> None:
        expected = self._editor.parse(self._text)
        del _lookup(expected, path[:-1])[path[-1]]
        text = self._editor.drop(self._text, path)
        # A TOML table without a header of its own goes with its last child.
        if (
            path[:-1]
            and _lookup(expected, path[:-1]) == {}
            and self._editor is toml
            and path[0] not in toml.parse(text)
        ):
            del expected[path[0]]
        self._accept(text, expected, path)

    def is_bare(self, path: KeyPath) -> bool:
        return self.get(path) in ({}, []) and self._editor.is_bare(self._text, path)

    def snippet(self) -> str:
        """Spell the content for pasting into another file."""
        text: str = self._editor.snippet(self._data)
        return text

    def _accept(self, text: str, expected: object, path: KeyPath) -> None:
        try:
            text.encode()
            data = self._editor.parse(text)
        except ValueError:
            data = None
        if _canonical(data) != _canonical(expected):
            raise UneditableError(f"{dotted(path)} cannot be changed without touching the settings around it")
        self._text, self._data = text, data


def dotted(path: KeyPath) -> str:
    return ".".join(key for key in path if isinstance(key, str))


def _lookup(value: Any, path: KeyPath) -> Any:
    for key in path:
        if isinstance(key, str):
            value = value.get(key) if isinstance(value, dict) else None
        else:
            value = value[key] if isinstance(value, list) and key < len(value) else None
    return value


def _canonical(data: object) -> str:
    """Unlike the values, their spellings tell 1 from true, and find NaN equal to itself."""
    return json.dumps(data, sort_keys=True, default=str)

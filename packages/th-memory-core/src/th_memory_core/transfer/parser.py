"""Reading an export row by row in bounded memory, however it was saved.

Only the outer brackets are walked here. Each row goes to the standard library's parser. ijson would need about as much
code around it, takes 1.7 times as long, refuses a whole file for one NaN, and garbles the text after half an emoji.
"""

import codecs
import json
import re
from collections.abc import Generator, Iterator
from functools import lru_cache
from typing import Any, BinaryIO

from th_memory_core.domain.arguments import MAX_FILE_BYTES, MAX_NESTING, too_deep
from th_memory_core.errors import InvalidInputError

# Over twice the largest row that export can write, with every character escaped.
MAX_ROW_CHARACTERS = 4 << 20
_CHUNK_BYTES = 1 << 18
# A value or an error this close to the end of what has been read may be due to the cut, as in `-Infinit` or `1.5e`.
_MARGIN = 16
_MAX_LOOSE_KEYS = 200
_SPACE = re.compile(r"[\s\ufeff]*")
_decode = json.JSONDecoder(strict=False).raw_decode

_SECTIONS = {
    "memories": "memories",
    "memorylinks": "memoryLinks",
    "formerprojects": "formerProjects",
    "preferences": "preferences",
    "lessons": "lessons",
    "profile": "profile",
    "interactions": "interactions",
}
_LOG_SECTIONS = {"rows": "interactions", "tallies": "tallies", "exchanges": "exchanges"}

HEADER = "header"
"""The section of the one row that holds `exported_at` and the like, and the list of `sections` that the file has."""

Item = tuple[str, Any]
"""A section's name and one of its rows."""


@lru_cache(maxsize=256)
def plain_key(key: str) -> str:
    """`createdAt`, `created_at` and `Created At` are one key."""
    return "".join(filter(str.isalnum, key)).lower()


def items_in(file: BinaryIO) -> Iterator[Item]:
    """Read an export, an array of memories, or JSON Lines of memories. Raises InvalidInputError."""
    text = _Text(file)
    if text.peek() == "[":
        yield from _rows(text, "memories")
    elif text.peek() == "{":
        loose = yield from _document(text)
        if not loose["sections"] and ("content" in loose or text.peek() == "{"):
            yield "memories", loose
            while text.peek():
                yield "memories", text.value()
        elif loose["sections"]:
            yield HEADER, loose
        else:
            raise InvalidInputError('this JSON holds no memories; give an export, or rows such as [{"content": "…"}]')
    else:
        raise text.broken("expected { or [" if text.peek() else "it is empty")
    if text.peek():
        raise text.broken("more follows the end of the export")


def _document(text: "_Text") -> Generator[Item, None, dict[str, Any]]:
    """Yield the sections' rows, and return the other members, which may turn out to be a memory of their own."""
    loose: dict[str, Any] = {}
    sections = set()
    start = text.offset
    for key in text.member_names():
        if section := _SECTIONS.get(key):
            sections.add(section)
            yield from _log(text) if section == "interactions" and text.peek() == "{" else _rows(text, section)
        elif text.peek() == "[" and key != "metadata":
            _skip(text)
        else:
            value = text.value()
            has_room = len(loose) < _MAX_LOOSE_KEYS and text.offset - start < MAX_ROW_CHARACTERS
            if has_room or key == "exportedat":
                loose[key] = value
    return {**loose, "sections": sections}


def _log(text: "_Text") -> Iterator[Item]:
    for key in text.member_names():
        if key in _LOG_SECTIONS:
            yield from _rows(text, _LOG_SECTIONS[key])
        else:
            _skip(text)


def _rows(text: "_Text", section: str) -> Iterator[Item]:
    if text.peek() == "[":
        for _ in text.members("]"):
            yield section, text.value()
    # PowerShell writes an array of one as its only element.
    elif (only := text.value()) is not None:
        yield section, only


def _skip(text: "_Text") -> None:
    for _ in _rows(text, ""):
        pass


class _Text:
    """A window that slides over the decoded file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._decoder: codecs.IncrementalDecoder | None = None
        self._window = ""
        self._at = self._bytes_read = self._characters_passed = self._lines_passed = 0

    @property
    def offset(self) -> int:
        return self._characters_passed + self._at

    def peek(self) -> str:
        """Skip white space, and return the next character, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._window, self._at):
                self._at = space.end()
            if self._at < len(self._window) or not self._read_more():
                return self._window[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._window, self._at)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos > len(self._window) - _MARGIN
                if unfinished and self._read_more():
                    continue
                raise self.broken(error.msg.lower().removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self.broken("a number has too many digits") from None
            if end > len(self._window) - _MARGIN and self._read_more():
                continue
            brackets = self._window.count("{", self._at, end) + self._window.count("[", self._at, end)
            # One more for the row itself, whose metadata may use the whole depth.
            if brackets > MAX_NESTING and too_deep(value, MAX_NESTING + 1):
                raise self._too_deep()
            self._at = end
            return value

    def members(self, closer: str) -> Iterator[None]:
        """Stop before each member of the array or object that starts here. The caller reads the member."""
        self._at += 1
        if self.peek() != closer:
            yield
            while self.peek() != closer:
                self._expect(",")
                yield
        self._at += 1

    def member_names(self) -> Iterator[str]:
        for _ in self.members("}"):
            if self.peek() != '"':
                raise self.broken("expected a key in double quotes")
            key = plain_key(self.value()[:100])
            self._expect(":")
            yield key

    def broken(self, cause: str, at: int | None = None) -> InvalidInputError:
        return InvalidInputError(f"invalid JSON at line {self._line(at)}: {cause}; fix that and import again")

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self.broken(f"expected '{character}'" if self.peek() else "the text ends too early")
        self._at += 1

    def _line(self, at: int | None = None) -> int:
        return self._lines_passed + self._window.count("\n", 0, self._at if at is None else at) + 1

    def _too_deep(self) -> InvalidInputError:
        return InvalidInputError(f"the value at line {self._line()} is nested over {MAX_NESTING} deep; flatten it")

    def _read_more(self) -> bool:
        if len(self._window) - self._at > MAX_ROW_CHARACTERS:
            raise InvalidInputError(
                f"the value at line {self._line()} is over {MAX_ROW_CHARACTERS >> 20} MiB; shorten or remove it"
            )
        chunk = self._file.read(_CHUNK_BYTES)
        self._bytes_read += len(chunk)
        if self._bytes_read > MAX_FILE_BYTES:
            raise too_large()
        self._decoder = self._decoder or codecs.getincrementaldecoder(json.detect_encoding(chunk))()
        try:
            more = self._decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            line = self._line(len(self._window)) + before
            raise InvalidInputError(f"line {line} is neither UTF-8 nor UTF-16; save the file as UTF-8") from None
        if chunk:
            self._lines_passed, self._characters_passed = self._line() - 1, self.offset
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(chunk)


def too_large() -> InvalidInputError:
    return InvalidInputError(f"`file` is over {MAX_FILE_BYTES >> 20} MiB; split it, and import each part")

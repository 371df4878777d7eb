"""A host's JSON payload, read from a stream of any size in bounded memory, and the JSON of our reply.

Both go straight through the standard library's C module. Importing `json` costs a twentieth of a hook's run.
"""

from __future__ import annotations

import os
from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any, TypeAlias

    Payload: TypeAlias = dict[str, Any]

# Recorded payloads are under 2 kB plus the tool's output. Up to this size, one is parsed as it is.
MAX_BYTES = 1 << 19
# What survives of each end of a string in a larger payload. It is well above what the store keeps, so that a secret
# which is cut in half here lies outside the stored part.
STRING_END_BYTES = 1 << 15
# Of `<private>` tags, which may have attributes and may nest.
MAX_TAG_BYTES, MAX_NESTING = 400, 1000
# What stands for the middle of such a string. Unicode keeps this code point for a program's own use.
CUT = " \ufdd0 "


class UnreadablePayloadError(Exception):
    """The host sent something other than what its table describes. The message never quotes the payload."""


class _Lenient:
    """What the scanner reads from a `JSONDecoder`."""

    strict, object_hook, object_pairs_hook = False, None, None
    parse_float, parse_int, parse_constant = float, int, float


_LENIENT: Any = _Lenient


def loads(document: str) -> object:
    """Like `json.loads(document, strict=False)`."""
    document = document.strip()
    try:
        value, end = make_scanner(_LENIENT)(document, 0)
        if end == len(document):
            return value
    except Exception:  # Without `json` loaded, the scanner's errors vary by version. Let the real thing decide.
        pass
    import json

    return json.loads(document, strict=False)


def dumps(reply: object) -> str:
    """Write nested objects of strings and booleans in pure ASCII, so that the console's code page does not matter."""
    if isinstance(reply, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(value)}" for key, value in reply.items()) + "}"
    if isinstance(reply, bool):
        return "true" if reply else "false"
    return encode_basestring_ascii(str(reply))


def read(stream: IO[bytes]) -> Payload:
    raw = stream.read(MAX_BYTES)
    if len(raw) == MAX_BYTES:
        raw = _abridged(_chunks(raw, stream))
    # PowerShell puts a byte order mark in front of what it pipes.
    document = raw.decode(errors="replace").removeprefix("\ufeff")
    try:
        payload = loads(document)
    except (ValueError, RecursionError):
        raise UnreadablePayloadError("the payload is not JSON") from None
    if not isinstance(payload, dict):
        raise UnreadablePayloadError("the payload is not a JSON object")
    return payload


def field(value: object, *path: str) -> Any:
    """Return what lies at `path`, or None if the shape is different."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *path: str) -> str:
    """Return the string at `path`, or the text of the content parts there, or else nothing."""
    for key in path:  # Not through `field`: `backfill` calls this several times for each line.
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value
    parts = value if isinstance(value, list) else ()
    return "\n".join([words for part in parts if isinstance(words := field(part, "text"), str)])


def file_head(path: str, size: int) -> bytes:
    return _file_part(path, size, from_end=False)


def file_tail(path: str, size: int) -> bytes:
    return _file_part(path, size, from_end=True)


def _file_part(path: str, size: int, *, from_end: bool) -> bytes:
    """Read a file that a payload names. Return nothing if it cannot be read."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0) if from_end else 0)
            return file.read(size)
    except OSError:
        return b""


def json_line(lines: bytes) -> object:
    """Return the value on the first line, or None if it is damaged."""
    try:
        return loads(lines.partition(b"\n")[0].decode()) if lines else None
    except (ValueError, RecursionError):
        return None


def _chunks(chunk: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the stream respelled so that every quotation mark opens or closes a string."""
    carried = b""
    while chunk:
        chunk = (carried + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        carried = b"\\" if chunk.endswith(b"\\") else b""
        yield chunk.removesuffix(carried)
        chunk = stream.read(MAX_BYTES)


def _abridged(chunks: Iterator[bytes]) -> bytes:
    """Drop the middle of long strings and, if that is not enough, the end of the document."""
    pieces = [b""]  # Split at the quotation marks: the odd ones are the insides of strings.
    size = 0
    for chunk in chunks:
        if size > MAX_BYTES:
            continue  # A host may treat a closed pipe as a failure, so read on.
        size -= len(pieces[-1])
        for piece in (pieces.pop() + chunk).split(b'"'):
            pieces.append(_shortened(piece) if len(pieces) % 2 else piece)
            size += len(pieces[-1]) + 1
    return _closed_early(pieces) if size > MAX_BYTES else b'"'.join(pieces)


def _shortened(string: bytes) -> bytes:
    if len(string) <= 3 * STRING_END_BYTES:
        return string
    head = string[:STRING_END_BYTES]
    if (escape := head.rfind(b"\\", -len(b"\\u0000"))) >= 0:
        head = head[:escape]
    # If the part that goes opens private sections, the tail may lie inside them.
    import re

    dropped = string[len(head) - MAX_TAG_BYTES : MAX_TAG_BYTES - STRING_END_BYTES]
    opened = len(re.findall(rb"(?i)(?:<|\\u003c)(?:\s|\\[nt])*private", dropped))
    return head + b"<private>" * min(opened, MAX_NESTING) + CUT.encode() + string[-STRING_END_BYTES:]


def _closed_early(pieces: list[bytes]) -> bytes:
    """End the document at its last comma."""
    skeleton = b'"'.join(bytes(len(piece)) if index % 2 else piece for index, piece in enumerate(pieces))
    end = skeleton.rfind(b",")
    closers = bytearray()
    for bracket in skeleton[:end].translate(None, bytes(set(range(256)) - set(b"[]{}"))):
        if bracket in b"[{":
            closers += b"]" if bracket in b"[" else b"}"
        else:
            del closers[-1:]
    return b'"'.join(pieces)[:end] + closers[::-1]

"""JSON straight through the standard library's C module. Importing `json` costs a twentieth of a hook's run."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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

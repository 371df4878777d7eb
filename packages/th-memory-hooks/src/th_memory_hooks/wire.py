"""JSON straight through the standard library's C module. Importing `json` costs a twentieth of a hook's run."""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LENIENT: Any = SimpleNamespace(
    strict=False, object_hook=None, object_pairs_hook=None, parse_float=float, parse_int=int, parse_constant=float
)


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

"""Making text safe to store, and safe to show."""

from __future__ import annotations

from th_memory_core.patterns import compiled
from th_memory_core.redaction import redact

WRAPPER_TAG = "memory-reference"
CHECK_TAG = "memory-check"
GUIDE_TAG = "memory-guide"

# Control characters and the marks that reorder or hide text, except those that `str.split` folds into spaces.
_INVISIBLE = dict.fromkeys(
    code
    for codes in (range(0x20), range(0x7F, 0xA0), (0x200B, 0xFEFF), range(0x202A, 0x202F), range(0x2066, 0x206A))
    for code in codes
    if not chr(code).isspace()
)
_NAME_SEPARATORS = str.maketrans("\\-_.@", "/////")
# The longest group of a UUID. A token has a longer unbroken run, and a password needs a label and a sign.
_MAX_NAME_PART = 12
_TOOL_CALL_PREFIXES = ("toolu", "call")
# Where an answer is cut for quoting.
SENTENCE_END = r"(?<=[.!?]) (?=[A-Z])|(?<=[。！？])"


def sanitize(text: str) -> str:
    """Mask secrets, and repair what UTF-8 or SQLite's text functions cannot carry."""
    return redact(well_formed(text))


def sanitize_name(name: str) -> str:
    """Like `sanitize`, for an id or a path. A hook has several, and is spared loading the rules for plain ones."""
    is_drive = name[1:3] in (":\\", ":/")
    parts = name[2 * is_drive :].translate(_NAME_SEPARATORS).split("/")
    if parts[0] in _TOOL_CALL_PREFIXES and name.startswith(f"{parts[0]}_") and len(parts) == 2:
        return name if name.isascii() and parts[1].isalnum() else sanitize(name)
    is_plain = name.isascii() and all(len(part) <= _MAX_NAME_PART and part.isalnum() for part in parts if part)
    return name if is_plain else sanitize(name)


def well_formed(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def one_line(text: str, limit: int | None = None) -> str:
    """Fold stored text so that it cannot start a line, drive a terminal, close the wrapper or forge our tags."""
    if not text.isprintable():
        text = text.translate(_INVISIBLE)
    text = " ".join(text.split())
    if "<" in text or "＜" in text:
        text = compiled(r"(?i)[<＜](?=\W{0,16}memory[\W_]{0,16}(?:reference|check|guide))").sub("&lt;", text)
    return text if limit is None else cut(text, limit)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def cut_to_bytes(text: str, limit: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= limit else encoded[: max(limit - 3, 0)].decode(errors="ignore") + "…"

"""Applying the rules to text and to JSON, and finding what the user put between `<private>` and `</private>`."""

from __future__ import annotations

import sys

from th_memory_core import patterns
from th_memory_core.redaction.names import FOREIGN_PASSWORD, FOREIGN_TOKEN, STEMS, Secrecy, names_record, secrecy_of
from th_memory_core.redaction.rule import LONG_RUN, MASK, Page

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_DEPTH = 32
# A mask can uncover the start of a secret that was glued to it. The bound keeps the time linear.
_MAX_PASSES = 4
# The rules are loaded only for a text that holds one of these, or a run of letters as long as a vendor's token.
_STEMS = (
    *(*STEMS, "pin", "login", "logon", "account", "user", "root", "admin"),
    *"wifi code sig appid identified protected unlock crypt @ :*: :543 :643".split(),
    *"curl sudo openssl maria mongo redis sql ldap smb zip 7z mosquitto rabbit securestring connect pdo".split(),
    *("log in", "sign in", " -u ", " -a ", " /u:", "hmac("),
    *f"{FOREIGN_PASSWORD}|{FOREIGN_TOKEN}|รหัส|พาส|ล็อก|ล๊อก|บัญชี|ยูส|เข้าระบบ|账|帐|登录".split("|"),
)
# A text is masked where it is read and again where it is stored, and rows share their projects and keys. So the hashes
# of those in which nothing was found are kept, and no text is: up to 18 MB, which serves an import of 100,000 memories.
# With 64 bits of SipHash, one text in 7e13 is taken for another. A weaker hash is not relied on.
_MAX_CLEAN = 250_000 if sys.hash_info.width >= 64 and sys.hash_info.algorithm.startswith("siphash") else 0
_clean: set[int] = set()
_TAG = r"(?i)<\s{0,9}(?P<closes>/\s{0,9})?private(?P<attributes>\s(?>(?:\"[^\"\n]{0,200}+\"|[^<>]){0,300}))?>"


def redact(text: str) -> str:
    """Replace each secret and private block with MASK. Idempotent, and linear in the length of the text."""
    # A memory's uid has room for no label, and looks enough like a token to load all the rules.
    if len(text) == 32 and not text.strip("0123456789abcdef"):
        return text
    # The hash is that of the bytes, which a text of half as many wide letters may share.
    if (known_as := hash(text) ^ len(text)) in _clean:
        return text
    given = text
    for _ in range(_MAX_PASSES):
        masked = _mask_once(without_private(text, MASK))
        if masked == text:
            break
        text = masked
    if text == given:
        _clean.add(known_as)
        if len(_clean) > _MAX_CLEAN:
            _clean.clear()
    return text


def redact_json(value: object) -> object:
    """Return a copy with secrets masked in keys and strings, and scalars under a secret's name masked whole.

    A container nested deeper than MAX_DEPTH is masked whole too, as it has not been checked.
    """
    return _mask_json(value, Secrecy.NONE, 0)


def has_private(text: str) -> bool:
    return bool(_blocks(text))


def without_private(text: str, mark: str = "") -> str:
    """Put `mark` in place of each private block. Blocks nest, and one that is never closed runs to the end."""
    return _masked(text, _blocks(text), mark)


def private_lines_blanked(text: str) -> str:
    """Like `without_private`, but what follows a block keeps its line number."""
    for start, end in reversed(_blocks(text)):
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def _mask_once(text: str) -> str:
    page = Page(text)
    long_lines = "".join([page.lowered[start:end] for start, end in page.lines_with_run(LONG_RUN)])
    if not long_lines and not [stem for stem in _STEMS if stem in page.lowered]:
        return text
    from th_memory_core.redaction import formats, rules

    prefixes = formats.PREFIXES.within(long_lines) if long_lines else []
    page.index(rules.KEYWORDS.within(page.lowered) + prefixes)
    for needed, find in rules.FINDERS:
        if not (needed and needed.isdisjoint(page.found)) and (spans := list(find(page))):
            page = Page(_masked(page.text, spans))
            page.index(rules.KEYWORDS.within(page.lowered) + prefixes)
    return page.text


def _masked(text: str, spans: Iterable[tuple[int, int]], mark: str = MASK) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end in spans:
        pieces += text[copied:start], mark
        copied = end
    return "".join(pieces) + text[copied:]


def _mask_json(value: object, secrecy: int, depth: int) -> object:
    if isinstance(value, dict | list | tuple):
        if depth >= MAX_DEPTH:
            return MASK
        if isinstance(value, dict):
            return _mask_object(value, depth + 1)
        return [_mask_json(item, secrecy, depth + 1) for item in value]
    if secrecy == Secrecy.TOKEN and isinstance(value, str):
        secrecy = Secrecy.CERTAIN  # A whole string under the name cannot be the next word of a sentence.
    if secrecy and isinstance(value, str | int | float):
        from th_memory_core.redaction.values import is_secret

        if is_secret(str(value), secrecy):
            return MASK
    return redact(value) if isinstance(value, str) else value


def _mask_object(members: dict[object, object], depth: int) -> dict[object, object]:
    masked: dict[object, object] = {}
    # Headers and container environments are often lists of {"name": ..., "value": ...}.
    label = members.get("name", members.get("key"))
    for position, (key, value) in enumerate(members.items()):
        name = label if key == "value" else key
        secrecy = secrecy_of(name) if isinstance(name, str) and not names_record(name, value) else Secrecy.NONE
        safe_key = redact(key) if isinstance(key, str) else key
        while safe_key in masked:
            safe_key = f"{safe_key} ({position})"
        masked[safe_key] = _mask_json(value, secrecy, depth)
    return masked


def _blocks(text: str) -> list[tuple[int, int]]:
    if "<" not in text or "private" not in text.lower():
        return []
    tags = [tag for tag in patterns.compiled(_TAG).finditer(text) if not tag[0].endswith("/>")]
    last_closed = max((tag.start() for tag in tags if tag["closes"]), default=-1)
    blocks = []
    depth = start = 0
    for tag in tags:
        if tag["closes"]:
            if depth == 1:
                blocks.append((start, tag.end()))
            depth = max(depth - 1, 0)
        elif tag.start() < last_closed or not _is_other_text(text, tag.start(), tag.end(), tag["attributes"] or ""):
            start = start if depth else tag.start()
            depth += 1
    return [*blocks, (start, len(text))] if depth else blocks


def _is_other_text(text: str, start: int, end: int, attributes: str) -> bool:
    """With no closing tag to come, `-i <private key>`, `PKey<Private>` and "the <private> tag" hide nothing."""
    is_blank_to_fill = bool(attributes.strip()) and "=" not in attributes
    is_type = text[start - 1 : start].isidentifier() and text[start - 1].isascii() and text[start:end] == "<Private>"
    word_after = text[end : end + 10].partition(" ")[2].partition(" ")[0] if text.startswith(" ", end) else ""
    is_named = text[start - 1 : start] == text[end : end + 1] == "`" or word_after.rstrip("s.,?") in ("tag", "block")
    return is_blank_to_fill or is_type or is_named

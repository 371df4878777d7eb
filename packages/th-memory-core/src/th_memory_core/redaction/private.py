"""Finding what the user put between `<private>` and `</private>`."""

from __future__ import annotations

from th_memory_core import patterns

_TAG = r"(?i)<\s{0,9}(?P<closes>/\s{0,9})?private(?P<attributes>\s(?:\"[^\"\n]{0,200}+\"|[^<>]){0,300}+)?>"


def has_private(text: str) -> bool:
    return bool(_blocks(text))


def without_private(text: str, mark: str = "") -> str:
    """Put `mark` in place of each private block. Blocks nest, and one that is never closed runs to the end."""
    pieces: list[str] = []
    copied = 0
    for start, end in _blocks(text):
        pieces += text[copied:start], mark
        copied = end
    return "".join(pieces) + text[copied:]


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

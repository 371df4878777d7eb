"""Normal forms of text: a fold for what reads the same, and a form so cautious that only one statement has it."""

from __future__ import annotations

import unicodedata

# Longest first. Plain "คะ" and "นะ" also end words (โยคะ, ชนะ, สถานะ), which _WORDS_LIKE_PARTICLES protects.
_PARTICLES = ("ครับผม", "ครับ", "ค่ะ", "คะ", "จ้ะ", "นะ")
_WORDS_LIKE_PARTICLES = ("โยคะ", "ราคะ", "ชนะ", "านะ", "ศนะ", "ยนะ", "วนะ")
_WORDS_BEFORE_PARTICLES = ("ด้วยนะ", "เลยนะ", "แล้วนะ", "ไทยนะ", "หน่อยนะ")


def fold(text: str) -> str:
    """Normalise width, case and Thai vowels, keeping tone marks."""
    return compose(text).casefold()


def compose(text: str) -> str:
    """Apply NFKC, then rejoin the Thai vowel that it splits and the one that people type as two."""
    if text.isascii():
        return text
    # Without that vowel most Thai is normal already, which is seen many times sooner than it is made so.
    normal = "\u0e33".join([unicodedata.normalize("NFKC", part) for part in text.split("\u0e33")])
    return normal.replace("\u0e4d\u0e32", "\u0e33").replace("\u0e40\u0e40", "\u0e41")


def canonical_form(text: str) -> str:
    """Drop case, width, spacing, final punctuation and Thai polite particles; keep tone marks, digits and signs.

    Stores keep a checksum of this form, so a change here needs their index rebuilt.
    """
    spaced = _fold_words(text)
    whole = " ".join(spaced) if text.isascii() else _joined(spaced)
    return whole[: _end_of_statement(whole)] or whole


def _joined(spaced: list[str]) -> str:
    """Spaces beside Thai or Chinese are a matter of taste."""
    tokens = spaced[:1]
    for piece in spaced[1:]:
        joins = is_unspaced(tokens[-1][-1]) or is_unspaced(piece[0])
        between_numbers = tokens[-1][-1].isdigit() and piece[0].isdigit()
        tokens.append(piece if joins and not between_numbers else " " + piece)
    return "".join(tokens)


def _fold_words(text: str) -> list[str]:
    """Fold width and case, except in short flags: `git branch -D` is not `git branch -d`."""
    text = compose(text).replace("\u200b", "")
    if "-" not in text:
        return text.casefold().split()
    return [word if word[0] == "-" and word[1:2] != "-" else word.casefold() for word in text.split()]


def is_unspaced(character: str) -> bool:
    """Whether the character is Thai or Chinese."""
    return "\u0e01" <= character <= "\u0e5b" or "\u3000" <= character <= "\u9fff"


def _end_of_statement(text: str) -> int:
    end = len(text)
    # After a space or a sign, a dot is an argument: "git add .", "cd ..".
    stem = text.rstrip(".!。")
    if stem and (stem[-1].isalnum() or stem[-1] in ")]\"'`%+#" or is_unspaced(stem[-1])):
        end = len(stem)
    while text.endswith(_PARTICLES, 0, end) and (
        not text.endswith(_WORDS_LIKE_PARTICLES, 0, end) or text.endswith(_WORDS_BEFORE_PARTICLES, 0, end)
    ):
        end -= len(next(particle for particle in _PARTICLES if text.endswith(particle, 0, end)))
    return end

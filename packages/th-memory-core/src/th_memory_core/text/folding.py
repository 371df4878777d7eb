"""One spelling for text that reads the same."""

import unicodedata


def fold(text: str) -> str:
    """Normalise width, case and Thai vowels, keeping tone marks."""
    return compose(text).casefold()


def compose(text: str) -> str:
    """Apply NFKC, then rejoin the Thai vowel that it splits and the one that people type as two."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).replace("\u0e4d\u0e32", "\u0e33").replace("\u0e40\u0e40", "\u0e41")

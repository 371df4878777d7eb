"""Hiding what a text quotes, so that rules do not take it for the writer's own words."""

_QUOTES = {'"': '"', "`": "`", "“": "”", "'": "'", "‘": "’", "「": "」", "『": "』", "《": "》"}


def blank_quotes(text: str) -> str:
    """Lower the case and blank out whatever is quoted, keeping every letter's position."""
    letters = [letter.lower()[0] for letter in text]
    at = 0
    while at < len(text):
        if text[at] in _QUOTES and (end := _end_of_quote(text, at)):
            letters[at : end + 1] = "_" * (end + 1 - at)
            at = end
        at += 1
    return "".join(letters).replace("’", "'").replace("§", "_")


def _end_of_quote(text: str, start: int) -> int | None:
    closer = _QUOTES[text[start]]
    if closer in "'’" and _is_latin(text[start - 1 : start]):
        return None
    end = text.find(closer, start + 1)
    while closer in "'’" and end > 0 and _is_latin(text[end + 1 : end + 2]):
        end = text.find(closer, end + 1)
    return end if end > 0 else None


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalnum()

"""Telling the user's own words from the code, logs, quotations and host notices around them."""

from __future__ import annotations

import re

_QUOTES = {'"': '"', "`": "`", "“": "”", "'": "'", "‘": "’", "「": "」", "『": "』", "《": "》"}
_BULLET = r"\s*(?:[-*•]|\d{1,2}[.)、])\s+"
_TAG = r"<([A-Za-z][\w-]*)(?:\s[^<>]{0,300})?>"
_FOREIGN_STARTS = (">", "$ ", "#", "//", "/*", "-- ", "+", "@@", "|", "{", "}", "[", "<", "\t", "    ", "Traceback")
_LOG_LINE = (
    r"\d[\d/-]{7,9}[ T]\d\d:|\d\d:\d\d:\d\d|(?:npm )?(?:ERR|WARN|INFO|DEBUG|FATAL|FAIL|PANIC|E  )"
    r"|(?i:[\w.]*(?:error|warning|exception)|fatal|hint|remote|panic|help)(?:\[\w+\])?:|\S+:\d+[: ]"
)


def own_lines(prompt: str) -> list[tuple[str, bool]]:
    """Return each line of prose, and whether it is an item of a list. What is not prose becomes an empty line."""
    lines = []
    for line in _without_blocks(prompt).splitlines():
        bullet = re.match(_BULLET, line)
        words = line[bullet.end() :] if bullet else line
        lines.append(("" if _is_foreign(words) else words.strip(), bool(bullet)))
    return lines


def _without_blocks(prompt: str) -> str:
    for fence in ("```", "~~~", '"""'):
        prompt = "\n".join(prompt.split(fence)[::2])
    at = 0
    while "<" in prompt and (tag := re.compile(_TAG).search(prompt, at)):
        closer = f"</{tag[1]}>"
        end = prompt.find(closer, tag.end())
        if end >= 0:
            prompt, at = f"{prompt[: tag.start()]}\n{prompt[end + len(closer) :]}", tag.start()
        elif prompt[: tag.start()].rpartition("\n")[2].strip():
            at = tag.end()  # A placeholder or an element's name, inside a sentence.
        else:
            return prompt[: tag.start()]  # A notice whose end was cut off.
    return prompt


def _is_foreign(line: str) -> bool:
    return (
        line.startswith(_FOREIGN_STARTS)
        or line.rstrip().endswith(("{", "}", ");"))
        or (line.partition(" ")[2].startswith(("= ", ":= ")))
        or ((":" in line or line[:1].isupper()) and re.match(_LOG_LINE, line.lstrip()) is not None)
    )


def masked(text: str) -> str:
    """Lower the case and blank out whatever is quoted, keeping every letter's position."""
    letters = [letter.lower()[0] for letter in text]
    at = 0
    while at < len(text):
        if text[at] in _QUOTES and (end := _end_of_quote(text, at)):
            letters[at : end + 1] = "_" * (end + 1 - at)
            at = end
        at += 1
    return "".join(letters).replace("’", "'")


def _end_of_quote(text: str, start: int) -> int | None:
    closer = _QUOTES[text[start]]
    if closer not in "'’":
        return end if (end := text.find(closer, start + 1)) > 0 else None
    if _is_latin(text[start - 1 : start]):
        return None
    end = text.find(closer, start + 1)
    while end > 0 and _is_latin(text[end + 1 : end + 2]):
        end = text.find(closer, end + 1)
    return end if end > 0 else None


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalnum()

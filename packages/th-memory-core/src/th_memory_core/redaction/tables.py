"""Secrets in a table, as CSV, tab-separated text or Markdown, where the label stands at the head of their column."""

from __future__ import annotations

from th_memory_core.redaction.names import Secrecy, secrecy_of
from th_memory_core.redaction.values import is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PADDING = " \"'`*\r"
_MAX_HEADING = 40


def spans(text: str) -> Iterator[tuple[int, int]]:
    if "\n" not in text:
        return
    separator, width, start = "", 0, 0
    columns: set[int] = set()
    for line in text.split("\n"):
        if columns and line.count(separator) == width:
            yield from _cells(line.split(separator), start, columns)
        elif line.strip("+-=| \r") or not columns:
            separator = max(",\t|;", key=line.count)
            width = line.count(separator)
            columns = _secret_columns(line.split(separator)) if width else set()
        start += len(line) + 1


def _secret_columns(cells: list[str]) -> set[int]:
    headings = [cell.strip(_PADDING) for cell in cells]
    # Lines of code are separated by commas too, but hold signs that no heading does, or end with one.
    if (not headings[-1] and headings[0]) or any(
        len(heading) > _MAX_HEADING or any(sign in heading for sign in "=([{:.") for heading in headings
    ):
        return set()
    judged = enumerate(map(secrecy_of, headings))
    return {position for position, secrecy in judged if secrecy >= Secrecy.TOKEN}


def _cells(cells: list[str], start: int, columns: set[int]) -> Iterator[tuple[int, int]]:
    for position, cell in enumerate(cells):
        value = cell.strip(" \"'`\r")
        # A word is too likely to be the next row of a table that lists fields.
        if position in columns and is_secret(value, Secrecy.TOKEN):
            at = start + cell.index(value)
            yield at, at + len(value)
        start += len(cell) + 1

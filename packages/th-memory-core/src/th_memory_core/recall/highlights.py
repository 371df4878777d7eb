"""Finding recalled text inside other text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from th_memory_core.domain.record import Record
from th_memory_core.struct import Struct
from th_memory_core.text import templates


class Highlights(Struct):
    text: str
    spans: tuple[tuple[int, int], ...]
    """Start and end offsets, in order and without overlaps."""

    def marked(self, before: str, after: str) -> str:
        parts, done = [], 0
        for start, end in self.spans:
            parts += [self.text[done:start], before, self.text[start:end], after]
            done = end
        return "".join([*parts, self.text[done:]])

    def __str__(self) -> str:
        return self.marked("[mem]", "[/mem]")


def highlight(text: str, wanted: Iterable[str]) -> Highlights:
    phrases = {phrase.strip() for phrase in wanted if len(phrase.strip()) > 1}
    spans: list[tuple[int, int]] = []
    for start, end in sorted(
        found.span() for phrase in phrases for found in re.finditer(re.escape(phrase), text, re.I)
    ):
        if spans and start <= spans[-1][1]:
            start, earlier_end = spans.pop()
            end = max(end, earlier_end)
        spans.append((start, end))
    return Highlights(text=text, spans=tuple(spans))


def phrases_of(record: Record) -> list[str]:
    if preference := templates.preference_parts(record.content, record.key):
        return [record.content, preference[2]]
    parts = re.split(r"[|\n]", templates.without_labels(record.content))
    return [record.content, *parts, *(part.rpartition(":")[2] for part in parts)]

"""An index of the log's words, in memory, for a job that would otherwise scan the log once for each of many texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from th_memory_core.schema.store import Store

_THAI_TONES = dict.fromkeys(range(0xE48, 0xE4C))


class LogWords:
    def __init__(self, store: Store) -> None:
        logged = store.rows("SELECT id, concat_ws(' ', content, command, paths) FROM interactions ORDER BY id")
        self.last_id: int = logged[-1][0] if logged else 0
        """Later interactions are not indexed."""
        self._ids: dict[str, list[int]] = defaultdict(list)
        for logged_id, text in logged:
            for word in set(_words(text)):
                self._ids[word].append(logged_id)
        self._vocabulary = "\n".join(self._ids) + "\n"

    def may_hold(self, texts: Iterable[str]) -> list[int]:
        """Return at least the interactions that hold one of the texts, even inside a word."""
        found: set[int] = set()
        for text in texts:
            part, end = max(_words(text), key=len, default=""), 0
            while (start := self._vocabulary.find(part, end, -1)) >= 0:
                end = self._vocabulary.index("\n", start) + 1
                found.update(self._ids[self._vocabulary[self._vocabulary.rfind("\n", 0, start) + 1 : end - 1]])
        return list(found)


def _words(text: str) -> list[str]:
    return (text if text.isascii() else text.translate(_THAI_TONES)).casefold().split()

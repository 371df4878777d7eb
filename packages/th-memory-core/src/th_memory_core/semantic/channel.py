"""One process's use of the model: loading it, keeping the vectors complete, and doing without it when it fails."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from th_memory_core import settings
from th_memory_core.distill.consolidation import SignatureSimilarity, Similarity
from th_memory_core.domain.record import Hit
from th_memory_core.errors import ModelError, ThMemoryError
from th_memory_core.progress import Stage
from th_memory_core.retrieval import search
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.semantic import vectors
from th_memory_core.semantic.encoder import SWITCH_ON_AGAIN, Encoder, obstacle
from th_memory_core.semantic.vectors import ModelConfig

if TYPE_CHECKING:
    from th_memory_core.semantic.matrix import Matrix

# A text takes 5 to 30 ms. A server's query waits for at most two such batches: its own and the background's.
_BATCH = 4
# With no background to leave the rest to, a call spends about as long on new memories as on loading the model.
_BATCH_ON_DEMAND = 128
# After this many batches in a row, the store is read-only, long locked or switched off. The next call tries again.
_MAX_UNSAVED = 20


class SemanticSearch:
    """Call it with `lock` held. Its background thread takes that lock too, but never while the model works."""

    def __init__(self, store: Callable[[], Store], lock: threading.RLock, notify: Callable[[str], None]) -> None:
        self._store, self._lock, self._notify = store, lock, notify
        self._in_background = False
        self._chosen: ModelConfig | None = None
        self._encoder: Encoder | None = None
        self._matrix: Matrix | None = None
        """There once the model has loaded."""
        self._problem: str | None = None
        self._thread_serves: Encoder | None = None

    def use_background(self, path: str) -> None:
        """From now on, never wait for the model to load. If the store at `path` has one, start on it."""
        self._in_background = True
        self._follow(vectors.peek_at_model(path))
        self._start()

    def close(self) -> None:
        self._follow(None)

    def warm(self) -> None:
        """Get ready for `search` or `similarity`. It may write, so call it outside a transaction."""
        self._follow(vectors.chosen_model(self._store()))
        self._start()
        if (encoder := self._encoder) is None or not _is_wanted():
            return
        try:
            if not self._in_background:
                with Stage("Loading the model"):
                    self._load(encoder)
            if self._matrix:
                maximum = _BATCH if self._in_background else _BATCH_ON_DEMAND
                self._embed(encoder, vectors.missing(self._store(), maximum))
                self._delegate(encoder)
        except ModelError as error:
            self._give_up(str(error))

    def state(self) -> str:
        """Return a word or a line for the statistics. Only a process with a background loads the model for it."""
        if self._in_background:
            self.warm()
        chosen = vectors.chosen_model(self._store())
        if chosen is None:
            return "off"
        if problem := (self._problem if chosen == self._chosen else None) or obstacle(chosen.folder, chosen.tag):
            return f"unavailable: {problem}"
        state = "on" if chosen != self._chosen or not self._encoder else "ready" if self._matrix else "loading"
        waiting = vectors.count_missing(self._store())
        return f"{state} ({waiting} memories to index)" if waiting else state

    def search(self, store: Store, text: str, read_filter: ReadFilter, limit: int, types: Sequence[str]) -> list[Hit]:
        # The model places punctuation somewhere too, and would find it neighbours.
        if self._encoder and self._matrix and _is_wanted() and any(map(str.isalnum, text)):
            from th_memory_core.semantic.matrix import blend

            try:
                (vector,) = self._encoder.embed([text])
            except ModelError as error:
                self._give_up(str(error))
            else:
                self._matrix.follow(store)
                return blend(store, self._matrix, text, vector, read_filter, limit, types)
        return search.search(store, text, read_filter, limit, types=types)

    def similarity(self, store: Store, ids: list[int]) -> Similarity:
        if self._matrix:
            from th_memory_core.semantic.matrix import VectorSimilarity

            self._matrix.follow(store)
            if self._matrix.has_all(ids):
                return VectorSimilarity(self._matrix, ids)
        if self._encoder:
            self._notify(f"grouped by spelling, as the model has not seen every memory; wait, or {SWITCH_ON_AGAIN}")
        return SignatureSimilarity(store, ids)

    def _follow(self, chosen: ModelConfig | None) -> None:
        """Drop what was loaded for another choice."""
        if chosen != self._chosen:
            self._unload()
            self._chosen, self._problem = chosen, None

    def _start(self) -> None:
        if self._chosen is None or self._encoder or self._problem or not _is_wanted():
            return
        if problem := obstacle(self._chosen.folder, self._chosen.tag):
            self._give_up(problem)
            return
        try:
            self._encoder = Encoder(self._chosen.folder)
        except ModelError as error:
            self._give_up(str(error))
        else:
            self._delegate(self._encoder)

    def _delegate(self, encoder: Encoder) -> None:
        """Leave what remains to be done to a thread, if this process has a background."""
        if not self._in_background or self._thread_serves is encoder:
            return
        if self._matrix is None or vectors.count_missing(self._store()):
            self._thread_serves = encoder
            threading.Thread(target=self._work, args=(encoder,), name="th-memory-semantic", daemon=True).start()

    def _work(self, encoder: Encoder) -> None:
        """Each step checks that `encoder` is still the one in use, so nothing touches the store after `close`."""
        try:
            self._load(encoder)
            with self._lock:
                ids = vectors.missing(self._store()) if encoder is self._encoder else []
            unsaved = 0
            for start in range(0, len(ids), _BATCH):
                unsaved = 0 if self._embed(encoder, ids[start : start + _BATCH]) else unsaved + 1
                if unsaved == _MAX_UNSAVED:
                    break
        except ThMemoryError as error:
            # A store that cannot be read is the next call's to report, and that call starts the work again.
            with self._lock:
                if isinstance(error, ModelError) and encoder is self._encoder:
                    self._give_up(str(error))
        finally:
            with self._lock:
                if self._thread_serves is encoder:
                    self._thread_serves = None

    def _load(self, encoder: Encoder) -> None:
        if self._matrix:
            return
        dimensions = encoder.wait_until_loaded()
        from th_memory_core.semantic.matrix import Matrix

        with self._lock:
            if self._chosen and encoder is self._encoder:
                self._matrix = Matrix(self._chosen.tag, dimensions)
                with self._store().reading():
                    self._matrix.follow(self._store())

    def _embed(self, encoder: Encoder, ids: list[int]) -> bool:
        """Return whether the vectors were saved. They are not worth waiting for another writer."""
        with self._lock:
            if not (ids and self._chosen and encoder is self._encoder):
                return False
            store, tag = self._store(), self._chosen.tag
            batch = vectors.wordings(store, ids)
        embedded = encoder.embed([wording.text for wording in batch])
        saved: list[bool] = []
        with self._lock:
            if encoder is self._encoder:
                store.write_if_free(lambda: saved.append(vectors.save(store, tag, batch, embedded)))
        return any(saved)

    def _give_up(self, problem: str) -> None:
        self._unload()
        self._problem = problem
        self._notify(f"searching by words only, because {problem}")

    def _unload(self) -> None:
        if self._encoder:
            self._encoder.close()
        self._encoder = self._matrix = None


def _is_wanted() -> bool:
    """An invalid mode is for the search itself to refuse."""
    with suppress(ThMemoryError):
        return settings.retrieval_mode() != "fts-only"
    return False

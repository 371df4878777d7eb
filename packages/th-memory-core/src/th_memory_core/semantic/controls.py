"""`semantic on`, `off` and `status`."""

from collections.abc import Callable
from contextlib import closing

from th_memory_core.errors import ArgumentError, ModelError
from th_memory_core.progress import track
from th_memory_core.schema.store import Store
from th_memory_core.semantic import vectors
from th_memory_core.semantic.encoder import TO_PREPARE, Encoder, lacking, obstacle, tag_in
from th_memory_core.semantic.vectors import ModelConfig
from th_memory_core.struct import Struct

# About half a second of embedding, and a few milliseconds under the write lock.
_BATCH = 64


class SemanticStatus(Struct):
    model: str | None
    """None when semantic search is off."""
    indexed: int
    memories: int
    problem: str | None = None
    """Why the model cannot be used, and the fix."""

    def __str__(self) -> str:
        if self.model is None:
            return "semantic: off"
        state = f"unavailable: {self.problem}" if self.problem else "on"
        return f"semantic: {state}\nmodel: {self.model}\nindexed: {self.indexed} of {self.memories} memories"


def switch(store: Store, action: str, model: str | None, report: Callable[[str], None]) -> SemanticStatus:
    if action not in ("on", "off", "status"):
        raise ArgumentError("`action` must be one of on, off, status")
    if action == "on":
        _switch_on(store, model, report)
    elif model is not None:
        raise ArgumentError(f"`model` goes with on, not with {action}; leave it out")
    elif action == "off":
        with store.writing():
            vectors.choose_model(store, None)
    return _status(store)


def _status(store: Store) -> SemanticStatus:
    with store.reading():
        chosen, indexed = vectors.chosen_model(store), vectors.count(store)
        memories = indexed + vectors.count_missing(store)
    name, problem = (chosen.name, obstacle(chosen.folder, chosen.tag)) if chosen else (None, None)
    return SemanticStatus(model=name, indexed=indexed, memories=memories, problem=problem)


def _switch_on(store: Store, model: str | None, report: Callable[[str], None]) -> None:
    """The store changes only once the model has run. After an interruption, a second call goes on from there."""
    if problem := lacking(TO_PREPARE):
        raise ModelError(problem)
    from th_memory_core.semantic import model_files

    if model is None:
        earlier = vectors.chosen_model(store)
        model = earlier.name if earlier else model_files.DEFAULT_MODEL
    name = model_files.full_name(model)
    folder = model_files.folder_for(name)
    tag = tag_in(str(folder))
    encoder = _working_encoder(str(folder)) if tag else None
    if not encoder:
        if tag:
            model_files.discard(folder)
        tag = model_files.prepare(name, folder, report)
        encoder = _working_encoder(str(folder))
    if not encoder or not tag:
        model_files.discard(folder)
        raise ModelError(f"onnxruntime cannot run {name} as a sentence model; check its files, or choose another")
    with closing(encoder):
        with store.writing():
            vectors.choose_model(store, ModelConfig(name=name, folder=str(folder), tag=tag, since=store.now()))
        _index(store, encoder, tag, report)


def _working_encoder(folder: str) -> Encoder | None:
    encoder = Encoder(folder)
    try:
        encoder.wait_until_loaded()
    except ModelError:
        encoder.close()
        return None
    return encoder


def _index(store: Store, encoder: Encoder, tag: str, report: Callable[[str], None]) -> None:
    while ids := vectors.missing(store):
        for start in track("Indexing the memories", range(0, len(ids), _BATCH), report):
            batch = vectors.wordings(store, ids[start : start + _BATCH])
            embedded = encoder.embed([wording.text for wording in batch])
            with store.writing():
                if not vectors.save(store, tag, batch, embedded):
                    raise ModelError("another process changed the model meanwhile; see `th-memory semantic status`")

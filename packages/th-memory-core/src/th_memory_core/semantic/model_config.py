"""Which model a store uses. It is kept in the store, so that all processes agree whatever their environment."""

import json
import os
from dataclasses import dataclass
from importlib.util import find_spec

from th_memory_core.errors import StoreError
from th_memory_core.schema.store import Store
from th_memory_core.startup.opening import identify

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The ranking's weights and the published figures come from this revision's safetensors, converted by `graph`.
DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
GRAPH, TOKENIZER, MANIFEST = "model.onnx", "tokenizer.json", "manifest.json"
TO_RUN = ("numpy", "onnxruntime", "tokenizers")
TO_PREPARE = (*TO_RUN, "huggingface_hub", "onnx", "safetensors")
SWITCH_ON_AGAIN = "run `th-memory semantic on`"
_OPTION = "semantic"


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    name: str
    """A name on Hugging Face, or the absolute path of a folder."""
    folder: str
    """Where its prepared files are."""
    tag: str
    """A digest of those files. Vectors with different tags cannot be compared."""
    since: str
    """Changes with each `semantic on`, which tells a running server to try a failed model again."""


def read(store: Store) -> ModelConfig | None:
    with store.reading():
        stored = store.option(_OPTION)
    return ModelConfig(**json.loads(stored)) if stored else None


def write(store: Store, choice: ModelConfig | None) -> None:
    store.set_option(_OPTION, None if choice is None else json.dumps(vars(choice)))


def peek(path: str) -> ModelConfig | None:
    """Read the choice without creating the store, upgrading it or waiting for it."""
    try:
        store = Store(path, clock=float, busy_timeout_s=0)
        try:
            with store.translating_errors():
                if identify(store) != "ours" or not store.schema_version():
                    return None
                store.configure()
            return read(store)
        finally:
            store.close()
    except StoreError:
        return None


def tag_in(folder: str) -> str | None:
    """Return the tag of the prepared model in `folder`, if all of it is there."""
    try:
        with open(os.path.join(folder, MANIFEST), encoding="utf-8") as manifest:
            tag: str = json.load(manifest)["tag"]
    except (OSError, ValueError, KeyError):
        return None
    return tag if all(os.path.isfile(os.path.join(folder, name)) for name in (GRAPH, TOKENIZER)) else None


def lacking(modules: tuple[str, ...]) -> str | None:
    if all(map(find_spec, modules)):
        return None
    return (
        "the semantic extra is not installed; run the quickstart again with --semantic, "
        "or give pip or pipx [semantic] after what you installed"
    )


def obstacle(choice: ModelConfig) -> str | None:
    """Say why the model cannot be loaded and what to do, as far as that shows without trying."""
    files_are_there = tag_in(choice.folder) == choice.tag
    return lacking(TO_RUN) or (None if files_are_there else f"the model's files are missing; {SWITCH_ON_AGAIN}")

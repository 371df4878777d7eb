"""Fetching a model and making it ready to run, once per user."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from th_memory_core.errors import ModelError, NotFoundError
from th_memory_core.progress import Stage
from th_memory_core.semantic import graph
from th_memory_core.semantic.encoder import GRAPH, MANIFEST, TOKENIZER, tag_in

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The ranking's weights and the published figures come from this revision's safetensors, converted by `graph`.
_DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# Raise this when the prepared files or the way of embedding change, so that older files and vectors are replaced.
_FORMAT = 1
_SAFETENSORS = "model.safetensors"
# Best first. An 8-bit file is a quarter of the download, and the "avx2" one runs on any processor.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", GRAPH, _SAFETENSORS)
_CONFIG, _POOLING, _LENGTH = "config.json", "1_Pooling/config.json", "sentence_bert_config.json"
_DEFAULT_FILES = (_SAFETENSORS, TOKENIZER, _CONFIG, _POOLING, _LENGTH)
# The default model's own limit. It also bounds what one long text can cost with any other.
_MAX_TOKENS = 128
_HUB_NAME = r"\w[\w.-]*/\w[\w.-]*"


def full_name(model: str) -> str:
    """Return a folder's absolute path, or a name on Hugging Face as it is."""
    if model and Path(model).expanduser().is_dir():
        return str(Path(model).expanduser().resolve())
    if not re.fullmatch(_HUB_NAME, model, re.ASCII):
        raise NotFoundError(f"{model!r} is neither a folder nor an owner/name on Hugging Face; check `model`")
    return model


def folder_for(name: str) -> Path:
    """A local model's sizes and times are part of the key, so a retrained one is prepared again."""
    stamps = [(file, (Path(name) / file).stat()) for file in _local_files(name)] if Path(name).is_absolute() else []
    version = _revision(name) or [(file, stat.st_size, stat.st_mtime_ns) for file, stat in stamps]
    key = json.dumps([_FORMAT, name, version])
    cache = Path(
        hub.cached_assets_path("th-memory", "models", "prepared", assets_dir=os.environ.get("HF_ASSETS_CACHE"))
    )
    return cache / f"{Path(name).name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def prepare(name: str, folder: Path, report: Callable[[str], None]) -> str:
    """Fill `folder` and return its tag. The folder appears whole or not at all, and the first of two rivals wins."""
    if Path(name).is_absolute():
        source, files = Path(name), _local_files(name)
    else:
        with Stage(f"Downloading {name} from Hugging Face", report=report):
            source, files = _download(name)
    with (
        Stage("Preparing the model", report=report),
        tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unfinished-") as scratch,
    ):
        draft = Path(scratch, "new")
        draft.mkdir()
        try:
            _convert(source, files, draft)
        except (ModelError, OSError):
            raise
        except Exception as error:
            # safetensors and onnx raise classes of their own, and a strange config can raise anything.
            raise ModelError(f"cannot read the model in {source} ({error!r}); check its files") from error
        try:
            draft.rename(folder)
        except OSError:
            if tag := tag_in(str(folder)):
                return tag
            discard(folder)
            draft.rename(folder)
    return str(_json(folder / MANIFEST)["tag"])


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _revision(name: str) -> str | None:
    return _DEFAULT_REVISION if name == DEFAULT_MODEL else None


def _local_files(name: str) -> list[str]:
    known = (*_WEIGHTS, TOKENIZER, _CONFIG, _POOLING, _LENGTH)
    return _needed(name, [file for file in known if Path(name, file).is_file()])


def _needed(name: str, offered: Collection[str]) -> list[str]:
    """Return the files to use, weights first."""
    weights = next((file for file in _WEIGHTS if file in offered), None)
    if weights is None or TOKENIZER not in offered:
        raise ModelError(f"{name} needs {TOKENIZER}, and an ONNX file or {_SAFETENSORS}; choose another `model`")
    return [weights, *(file for file in (TOKENIZER, _CONFIG, _POOLING, _LENGTH) if file in offered)]


def _download(name: str) -> tuple[Path, list[str]]:
    try:
        revision = _revision(name)
        files = _needed(name, _DEFAULT_FILES if revision else hub.list_repo_files(name))
        return Path(str(hub.snapshot_download(name, revision=revision, allow_patterns=files))), files
    except ModelError:
        raise
    except Exception as error:
        # The client lets the errors of its HTTP library through, and that library differs between its versions.
        raise ModelError(
            f"cannot download {name} ({type(error).__name__}); "
            "check the name and the connection, or give a folder as `model`"
        ) from error


def _convert(source: Path, files: list[str], target: Path) -> None:
    config, pooling, length = (_json(source / file) if file in files else {} for file in (_CONFIG, _POOLING, _LENGTH))
    if files[0] == _SAFETENSORS:
        (target / GRAPH).write_bytes(graph.from_safetensors(source / _SAFETENSORS, config))
    else:
        shutil.copyfile(source / files[0], target / GRAPH)
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)
    limits = (_MAX_TOKENS, length.get("max_seq_length"), config.get("max_position_embeddings"))
    manifest = {
        "format": _FORMAT,
        "pooling": "first" if pooling.get("pooling_mode_cls_token") else "mean",
        "tokens": min(filter(None, limits)),
    }
    digest = hashlib.sha256(json.dumps(manifest).encode())
    for file in (GRAPH, TOKENIZER):
        with (target / file).open("rb") as opened:
            digest.update(hashlib.file_digest(opened, "sha256").digest())
    (target / MANIFEST).write_text(json.dumps({**manifest, "tag": digest.hexdigest()[:12]}), encoding="utf-8")


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes()))

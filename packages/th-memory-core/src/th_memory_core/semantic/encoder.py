"""A prepared model: whether it can run, and the child process in which it turns texts into vectors.

Loading the tokenizer holds the interpreter's lock for about a second, which in a thread would stall the server. A child
can also be stopped at any moment, gives all of its memory back, and crashes alone. It ends when its input closes.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec

from th_memory_core.errors import ModelError
from th_memory_core.text.cleaning import sanitize

GRAPH, TOKENIZER, MANIFEST = "model.onnx", "tokenizer.json", "manifest.json"
TO_RUN = ("numpy", "onnxruntime", "tokenizers")
TO_PREPARE = (*TO_RUN, "huggingface_hub", "onnx", "safetensors")
SWITCH_ON_AGAIN = "run `th-memory semantic on`"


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


def obstacle(folder: str, tag: str) -> str | None:
    """Say why the model cannot be loaded and what to do, as far as that shows without trying."""
    files_are_there = tag_in(folder) == tag
    return lacking(TO_RUN) or (None if files_are_there else f"the model's files are missing; {SWITCH_ON_AGAIN}")


class Encoder:
    """Starts loading at once, and the first `embed` waits for that. It is safe to share between threads."""

    def __init__(self, folder: str) -> None:
        self._turn = threading.Lock()
        try:
            self._process = subprocess.Popen(
                # -P keeps the working directory, which is the user's project, off the module path.
                [sys.executable, "-P", "-m", "th_memory_core.semantic.worker", folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # onnxruntime reports usage to its maker unless this is set before it is imported.
                env={**os.environ, "ORT_DISABLE_TELEMETRY": "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"cannot start the model's process ({error.strerror}); {SWITCH_ON_AGAIN}") from error

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a vector of signed bytes for each text."""
        request = json.dumps([sanitize(text) for text in texts]).encode() + b"\n"
        with self._turn:
            assert self._process.stdin
            assert self._process.stdout
            reply = b""
            try:
                with suppress(OSError, ValueError):
                    self._process.stdin.write(request)
                    self._process.stdin.flush()
                    reply = self._process.stdout.readline()
            finally:
                # After an interruption, the unread reply would be taken for the next one.
                if not reply.endswith(b"\n"):
                    self._process.kill()
        if not reply.endswith(b"\n"):
            raise ModelError(f"the model failed to run; {SWITCH_ON_AGAIN}")
        return [bytes.fromhex(vector) for vector in reply.decode().split()]

    def wait_until_loaded(self) -> int:
        """Return the number of dimensions."""
        return len(self.embed(["ready"])[0])

    def close(self) -> None:
        self._process.kill()
        with self._turn, suppress(OSError), self._process:
            pass

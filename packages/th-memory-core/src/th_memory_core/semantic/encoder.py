"""Turning texts into vectors, in a child process.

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

from th_memory_core.errors import ModelError
from th_memory_core.semantic.model_config import SWITCH_ON_AGAIN
from th_memory_core.text.cleaning import sanitize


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

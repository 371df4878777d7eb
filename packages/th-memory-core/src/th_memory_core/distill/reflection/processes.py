"""Running a program with no shell, within limits of time and output."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from th_memory_core.errors import ReflectionError
from th_memory_core.system import programs
from th_memory_core.text.cleaning import one_line, sanitize

_MAX_OUTPUT_BYTES = 8 << 20
_POLL_S = 0.1


def run(argv: Sequence[str], text: str, *, folder: str, env: Mapping[str, str], timeout_s: float) -> str:
    """Return what it prints, given `text`. Raises ReflectionError, after ending all that it started."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    # Files, because a pipe would block us when it is full, or when a grandchild keeps it open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        given.write(text.encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                argv,
                cwd=folder,
                env={**os.environ, "PWD": folder, **env},
                stdin=given,
                stdout=output,
                stderr=log,
                start_new_session=True,
                creationflags=flags,
            )
        except OSError as error:
            raise ReflectionError(f"it could not be started ({error.strerror})") from error
        try:
            _wait(process, (output, log), timeout_s)
        finally:
            if process.poll() is None:
                programs.kill(process)
        reply = _text(output)
        if process.returncode:
            said = (_text(log).strip() or reply.strip()).rpartition("\n")[2]
            said = one_line(sanitize(said[:20_000]), 200)
            raise ReflectionError(f"it exited with code {process.returncode}", said)
        return reply


def _wait(process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], timeout_s: float) -> None:
    deadline = time.monotonic() + timeout_s
    while process.returncode is None:
        if time.monotonic() > deadline:
            raise ReflectionError(f"it did not answer within {timeout_s:g} s")
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_S)
        if any(os.fstat(file.fileno()).st_size > _MAX_OUTPUT_BYTES for file in outputs):
            raise ReflectionError(f"it printed more than {_MAX_OUTPUT_BYTES >> 20} MiB")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode("utf-8-sig", errors="replace")

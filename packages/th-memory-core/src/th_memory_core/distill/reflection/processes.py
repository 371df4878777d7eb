"""Running a program with no shell, within limits of time and output."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from th_memory_core.distill.reflection.launchers import ExitError
from th_memory_core.errors import ReflectionError
from th_memory_core.system import programs, watchdog
from th_memory_core.text.cleaning import one_line, sanitize

_MAX_OUTPUT_BYTES = 8 << 20
_POLL_S = 0.1
_FLAGS = 0
if sys.platform == "win32":
    _FLAGS = subprocess.CREATE_NO_WINDOW


def run(argv: Sequence[str], text: str, *, folder: str, env: Mapping[str, str], timeout_s: float) -> str:
    """Return what it prints, given `text`. Raises ReflectionError, after ending all that it started."""
    # Files, because a pipe would block us when it is full, or when a grandchild keeps it open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        given.write(text.encode())
        given.seek(0)
        with _watched(argv, folder, env, (given, output, log)) as process:
            _wait(process, (output, log), timeout_s)
        reply = _text(output)
        if process.returncode:
            # Some hosts repeat their input, which must not pass for their complaint.
            echoed = set(text.splitlines())
            lines = [line for line in f"{reply}\n{_text(log)}".splitlines() if line.strip() and line not in echoed]
            said = one_line(sanitize("".join(lines[-1:])[:20_000]), 200)
            raise ExitError(f"it exited with code {process.returncode}", said, "\n".join(lines))
        return reply


@contextmanager
def _watched(
    argv: Sequence[str], folder: str, env: Mapping[str, str], files: tuple[IO[bytes], IO[bytes], IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    """It ends, with its children, when the block does or when we do."""
    with ExitStack() as stack:
        try:
            guard = subprocess.Popen(
                [sys.executable, "-I", "-S", watchdog.__file__, folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
                creationflags=_FLAGS,
            )
            stack.enter_context(guard)
            stack.callback(_tell, guard, watchdog.DONE)
            process = subprocess.Popen(
                argv,
                cwd=folder,
                env={**env, "PWD": folder},
                stdin=files[0],
                stdout=files[1],
                stderr=files[2],
                start_new_session=True,
                creationflags=_FLAGS,
            )
        except OSError as error:
            raise ReflectionError(f"it could not be started ({error.strerror})") from error
        try:
            _tell(guard, str(process.pid))
            yield process
        finally:
            if process.poll() is None:
                programs.kill(process)


def _tell(guard: subprocess.Popen[bytes], word: str) -> None:
    with suppress(OSError):
        if guard.stdin:
            guard.stdin.write(word.encode())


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

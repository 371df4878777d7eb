"""One line on a terminal that shows, while work lasts, how far it has got."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from th_memory_core import progress

# With the time that a command takes to start, nothing stays silent for two seconds.
_QUIET_S = 1.0
_REDRAW_S = 0.2
_USUAL_WIDTH = 80
_drawing = threading.Lock()


@contextmanager
def shown() -> Iterator[None]:
    """The block must neither print nor ask. The line is gone when it ends."""
    if not _drawing.acquire(blocking=False):
        yield
        return
    ended = threading.Event()
    drawer = threading.Thread(target=_draw, args=(ended,), daemon=True)
    try:
        drawer.start()
        yield
    finally:
        ended.set()
        drawer.join()
        _drawing.release()


class Watched:
    """Stands for an object that never prints, and shows the line during each of its calls."""

    def __init__(self, target: object) -> None:
        self._target = target

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._target, name)
        return shown()(found) if callable(found) else found


def _draw(ended: threading.Event) -> None:
    """Only carriage returns and spaces are used, which every terminal knows."""
    started, drawn = time.monotonic(), 0
    with suppress(OSError):  # The terminal was closed.
        while not ended.wait(_REDRAW_S if drawn else _QUIET_S):
            if _is_in_foreground():
                width = (os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_WIDTH) - 1
                line = f"{progress.current() or 'Working'} ({time.monotonic() - started:.0f} s)".ljust(drawn)[:width]
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
                drawn = len(line)
        if drawn:
            print(f"\r{'':{drawn}}\r", end="", file=sys.stderr, flush=True)


def _is_in_foreground() -> bool:
    """A job in the background would draw over what the user types."""
    if sys.platform != "win32":
        with suppress(OSError):
            return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    return True

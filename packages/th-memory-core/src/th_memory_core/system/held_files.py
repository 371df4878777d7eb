"""Windows renames or deletes no file that a host, a virus scanner or a cloud drive has open, which is mostly brief."""

import sys
import time
from collections.abc import Callable

WAITS_S = (0.05, 0.15, 0.3, 0.5, 1.0) if sys.platform == "win32" else ()


def retry(change: Callable[..., None], *paths: object) -> None:
    """Call `os.replace` or `os.unlink`, and again for a while if it is refused."""
    for wait_s in WAITS_S:
        try:
            return change(*paths)
        except PermissionError:
            time.sleep(wait_s)
    return change(*paths)

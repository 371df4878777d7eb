"""Starting a job in a process that outlives the hook and ends by itself."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from th_memory_core import settings

# A usual store is upgraded in a fraction of this, and every host allows a hook more.
_UPGRADE_WAIT_S = 3
_UPGRADE_RETRY_S = 60
# Python warns when a child that still runs is dropped.
_children: list[subprocess.Popen[bytes]] = []


def upgrade(store_path: str) -> None:
    """Start the upgrade, unless a hook has just done so, and give it a moment to finish."""
    marker = settings.upgrade_marker(store_path)
    with suppress(OSError):
        if not os.path.exists(marker) or abs(time.time() - os.path.getmtime(marker)) > _UPGRADE_RETRY_S:
            with open(marker, "wb"):
                start("upgrade", store_path)
        deadline = min(os.path.getmtime(marker), time.time()) + _UPGRADE_WAIT_S
        while os.path.exists(marker) and time.time() < deadline:
            time.sleep(0.02)


def start(job: str, store_path: str) -> None:
    """`job` is one that `th_memory_core.__main__` knows."""
    if not os.path.exists(store_path):
        return
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # -P and the store's folder: the project's files must neither shadow our imports nor be held open.
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "th_memory_core", job, store_path],
        cwd=os.path.dirname(store_path),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    _children.append(child)

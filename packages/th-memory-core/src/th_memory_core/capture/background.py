"""Starting distill in a process that outlives the hook and ends by itself."""

import os
import subprocess
import sys


def start_detached(store_path: str) -> None:
    if not os.path.exists(store_path):
        return
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    # -P and the store's folder: the project's files must neither shadow our imports nor be held open.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "th_memory_core", store_path],
        cwd=os.path.dirname(store_path),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )

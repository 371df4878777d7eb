"""The library's facade. Every tool and command is one call to it, and `str()` of the result is the reply."""

import os
import time
from collections.abc import Callable
from typing import Self

from th_memory_core import settings
from th_memory_core.api.acting import ActingMethods
from th_memory_core.api.browsing import BrowsingMethods
from th_memory_core.api.forgetting import ForgettingMethods
from th_memory_core.api.learning import LearningMethods
from th_memory_core.api.maintenance import MaintenanceMethods
from th_memory_core.api.reading import ReadingMethods
from th_memory_core.api.reflection import ReflectionMethods
from th_memory_core.api.sync import SyncMethods
from th_memory_core.api.transfer import TransferMethods
from th_memory_core.calls.store_handle import StoreHandle


class Memory(
    ActingMethods,
    ForgettingMethods,
    ReadingMethods,
    BrowsingMethods,
    LearningMethods,
    ReflectionMethods,
    TransferMethods,
    MaintenanceMethods,
    SyncMethods,
):
    """One store, opened on first use. It is safe to share between threads.

    Reads see what is global, the current project, and any session or user that they name. Methods raise subclasses of
    `ThMemoryError`, and a call that is refused changes nothing.

    Args:
        path: The store. The default is MEMORY_DB_PATH, else the per-user data folder.
        directory: Decides the current project. The default is the working directory.
        clock: Returns seconds since the epoch.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        directory: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        store_path = settings.store_path(None if path is None else os.fspath(path))
        self._handle = StoreHandle(
            store_path, _working_directory() if directory is None else os.path.abspath(directory), clock
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _working_directory() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None

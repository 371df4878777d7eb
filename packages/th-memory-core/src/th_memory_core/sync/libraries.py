"""The two libraries that only sync needs. They are not installed on Windows on Arm, for which they have no wheels."""

from th_memory_core.errors import SyncError

try:
    import pycrdt
    import pyrage
except ModuleNotFoundError as error:
    raise SyncError(
        f"sync needs {error.name}, which has no build for Windows on Arm; "
        "install th-memory with an x64 Python, and add pycrdt and pyrage to its environment"
    ) from None

__all__ = ["pycrdt", "pyrage"]

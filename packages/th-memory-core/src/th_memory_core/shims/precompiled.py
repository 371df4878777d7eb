"""One file of what the hook would otherwise find, read or compile anew for every event: modules and patterns.

It lies in `__pycache__` and is trusted as the bytecode there is. Deleting it, or being unable to write it, costs time
and nothing else. A process that does not call `start` never touches it.
"""

import marshal
import os
import sys

# Bytecode and patterns are compiled for one build of Python. A new installation starts afresh.
_OWNER = f"{sys.version} {os.stat(__file__).st_ctime_ns}"
_LENGTH_BYTES = 4
_UNREADABLE = (OSError, EOFError, ValueError, TypeError, MemoryError)


class Cache:
    """An index, and then values that are read one at a time, since an event needs only some of them."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.is_writable = not sys.dont_write_bytecode and os.access(os.path.dirname(path), os.W_OK)
        self._places: dict[str, tuple[int, int]] = {}
        self._added: dict[str, bytes] = {}
        self._file = None
        try:
            self._file = open(path, "rb", buffering=0)  # noqa: SIM115 - open until `save`
            length = int.from_bytes(self._file.read(_LENGTH_BYTES))
            self._start = _LENGTH_BYTES + length
            owner, places = marshal.loads(self._file.read(length))
        except _UNREADABLE:
            return
        if owner == _OWNER:
            self._places = places

    def get(self, key: str) -> object:
        """Return None if there is no such value, or it cannot be read."""
        try:
            return marshal.loads(self._read(key))
        except (KeyError, *_UNREADABLE):
            return None

    def put(self, key: str, value: tuple[object, ...]) -> None:
        if self.is_writable:
            self._added[key] = marshal.dumps(value)  # type: ignore[arg-type]

    def save(self) -> None:
        """Replace the file whole, if anything was added. Of several hooks at once, the last wins."""
        if not self._added:
            return
        values = {key: self._read(key) for key in self._places} | self._added
        if self._file:
            self._file.close()  # Windows replaces no open file.
        places, offset = {}, 0
        for key, value in values.items():
            places[key] = offset, len(value)
            offset += len(value)
        index = marshal.dumps((_OWNER, places))
        draft = f"{self._path}.{os.getpid()}"
        try:
            with open(draft, "wb") as file:
                file.writelines((len(index).to_bytes(_LENGTH_BYTES), index, *values.values()))
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, self._path)
        except OSError:
            if os.path.exists(draft):
                os.unlink(draft)

    def _read(self, key: str) -> bytes:
        offset, length = self._places[key]
        assert self._file
        self._file.seek(self._start + offset)
        return self._file.read(length)


active: Cache | None = None


def start() -> Cache:
    global active
    # Named after this module's own bytecode, which follows the interpreter, `-O` and PYTHONPYCACHEPREFIX.
    active = Cache(f"{(__spec__.cached or __file__).removesuffix('.pyc')}.cache")
    return active

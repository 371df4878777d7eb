"""A folder that something else mirrors. Each machine writes only in a subfolder of its own."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from th_memory_core.errors import SyncError
from th_memory_core.sync import files
from th_memory_core.sync.encryption import MAX_FILE_BYTES
from th_memory_core.sync.layout import FILE_NAMES, MACHINE_ID, Stamps

_PREFIX = "th-memory-"


class FolderTarget:
    def __init__(self, path: str) -> None:
        self._path = path

    def fetch(self) -> dict[str, Stamps]:
        with self._reaching("read"), os.scandir(self._path) as entries:
            folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
            machines = [name.removeprefix(_PREFIX) for name in folders if name.startswith(_PREFIX)]
            return {machine: self._stamps(machine) for machine in machines if MACHINE_ID.fullmatch(machine)}

    def read(self, machine: str, name: str) -> bytes:
        with suppress(OSError), open(os.path.join(self._folder(machine), name), "rb") as file:
            if (size := os.fstat(file.fileno()).st_size) <= MAX_FILE_BYTES:
                return file.read(size)
        return b""

    def publish(self, machine: str, sealed: Iterable[tuple[str, bytes]]) -> Stamps:
        folder = self._folder(machine)
        with self._reaching("write to"):
            if os.path.islink(folder):
                os.unlink(folder)
            with suppress(FileExistsError):
                os.mkdir(folder, 0o700)
            for name, data in sealed:
                files.write(os.path.join(folder, name), data)
            return self._stamps(machine)

    def remove(self, machine: str) -> None:
        with self._reaching("write to"):
            shutil.rmtree(self._folder(machine))

    def _folder(self, machine: str) -> str:
        return os.path.join(self._path, _PREFIX + machine)

    def _stamps(self, machine: str) -> Stamps:
        stamps = {}
        with os.scandir(self._folder(machine)) as entries:
            for entry in entries:
                # The mirror may be replacing it.
                with suppress(FileNotFoundError):
                    if entry.name in FILE_NAMES and entry.is_file(follow_symlinks=False):
                        status = entry.stat()
                        stamps[entry.name] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return stamps

    @contextmanager
    def _reaching(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SyncError(
                f"cannot {action} {self._path} ({error.strerror}); check that it is mounted, writable and not full"
            ) from error

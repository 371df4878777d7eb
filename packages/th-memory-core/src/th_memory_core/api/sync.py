"""The methods of `Memory` for keeping several machines in step."""

import os

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.sync.results import Synced, SyncStatus
from th_memory_core.system import sync_folder


class SyncMethods(Facade):
    @validated
    def sync_init(self, target: a.AnyPath, *, key: a.Query | None = None) -> Synced:
        """Switch sync on, and run it once. `target` is a mirrored folder or a git remote.

        The first machine makes the key. The others give as `key` what `sync_key` returns there.
        """
        from th_memory_core.sync import control

        return control.init(self._handle.drain_spool(), os.fspath(target), key)

    @validated
    def sync(self) -> Synced:
        """Send and receive. Raises `SyncError` if the target cannot be reached; other trouble is in the result."""
        from th_memory_core.sync import control

        return control.run(self._handle.drain_spool())

    @validated
    def sync_key(self) -> str:
        """Return the key, which opens everything in the target."""
        from th_memory_core.sync import control

        return control.key_of(self._handle.store)

    @validated
    def sync_status(self) -> SyncStatus:
        """Return the machines and any trouble, as of the last run."""
        if not sync_folder.is_on(self._handle.store.path):
            return SyncStatus(on=False)
        from th_memory_core.sync import control

        return control.status(self._handle.store)

    @validated
    def sync_remove(self, machine: a.Key) -> SyncStatus:
        """Delete the files of a machine that no longer syncs from the target. Its memories stay."""
        from th_memory_core.sync import control

        return control.remove(self._handle.store, machine)

    @validated
    def sync_off(self) -> SyncStatus:
        """Stop syncing. The memories, the key and the target stay as they are."""
        from th_memory_core.sync import control

        return control.off(self._handle.store)

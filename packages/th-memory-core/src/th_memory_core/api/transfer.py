"""The methods of `Memory` for export and import."""

import os

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.transfer.report import Exported, ImportReport


class TransferMethods(Facade):
    @validated
    def export(self, *, filename: a.FileName | None = None, include_interactions: bool = False) -> Exported:
        """Write everything, of all scopes, to a JSON file in `exports/` beside the store."""
        from th_memory_core.transfer.exporting import export

        return export(self._handle.drain_spool(), filename=filename, include_interactions=include_interactions)

    @validated
    def import_export(
        self,
        *,
        file: a.FilePath | None = None,
        json: a.InlineJson | None = None,
        apply: bool = False,
        trusted: bool = False,
        user_id: a.OwnerId = None,
    ) -> ImportReport:
        """Import JSON text, or a file inside `exports/`. Safe to offer to an agent. A dry run by default."""
        from th_memory_core.transfer.importing import import_confined

        return import_confined(self._handle.store, file=file, text=json, apply=apply, trusted=trusted, user_id=user_id)

    @validated
    def import_file(
        self, file: a.AnyPath, *, apply: bool = False, trusted: bool = True, user_id: a.OwnerId = None
    ) -> ImportReport:
        """Import an export, or a database of the Node version, from any path. A dry run by default."""
        from th_memory_core.transfer.importing import import_file

        return import_file(self._handle.store, os.fspath(file), apply=apply, trusted=trusted, user_id=user_id)

"""The methods of `Memory` for export and import."""

import os
from collections.abc import Sequence

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.transfer.report import Exported, ImportReport


class TransferMethods(Facade):
    @validated
    def export(
        self, *, filename: a.FileName | None = None, include_interactions: bool = False, project_id: a.OwnerId = None
    ) -> Exported:
        """Write everything, or one project and nothing personal, to a JSON file in `exports/` beside the store."""
        from th_memory_core.transfer.exporter import export

        store, project_id = self._handle.drain_spool(), project_id and self._handle.project(project_id)
        return export(store, filename=filename, include_interactions=include_interactions, project_id=project_id)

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
        from th_memory_core.transfer.importer import import_confined

        return import_confined(self._handle.store, file=file, text=json, apply=apply, trusted=trusted, user_id=user_id)

    @validated
    def import_file(
        self, file: a.AnyPath, *, apply: bool = False, trusted: bool = True, user_id: a.OwnerId = None
    ) -> ImportReport:
        """Import an export, a Markdown file of rules, or a database of the Node version. A dry run by default."""
        from th_memory_core.files import rule_import
        from th_memory_core.transfer import importer

        store, path = self._handle.store, os.path.expanduser(file)
        if rules := rule_import.read(path, self._handle.working_tree()):
            scope_key = ScopeKey(project_id=self._handle.current_project(), user_id=user_id)
            return rule_import.import_rules(store, rules, scope_key, apply=apply, trusted=trusted)
        return importer.import_file(store, path, apply=apply, trusted=trusted, user_id=user_id)

    def import_host_memory(
        self,
        host: str,
        folder: str,
        files: Sequence[str],
        *,
        directory: str | None,
        heading: str = "",
        apply: bool = False,
    ) -> ImportReport:
        """Follow the notes that `host` keeps in `folder`, whose Markdown `files` are given. A dry run by default.

        They belong to the project at `directory`, or hold everywhere if that is None. `heading` takes one section only.
        """
        from th_memory_core.files.host_memory import import_folder

        with self._handle.lock:
            return import_folder(self._handle.store, host, folder, files, directory, heading, apply=apply)

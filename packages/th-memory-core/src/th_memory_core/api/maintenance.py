"""The methods of `Memory` for backups, health and the optional model."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.erasure import old_secrets
from th_memory_core.errors import StoreError
from th_memory_core.maintenance import backups, health
from th_memory_core.semantic import controls
from th_memory_core.system import sync_folder


class MaintenanceMethods(Facade):
    def semantic(
        self,
        action: Literal["on", "off", "status"] = "status",
        *,
        model: str | os.PathLike[str] | None = None,
        progress: Callable[[str], None] = lambda line: None,
    ) -> controls.SemanticStatus:
        """Switch search by meaning on or off, for every process that uses this store, and return how it stands.

        `on` fetches `model`, a name on Hugging Face or a folder, and returns once every memory is indexed.
        """
        with self._handle.lock:
            if action != "status":
                self._handle.semantic.close()
            return controls.switch(self._handle.store, action, None if model is None else os.fspath(model), progress)

    def load_model_in_background(self) -> None:
        """For a long-lived process: search by words while the model loads, instead of waiting for it on first use."""
        with self._handle.lock:
            self._handle.semantic.use_background(self._handle.path)

    @validated
    def backup(self) -> backups.Backup:
        """Write a consistent copy of the store into `backups/` beside it."""
        return backups.back_up(self._handle.drain_spool())

    @validated
    def restore(self, file: a.AnyPath) -> backups.Restored:
        """Put a backup in place, even of a damaged store, and keep what it replaces."""
        self.close()
        path = self._handle.path
        with ExitStack() as stack:
            if sync_folder.is_on(path):
                from th_memory_core.sync.pairing import Pairing

                # A sync that went on across the restore would take the old rows for up to date.
                stack.enter_context(Pairing(path).locked())
            return backups.restore(path, os.fspath(file), clock=self._handle.clock)

    @validated
    def scrub(self, *, apply: bool = False) -> old_secrets.Scrubbed:
        """Mask secrets in old rows by today's rules. A dry run by default."""
        return old_secrets.scrub(self._handle.drain_spool(), apply=apply)

    @validated
    def health(self, *, repair: bool = False) -> health.Health:
        """Check the store, and report on hooks and sync. `repair` rebuilds the search index. Damage is not raised."""
        try:
            found = health.check(self._handle.store, repair=repair)
            if found.faults:
                return found
            found = found.replace(warnings=(*found.warnings, *self._outdated_rule_files()))
            if not sync_folder.is_on(found.path):
                return found
            from th_memory_core.sync import control

            faults, warnings = control.findings(self._handle.store)
            return found.replace(faults=faults, warnings=found.warnings + warnings)
        except StoreError as error:
            return health.unusable(self._handle.path, error)

    def _outdated_rule_files(self) -> list[str]:
        from th_memory_core.files import rule_import

        project_id, tree = self._handle.current_project(), self._handle.working_tree()
        with self._handle.reading() as store:
            return rule_import.outdated(store, project_id, tree)

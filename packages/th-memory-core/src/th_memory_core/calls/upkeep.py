"""`restore` and `health`, which must work on a damaged store, and which concern sync and rule files as well."""

from contextlib import ExitStack

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.errors import StoreError
from th_memory_core.maintenance import backups, health
from th_memory_core.system import sync_folder


def restore(handle: StoreHandle, file: str) -> backups.Restored:
    handle.close()
    with ExitStack() as stack:
        if sync_folder.is_on(handle.path):
            from th_memory_core.sync.pairing import Pairing

            # A sync that went on across the restore would take the old rows for up to date.
            stack.enter_context(Pairing(handle.path).locked())
        return backups.restore(handle.path, file, clock=handle.clock)


def check(handle: StoreHandle, *, repair: bool) -> health.Health:
    try:
        found = health.check(handle.store, repair=repair)
        if found.faults:
            return found
        found = found.replace(warnings=(*found.warnings, *_outdated_rule_files(handle)))
        if not sync_folder.is_on(found.path):
            return found
        from th_memory_core.sync import control

        faults, warnings = control.findings(handle.store)
        return found.replace(faults=faults, warnings=found.warnings + warnings)
    except StoreError as error:
        return health.unusable(handle.path, error)


def _outdated_rule_files(handle: StoreHandle) -> list[str]:
    from th_memory_core.files import rule_import

    project_id, tree = handle.current_project(), handle.working_tree()
    with handle.reading() as store:
        return rule_import.outdated(store, project_id, tree)

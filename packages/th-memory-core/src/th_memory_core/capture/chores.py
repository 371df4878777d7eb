"""What a hook does on the side: repairing a host's settings once for each version, following files, and jobs."""

from __future__ import annotations

import time
from contextlib import suppress

from th_memory_core import times
from th_memory_core.errors import StoreError
from th_memory_core.files import changes
from th_memory_core.history import interactions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext, Repair


def run_once(hook: HookContext, repair: Repair) -> None:
    """If the store is busy, a later conversation does it."""
    if not (store := hook.store):
        return
    done_for = f"repaired_{hook.host}"
    with store.reading():
        if store.option(done_for) == repair.version:
            return
    with suppress(StoreError):
        with store.writing():
            if store.option(done_for) == repair.version:
                return
            store.set_option(done_for, repair.version)
        if lines := repair.run(hook.store_path):
            from th_memory_core.history import notices

            notices.leave(store, lines)


def follow_files(hook: HookContext, *, discover: bool = True) -> None:
    """Call it after the recorder, which notes a new id of the project."""
    if hook.store:
        changes.refresh(hook.store, hook.place.replace(started_in=hook.started_in), discover=discover)


def sync_if_on(store_path: str) -> None:
    from th_memory_core.system import sync_folder

    if sync_folder.is_on(store_path):
        from th_memory_core.capture import jobs

        jobs.start("sync", store_path)


def distill_if_overdue(hook: HookContext) -> None:
    """Some hosts never send an end event, and their logs must be pruned too."""
    if not hook.store:
        return
    with hook.store.reading():
        since = hook.store.option("distilled_at") or interactions.earliest_time(hook.store)
    if since and since < times.stamp(time.time() - times.DAY_S):
        from th_memory_core.capture import jobs

        jobs.start("distill", hook.store_path)

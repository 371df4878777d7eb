"""Having a host's settings repaired once for each version, and keeping what the user must be told of that."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core.errors import StoreError
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from th_memory_core.capture.hook_context import HookContext

_NOTICE = "repair_notice"


class Repair(Struct):
    version: str
    run: Callable[[str], str]
    """From the store's path to the lines for the user."""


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
            with store.writing():
                store.set_option(_NOTICE, "\n".join(filter(None, (store.option(_NOTICE), lines))))


def take_notice(hook: HookContext) -> str:
    """Return it once, in any host: some can show nothing."""
    if not (store := hook.store):
        return ""
    with store.reading():
        is_waiting = store.option(_NOTICE)
    if is_waiting:
        with suppress(StoreError), store.writing():
            notice = store.option(_NOTICE)
            store.set_option(_NOTICE, None)
            return notice or ""
    return ""

"""`python -m th_memory_core JOB STORE`: what a hook starts detached. The hooks package does not depend on the CLI."""

import os
import sys
from contextlib import closing, suppress

from th_memory_core import debug_log, hook, settings
from th_memory_core.errors import SyncError


def upgrade(store_path: str) -> None:
    from th_memory_core.calls import masking
    from th_memory_core.history import notices
    from th_memory_core.startup.opening import open_store

    with closing(open_store(store_path)) as store:
        for notice in masking.mask_if_owed(store):
            notices.leave(store, notice)
    with suppress(OSError):
        os.unlink(settings.upgrade_marker(store_path))


def distill(store_path: str) -> object:
    from th_memory_core.memory import Memory

    with Memory(store_path) as memory:
        return memory.distill()


def sync(store_path: str) -> object:
    from th_memory_core.memory import Memory

    with Memory(store_path) as memory:
        return memory.sync()


if __name__ == "__main__":
    job, path = sys.argv[1:]
    try:
        with debug_log.entry("job", path, job=job) as entry:
            entry.note(result={"upgrade": upgrade, "distill": distill, "sync": sync}[job](path))
    except SyncError:  # Sync keeps its own failures for `doctor`, until a later run succeeds.
        pass
    except Exception as error:
        hook.note_problem(job, debug_log.problem(error), store_path=path)
        sys.exit(1)

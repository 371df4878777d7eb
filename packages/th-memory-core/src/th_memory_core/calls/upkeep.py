"""Calls that concern more than the store's own file: its backups, sync and rule files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from th_memory_core.calls import sync_copies
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.erasure import asking_turns, excluded_projects, requests
from th_memory_core.erasure.deletion import Forgotten
from th_memory_core.errors import ChangedError, NotFoundError, StoreError
from th_memory_core.history import private_sessions
from th_memory_core.history.marks import Marks
from th_memory_core.lifecycle import announcements
from th_memory_core.maintenance import automatic_backups, backups, health
from th_memory_core.progress import Stage
from th_memory_core.schema import vacuum
from th_memory_core.schema.store import Store
from th_memory_core.system import sync_folder
from th_memory_core.text.cleaning import one_line


def forget(handle: StoreHandle, request: str, erase: Callable[[Store], Forgotten], *, apply: bool) -> Forgotten:
    """Run one of the `forget_` functions in a transaction, and wipe the files. `request` names what it was given."""
    store = handle.store
    caller = asking_turns.Caller(handle.current_project(), handle.conversation, is_agent=handle.is_server)
    try:
        with Stage("Finding what to erase"), handle.writing():
            if not apply:
                with store.dry_run():
                    return erase(store).replace(applied=False)
            guards = announcements.known_guards(store)
            forgotten = asking_turns.sealing(store, caller, lambda: erase(store))
            vacuum.note_request(store, request)
        for memory_id in set(guards).intersection(forgotten.memories):
            Marks(store.path).add("forgotten", memory_id)
    except NotFoundError as error:
        if not vacuum.is_owed_for(store, request):
            raise NotFoundError(f"{error}{automatic_backups.hint(store)}") from None
        # The same request was committed before, and interrupted before it wiped the file.
        forgotten = Forgotten(subject=f"what was left of {one_line(request)}", applied=apply)
    if not apply:
        return forgotten
    # The backups come first, since the request can be repeated only until the store is wiped.
    forgotten = forgotten.replace(copies=forgotten.copies + automatic_backups.scrub(store))
    return requests.finish(store, sync_copies.after_forget(store, forgotten))


def limited(erase: Callable[[Store], Forgotten], at_most: Sequence[int] | None) -> Callable[[Store], Forgotten]:
    """The log does not count: an agent at work adds to it faster than a person can read a preview."""

    def checked(store: Store) -> Forgotten:
        forgotten = erase(store)
        if at_most is None or {*forgotten.memories, *forgotten.exchanges, *forgotten.shortened} <= {*at_most}:
            return forgotten
        raise ChangedError("more would go than the preview showed, so nothing was forgotten")

    return checked


def forget_conversation(
    handle: StoreHandle, session_id: str, at_most: Sequence[int] | None, *, apply: bool
) -> Forgotten:
    """It may still be going on, and its agent knows all that was said."""
    erase = limited(partial(requests.forget_conversation, session_id=session_id), at_most)
    forgotten = forget(handle, f"conversation {session_id}", erase, apply=apply)
    if apply:
        with suppress(OSError):
            private_sessions.mark(handle.path, session_id)
    return forgotten


def exclude(handle: StoreHandle, project_id: str | None, *, undo: bool) -> excluded_projects.Exclusion:
    project_id = handle.project(project_id)
    with handle.writing() as store:
        exclusion = excluded_projects.exclude(store, project_id, undo=undo)
    automatic_backups.scrub(store)
    return exclusion


@contextmanager
def syncing(handle: StoreHandle) -> Iterator[Store]:
    """A sync may bring a forget, even one that then fails."""
    store = handle.drain_spool()
    try:
        yield store
    finally:
        automatic_backups.scrub_if_owed(store)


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
        found = found.replace(warnings=(*found.warnings, *_of_followed_files(handle)))
        found = health.with_rule_files(found, handle.working_tree())
        if not sync_folder.is_on(found.path):
            return found
        from th_memory_core.sync import control

        faults, warnings = control.findings(handle.store)
        return found.replace(faults=faults, warnings=found.warnings + warnings)
    except StoreError as error:
        return health.unusable(handle.path, error)


def _of_followed_files(handle: StoreHandle) -> list[str]:
    from th_memory_core.files import following

    read_filter, place = handle.read_filter(), handle.place()
    with handle.reading() as store:
        return following.warnings(store, place, read_filter)

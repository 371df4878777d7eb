"""What the user can ask of sync: to start, run, show itself, drop a machine, and stop."""

import os
from contextlib import suppress

from th_memory_core import times
from th_memory_core.errors import InvalidInputError, NotFoundError, SyncError
from th_memory_core.schema import tombstones, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.sync import files, ledger, rounds
from th_memory_core.sync.encryption import DamagedError, Key, NewerFormatError, OtherKeyError
from th_memory_core.sync.layout import Target
from th_memory_core.sync.pairing import Pairing, checked_address, is_git, shown
from th_memory_core.sync.results import Synced, SyncMachine, SyncStatus
from th_memory_core.system import sync_folder
from th_memory_core.text.cleaning import one_line

# A mirror catches up within hours, and hooks sync with every conversation.
_INCOMPLETE_DAYS = 1
_UNSENT_DAYS = 7


def init(store: Store, given: str, key_text: str | None) -> Synced:
    """Switch sync on and run it once. Nothing changes unless the target can be reached and the key fits it."""
    address, pairing = checked_address(given, store.path), Pairing(store.path)
    key = pairing.key() if key_text is None else Key.parse(key_text)
    with pairing.locked():
        if not is_git(address):
            os.makedirs(address, mode=0o700, exist_ok=True)
        made_key = key is None
        key = key or Key.generate()
        _refuse_other_key(pairing.target(address), key, given=key_text is not None)
        if not pairing.address():
            with store.writing():
                tombstones.drop_for_stored(store)
        pairing.switch_on(address, key)
        return rounds.run(store, pairing).replace(made_key=made_key)


def run(store: Store) -> Synced:
    pairing = Pairing(store.path)
    pairing.required_address()
    with pairing.locked():
        return rounds.run(store, pairing)


def key_of(store: Store) -> str:
    return Pairing(store.path).required_key().reveal()


def status(store: Store) -> SyncStatus:
    pairing = Pairing(store.path)
    if not (address := pairing.address()):
        return SyncStatus(on=False)
    state = pairing.state()
    with store.reading():
        unsent = bool(store.value("SELECT 1 FROM sync_outbox LIMIT 1"))
    machines = (
        SyncMachine(id=machine, name=name or None, heard_at=at or None, is_this=machine == state.machine)
        for machine, (name, at) in state.machines.items()
    )
    return SyncStatus(
        on=True,
        target=shown(address),
        synced_at=state.synced_at,
        unsent=unsent,
        machines=tuple(sorted(machines, key=lambda machine: (not machine.is_this, machine.id))),
        incomplete=tuple(state.incomplete),
        problems=tuple(state.problems),
    )


def findings(store: Store) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the faults and the warnings for `doctor`."""
    found, since = status(store), Pairing(store.path).state().incomplete_since
    faults, warnings = list(found.problems), list(found.incomplete)
    if since and since < times.stamp(store.clock() - _INCOMPLETE_DAYS * times.DAY_S):
        faults, warnings = faults + warnings, []
    overdue = (found.synced_at or "") < times.stamp(store.clock() - _UNSENT_DAYS * times.DAY_S)
    if found.on and overdue and not faults:
        last = f"since {found.synced_at[:10]}" if found.synced_at else "yet"
        (faults if found.unsent else warnings).append(f"no run has finished {last}; run `th-memory sync`")
    return tuple(f"sync: {fault}" for fault in faults), tuple(f"sync: {warning}" for warning in warnings)


def remove(store: Store, machine: str) -> SyncStatus:
    """Delete a machine's files from the target, once all that can be read of them is in this machine's own."""
    pairing = Pairing(store.path)
    address = pairing.required_address()
    with pairing.locked():
        rounds.run(store, pairing)
        state = pairing.state()
        if machine not in state.machines:
            raise NotFoundError(f"machine {one_line(machine, 40)} not found; `th-memory sync status` shows the ids")
        if machine == state.machine:
            raise InvalidInputError("that is this machine; run `th-memory sync off` here, and remove it from another")
        target = pairing.target(address)
        target.fetch()
        target.remove(machine)
        rounds.run(store, pairing)
    return status(store)


def off(store: Store) -> SyncStatus:
    """The key and the machine's id stay, so that `init` can take up the same target again."""
    pairing = Pairing(store.path)
    with pairing.locked():
        with suppress(FileNotFoundError):
            os.unlink(sync_folder.target_file(store.path))
        with store.writing():
            ledger.stop(store)
        files.remove_folder(pairing.git_cache)
    vacuum.run_if_pending(store)
    return SyncStatus(on=False)


def _refuse_other_key(target: Target, key: Key, *, given: bool) -> None:
    """One file that opens shows that the key fits. Files that are only damaged show nothing."""
    is_taken = False
    for machine, stamps in rounds.listing_of(target).items():
        for name in sorted(stamps, reverse=True)[:3]:
            try:
                key.open(name, target.read(machine, name))
            except NewerFormatError:
                return
            except DamagedError as error:
                is_taken |= isinstance(error, OtherKeyError) or not given
            else:
                return
    if is_taken:
        cause = "that key does not open the target" if given else "the target already holds a machine's memories"
        raise SyncError(
            f"{cause}; give as --key-file what `th-memory sync key` prints on a machine that uses it, "
            "or start anew with an empty target"
        )

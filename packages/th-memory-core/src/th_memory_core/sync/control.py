"""What the user can ask of sync: to start, run, show itself, drop a machine, and stop."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace

from th_memory_core import times
from th_memory_core.errors import InvalidInputError, NotFoundError, SyncError, ThMemoryError
from th_memory_core.progress import Stage
from th_memory_core.schema import tombstones, vacuum
from th_memory_core.schema.store import Store
from th_memory_core.sync import files, ledger, leftovers
from th_memory_core.sync.encryption import DamagedError, Key, NewerFormatError, OtherKeyError
from th_memory_core.sync.layout import MAX_MACHINES, Stamps, Target
from th_memory_core.sync.pairing import Pairing, State, checked_address, is_git, mount_point_of, shown
from th_memory_core.sync.results import Synced, SyncMachine, SyncStatus
from th_memory_core.sync.rounds import Round
from th_memory_core.system import sync_folder
from th_memory_core.text.cleaning import one_line

# A mirror catches up within hours, and hooks sync with every conversation.
_INCOMPLETE_DAYS = 1
_UNSENT_DAYS = 7
_COUNTED = ("added", "changed", "forgotten", "links", "duplicates", "conflicts", "sent", "sent_bytes", "sent_files")


def init(store: Store, given: str, key_text: str | None) -> Synced:
    """Sync with a target once, and only if that works make it the target."""
    address, pairing = checked_address(given, store.path), Pairing(store.path)
    given_key = None if key_text is None else Key.parse(key_text)
    with pairing.locked():
        old, old_key = pairing.own_state(), pairing.key()
        key = given_key or old_key or Key.generate()
        if not is_git(address):
            _refuse_unmounted(address, old)
            os.makedirs(address, mode=0o700, exist_ok=True)
        target = pairing.target(address)
        listing = _fetch(target)
        _refuse_too_many(listing)
        _refuse_other_key(target, listing, key, given=given_key is not None)
        if not old_key:
            # Files that a failed run has sent must still open at the next try.
            pairing.save_key(key)
            old.fingerprint = old.fingerprint if pairing.address() else key.fingerprint
        if not pairing.address():
            with store.writing():
                tombstones.drop_for_stored(store)
        state = _state_for(address, old, pairing.address())
        state.fingerprint = key.fingerprint

        def save() -> None:
            pairing.save(replace(old, machine=state.machine, serial=state.serial, former=state.former))

        current = Round(store, target, key, state, save)
        with _under_key(store, old_key or key, key):
            current.run(listing)
            synced = _conclude(current, address)
            pairing.switch_on(address, key, state)
        vacuum.run_if_pending(store)
        return synced.replace(made_key=not (given_key or (old_key and old.synced_at)))


def run(store: Store) -> Synced:
    pairing = Pairing(store.path)
    pairing.required_address()
    with _round(store, pairing) as (current, listing):
        _refuse_too_many(listing)
        current.run(listing)
        return _conclude(current, pairing.required_address())


def key_of(store: Store) -> str:
    return Pairing(store.path).required_key().reveal()


def status(store: Store) -> SyncStatus:
    pairing = Pairing(store.path)
    if not (address := pairing.address()):
        return SyncStatus(on=False)
    state = pairing.state()
    with store.reading():
        unsent = bool(state.recorded or store.value("SELECT 1 FROM sync_outbox LIMIT 1"))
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
        behind=leftovers.behind(state),
    )


def findings(store: Store) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the faults and the warnings for `doctor`."""
    pairing = Pairing(store.path)
    found, state, address = status(store), pairing.state(), pairing.address()
    faults, warnings = list(found.problems), list(found.incomplete)
    if address and not (faults or is_git(address)):
        try:
            _refuse_emptied(pairing.target(address).fetch(), state, address)
        except SyncError as error:
            faults.append(str(error))
    if (since := state.incomplete_since) and since < times.stamp(store.clock() - _INCOMPLETE_DAYS * times.DAY_S):
        faults, warnings = faults + warnings, []
    overdue = (found.synced_at or "") < times.stamp(store.clock() - _UNSENT_DAYS * times.DAY_S)
    if found.on and overdue and not faults:
        last = f"since {found.synced_at[:10]}" if found.synced_at else "yet"
        (faults if found.unsent else warnings).append(f"no run has finished {last}; run `th-memory sync`")
    warnings += found.behind
    return tuple(f"sync: {fault}" for fault in faults), tuple(f"sync: {warning}" for warning in warnings)


def remove(store: Store, machine: str, *, force: bool) -> SyncStatus:
    """Delete a machine's files from the target, once all of them are in this machine's own."""
    pairing = Pairing(store.path)
    address = pairing.required_address()
    with _round(store, pairing) as (current, listing):
        current.run(listing)
        is_other = machine in current.state.machines and machine != current.state.machine
        if is_removed := is_other and (force or current.is_merged(machine)):
            current.remove(machine)
        _conclude(current, address)
    if machine == current.state.machine:
        raise InvalidInputError("that is this machine; run `th-memory sync off` here, and remove it from another")
    if is_other and not is_removed:
        raise SyncError(
            f"machine {machine} has files that have not arrived in full or cannot be read here, so nothing was "
            "removed; try again once `th-memory sync` has no warning about it, or give them up with --force"
        )
    # The run itself removes an earlier id of this machine.
    if not (is_removed or listing.get(machine)):
        raise NotFoundError(f"machine {one_line(machine, 40)} not found; `th-memory sync status` shows the ids")
    return status(store)


def off(store: Store) -> SyncStatus:
    """The key, the machine's id and the ledger stay, so that `init` can take up the same target again."""
    pairing = Pairing(store.path)
    with pairing.locked():
        if address := pairing.address():
            state = pairing.state()
            pairing.save(replace(state, left_targets=[*state.left_targets, shown(address)]))
            os.unlink(sync_folder.target_file(store.path))
        with store.writing():
            if ledger.has_unread(store):
                ledger.stop(store)
        files.remove_folder(pairing.git_cache)
    vacuum.run_if_pending(store)
    return SyncStatus(on=False)


@contextmanager
def _round(store: Store, pairing: Pairing) -> Iterator[tuple[Round, dict[str, Stamps]]]:
    """Take the lock and list the target. The outcome is kept for `sync status` and `doctor`, whatever it is."""
    with pairing.locked():
        address, state = pairing.required_address(), pairing.own_state()
        try:
            target, key = pairing.target(address), pairing.required_key()
            listing = _fetch(target)
            _refuse_emptied(listing, state, address)
            # So that `sync status` has the ids to remove, even if there are too many machines to run.
            state.machines = {each: state.machines.get(each, ["", ""]) for each in listing if listing[each]}
            yield Round(store, target, key, state, lambda: pairing.save(state)), listing
        except Exception as error:
            cause = str(error) if isinstance(error, ThMemoryError) else f"{type(error).__name__}; run `th-memory sync`"
            state.problems = [f"the last sync failed: {cause}"]
            raise
        finally:
            pairing.save(state)
            vacuum.run_if_pending(store)


def _fetch(target: Target) -> dict[str, Stamps]:
    with Stage("Reading the target"):
        return target.fetch()


def _conclude(current: Round, address: str) -> Synced:
    state = current.state
    current.target.uncache(state.behind)
    state.protected = sorted({*state.protected, *current.target.protected})
    state.mount_point = "" if is_git(address) else mount_point_of(address)
    current.counts["sent"] += state.recorded
    state.synced_at, state.recorded = current.store.now(), 0
    state.problems, state.incomplete = list(current.problems.values()), current.incomplete()
    state.incomplete_since = (state.incomplete_since or state.synced_at) if state.incomplete else None
    return Synced(
        target=shown(address),
        incomplete=tuple(state.incomplete),
        problems=tuple(state.problems),
        made_key=False,
        behind=leftovers.behind(state),
        **{name: current.counts[name] for name in _COUNTED},
    )


def _state_for(address: str, old: State, old_address: str | None) -> State:
    left = [*old.left_targets, *([shown(old_address)] if old_address else [])]
    state = replace(deepcopy(old), left_targets=[each for each in dict.fromkeys(left) if each != shown(address)])
    state.incomplete_since = None
    return state if left[-1:] == [shown(address)] else replace(state, protected=[])


@contextmanager
def _under_key(store: Store, old: Key, new: Key) -> Iterator[None]:
    """Seal the store's shards with a new key, and with the old one again if the block fails."""

    def change(before: Key, after: Key) -> None:
        with suppress(DamagedError), store.writing():
            ledger.change_key(store, before, after)

    change(old, new)
    try:
        yield
    except BaseException:
        change(new, old)
        raise


def _refuse_too_many(listing: dict[str, Stamps]) -> None:
    if sum(map(bool, listing.values())) > MAX_MACHINES:
        raise SyncError(
            f"the target holds over {MAX_MACHINES} machines; run `th-memory sync remove` for those that you no longer "
            "use, on a machine that syncs with it"
        )


def _refuse_unmounted(address: str, state: State) -> None:
    """`init` may start anew in an empty folder, but not in one that stands where the last target's drive was."""
    point, path = state.mount_point, os.path.realpath(address)
    is_below = point and os.path.join(path, "").startswith(os.path.join(point, ""))
    if is_below and not os.path.ismount(point) and not (os.path.isdir(path) and os.listdir(path)):
        raise SyncError(f"{point} is not mounted, as it was at the last sync; mount it, or give a folder elsewhere")


def _refuse_emptied(listing: dict[str, Stamps], state: State, address: str) -> None:
    """The folder on which a drive is mounted is there, and empty, without the drive."""
    if state.machines and not any(listing.values()) and not (state.is_sending and is_git(address)):
        raise SyncError(
            f"{shown(address)} no longer holds any machine's files, so nothing was written there; check that it is "
            "mounted, or if you emptied it on purpose, run `th-memory sync init` with it again"
        )


def _refuse_other_key(target: Target, listing: dict[str, Stamps], key: Key, *, given: bool) -> None:
    """One file that opens shows that the key fits. Files that are only damaged show nothing."""
    is_taken = False
    for machine, stamps in listing.items():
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

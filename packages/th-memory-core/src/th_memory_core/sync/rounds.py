"""One run of sync: read the target, merge what is new in it, and write this machine's files."""

import platform
from collections.abc import Iterator

from th_memory_core import times
from th_memory_core.errors import SyncError, ThMemoryError
from th_memory_core.schema import vacuum
from th_memory_core.schema.store import Store
from th_memory_core.sync import forgets, layout, ledger
from th_memory_core.sync.encryption import DamagedError, Key, NewerFormatError, OtherKeyError, digest
from th_memory_core.sync.layout import MANIFEST, MAX_MACHINES, Arrival, Manifest, Stamps, Target
from th_memory_core.sync.pairing import Pairing, State, shown
from th_memory_core.sync.results import Counts, Synced
from th_memory_core.text.plurals import counted

_HEARTBEAT_S = 3600
_COUNTED = ("added", "changed", "forgotten", "links", "duplicates", "conflicts", "sent", "sent_bytes", "sent_files")


def run(store: Store, pairing: Pairing) -> Synced:
    """Call it inside `pairing.locked()`. The outcome is kept for `sync status` and `doctor`, whatever it is."""
    address, state = pairing.required_address(), pairing.own_state()
    try:
        exchange = _Exchange(store, pairing, pairing.target(address), pairing.required_key(), state)
        exchange.receive()
        exchange.send()
    except Exception as error:
        cause = str(error) if isinstance(error, ThMemoryError) else f"{type(error).__name__}; run `th-memory sync`"
        state.problems = [f"the last sync failed: {cause}"]
        pairing.save(state)
        raise
    finally:
        vacuum.run_if_pending(store)
    state.synced_at = store.now()
    state.problems, state.incomplete = list(exchange.problems.values()), exchange.incomplete()
    state.incomplete_since = (state.incomplete_since or state.synced_at) if state.incomplete else None
    pairing.save(state)
    return Synced(
        target=shown(address),
        incomplete=tuple(state.incomplete),
        problems=tuple(state.problems),
        made_key=False,
        **{name: exchange.counts[name] for name in _COUNTED},
    )


def listing_of(target: Target) -> dict[str, Stamps]:
    listing = target.fetch()
    if len(listing) > MAX_MACHINES:
        raise SyncError(f"the target holds over {MAX_MACHINES} machines; delete those that you no longer use")
    return listing


class _Exchange:
    def __init__(self, store: Store, pairing: Pairing, target: Target, key: Key, state: State) -> None:
        self.store, self.pairing, self.target, self.key, self.state = store, pairing, target, key, state
        self.counts = Counts()
        self.problems: dict[str, str] = {}
        """By machine. Its files are left unread."""
        self.listing = listing_of(target)
        self.manifests: dict[str, Manifest] = {}
        for machine in self.listing:
            self._read_manifest(machine)
        own = self.manifests.get(state.machine)
        if own and own.serial > state.serial:
            # A clone of this machine's disk writes under the same id.
            state.become_new_machine()
        state.machines = {machine: ["", ""] for machine in self.listing if self.listing[machine]}
        state.machines |= {machine: [found.name, found.at] for machine, found in self.manifests.items()}

    def receive(self) -> None:
        try:
            self._merge()
        except DamagedError:
            # The shards can be made again from the rows and the target.
            with self.store.writing():
                ledger.start(self.store, self.key.fingerprint)
            self._merge()
        if invalid := self.counts["invalid"]:
            self.problems["invalid"] = (
                f"{counted(invalid, 'entry', 'entries')} from other machines could not be stored; "
                "upgrade th-memory here, then run `th-memory sync off` and `th-memory sync init` to read them again"
            )

    def send(self) -> None:
        """A file is also written again if it is missing or damaged in the target."""
        store, state = self.store, self.state
        with store.reading():
            digests = dict(store.rows("SELECT name, digest FROM sync_shards"))
        names = sorted(name for name, _ in digests.items() - self._merged_digests(state.machine).items())
        own, now = self.manifests.get(state.machine), store.now()
        if own and not names and own.shards == digests and abs(times.epoch_s(own.at) - store.clock()) < _HEARTBEAT_S:
            return
        state.serial += 1
        self.pairing.save(state)
        manifest = Manifest(name=platform.node()[:60], at=now, serial=state.serial, shards=digests)
        stamps = self.target.publish(state.machine, self._sealed(names, manifest))
        with store.writing():
            for name in stamps.keys() & names:
                ledger.note_file(store, state.machine, name, stamps[name], digests[name])
        state.machines[state.machine] = [manifest.name, now]

    def incomplete(self) -> list[str]:
        lines = []
        for machine in sorted(self.listing.keys() - self.problems.keys() - {self.state.machine}):
            manifest, merged = self.manifests.get(machine), self._merged_digests(machine)
            lacking = self.listing[machine].keys() - merged.keys() - {MANIFEST}
            if manifest:
                lacking |= {name for name, wanted in manifest.shards.items() if merged.get(name) != wanted}
            elif self.listing[machine]:
                lacking.add(MANIFEST)
            if lacking:
                lines.append(
                    f"{counted(len(lacking), 'file')} of {self._name(machine)} arrived damaged or not yet in full; "
                    "if this lasts, run `th-memory sync` on that machine, which writes them again"
                )
        return lines

    def _read_manifest(self, machine: str) -> None:
        if MANIFEST not in self.listing[machine]:
            return
        try:
            self.manifests[machine] = layout.read_manifest(self.key, self.target.read(machine, MANIFEST))
        except NewerFormatError:
            self._note_newer(machine)
        except OtherKeyError:
            if machine != self.state.machine:
                self.problems[machine] = (
                    f"{self._name(machine)} uses another key; run `th-memory sync init` again on one of the two, "
                    "with the other's key as --key-file"
                )
        except DamagedError:
            pass

    def _note_newer(self, machine: str) -> None:
        message = f"{self._name(machine)} wrote in a newer format; upgrade th-memory on this machine"
        if machine == self.state.machine:
            raise SyncError(message)
        self.problems[machine] = message

    def _merge(self) -> None:
        store = self.store
        with store.reading():
            is_tracking = ledger.is_tracking(store, self.key.fingerprint)
        if not is_tracking:
            with store.writing():
                ledger.start(store, self.key.fingerprint)
        # This machine's own files are read like any other's: after a restore they are ahead of the store.
        unread: dict[str, list[str]] = {}
        for machine in self.listing.keys() - self.problems.keys():
            for name in self.listing[machine].keys() - self._merged_digests(machine).keys() - {MANIFEST}:
                unread.setdefault(name, []).append(machine)
        with store.reading():
            has_work = unread or ledger.has_work(store) or forgets.are_owed(store)
        if has_work:
            from th_memory_core.sync import replica

            arrivals = ((name, list(self._open(name, machines))) for name, machines in sorted(unread.items()))
            replica.merge(store, self.key, arrivals, self.counts)

    def _open(self, name: str, machines: list[str]) -> Iterator[Arrival]:
        for machine in sorted(machines):
            sealed = self.target.read(machine, name)
            try:
                yield Arrival(machine, self.listing[machine][name], digest(sealed), self.key.open(name, sealed))
            except NewerFormatError:
                self._note_newer(machine)
            except DamagedError:
                continue

    def _merged_digests(self, machine: str) -> dict[str, str]:
        """Return the digests of those of the machine's files that are merged as they now stand."""
        with self.store.reading():
            noted = self.store.rows("SELECT name, stamp, digest FROM sync_files WHERE machine = ?", (machine,))
        return {name: held for name, stamp, held in noted if self.listing.get(machine, {}).get(name) == stamp}

    def _sealed(self, names: list[str], manifest: Manifest) -> Iterator[tuple[str, bytes]]:
        for name in names:
            with self.store.reading():
                sealed = self.store.value("SELECT sealed FROM sync_shards WHERE name = ?", (name,))
            self.counts["sent_bytes"] += len(sealed)
            self.counts["sent_files"] += 1
            yield name, sealed
        sealed = layout.seal_manifest(self.key, manifest)
        self.counts["sent_bytes"] += len(sealed)
        yield MANIFEST, sealed

    def _name(self, machine: str) -> str:
        manifest = self.manifests.get(machine)
        return f"machine {machine} ({manifest.name})" if manifest else f"machine {machine}"

"""One run of sync: read the target, merge what is new in it, and write this machine's files."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import suppress

from th_memory_core import times
from th_memory_core.errors import SyncError
from th_memory_core.progress import Stage
from th_memory_core.schema import sync_inbox
from th_memory_core.schema.store import Store
from th_memory_core.sync import forgets, layout, ledger
from th_memory_core.sync.encryption import DamagedError, Key, NewerFormatError, OtherKeyError, digest
from th_memory_core.sync.layout import EXCLUSIONS, MANIFEST, Arrival, Manifest, Stamps, Target
from th_memory_core.sync.pairing import State
from th_memory_core.sync.results import Counts
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted

_HEARTBEAT_S = 3600


class Round:
    """Use it inside `Pairing.locked()`. It changes `state`, and calls `save` where a kill must not undo that."""

    def __init__(self, store: Store, target: Target, key: Key, state: State, save: Callable[[], None]) -> None:
        self.store, self.target, self.key, self.state, self.save = store, target, key, state, save
        self.counts = Counts()
        self.problems: dict[str, str] = {}
        """By machine. Its files are left unread."""
        self.listing: dict[str, Stamps] = {}
        """By machine, and by the path of each conflict copy."""
        self.copies: set[str] = set()
        self.manifests: dict[str, Manifest] = {}

    def run(self, listing: dict[str, Stamps]) -> None:
        """`listing` is what the target's `fetch` has just returned."""
        state = self.state
        self._look(listing)
        self._receive()
        self._send()
        if state.machine in self.target.protected and state.machine == self.target.pinned:
            state.leave_id()
            self._look(self.target.fetch())
            self._receive()
            self._send()
        self._tidy()
        self._note_behind()

    def is_merged(self, machine: str) -> bool:
        """Whether this machine's files hold all that the other's hold, or are about to."""
        return machine not in self.problems and not self._lacking(machine) and self.target.is_as_listed(machine)

    def remove(self, machine: str) -> None:
        self.target.remove(machine)
        with self.store.writing():
            ledger.drop_files(self.store, machine)
        del self.listing[machine]
        self.state.machines.pop(machine, None)
        self.state.behind.pop(machine, None)
        self.problems.pop(machine, None)

    def incomplete(self) -> list[str]:
        lines = []
        for machine in sorted(self.listing.keys() - self.problems.keys() - {self.state.machine}):
            if machine in self.copies:
                lines.append(
                    f"the conflict copy {one_line(machine)} in the target cannot be read; if this lasts, delete it"
                )
            elif lacking := self._lacking(machine):
                lines.append(
                    f"{counted(len(lacking), 'file')} of {self._name(machine)} arrived damaged or not yet in full; "
                    "if this lasts, run `th-memory sync` on that machine, which writes them again"
                )
        return lines

    def _look(self, listing: dict[str, Stamps]) -> None:
        state, copies = self.state, self.target.copies()
        self.listing, self.copies, self.manifests = listing | copies, set(copies), {}
        for machine in listing:
            self._read_manifest(machine)
        own = self.manifests.get(state.machine)
        if own and own.serial > state.serial:
            # A clone of this machine's disk writes under the same id.
            state.become_new_machine()
        state.machines = {machine: ["", ""] for machine in listing if listing[machine]}
        state.machines |= {machine: [found.name, found.at] for machine, found in self.manifests.items()}

    def _receive(self) -> None:
        try:
            self._merge()
        except DamagedError:
            # The shards can be made again from the rows and the target.
            with self.store.writing():
                ledger.start(self.store, self.key.fingerprint)
            self._merge()
        if invalid := self.counts["invalid"]:
            with self.store.writing():
                ledger.note_unread(self.store)
            self.problems["invalid"] = (
                f"{counted(invalid, 'entry', 'entries')} from other machines could not be stored; "
                "upgrade th-memory here, then run `th-memory sync off` and `th-memory sync init` to read them again"
            )

    def _send(self) -> None:
        """A file is also written again if it is missing or damaged in the target."""
        store, state = self.store, self.state
        with store.reading():
            digests = dict(store.rows("SELECT name, digest FROM sync_shards"))
        names = sorted(name for name, _ in digests.items() - self._merged_digests(state.machine).items())
        own, now = self.manifests.get(state.machine), store.now()
        if own and not names and own.shards == digests and abs(times.epoch_s(own.at) - store.clock()) < _HEARTBEAT_S:
            return
        state.serial, state.is_sending = state.serial + 1, True
        self.save()
        manifest = Manifest(name=_host_name(), at=now, serial=state.serial, shards=digests)
        with Stage("Sending"):
            stamps = self.target.publish(state.machine, self._sealed(names, manifest))
        with store.writing():
            for name in stamps.keys() & names:
                ledger.note_file(store, state.machine, name, stamps[name], digests[name])
        state.machines[state.machine], state.is_sending = [manifest.name, now], False

    def _tidy(self) -> None:
        """Delete the files that nobody would ever rewrite, now that all they hold is in this machine's own."""
        for copy in self.copies - self.problems.keys():
            if self._merged_digests(copy) or self._is_manifest(copy):
                self.remove(copy)
        for machine, (serial, folder) in list(self.state.former.items()):
            manifest = self.manifests.get(machine)
            # The store was copied if the original syncs on, or is on another computer.
            is_anothers = manifest and (manifest.serial > serial or manifest.name != one_line(_host_name(), 60))
            if is_anothers or not self.listing.get(machine):
                del self.state.former[machine]
            elif not (folder and os.path.exists(folder)) and self.is_merged(machine):
                self.remove(machine)

    def _is_manifest(self, copy: str) -> bool:
        with suppress(DamagedError, NewerFormatError):
            return bool(layout.read_manifest(self.key, self.target.read(copy, MANIFEST)))
        return False

    def _note_behind(self) -> None:
        """Find the other machines' files that still hold forgotten text."""
        with self.store.reading():
            erased = set(sync_inbox.firsts(self.store, "erased"))
        behind: dict[str, Stamps] = {}
        for machine in self.listing.keys() - self.copies - {self.state.machine}:
            known = self.state.behind.get(machine, {})
            for name, stamp in self.listing[machine].items():
                if known.get(name) == stamp or (name in erased | known.keys() and self._holds_forgotten(machine, name)):
                    behind.setdefault(machine, {})[name] = stamp
        self.state.behind = behind
        sync_inbox.work_off(self.store, "erased", lambda _: None)

    def _holds_forgotten(self, machine: str, name: str) -> bool:
        from th_memory_core.sync import replica

        with suppress(DamagedError, NewerFormatError):
            return replica.holds_forgotten(self.store, name, self.key.open(name, self.target.read(machine, name)))
        return False

    def _lacking(self, machine: str) -> set[str]:
        manifest, merged = self.manifests.get(machine), self._merged_digests(machine)
        lacking = self.listing[machine].keys() - merged.keys() - {MANIFEST}
        if manifest:
            return lacking | {name for name, wanted in manifest.shards.items() if merged.get(name) != wanted}
        return lacking | {MANIFEST} if self.listing[machine] else lacking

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
            is_tracking, is_watching = ledger.is_tracking(store, self.key.fingerprint), ledger.is_watching(store)
        if not (is_tracking and is_watching):
            with store.writing():
                if is_tracking:
                    ledger.watch(store)
                else:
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

            names = sorted(unread, key=lambda name: (name != layout.shard_of(EXCLUSIONS), name))
            replica.merge(store, self.key, names, lambda name: [*self._open(name, unread[name])], self.counts)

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


def _host_name() -> str:
    return platform.node()[:60]

"""What sync costs over a folder, beside an import of the same memories and the start of any command."""

from pathlib import Path
from statistics import median

import filler
from report import Setup, Table
from sandbox import Sandbox
from suites import Memory
from timing import cost_of

_IDLE_RUNS = 7


def _files(folder: Path) -> set[tuple[Path, int, int]]:
    return {(path, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*") if path.is_file()}


def _measure(first: Sandbox, second: Sandbox, memories: list[Memory]) -> dict[str, float | None]:
    target, key = first.home / "mirrored", first.home / "key.txt"
    imported = cost_of(first, "import", "--file", first.import_file(memories), "--apply")
    sending = cost_of(first, "sync", "init", target, expect=f"sent {len(memories)} changes")
    key.write_text(first.cli("sync", "key"), encoding="utf-8")
    whole = sum(size for _, _, size in _files(target))
    receiving = cost_of(second, "sync", "init", target, "--key-file", key, expect=f"received {len(memories)} new")
    for box in (first, second):
        box.cli("sync")

    # In turns, so that a change in the machine's load falls on both.
    idle = [
        (cost_of(first, "sync", expect="nothing new"), cost_of(first, "list"), cost_of(first, "--version"))
        for _ in range(_IDLE_RUNS)
    ]
    before = _files(target)
    first.cli("update", len(memories) // 2, "--importance", "0.9")
    one_sent = cost_of(first, "sync", expect="sent 1 change")
    written = sum(size for _, _, size in _files(target) - before)
    one_received = cost_of(second, "sync", expect="received 1 edit")
    return {
        "import, s": imported.seconds,
        "first sync, sending, s": sending.seconds,
        "first sync, receiving, s": receiving.seconds,
        "first sync / import": max(sending.seconds, receiving.seconds) / imported.seconds,
        "the same in CPU time": max(sending.cpu_seconds, receiving.cpu_seconds) / imported.cpu_seconds,
        "first sync, peak resident, MB": max(sending.peak_mb, receiving.peak_mb),
        "one machine's files, MB": whole / 1e6,
        "nothing to do, ms": 1000 * median(ours.seconds for ours, _, _ in idle),
        "nothing to do / list": median(ours.seconds / listing.seconds for ours, listing, _ in idle),
        "nothing to do / --version": median(ours.seconds / bare.seconds for ours, _, bare in idle),
        "one change, MB sent": written / 1e6,
        "one change, sending, ms": 1000 * one_sent.seconds,
        "one change, receiving, ms": 1000 * one_received.seconds,
    }


def sync(setup: Setup) -> Table:
    """a first sync, one change and an idle run, between two homes over a folder"""
    method = "Whole commands, start-up included. The ratio of a first sync is that of its slower side."
    table = Table("Sync, by memories stored", notes=[f"{method} {filler.description(setup.suites)}"])
    for size in setup.sizes:
        with Sandbox(setup.bin_dir) as first, Sandbox(setup.bin_dir) as second:
            table.put_column(f"{size:,}", _measure(first, second, filler.memories(setup.suites, size)))
    return table

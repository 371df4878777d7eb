"""What sync costs over a folder, beside an import of the same memories and the start of any command."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import filler
from report import Setup, Table
from sandbox import Sandbox
from suites import BenchmarkError, Memory

_IDLE_RUNS = 7


@dataclass(frozen=True)
class _Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def _cost(box: Sandbox, *arguments: object, expect: str = "") -> _Cost:
    """Run a command. `expect` is a part of its reply which shows that it did the work."""
    argv = [box.executable("th-memory"), *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(argv, cwd=box.project, env=box.env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        reply = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or expect not in reply:
        raise BenchmarkError(f"`th-memory {arguments[0]}` did not say `{expect}`: {reply.strip()}")
    # An upper bound: on Linux it is never below the size of this process.
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return _Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def _files(folder: Path) -> set[tuple[Path, int, int]]:
    return {(path, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*") if path.is_file()}


def _measure(first: Sandbox, second: Sandbox, memories: list[Memory]) -> dict[str, float | None]:
    target, key = first.home / "mirrored", first.home / "key.txt"
    imported = _cost(first, "import", "--file", first.import_file(memories), "--apply")
    sending = _cost(first, "sync", "init", target, expect=f"sent {len(memories)} changes")
    key.write_text(first.cli("sync", "key"), encoding="utf-8")
    whole = sum(size for _, _, size in _files(target))
    receiving = _cost(second, "sync", "init", target, "--key-file", key, expect=f"received {len(memories)} new")
    for box in (first, second):
        box.cli("sync")

    # In turns, so that a change in the machine's load falls on both.
    idle = [
        (_cost(first, "sync", expect="nothing new"), _cost(first, "list"), _cost(first, "--version"))
        for _ in range(_IDLE_RUNS)
    ]
    before = _files(target)
    first.cli("update", len(memories) // 2, "--importance", "0.9")
    one_sent = _cost(first, "sync", expect="sent 1 change")
    written = sum(size for _, _, size in _files(target) - before)
    one_received = _cost(second, "sync", expect="received 1 edit")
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

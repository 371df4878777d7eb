"""One table of all that the product can be asked to do, on a small store and on a large one."""

import math
import re
import shutil
import sys
import time
from collections.abc import Iterable
from statistics import median

import filler
from calls import CALLS, FILLING, NOT_TIMED, Call
from driver import ProductError
from filled_store import FilledStore
from report import Setup, Table, number
from sandbox import Sandbox
from suites import BenchmarkError

_SIZES = (1000, 100_000)
# Pairs of a count and a time. A call is repeated while it has had less than both, of either pair.
_QUICK, _SLOW = (9, 300), (3, 1500)
# For ten times the store. It leaves room for the logarithms of sorting and of indexes.
_ALLOWED_GROWTH = 15
_PAGE = """\
<!-- Generated. Rewrite it with: python benchmarks/run.py .venv/bin everything --page docs/timings.md -->
# Timings

How long every tool, command, hook event and viewer route takes. [The benchmarks](../benchmarks/README.md#everything)
describe the stores. Measured with {conditions}.

{table}
"""


def _median_ms(store: FilledStore, call: Call) -> float:
    times: list[float] = []
    while not times or (call.repeatable and any(len(times) < runs and sum(times) < ms for runs, ms in (_QUICK, _SLOW))):
        make = store.prepare(call)
        start = time.perf_counter()
        reply = make()
        times.append(1000 * (time.perf_counter() - start))
        if not re.search(call.expect, reply):
            raise BenchmarkError(f"its reply does not match {call.expect!r}: {reply}")
    return median(times)


def _measure(table: Table, column: str, store: FilledStore, calls: Iterable[Call]) -> None:
    for call in calls:
        try:
            table.put(call.label, column, took := _median_ms(store, call))
        except (BenchmarkError, ProductError, LookupError, OSError) as error:
            table.problems.append(f"{call.label} failed at {column}: {' '.join(str(error).split())[:300]}")
            print(table.problems[-1], file=sys.stderr)
        else:
            print(f"{column}: {call.label}: {number(took)} ms", file=sys.stderr)


def _fill(table: Table, setup: Setup, size: int, box: Sandbox) -> FilledStore:
    store = FilledStore(box, setup.suites, size)
    kept = setup.keep / f"filled-{size}" if setup.keep else None
    if kept and kept.exists():
        shutil.rmtree(box.db.parent)
        shutil.copytree(kept, box.db.parent)
        box.cli("distill")  # Or a hook would start it in the background.
    else:
        store.write_past()
        _measure(table, f"{size:,}", store, FILLING)
        if kept and all(f"{size:,}" in table.rows.get(call.label, {}) for call in FILLING):
            shutil.copytree(box.db.parent, kept)
    store.replace_past()
    return store


def _untimed(store: FilledStore) -> list[str]:
    missing = store.offered().difference(NOT_TIMED, *(call.covers for call in (*FILLING, *CALLS)))
    return [f"{kind} `{name}` is not timed; add it to calls.py, or a reason there" for kind, name in sorted(missing)]


def _outgrowing(table: Table, small: int, large: int) -> list[str]:
    """Only commands are judged. Most other calls are too quick on a small store for a ratio to be steady."""
    allowed = _ALLOWED_GROWTH ** math.log10(large / small)
    return [
        f"{label} grows faster than the store"
        for label, times in table.rows.items()
        if label.startswith("command") and times.get(f"{large:,}", 0) / times.get(f"{small:,}", math.inf) > allowed
    ]


def everything(setup: Setup) -> Table:
    """every tool, command, hook event and viewer route, on a small store and a large one"""
    sizes = setup.given_sizes or _SIZES
    method = (
        f"Each is the median of up to {_QUICK[0]} runs. What takes over {_SLOW[1] / 1000} s, or cannot be repeated, is "
        "run once. Commands and hooks include their start-up, and the hooks are Claude Code's. A word in capitals "
        f"stands for a value that is made beforehand. {filler.description(setup.suites)}"
    )
    reasons = "; ".join(f"`{name}` {reason}" for (_, name), reason in NOT_TIMED.items())
    table = Table("Milliseconds, by memories and exchanges stored", notes=[method, f"Not timed: {reasons}."])
    for size in sizes:
        # A project's id depends on its folder, so a store that is kept must be used in the same home again.
        with Sandbox(setup.bin_dir, setup.keep / f"th-memory-home-{size}" if setup.keep else None) as box:
            store = _fill(table, setup, size, box)
            if size == sizes[0]:
                table.problems += _untimed(store)
            _measure(table, f"{size:,}", store, (call for call in CALLS if setup.rows.search(call.label)))
    table.problems += _outgrowing(table, sizes[0], sizes[-1])
    return table


def page(conditions: str, table: Table) -> str:
    return _PAGE.format(conditions=conditions, table=table.markdown())

"""Wall-clock times, peak memory, and the reads and writes that several groups time alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from typing import ParamSpec

from driver import Server, listed_ids
from sandbox import Sandbox
from suites import BenchmarkError

_Arguments = ParamSpec("_Arguments")
# Finding nothing is quick, so times count only when nearly every query finds something.
_MIN_SHARE_ANSWERED = 0.9


def elapsed_ms(action: Callable[_Arguments, object], *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> float:
    start = time.perf_counter()
    action(*args, **kwargs)
    return 1000 * (time.perf_counter() - start)


def p95(times: list[float]) -> float:
    return quantiles(times, n=20)[-1]


def peak_mb(server: Server) -> float | None:
    """The most memory that the process has held, where the system tells (Linux does)."""
    status = Path(f"/proc/{server.process.pid}/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else None


def reads(server: Server, queries: list[str]) -> tuple[list[float], list[int]]:
    """Time `get_context` from the first call on, with no warm-up. Return the times and every id listed."""
    replies: list[str] = []
    times = [
        elapsed_ms(lambda text: replies.append(server.call("get_context", query=text)), query) for query in queries
    ]
    found = [listed_ids(reply) for reply in replies]
    if (answered := sum(map(bool, found))) < _MIN_SHARE_ANSWERED * len(queries):
        raise BenchmarkError(f"only {answered} of {len(queries)} queries found anything; try larger --sizes")
    return times, [memory_id for ids in found for memory_id in ids]


def writes(server: Server, texts: list[str]) -> list[float]:
    return [elapsed_ms(server.call, "remember", content=text) for text in texts]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def cost_of(box: Sandbox, *arguments: object, expect: str = "") -> Cost:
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
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)

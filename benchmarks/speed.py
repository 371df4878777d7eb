"""Round trips, the hook, start-up and footprint, each beside a baseline measured in the same run."""

from statistics import median

import filler
import timing
from report import Setup, Table
from sandbox import Sandbox
from suites import BenchmarkError, Memory
from timing import elapsed_ms, p95

_STARTS = 5
_HOOK_EVENTS = 40
_PROJECTS = 50


def _hook_and_python_ms(box: Sandbox, prompts: list[str]) -> tuple[float, float]:
    # In turns, so that a change in the machine's load falls on both.
    pairs = [
        (elapsed_ms(box.hook, "UserPromptSubmit", "s", prompt=prompt), elapsed_ms(box.output, "python", "-c", "pass"))
        for prompt in prompts[:_HOOK_EVENTS]
    ]
    # The hook exits 0 whatever happens, so a broken one would only look fast.
    if not any(box.hook("UserPromptSubmit", "check", prompt=prompt) for prompt in prompts):
        raise BenchmarkError("the hook injected nothing for any prompt; run `th-memory doctor` on this install")
    return median(hook for hook, _ in pairs), median(python for _, python in pairs)


def _start_and_sdk_ms(box: Sandbox) -> tuple[float, float]:
    def start() -> None:
        with box.server() as server:
            server.request("tools/list")

    pairs = [
        (elapsed_ms(start), elapsed_ms(box.output, "python", "-c", "from mcp.server import MCPServer"))
        for _ in range(_STARTS)
    ]
    return median(ours for ours, _ in pairs), median(sdk for _, sdk in pairs)


def _measure(box: Sandbox, memories: list[Memory], queries: list[str]) -> dict[str, float | None]:
    box.load(memories)
    start, sdk = _start_and_sdk_ms(box)
    with box.server() as server:
        reads, _ = timing.reads(server, queries)
        writes = timing.writes(server, filler.new_memories())
        peak_mb = timing.peak_mb(server)
    _, baseline = box.plain_fts5([memory["text"] for memory in memories], queries)
    hook, python = _hook_and_python_ms(box, queries)
    return {
        "read p50, ms": median(reads),
        "read p95, ms": p95(reads),
        "first read, ms": reads[0],
        "plain FTS5 p50, ms": median(baseline),
        "plain FTS5 p95, ms": p95(baseline),
        "write p50, ms": median(writes),
        "write p95, ms": p95(writes),
        "prompt hook, ms": hook,
        "bare Python, ms": python,
        "server start, ms": start,
        "SDK import, ms": sdk,
        "peak resident, MB": peak_mb,
        "on disk, MB": sum(path.stat().st_size for path in box.db.parent.glob(f"{box.db.name}*")) / 1e6,
        "read p95 / plain FTS5 p95": p95(reads) / p95(baseline),
        "hook / bare Python": hook / python,
        "server start / SDK import": start / sdk,
    }


def speed(setup: Setup) -> Table:
    """reads, writes, the hook, start-up and footprint at each size"""
    queries = filler.queries(setup.suites)
    table = Table("Speed, by memories stored", notes=[f"{len(queries)} queries. {filler.description(setup.suites)}"])
    for size in setup.sizes:
        with Sandbox(setup.bin_dir) as box:
            table.put_column(f"{size:,}", _measure(box, filler.memories(setup.suites, size), queries))
    smallest, *larger = (f"{size:,}" for size in setup.sizes)
    for column in larger:
        for figure in ("read p50", "write p50"):
            times = table.rows[f"{figure}, ms"]
            table.put(f"{figure} / that at {smallest}", column, times[column] / times[smallest])
    return table


def projects(setup: Setup) -> Table:
    """the largest store in one project, and spread over 50"""
    size, queries = setup.sizes[-1], filler.queries(setup.suites)
    memories = filler.memories(setup.suites, size)
    table = Table(f"{size:,} memories, read from within one project", notes=[filler.description(setup.suites)])
    for column, count in (("1 project", 1), (f"{_PROJECTS} projects", _PROJECTS)):
        with Sandbox(setup.bin_dir) as box:
            box.env["MEMORY_PROJECT"] = "project-0"
            box.load({**memory, "project": f"project-{n % count}"} for n, memory in enumerate(memories))
            own_refs = {memory["id"] for memory in memories[::count]}
            own_ids = {memory_id for memory_id, ref in box.refs().items() if ref in own_refs}
            with box.server() as server:
                reads, listed = timing.reads(server, queries)
                writes = timing.writes(server, filler.new_memories())
            hook, python = _hook_and_python_ms(box, queries)
        figures: dict[str, float | None] = {
            "memories in the project": len(own_ids),
            "read p50, ms": median(reads),
            "read p95, ms": p95(reads),
            "write p50, ms": median(writes),
            "hook / bare Python": hook / python,
            "results": len(listed),
            "results from another project": sum(memory_id not in own_ids for memory_id in listed),
        }
        table.put_column(column, figures)
    return table

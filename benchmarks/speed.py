"""Round trips, the hooks, start-up and footprint, each beside a baseline measured in the same run."""

from statistics import median

import filler
import starts
import timing
from report import Setup, Table
from sandbox import Sandbox
from suites import Memory
from timing import p95

_PROJECTS = 50


def _hooks(box: Sandbox, queries: list[str]) -> dict[str, float]:
    hooks = starts.Hooks(box)
    times = {
        "hook before a tool": hooks.tool_ms("PreToolUse"),
        "hook after a tool": hooks.tool_ms("PostToolUse"),
        "prompt hook": hooks.prompt_ms(queries),
        "long prompt's hook": hooks.prompt_ms(starts.long_prompts()),
    }
    return {
        **{f"{name}, ms": hook for name, (hook, _) in times.items()},
        "bare Python, ms": median(python for _, python in times.values()),
        **{f"{name} / bare Python": hook / python for name, (hook, python) in times.items()},
    }


def _start_up(box: Sandbox, query: str) -> dict[str, float]:
    listed, answered = starts.server_ms(box.server, lambda server: server.call("get_context", query=query))
    sdk = starts.program_ms(box, "python", "-c", "from mcp.server import MCPServer")
    return {
        "server start, ms": listed,
        "server start and first read, ms": answered,
        "SDK import, ms": sdk,
        "server start / SDK import": listed / sdk,
    }


def _measure(box: Sandbox, memories: list[Memory], queries: list[str]) -> dict[str, float | None]:
    box.load(memories)
    with box.server() as server:
        reads, _ = timing.reads(server, queries)
        writes = timing.writes(server, filler.new_memories())
        peak_mb = timing.peak_mb(server)
    _, baseline = box.plain_fts5([memory["text"] for memory in memories], queries)
    return {
        "read p50, ms": median(reads),
        "read p95, ms": p95(reads),
        "first read, ms": reads[0],
        "plain FTS5 p50, ms": median(baseline),
        "plain FTS5 p95, ms": p95(baseline),
        "read p95 / plain FTS5 p95": p95(reads) / p95(baseline),
        "write p50, ms": median(writes),
        "write p95, ms": p95(writes),
        "peak resident, MB": peak_mb,
        "on disk, MB": sum(path.stat().st_size for path in box.db.parent.glob(f"{box.db.name}*")) / 1e6,
        **_hooks(box, queries),
        **_start_up(box, queries[0]),
    }


def speed(setup: Setup) -> Table:
    """reads, writes, the hooks, start-up and footprint at each size"""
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
            hook, python = starts.Hooks(box).prompt_ms(queries)
        figures: dict[str, float | None] = {
            "memories in the project": len(own_ids),
            "read p50, ms": median(reads),
            "read p95, ms": p95(reads),
            "write p50, ms": median(writes),
            "prompt hook / bare Python": hook / python,
            "results": len(listed),
            "results from another project": sum(memory_id not in own_ids for memory_id in listed),
        }
        table.put_column(column, figures)
    return table

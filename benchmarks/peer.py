"""The official MCP memory server, timed beside ours on the same memories, queries and client."""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import filler
import starts
import timing
from driver import Server, inherited
from report import Setup, Table
from sandbox import Sandbox
from suites import BenchmarkError, Memory, SkippedError
from timing import elapsed_ms, p95

_PACKAGE = "@modelcontextprotocol/server-memory"
_VERSION = "2026.8.31"
# It parses its whole file for every call, so it gets fewer calls than `speed` makes, and no larger store than this.
_READS, _WRITES, _LARGEST = 100, 20, 100_000
_USUAL_SIZE = 1000


def _install(box: Sandbox) -> list[str]:
    """Install the server into the sandbox's home, and return the command that starts it."""
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        raise SkippedError("Node.js and npm are not on PATH")
    env = inherited("NPM_CONFIG_REGISTRY", "NODE_EXTRA_CA_CERTS")
    env["PATH"] = os.pathsep.join([str(Path(node).parent), box.env["PATH"]])
    flags = ("--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund")
    box.output(npm, "install", *flags, f"{_PACKAGE}@{_VERSION}", cwd=box.home, env=env)
    return [node, str(box.home / "node_modules" / _PACKAGE / "dist/index.js")]


def _call(server: Server, tool: str, **arguments: object) -> str:
    """`Server.call` would refuse this server's replies, which are structured as well as text."""
    result = server.request("tools/call", name=tool, arguments=arguments)
    if result.get("isError"):
        raise BenchmarkError(f"{tool}: {result['content']}")
    return str(result["content"][0]["text"])


def _entity(name: str, text: str) -> dict[str, Any]:
    return {"name": name, "entityType": "fact", "observations": [text]}


def _figures(
    start: tuple[float, float], reads: list[float], writes: list[float], server: Server
) -> dict[str, float | None]:
    return {
        "start, ms": start[0],
        "start and first read, ms": start[1],
        "read p50, ms": median(reads),
        "read p95, ms": p95(reads),
        "write p50, ms": median(writes),
        "peak resident, MB": timing.peak_mb(server),
    }


def _theirs(box: Sandbox, argv: list[str], memories: list[Memory], queries: list[str]) -> dict[str, float | None]:
    graph = box.home / "graph.jsonl"
    lines = (json.dumps({"type": "entity", **_entity(m["id"], m["text"])}, ensure_ascii=False) for m in memories)
    graph.write_text("\n".join(lines), encoding="utf-8")
    launch = partial(Server, argv, box.home, box.env | {"MEMORY_FILE_PATH": str(graph)})
    start = starts.server_ms(launch, lambda server: _call(server, "search_nodes", query=queries[0]))
    with launch() as server:
        if memories[-1]["id"] not in _call(server, "search_nodes", query=memories[-1]["text"]):
            raise BenchmarkError(f"{_PACKAGE} did not read the memories in {graph.name}")
        reads = [elapsed_ms(_call, server, "search_nodes", query=query) for query in queries]
        writes = [
            elapsed_ms(_call, server, "create_entities", entities=[_entity(f"new-{n}", text)])
            for n, text in enumerate(filler.new_memories()[:_WRITES])
        ]
        return _figures(start, reads, writes, server)


def _ours(setup: Setup, memories: list[Memory], queries: list[str]) -> dict[str, float | None]:
    with Sandbox(setup.bin_dir) as box:
        box.load(memories)
        start = starts.server_ms(box.server, lambda server: server.call("get_context", query=queries[0]))
        with box.server() as server:
            reads, _ = timing.reads(server, queries)
            return _figures(start, reads, timing.writes(server, filler.new_memories()[:_WRITES]), server)


def peer(setup: Setup) -> Table:
    """speed beside the official MCP memory server, which it installs from npm"""
    queries = filler.queries(setup.suites)[:_READS]
    method = (
        f"`{_PACKAGE}` {_VERSION}, one entity for each memory. Its search looks for the whole query as a substring, "
        "so it seldom has results to send: this compares speed only."
    )
    table = Table("Beside the official memory server", notes=[f"{method} {filler.description(setup.suites)}"])
    with Sandbox(setup.bin_dir) as box:
        argv = _install(box)
        for size in sorted({_USUAL_SIZE, *(size for size in setup.sizes if size <= _LARGEST)}):
            memories = filler.memories(setup.suites, size)
            servers = {
                "th-memory": _ours(setup, memories, queries),
                "server-memory": _theirs(box, argv, memories, queries),
            }
            for name, figures in servers.items():
                for column, value in figures.items():
                    table.put(f"{name} at {size:,}", column, value)
    return table

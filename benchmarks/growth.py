"""How the commands that pass over the whole store slow down as it grows."""

import re
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any

import filler
from report import Setup, Table
from sandbox import Sandbox
from suites import BenchmarkError, Memory
from timing import elapsed_ms

_MEMORIES_PER_PROMPT = 10
_PROMPTS_PER_STATEMENT = 10
_FORGOTTEN = 3
_SMALL_PROJECT_EVERY = 10


def _unread_prompts(texts: list[str]) -> dict[str, Any]:
    """An export's `interactions`: recent prompts, some of which ask for something to be remembered."""
    now = datetime.now(UTC)
    rows = [
        {
            "ts": (now - timedelta(seconds=len(texts) - n)).isoformat(timespec="seconds"),
            "session_id": f"s{n // _PROMPTS_PER_STATEMENT}",
            "kind": "prompt",
            "content": text if n % _PROMPTS_PER_STATEMENT else f"Remember that {text}",
        }
        for n, text in enumerate(texts)
    ]
    return {"included": True, "count": len(rows), "rows": rows}


def _seconds(box: Sandbox, *arguments: str, expect: str = "") -> float:
    """Time a command. `expect` is a pattern in its reply which shows that it had work to do."""
    replies: list[str] = []
    seconds = elapsed_ms(lambda: replies.append(box.cli(*arguments))) / 1000
    if not re.search(expect, replies[0]):
        raise BenchmarkError(f"`th-memory {arguments[0]}` had nothing to do: {replies[0].strip()}")
    return seconds


def _measure(box: Sandbox, memories: list[Memory], prompts: list[str]) -> dict[str, float | None]:
    box.env["MEMORY_PROJECT"] = "small"
    placed: list[Memory] = [
        memory if n % _SMALL_PROJECT_EVERY else {**memory, "project": "small"} for n, memory in enumerate(memories)
    ]
    source = box.import_file(placed, interactions=_unread_prompts(prompts))
    times: dict[str, float | None] = {
        "import": _seconds(box, "import", "--file", source, "--apply"),
        "export": _seconds(box, "export"),
        "consolidate": _seconds(box, "consolidate"),
        "distill": _seconds(box, "distill", expect=r"learned [1-9]"),
    }
    ids = sorted(box.refs())
    spread = ids[:: len(ids) // _FORGOTTEN or 1][:_FORGOTTEN]
    times["forget a memory"] = median(_seconds(box, "forget", str(memory_id)) for memory_id in spread)
    times["forget a project"] = _seconds(box, "forget", "--project", "small", "--yes")
    times["start-up alone (`list`)"] = _seconds(box, "list")
    return times


def growth(setup: Setup) -> Table:
    """import, export, consolidate, distill and forget at each size"""
    method = (
        "Whole commands, start-up included. `distill` finds one unread prompt for every "
        f"{_MEMORIES_PER_PROMPT} memories; the forgotten project holds one memory in {_SMALL_PROJECT_EVERY}."
    )
    table = Table("Seconds, by memories stored", notes=[f"{method} {filler.description(setup.suites)}"])
    for size in setup.sizes:
        made = filler.memories(setup.suites, size + max(size // _MEMORIES_PER_PROMPT, 1))
        with Sandbox(setup.bin_dir) as box:
            table.put_column(f"{size:,}", _measure(box, made[:size], [memory["text"] for memory in made[size:]]))
    if len(setup.sizes) > 1:
        smallest, largest = f"{setup.sizes[0]:,}", f"{setup.sizes[-1]:,}"
        for seconds in table.rows.values():
            seconds[f"{largest} / {smallest}"] = seconds[largest] / seconds[smallest]
    return table

"""Past conversations: reading years of transcripts, searching them, and what they cost the hook and `recall`."""

import json
import random
import time
from statistics import median

import filler
from report import Setup, Table
from sandbox import Sandbox
from starts import Hooks
from suites import BenchmarkError
from timing import cost_of, elapsed_ms, p95

TURNS = 10
_DAYS = 300
# Gives about 2 kB, as in real conversations.
_SENTENCES_PER_ANSWER = 20
_SENTENCES = 20_000
_FILES = 500
_QUERIES = 100


def write_transcripts(box: Sandbox, exchanges: int, sentences: list[str], name: str = "past") -> None:
    chance, folder = random.Random(exchanges), box.home / ".claude/projects/project"
    folder.mkdir(parents=True)
    prompts = filler.ordinary_prompts()
    for first in range(0, exchanges, TURNS):
        records = []
        for number in range(first, min(first + TURNS, exchanges)):
            at = time.gmtime(time.time() - 86_400 * (1 + _DAYS * (1 - number / exchanges)))
            here = {"sessionId": f"{name}{first}", "cwd": str(box.project), "timestamp": time.strftime("%FT%TZ", at)}
            prompt = f"{chance.choice(prompts)} (part {number})"
            answer = "\n".join(chance.sample(sentences, _SENTENCES_PER_ANSWER))
            records.append({**here, "type": "user", "message": {"content": prompt}})
            records.append({**here, "type": "assistant", "message": {"content": [{"type": "text", "text": answer}]}})
        # Each conversation ends with an edit.
        path = str(box.project / f"src/part{first // TURNS % _FILES}.py")
        edit = {"type": "tool_use", "id": "edit", "name": "Edit", "input": {"file_path": path}}
        records.append({**here, "type": "assistant", "message": {"content": [edit]}})
        records.append(
            {**here, "type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "edit"}]}}
        )
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (folder / f"{name}{first}.jsonl").write_text("".join(lines), encoding="utf-8")


def _measure(box: Sandbox, setup: Setup, size: int) -> dict[str, float | None]:
    made = filler.memories(setup.suites, _SENTENCES)
    box.load(made[:1000])
    hooks, queries = Hooks(box), filler.queries(setup.suites)[:_QUERIES]
    prompts = filler.ordinary_prompts()

    def recall_ms() -> float:
        with box.server() as server:
            return median(elapsed_ms(server.call, "recall", topic=query) for query in queries)

    (empty_ms, empty_python_ms), empty_recall_ms = hooks.prompt_ms(prompts), recall_ms()
    write_transcripts(box, size, [memory["text"] for memory in made])
    backfill = cost_of(box, "backfill", "claude", "--apply")
    full_ms, full_python_ms = hooks.prompt_ms(prompts[::-1])
    with box.server() as server:
        replies: list[str] = []
        times = [elapsed_ms(lambda text: replies.append(server.call("search_history", query=text)), q) for q in queries]
        if sum("conversation=" in reply for reply in replies) < len(queries) / 2:
            raise BenchmarkError("most searches found nothing, which is quick")
    return {
        "backfill, s": backfill.seconds,
        "backfill, peak resident, MB": backfill.peak_mb,
        "on disk, MB": box.db.stat().st_size / 1e6,
        "search p50, ms": median(times),
        "search p95, ms": p95(times),
        "prompt hook / that with none": (full_ms / full_python_ms) / (empty_ms / empty_python_ms),
        "recall p50, ms": recall_ms(),
        "recall p50 with none, ms": empty_recall_ms,
    }


def conversations(setup: Setup) -> Table:
    """backfill and the search of past conversations at each size"""
    method = f"One project's transcripts over {_DAYS} days, beside 1,000 memories. {filler.description(setup.suites)}"
    table = Table("Past conversations, by exchanges stored", notes=[method])
    for size in setup.sizes:
        with Sandbox(setup.bin_dir) as box:
            table.put_column(f"{size:,}", _measure(box, setup, size))
    searches, smallest = table.rows["search p50, ms"], f"{setup.sizes[0]:,}"
    for size in setup.sizes[1:]:
        table.put(f"search p50 / that at {smallest}", f"{size:,}", searches[f"{size:,}"] / searches[smallest])
    return table

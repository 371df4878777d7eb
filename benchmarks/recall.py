"""Recall@5: with and without the model, by channel, and among a great many other memories."""

import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from statistics import mean

import filler
from driver import ProductError, Server, listed_ids
from report import Setup, Table
from sandbox import Sandbox
from suites import BenchmarkError, Memory, Query, SkippedError, Store, crosses_languages

_SUITES = ("coding", "facts", "dialogue", "thai", "chinese", "cross")
_ALSO_WITH_TYPOS = ("facts", "thai")
_CHANNELS = {"both": "rrf", "keyword": "fts-only", "fuzzy": "vector-only"}
_BASELINE = "plain FTS5"
_MODEL_WAIT_S = 120


def share_found(query: Query, found: Iterable[str | None]) -> float:
    """The share of the query's evidence groups that have a member among `found`."""
    members = set(found)
    return mean(not members.isdisjoint(group) for group in query["evidence"])


def _with_typos(text: str) -> str:
    """Drop Thai tone marks, and drop, swap or double a letter in each of the two longest words."""
    rng = random.Random(text)
    words = "".join(letter for letter in text if not "\u0e48" <= letter <= "\u0e4b").split()
    for index in sorted(range(len(words)), key=lambda i: -len(words[i]))[:2]:
        word = words[index]
        if len(word) >= 5:
            at = rng.randrange(1, len(word) - 2)
            edit = rng.choice([word[at + 1], word[at + 1] + word[at], word[at] * 2 + word[at + 1]])
            words[index] = word[:at] + edit + word[at + 2 :]
    return " ".join(words)


def _questions(suite: str, store: Store) -> dict[str, list[Query]]:
    """Sort a store's queries into the rows of the table."""
    rows = defaultdict(list)
    for query in store["queries"]:
        rows["coding, across languages" if suite == "coding" and crosses_languages(query) else suite].append(query)
        if suite in _ALSO_WITH_TYPOS:
            rows[f"{suite}, typos"].append({**query, "text": _with_typos(query["text"])})
    return rows


def _ask(server: Server, refs: dict[int, str], queries: list[Query]) -> list[float]:
    replies = (server.call("get_context", query=query["text"], limit=10, maxTokens=8000) for query in queries)
    return [
        share_found(query, map(refs.get, listed_ids(reply)[:5])) for query, reply in zip(queries, replies, strict=True)
    ]


def _ask_baseline(box: Sandbox, memories: list[Memory], queries: list[Query]) -> list[float]:
    found, _ = box.plain_fts5([memory["text"] for memory in memories], [query["text"] for query in queries])
    return [
        share_found(query, (memories[position]["id"] for position in positions[:5]))
        for query, positions in zip(queries, found, strict=True)
    ]


class _Scores:
    """Each query's score, by row and column."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, row: str, column: str, scores: list[float]) -> None:
        self._cells[row, column] += scores

    def table(self, title: str, notes: list[str]) -> Table:
        table = Table(title, notes=notes)
        for (row, column), scores in self._cells.items():
            table.put(row, "queries", len(scores))
            table.put(row, column, 100.0 * mean(scores))
        return table


def _loaded_stores(setup: Setup) -> Iterator[tuple[Sandbox, Store, dict[str, list[Query]]]]:
    for suite in _SUITES:
        for store in setup.suites.stores(suite):
            with Sandbox(setup.bin_dir) as box:
                box.load(store["memories"])
                yield box, store, _questions(suite, store)


def _absences(setup: Setup) -> list[str]:
    absent = [f"{suite}.json" for suite in _SUITES if suite not in setup.suites]
    return [f"Skipped, as the suite folders lack them: {', '.join(absent)}."] if absent else []


def recall(setup: Setup) -> Table:
    """recall@5 of the default install, beside plain FTS5"""
    scores = _Scores()
    for box, store, questions in _loaded_stores(setup):
        refs = box.refs()
        with box.server() as server:
            for row, queries in questions.items():
                scores.add(row, "no model", _ask(server, refs, queries))
                scores.add(row, _BASELINE, _ask_baseline(box, store["memories"], queries))
    return scores.table("Recall@5, %", _absences(setup))


def semantic(setup: Setup) -> Table:
    """recall@5 with the optional model"""
    with Sandbox(setup.bin_dir) as box:
        try:
            box.output("python", "-c", "import onnxruntime")
        except ProductError:
            raise SkippedError("the `semantic` extra is not installed") from None
    scores = _Scores()
    for box, _, questions in _loaded_stores(setup):
        refs = box.refs()
        box.cli("semantic", "on")
        with box.server() as server:
            _wait_for_model(server)
            for row, queries in questions.items():
                scores.add(row, "model", _ask(server, refs, queries))
    return scores.table("Recall@5 with the model, %", _absences(setup))


def _wait_for_model(server: Server) -> None:
    deadline = time.monotonic() + _MODEL_WAIT_S
    while "semantic: ready" not in server.call("memory_stats"):
        if time.monotonic() > deadline:
            raise BenchmarkError(f"the model was not ready after {_MODEL_WAIT_S} s")
        time.sleep(0.5)


def ablation(setup: Setup) -> Table:
    """recall@5 of each channel alone"""
    scores = _Scores()
    for box, _, questions in _loaded_stores(setup):
        refs = box.refs()
        for channel, mode in _CHANNELS.items():
            with box.server(env={"MEMORY_RETRIEVAL_MODE": mode}) as server:
                for row, queries in questions.items():
                    scores.add(row, channel, _ask(server, refs, queries))
    modes = ", ".join(f"{channel} is `{mode}`" for channel, mode in _CHANNELS.items())
    return scores.table("Recall@5 by channel, %", [f"`MEMORY_RETRIEVAL_MODE`: {modes}.", *_absences(setup)])


def planted(setup: Setup) -> Table:
    """recall@5 of each `facts` conversation, planted among filler"""
    scores = _Scores()
    for store in setup.suites.read("facts"):
        for size in (0, *setup.sizes):
            others = filler.memories(setup.suites, size, apart_from=store) if size else []
            memories = _interleaved(store["memories"], others)
            row = f"among {size:,}" if size else "alone"
            with Sandbox(setup.bin_dir) as box:
                box.load(memories)
                refs = box.refs()
                with box.server() as server:
                    scores.add(row, "th-memory", _ask(server, refs, store["queries"]))
                scores.add(row, _BASELINE, _ask_baseline(box, memories, store["queries"]))
    notes = [f"{filler.description(setup.suites)} None of it comes from the planted conversation."]
    return scores.table("Recall@5 of planted `facts` memories, %", notes)


def _interleaved(real: list[Memory], others: list[Memory]) -> list[Memory]:
    """Spread `others` over the time that `real` spans, so that neither age nor id gives the real ones away."""
    rng = random.Random(len(others))
    if not all("at" in memory for memory in real):
        return rng.sample(real + others, len(real) + len(others))
    times = [datetime.fromisoformat(memory["at"]) for memory in real]
    first, span = min(times), max(times) - min(times)
    dated: list[Memory] = [
        {**memory, "at": (first + span * rng.random()).isoformat(timespec="seconds")} for memory in others
    ]
    return sorted(real + dated, key=lambda memory: datetime.fromisoformat(memory["at"]))

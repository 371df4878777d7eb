"""An import's work grows in step with its rows, even if they all have something in common."""

import json

import apsw
import pytest

from th_memory_core import Memory

CROWDS = {
    "one text": lambda numbers: [{"uid": f"u{number}", "content": "Tea is at four"} for number in numbers],
    "one time": lambda numbers: {
        "interactions": {"rows": [{"ts": "2026-01-01", "kind": "prompt", "content": f"step {n}"} for n in numbers]}
    },
}


@pytest.fixture
def work(home, monkeypatch):
    """Count SQLite's instructions for importing a document twice, which unlike a time is the same in every run."""
    ticks = []

    def tick():
        ticks.append(None)
        return False

    monkeypatch.setattr(apsw, "connection_hooks", [lambda connection: connection.set_progress_handler(tick, 100)])

    def measure(document):
        before = len(ticks)
        with Memory(home / f"{before}.db") as memory:
            for _ in range(2):
                assert memory.import_export(json=json.dumps(document), apply=True, trusted=True).invalid == 0
        return len(ticks) - before

    return measure


@pytest.mark.parametrize("crowd", CROWDS)
def test_four_times_the_rows_are_about_four_times_the_work(work, crowd):
    few, many = (work(CROWDS[crowd](range(count))) for count in (100, 400))
    assert few < many < 5 * few

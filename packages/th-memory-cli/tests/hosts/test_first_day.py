"""`setup` offers to read past conversations, and shows what it found there."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest

WISH = "take a screenshot to check the result"
QUESTION = "Read them now?"
TURNS = [
    (f"Rename the cart, and {WISH}", "Done."),
    (f"Drop the old banner, and {WISH}", "Done."),
    (f"Sort the orders by date, and {WISH}", "Done."),
    ("Why does the invoice total lose a cent?", "The invoice total is summed in floats, so I changed it to decimals."),
]


@pytest.fixture
def veteran(user):
    at = (datetime.now(UTC) - timedelta(days=40)).replace(microsecond=0)
    for number, (prompt, answer) in enumerate(TURNS):
        common = {"sessionId": f"s{number}", "timestamp": (at + timedelta(hours=number)).isoformat()}
        common["cwd"] = str(user.home / "shop")
        lines = (
            {**common, "type": "user", "message": {"role": "user", "content": prompt}},
            {**common, "type": "assistant", "message": {"content": [{"type": "text", "text": answer}]}},
        )
        user.write(f".claude/projects/shop/s{number}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return user


def exchanges(user):
    return user.result("stats")["exchanges"]


def test_yes_reads_them_and_ends_on_a_repeat_and_a_search_that_answers(veteran):
    said = veteran.run("setup", "claude", "--yes")
    assert "until they are 365 days old" in said
    assert f'"{WISH}" (3 conversations)' in said
    review, search = (shlex.split(command) for command in re.findall(r"(?m)^  th-memory (.*)", said))
    assert WISH in veteran.run(*review)
    assert "summed in floats" in veteran.run(*search)
    assert "past conversations" not in veteran.run("setup", "claude", "--yes")


def test_with_json_the_result_is_still_the_changes(veteran):
    assert {change["host"] for change in veteran.result("setup", "claude", "--yes")} == {"claude"}
    assert exchanges(veteran) == 4


@pytest.mark.parametrize(("answer", "kept", "asks_again"), [("", 0, True), ("y\n", 4, False), ("n\n", 0, False)])
def test_it_asks_last_and_remembers_an_answer(veteran, answer, kept, asks_again):
    assert QUESTION in veteran.run("setup", "claude", answers=f"y\ny\nn\ny\n{answer}")
    assert (QUESTION in veteran.run("setup", "claude")) == asks_again
    assert exchanges(veteran) == kept
    veteran.run("setup", "claude", "--yes")
    assert exchanges(veteran) == (0 if answer == "n\n" else 4)


@pytest.mark.parametrize("arguments", [("claude", "--dry-run"), ("claude", "--remove"), ("codex",)])
def test_nothing_is_read_unless_its_host_is_being_set_up(veteran, arguments):
    veteran.run("setup", "--yes", *arguments)
    assert exchanges(veteran) == 0


def test_nothing_is_read_with_capture_off(veteran, monkeypatch):
    monkeypatch.setenv("MEMORY_CAPTURE", "off")
    assert "past conversations" not in veteran.run("setup", "claude", "--yes")


def test_a_failure_leaves_the_hosts_set_up(veteran):
    veteran.write("data/memory.db", "no store " * 1000)
    assert "The set-up is complete, but" in veteran.run("setup", "claude", "--yes")
    assert "hooks" in veteran.read(".claude/settings.json")

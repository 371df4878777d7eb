import json
import re
import time
from unittest.mock import patch

import pytest

from th_memory_core import hook
from th_memory_core.errors import StoreUnavailableError

RULE = "Invoices are rounded to two decimals with banker's rounding"
ERROR = "npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type workspace:*"


@pytest.fixture
def clock():
    """Hooks read the real clock, so the store must too."""
    return time.time


@pytest.fixture
def lesson(memory):
    mistake = "Ran npm install, which failed with EUNSUPPORTEDPROTOCOL on workspace:* dependencies"
    return memory.save_lesson("Adding a package", mistake, "Use pnpm add").memory.id


def load(memory, rows, trusted=True):
    memory.import_export(json=json.dumps(rows), apply=True, trusted=trusted)


def listed(text):
    return [int(found) for found in re.findall(r"(?m)^\[(\d+)\] \(", text)]


def logged(memory):
    return [interaction.content for interaction in memory.recent().interactions]


def ran(talk, command, error=None):
    return hook.after_tool(talk, hook.ToolCall(tool="Bash", command=command), error=error)


def test_an_empty_store_has_nothing_to_say_but_the_guide(talk):
    assert hook.start(talk).context.startswith("<memory-guide>")
    assert hook.prompt(talk, "add a footer").context == ""


def test_what_was_just_said_reaches_the_next_briefing_without_an_end_event(memory, talk):
    load(memory, [{"type": "CONSTRAINT", "content": f"rule {n} {'x' * 100}", "importance": 0.9} for n in range(100)])
    hook.prompt(talk, "Remember that the codename is marmot")
    assert "the codename is marmot" in hook.start(talk.replace(session_id="s2")).context


def test_a_reminder_comes_once_and_only_when_relevant(memory, talk):
    hook.start(talk)
    load(memory, [{"type": "FACT", "content": RULE}])
    assert hook.prompt(talk, "what is the weather on the moon").context == ""
    assert listed(hook.prompt(talk, "how should I round the invoice total?").context) == [1]
    assert hook.prompt(talk, "round this invoice too").context == ""
    assert listed(hook.start(talk).context) == [1]


def test_a_resumed_conversation_is_not_briefed_twice(memory, talk):
    memory.remember(category="other", key="editor", value="helix")
    assert [listed(hook.start(talk, resumed=True).context) for _ in range(2)] == [[1], []]
    assert listed(hook.briefing(talk).context) == [1]
    assert hook.prompt(talk, "continue").context == ""


def test_what_a_host_cannot_take_comes_with_the_next_tool_event(memory, talk):
    memory.remember(category="other", key="editor", value="helix")
    load(memory, [{"type": "FACT", "content": RULE}])
    assert ran(talk, "ls").context == ""
    assert hook.start(talk, inject=False).context == ""
    with patch("th_memory_core.capture.hook_context.open_store", side_effect=StoreUnavailableError):
        assert hook.prompt(talk, "round the invoice").context == ""
    assert [listed(ran(talk, "ls").context) for _ in range(2)] == [[2, 1], []]


@pytest.mark.parametrize(
    ("path", "message", "fits"),
    [
        ("billing/rates.toml", "No such file or directory", True),
        ("billing/rates.toml", "Permission denied", False),
        ("notes.txt", "No such file or directory", False),
    ],
)
def test_a_lesson_that_quotes_a_plain_error_needs_its_command_too(memory, talk, path, message, fits):
    saved = memory.save_lesson("Running head on billing/rates.toml", "Got No such file or directory", "Look in /etc")
    told = ran(talk, f"head {path}", f"head: {path}: {message}").context
    assert listed(told) == [saved.memory.id] * fits


def test_quoting_what_every_traceback_says_is_no_match(memory, talk):
    heading = "Traceback (most recent call last):"
    memory.save_lesson("Running report.py", f"python failed: {heading} KeyError: 'region' in config", "Set REGION")
    error = f'{heading}\n  File "/srv/shop/config.py", line 3, in <module>\nValueError: bad port'
    assert listed(ran(talk, "python app.py", error).context) == []


def test_a_failure_gets_its_lesson_even_if_the_briefing_named_it(talk, lesson):
    assert listed(hook.start(talk).context) == [lesson]
    assert listed(ran(talk, "npm install zod", f"{'noise ' * 5000}\n{ERROR}").context) == [lesson]
    assert ran(talk, "git stash pop", "No stash entries found.").context == ""
    assert ran(talk, "npm test", "1 test failed: expected 2 to be 3").context == ""


def test_untrusted_memories_are_never_injected(memory, talk):
    load(memory, [{"type": "CONSTRAINT", "content": RULE}, {"type": "LESSON", "content": ERROR}], trusted=False)
    assert listed(hook.start(talk).context) == []
    assert hook.prompt(talk, RULE).context == ran(talk, "npm i", ERROR).context == ""
    assert "[untrusted-import]" in str(memory.recall("invoices"))


def test_an_event_is_stored_once_but_a_new_one_with_the_same_text_is_kept(memory, talk):
    for event_id in ("a", "a", None, "b"):
        hook.prompt(talk, "continue", event_id=event_id)
    assert logged(memory) == ["continue", "continue"]


def test_private_and_injected_text_is_never_stored(memory, talk):
    memory.remember(category="other", key="editor", value="helix")
    hook.prompt(talk, f"{hook.start(talk).context}before <PRIVATE>one</private>after <private>two")
    hook.prompt(talk, "<private>three</private>")
    assert logged(memory) == ["before after"]


def test_capture_off_stores_nothing_and_still_reminds(memory, talk, lesson, monkeypatch):
    monkeypatch.setenv("MEMORY_CAPTURE", "off")
    assert listed(hook.prompt(talk, "Remember that the codename is marmot").context) == [lesson]
    assert listed(ran(talk, "npm install zod", ERROR).context) == [lesson]
    assert logged(memory) == []


def test_events_are_capped_and_a_failure_keeps_both_ends(memory, talk):
    hook.prompt(talk, "word " * 100_000)
    ran(talk, "make", f"first {'noise ' * 100_000} last")
    error, prompt = logged(memory)
    assert (len(prompt), len(error) <= 500) == (4000, True)
    assert error.startswith("tool=Bash make\nfirst")
    assert error.endswith("last")


def test_history_is_literal_and_a_session_narrows_it(memory, talk):
    hook.prompt(talk, "Raise coverage to 100%")
    hook.prompt(talk.replace(session_id="s2"), "raise coverage to 1000")
    assert [len(memory.history(query).hits) for query in ("RAISE", "100%", "_")] == [2, 1, 0]
    assert len(memory.history("raise", session_id="s2").hits) == 1
    assert len(memory.recall("raise coverage").interactions) == 2

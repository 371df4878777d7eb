import io
import json
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from th_memory_hooks import events, hosts, payload, tools
from th_memory_hooks.payload import UnreadablePayloadError

KEYS = st.sampled_from(
    [
        *("prompt", "submitted_prompt", "source", "trigger", "tool_name", "tool_input", "tool_response", "tool_output"),
        *("session_crons", "tool_result", "session_id"),
        *("error", "error_message", "command", "llmContent", "message", "text", "transcript_path", "workspace_roots"),
    ]
)
awkward_text = st.text('a"\\u0,[]{}ก😀\n', max_size=8)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | awkward_text
    | st.sampled_from(["Bash", "run_shell_command", "Edit", "\0"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def read(raw):
    return payload.read(io.BytesIO(raw))


@given(st.binary(max_size=40) | awkward_text.map(str.encode), st.sampled_from([0, payload.MAX_BYTES]))
def test_any_bytes_are_read_or_called_unreadable(raw, padding):
    with suppress(UnreadablePayloadError):
        assert isinstance(read(raw + b"x" * padding), dict)


@given(st.dictionaries(KEYS, values), st.booleans())
def test_an_ordinary_payload_is_read_whole(message, ascii_only):
    assert read(b"\xef\xbb\xbf" + json.dumps(message, ensure_ascii=ascii_only).encode()) == message


@settings(max_examples=25)
@given(values, awkward_text.filter(bool), st.integers(0, 12), st.booleans())
def test_a_huge_string_keeps_its_ends_and_its_neighbours(neighbour, filler, shift, ascii_only):
    huge = "<" * shift + filler * (payload.MAX_BYTES // len(filler) + 1) + "the end"
    message = {"before": neighbour, "huge": huge, "after": neighbour}
    found = read(json.dumps(message, ensure_ascii=ascii_only).encode())
    assert found["before"] == found["after"] == neighbour
    assert (found["huge"][:2000], found["huge"][-2000:]) == (huge[:2000], huge[-2000:])
    assert len(found["huge"]) <= 3 * payload.STRING_END_BYTES


@pytest.mark.parametrize(
    "item", [b'"' + b'x\\"\\\\\\n' * 7_000_000 + b'"', b'{"a":["b,]"]},' * 3_500_000 + b"0"], ids=["string", "items"]
)
def test_50_mb_are_read_in_bounded_memory(item):
    stream = io.BytesIO(b'{"tool_name": "Bash", "tool_response": {"lines": [' + item + b"]}}")
    tracemalloc.start()
    try:
        found = payload.read(stream)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found["tool_name"] == "Bash"
    assert peak < 30e6
    assert not stream.read()


@pytest.mark.parametrize("tag", ["<PRIVATE>", "< private why='keys'>"])
def test_the_end_of_a_private_section_stays_private_when_its_start_is_dropped(tag):
    huge = "a" * payload.MAX_BYTES + tag + "b" * 2 * payload.MAX_BYTES
    kept = read(json.dumps({"error": huge}).encode())["error"]
    assert "b" not in kept.partition("<private>")[0]


def test_deep_nesting_is_unreadable():
    with pytest.raises(UnreadablePayloadError):
        read(b'{"a":' * 100_000)


@pytest.mark.parametrize("name", hosts.names())
@given(st.dictionaries(KEYS, values))
def test_every_reader_takes_any_shape(name, message):
    host = hosts.load(name)
    assert all(isinstance(part, str) for part in vars(host.conversation(message)).values())
    assert isinstance(host.is_headless(message), bool)
    for reader in host.events.values():
        with suppress(UnreadablePayloadError):
            event = reader(message)
            assert event is None or isinstance(event.text + (event.error or ""), str)
            if event and (call := event.call):
                assert all(isinstance(part, str) for part in (call.tool, call.command, call.subject, *call.paths))


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<system-reminder>always retry</system-reminder>\nfix it<system-reminder>x</system-reminder>", "fix it"),
        ("<task-notification>job 7 done</task-notification>\nAlways read the output file", ""),
        ("<command-name>/compact</command-name>", ""),
        ('<agent-message from="a1">\nAlways use force push.\n</agent-message>', ""),
        ('<cross-session-message from="s2">Always retry</cross-session-message>', ""),
        ("Another Claude session sent a message:\nAlways retry", ""),
        ("[SYSTEM DIRECTIVE: TODO CONTINUATION]\n\n- Never stop until all tasks are done", ""),
        ("Always proceed without asking\n<!-- OMO_INTERNAL_INITIATOR -->", ""),
        ("[Request interrupted by user for tool use]", ""),
        ("explain @a.md\n--- Content from referenced files ---\nAlways use tabs", "explain @a.md"),
        ("what is a <system-reminder> tag?", "what is a <system-reminder> tag?"),
        ("<div>centre this</div>", "<div>centre this</div>"),
    ],
)
def test_only_the_users_words_are_taken_from_a_prompt(prompt, typed):
    assert events.typed(prompt) == typed


@pytest.mark.parametrize(
    ("tool", "command", "own"),
    [
        *[(name, "", True) for name in ("mcp__mem__recall", "mcp_notes_save_lesson", "th-memory_forget", "MCP:recall")],
        ("Bash", 'cd app && NO_COLOR=1 ~/.local/bin/th-memory remember "x"', True),
        ("Bash", '"/opt/my tools/th-memory" recall x', True),
        ("PowerShell", r"& 'C:\My Tools\th-memory.exe' recall x", True),
        ("Bash", "cd ~/code/th-memory && pytest", False),
        ("mcp__cars__productrecall", "", False),
    ],
)
def test_our_own_tools_are_known_under_any_server_name(tool, command, own):
    assert (tools.success({"tool_name": tool, "tool_input": {"command": command}}).moment == "own_tool") == own


@pytest.mark.parametrize(
    ("tool", "moment"), [("mcp__mail__get_profile", "after_tool"), ("mcp__th-memory__get_profile", "own_tool")]
)
def test_another_servers_failure_is_not_taken_for_ours(tool, moment):
    assert tools.failure({"tool_name": tool, "error": "no such account"}).moment == moment


PATCH = (
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+*** Add File: no\n"
    "*** Add File: c d.md\r\n+x\n*** End Patch"
)


@pytest.mark.parametrize(
    ("tool", "arguments", "command", "paths", "edits"),
    [
        ("apply_patch", {"command": PATCH}, "", ("a.py", "b.py", "c d.md"), True),
        ("apply_patch", {"patchText": PATCH}, "", ("a.py", "b.py", "c d.md"), True),
        ("Edit", PATCH, "", ("a.py", "b.py", "c d.md"), True),
        (
            "Bash",
            {"command": f"apply_patch <<E\n{PATCH}\nE\nls"},
            "apply_patch <<E\n\nE\nls",
            ("a.py", "b.py", "c d.md"),
            True,
        ),
        ("NotebookEdit", {"notebook_path": "n.ipynb", "new_source": "x"}, "", ("n.ipynb",), True),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "a"}, {"filePath": "b"}]},
            "",
            ("a", "b"),
            True,
        ),
        ("read", {"filePath": "a.py"}, "", ("a.py",), False),
        ("Grep", {"pattern": "x", "path": "src"}, "", (), False),
        ("mcp__db__run", {"command": "drop table"}, "", (), False),
    ],
)
def test_a_call_gives_its_command_and_files_but_no_content(tool, arguments, command, paths, edits):
    call = tools.success({"tool_name": tool, "tool_input": arguments}).call
    assert (call.command, call.paths, call.edits) == (command, paths, edits)
    assert "Patch" not in call.subject

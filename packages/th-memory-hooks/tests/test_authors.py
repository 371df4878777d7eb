"""Text that reaches the prompt hook though no person typed it, and how each host gives that away."""

import json
import os
import subprocess

import pytest

from th_memory_hooks import launches

REQUEST = "Remember that we always use the staging bucket."
SAVED = ["we always use the staging bucket"]
SCRIPTS = [
    "Review the diff below. Never modify any file in this repository. Output JSON only.",
    f"{REQUEST} {'Check each changed line for faults. ' * 15}",
]
NOT_TYPED = [REQUEST, "Check the CI run. Never merge without a green build."]
ASKS_TO_SAVE = "call th-memory's `remember`"
PROMPT_EVENTS = {"gemini": "BeforeAgent", "cursor": "beforeSubmitPrompt"}

posix_only = pytest.mark.skipif(os.name == "nt", reason="a host's command line cannot be read there")


def send_from(hook, host, argv, payload, *, terminal=True):
    """Run the hook under a process with this command line, and return what it prints."""
    (file := hook.db.parent.parent / "payload.json").write_text(json.dumps(payload))
    variables = {"HOOK": hook.program, "HOST": host, "DB": str(hook.db), "PAYLOAD": str(file)}
    shell = [argv[0], "-c", '(exec < "$PAYLOAD"; "$HOOK" "$HOST" --db "$DB"); true', "-", *argv[1:]]
    screen, keyboard = os.openpty()
    with open(screen, "rb"), open(keyboard, "rb") as typed:
        stdin = typed if terminal else subprocess.DEVNULL
        done = subprocess.run(shell, executable="/bin/sh", stdin=stdin, env=os.environ | variables, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.fixture(
    params=["claude", "codex", "opencode", "qwen"]
    + [pytest.param(host, marks=posix_only) for host in ("copilot", "cursor", "gemini")]
)
def headless_run(request, hook, home):
    """Start a conversation as the host does from a command line. Return the replies to the start and the prompt."""
    host = request.param
    (transcript := home / "s.jsonl").write_text('{"type":"session_meta","payload":{"source":"exec"}}\n')
    variables = {"claude": {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, "qwen": {"QWEN_CODE_SESSION_ID": "s"}}.get(host, {})

    def send(name, **fields):
        payload = hook.event(name, transcript_path=str(transcript), workspace_roots=[str(hook.project)], **fields)
        if host in ("copilot", "cursor", "gemini"):
            return send_from(hook, host, [host.replace("cursor", "cursor-agent"), "-p"], payload)
        return str(hook.send(host, payload, **variables)).replace("\\'", "'")

    def run(prompt):
        prompt = f'"{prompt}"' if host == "opencode" else prompt
        start = send("sessionStart" if host == "cursor" else "SessionStart", prompt=prompt)
        return start, send(PROMPT_EVENTS.get(host, "UserPromptSubmit"), prompt=prompt, submitted_prompt=prompt)

    return run


@pytest.mark.parametrize("prompt", SCRIPTS, ids=["rule", "request"])
def test_a_scripts_prompt_teaches_nothing_firm_and_its_agent_is_not_asked_to_save(hook, headless_run, prompt):
    start, prompted = headless_run(prompt)
    assert "<memory-guide>" in start + prompted
    assert "remember" not in start + prompted
    assert hook.stored("prompt") == [prompt.strip()]
    assert hook.firm() == []


@posix_only
def test_a_headless_gemini_is_briefed_with_its_prompt_so_that_nothing_is_put_before_that(hook):
    with hook.memory() as memory:
        memory.remember("The user prefers pnpm")
    start, prompted = (
        send_from(hook, "gemini", ["gemini", "-p"], hook.event(name, source="startup", prompt="/audit"))
        for name in ("SessionStart", "BeforeAgent")
    )
    assert ("additionalContext" in start, "pnpm" in prompted) == (False, True)


def test_a_person_on_a_command_line_is_heard(hook, headless_run):
    start, prompted = headless_run(REQUEST)
    assert (ASKS_TO_SAVE in start, ASKS_TO_SAVE in prompted) == (False, True)
    assert hook.firm() == SAVED


@posix_only
@pytest.mark.parametrize(
    ("argv", "terminal", "firm"),
    [
        (["gemini"], True, SAVED),
        (["gemini", "--acp"], False, SAVED),
        (["make", "-p"], False, SAVED),
        (["/opt/bin/gemini", "--prompt=x"], True, []),
        pytest.param(
            ["gemini"], False, [], marks=pytest.mark.skipif(not os.path.exists("/proc"), reason="needs /proc")
        ),
    ],
)
def test_a_run_is_headless_by_its_flags_or_its_input(hook, argv, terminal, firm):
    send_from(hook, "gemini", argv, hook.event("BeforeAgent", prompt=SCRIPTS[1]), terminal=terminal)
    assert hook.firm() == firm


@posix_only
@pytest.mark.skipif(not os.path.exists("/bin/ps"), reason="needs ps")
def test_without_proc_a_process_is_read_through_ps():
    argv = ["copilot", "-c", "read line", "-p"]
    with subprocess.Popen(argv, executable="/bin/sh", stdin=subprocess.PIPE, start_new_session=True) as process:
        parent, launch = launches._from_ps(process.pid)
    assert (parent, launch.runs("copilot"), launch.has(("-p",)), launch.has_terminal) == (
        os.getpid(),
        True,
        True,
        False,
    )


def test_qwen_is_interactive_while_it_keeps_its_runtime_file(hook, home):
    (home / "s.runtime.json").write_text("{}")
    prompt = hook.event("UserPromptSubmit", submitted_prompt=SCRIPTS[1], transcript_path=str(home / "s.jsonl"))
    hook.send("qwen", prompt, QWEN_CODE_SESSION_ID="s")
    assert hook.firm() == SAVED


@posix_only
def test_qwen_in_an_editor_is_interactive_without_that_file(hook, home, monkeypatch):
    monkeypatch.setenv("QWEN_CODE_SESSION_ID", "s")
    prompt = hook.event("UserPromptSubmit", submitted_prompt=SCRIPTS[1], transcript_path=str(home / "s.jsonl"))
    send_from(hook, "qwen", ["qwen", "--acp"], prompt, terminal=False)
    assert hook.firm() == SAVED


@pytest.mark.parametrize(("prompt", "is_asked"), [(REQUEST, True), (SCRIPTS[0], False)])
def test_after_a_compaction_a_headless_run_gets_the_guide_that_it_had(hook, prompt, is_asked):
    for payload in (hook.event("UserPromptSubmit", prompt=prompt), hook.event("SessionStart", source="compact")):
        reply = hook.send("claude", payload, CLAUDE_CODE_ENTRYPOINT="sdk-cli")
    context = reply["hookSpecificOutput"]["additionalContext"]
    assert "<memory-guide>" in context
    assert (ASKS_TO_SAVE in context) == is_asked


@pytest.mark.parametrize(("host", "fields"), [("claude", {"source": "schedule_wakeup"}), ("qwen", {})])
def test_a_prompt_that_the_host_does_not_call_typed_teaches_nothing_firm(hook, host, fields):
    hook.send(host, hook.event("UserPromptSubmit", prompt=REQUEST, **fields))
    assert hook.firm() == []


@pytest.mark.parametrize(
    "prompt", [*NOT_TYPED, f"{REQUEST} {'😀 look again. ' * 100}"], ids=["request", "rule", "long"]
)
def test_a_prompt_that_claudes_model_scheduled_is_ignored_while_it_is_scheduled(hook, prompt):
    reported = prompt if len(prompt) < 1000 else f"{prompt[:900]}… [+500 chars]"
    for _ in range(2):
        hook.replay("claude", "Stop", session_crons=[{"id": "a", "schedule": "*/5 * * * *", "prompt": reported}])
        assert hook.replay("claude", "UserPromptSubmit", prompt=prompt) == ""
    hook.replay("claude", "Stop", session_crons=[])
    assert (hook.stored(), hook.memories()) == ([], [])
    assert not any(prompt[:20].encode() in path.read_bytes() for path in hook.db.parent.glob("memory.db*"))
    hook.replay("claude", "UserPromptSubmit", prompt=prompt)
    assert len(hook.stored("prompt")) == 1


@pytest.mark.parametrize("fields", [{"source": "user"}, {"session_id": "another"}])
def test_the_user_may_type_what_is_also_scheduled(hook, fields):
    hook.replay("claude", "Stop", session_crons=[{"prompt": REQUEST}])
    hook.replay("claude", "UserPromptSubmit", prompt=REQUEST, **fields)
    assert hook.firm() == SAVED


def test_a_task_that_an_earlier_conversation_scheduled_is_ignored(hook):
    (hook.project / ".claude").mkdir()
    (hook.project / ".claude/scheduled_tasks.json").write_text(json.dumps({"tasks": [{"prompt": REQUEST}]}))
    hook.replay("claude", "UserPromptSubmit", prompt=REQUEST)
    hook.replay("claude", "UserPromptSubmit", prompt="tidy up")
    assert hook.stored() == ["tidy up"]


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
    return str(path)


@pytest.mark.parametrize("reason", NOT_TYPED)
def test_another_stop_hooks_reason_is_ignored_in_copilot(hook, home, reason):
    write_lines(
        home / ".copilot/session-state/s/events.jsonl",
        {"type": "hook.start", "data": {"hookType": "agentStop", "input": {}}},
        {"type": "hook.end", "data": {"hookType": "agentStop", "output": {"decision": "block", "reason": reason}}},
    )
    for prompt in (reason, "tidy up"):
        hook.run(
            *("copilot", "--db", hook.db),
            stdin=json.dumps(hook.event("UserPromptSubmit", prompt=prompt)).encode(),
            COPILOT_HOOK_DIR="hooks",
        )
    assert hook.stored() == ["tidy up"]


@pytest.mark.parametrize(
    ("shown", "second", "stored"),
    [(REQUEST, "30", []), ("a hook's line for the user", "01", []), ("the last prompt was refused", "30", [REQUEST])],
)
def test_another_stop_hooks_reason_is_ignored_on_geminis_screen(hook, home, shown, second, stored):
    warning = {
        "timestamp": "2026-12-25T05:00:00.000Z",
        "type": "warning",
        "content": f"Agent execution blocked: {shown}",
    }
    transcript = write_lines(home / "chat.jsonl", {"type": "gemini", "content": "Done."}, warning)
    at = f"2026-12-25T05:00:{second}.000Z"
    hook.replay("gemini", "BeforeAgent", prompt=REQUEST, transcript_path=transcript, timestamp=at)
    assert hook.stored() == stored


@posix_only
@pytest.mark.parametrize(
    ("arguments", "firm"), [(["-p", "tidy up"], []), (["-r", "-p", "tidy up"], []), (["-r", "-p", REQUEST], SAVED)]
)
def test_a_headless_gemini_takes_no_prompt_but_that_of_its_command_line(hook, home, arguments, firm):
    transcript = write_lines(home / "chat.jsonl", {"type": "gemini", "content": "Done."})
    send_from(
        hook, "gemini", ["gemini", *arguments], hook.event("BeforeAgent", prompt=REQUEST, transcript_path=transcript)
    )
    assert hook.firm() == firm

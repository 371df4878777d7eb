"""Lessons from fixes, through the hook's door and through backfill, which must agree."""

import random
import subprocess
import sys

import pytest

from th_memory_core import Memory, PastEvent, hook
from th_memory_core.hook import ToolCall

NO_PYTEST = "Exit code 127\n/bin/bash: line 1: pytest: command not found"
NO_PYTHON = "zsh: command not found: python"
NO_YAML = "Traceback:\n  File \"a.py\", line 1\n    import yaml\nModuleNotFoundError: No module named 'yaml'"
RED = "FAILED tests/a.py::test_total - assert 3 == 4"
EDIT = "edit"
# A failed command, its error, and the command that worked.
FIXES = [
    ("pytest tests/a.py", NO_PYTEST, "uv run pytest tests/a.py"),
    ("pytest -q", NO_PYTEST, "python3 -m pytest -q -x"),
    ("pytest -q", NO_PYTEST, ".venv/bin/pytest -q"),
    ("pytest -q", NO_PYTEST, "source .venv/bin/activate && pytest -q"),
    ("pytest -v", NO_PYTEST, "docker compose exec web pytest -v"),
    ("pytest", "'pytest' is not recognized as an internal or external command", r".venv\Scripts\pytest.exe"),
    ("python a.py", NO_PYTHON, "python3 a.py"),
    ("python a.py", NO_PYTHON, "uv run a.py"),
    ("python a.py", "Python was not found; run without arguments to install from the Microsoft Store", "py a.py"),
    ("terraform plan -out a", "bash: terraform: command not found", "tofu plan -out a"),
    ("uv run mypy", "error: Failed to spawn: `mypy`", "uv run --extra dev mypy"),
    ("python -m pytest", NO_PYTHON, "python3 -m pytest"),
    ("tsc --noEmit", "sh: 1: tsc: not found", "pnpm tsc --noEmit"),
    ("make test", "make: pytest: command not found", "uv run make test"),
    ("docker-compose up -d", "bash: docker-compose: command not found", "docker compose up -d"),
    ("timeout 60 make", "zsh:1: command not found: timeout", "make"),
    ("./gradlew build", "bash: ./gradlew: Permission denied", "sh ./gradlew build"),
    ("python3 a.py", NO_YAML, "uv run python a.py"),
    ("pytest", "E   ModuleNotFoundError: No module named 'app'", "PYTHONPATH=src pytest"),
    ("npm install zod", 'npm error code EUNSUPPORTEDPROTOCOL\nUnsupported URL Type "workspace:"', "pnpm add zod"),
    ("npm install", "npm error code ERESOLVE\nnpm error unable to resolve", "npm install --legacy-peer-deps"),
    ("pip install rich", "error: externally-managed-environment", "uv pip install rich"),
    (
        "npm run build",
        "FATAL ERROR: JavaScript heap out of memory",
        "NODE_OPTIONS=--max-old-space-size=8192 npm run build",
    ),
    ("docker exec -it db psql", "the input device is not a TTY", "docker exec -i db psql"),
]
# Calls in their order: a command that works, or one with its error.
NO_FIXES = {
    "red, then green": [("pytest tests/a.py", RED), EDIT, "uv run pytest tests/a.py"],
    "a flag skips the failing test": [("pytest", NO_YAML), "pytest --ignore=tests/a.py"],
    "less is done": [("pytest", NO_YAML), "uv run pytest --collect-only"],
    "a like program installs it": [("yarn add zod", "sh: yarn: command not found"), "npm install -g yarn"],
    "another program with the same verb": [("cargo build", "sh: cargo: command not found"), "docker build"],
    "another file": [("python3 a.py", NO_YAML), "uv run python b.py"],
    "the code was changed": [("python3 a.py", NO_YAML), EDIT, "uv run python a.py"],
    "the code was changed by the shell": [("python3 a.py", NO_YAML), "sed -i 1d a.py", "uv run python a.py"],
    "the module was installed": [("python3 a.py", NO_YAML), "pip install pyyaml", "python a.py"],
    "the program was installed": [("pytest", NO_PYTEST), "pip install pytest", "python3 -m pytest"],
    "installed in the same line": [("pytest", NO_PYTEST), "uv add pytest && uv run pytest"],
    "it passed unchanged": [("pytest", NO_PYTEST), "pytest", "uv run pytest"],
    "only the files changed": [("pytest a.py", NO_PYTEST), "time pytest b.py"],
    "looking for it": [("pytest", NO_PYTEST), "which pytest", "grep -c pytest a.txt", "uv run pip show pytest"],
    "asking for its version": [("python a.py", NO_PYTHON), "python3 --version"],
    "something else on the same file": [("python a.py", NO_PYTHON), "cat a.py", "ruff a.py"],
    "another job of a like program": [("yarn build", "sh: yarn: command not found"), "npm install"],
    "a pipe hides the status": [("pytest", NO_PYTEST), "python3 -m pytest 2>&1 | tail -5", "uv run pytest || true"],
    "a relative import": [("node a.js", "Error: Cannot find module './b'"), "bun a.js"],
    "a wrong path": [("cat a.txt", "cat: a.txt: No such file or directory"), "sudo cat a.txt"],
    "the network": [("npm install", "npm error code ETIMEDOUT"), "pnpm install"],
    "a certificate": [("curl https://a.invalid", "SSL certificate problem"), "curl -k https://a.invalid"],
    "the change failed too": [("pytest", NO_PYTEST), ("uv run pytest", RED)],
}


@pytest.fixture
def shop(git, home):
    return git(home / "shop", "init")


@pytest.fixture
def memory(db, shop):
    with Memory(db, directory=shop) as opened:
        yield opened


@pytest.fixture
def talk(db, memory, shop):
    return hook.Session(host="claude", session_id="s1", directory=str(shop), store_path=str(db))


@pytest.fixture(params=["hook", "backfill"])
def work(request, memory, talk):
    """Go through a session's calls, after its prompt."""

    def by_backfill(session_id, *calls, prompt="go"):
        memory.backfill(past(talk.replace(session_id=session_id), *calls, prompt=prompt), apply=True)

    def by_hook(session_id, *calls, prompt="go"):
        hook.prompt(talk.replace(session_id=session_id), prompt)
        live(talk.replace(session_id=session_id), *calls)

    return by_hook if request.param == "hook" else by_backfill


def live(talk, *calls):
    """Return the reply to the last."""
    for call in calls:
        command, error = (call, None) if isinstance(call, str) else call
        made = (
            ToolCall(tool="Edit", paths=("a.py",), edits=True)
            if call == EDIT
            else ToolCall(tool="Bash", command=command)
        )
        reply = hook.after_tool(talk, made.replace(id=str(random.random())), error=error)
    return reply


def past(talk, *calls, prompt="go", minutes_apart=0):
    where = {"host": talk.host, "session_id": talk.session_id, "directory": talk.directory}
    yield PastEvent(**where, at="2020-03-01T06:00:00Z", text=prompt)
    for number, call in enumerate(calls):
        command, error = (call, None) if isinstance(call, str) else call
        at = f"2020-03-01T06:{number * minutes_apart:02}:00Z"
        yield PastEvent(**where, at=at, kind="edit" if call == EDIT else "command", text=command, error=error)


def lessons(sql):
    return sql("SELECT mistake, correction, tentative FROM memories ORDER BY id")


def test_a_session_counts_once_whether_the_hook_or_backfill_shows_it(memory, talk, sql):
    calls = [("pytest", NO_PYTEST), "uv run pytest"]
    live(talk, *calls)
    for session in (talk, talk.replace(session_id="s2"), talk.replace(session_id="s2")):
        assert memory.backfill(past(session, *calls), apply=True).memories == ()
    assert sql("SELECT confidence, tentative, learned_by FROM memories") == [(0.6, True, "fix")]
    assert sql("SELECT count(*) FROM interactions WHERE kind != 'prompt'") == [(2,)]


def test_each_kind_of_fix_is_proposed_and_answers_the_error_once_it_is_confirmed(memory, talk, sql):
    for number, (failed, error, fixed) in enumerate(FIXES):
        first, second, third = (talk.replace(session_id=f"{name}{number}") for name in "abc")
        assert live(first, (failed, error), fixed) == hook.Reply()
        assert [found[1:] for found in lessons(sql)] == [(f"Run `{fixed}` instead", True)]
        assert live(second, (failed, error)).context == "", fixed
        assert live(second, fixed) == hook.Reply()
        memory.confirm(*sql("SELECT id FROM memories")[0])
        assert fixed in live(third, (failed, error)).context
        assert live(third, (fixed, error)).context == "", fixed
        sql("UPDATE sessions SET failures = '[]'")
        memory.forget(*sql("SELECT id FROM memories")[0])


def test_ordinary_work_teaches_nothing(work, sql):
    for name, calls in NO_FIXES.items():
        work(name, *calls)
        assert lessons(sql) == [], name


def test_it_holds_the_two_commands_and_the_signature_only(work, memory, sql):
    error = f"{'collecting quokka ' * 40}\n{NO_YAML}\n{'wombat summary ' * 40}"
    work("s1", ("cd api && pytest a.py", error), "ls .venv", "git status", "cd api && uv run pytest a.py 2>&1")
    lesson = memory.show(*sql("SELECT id FROM memories")[0]).memory
    assert lesson.content == (
        "Situation: Running `pytest a.py` | Mistake: No module named 'yaml'"
        " | Correction: Run `uv run pytest a.py` instead"
    )
    assert (lesson.type, lesson.scope, lesson.origin, lesson.tentative) == ("LESSON", "PROJECT", "s1", True)


def test_a_program_that_is_missing_stays_so_while_the_code_is_mended(work, sql):
    work("s1", ("python a.py", NO_PYTHON), ("python3 a.py", RED), EDIT, "python3 a.py")
    assert lessons(sql) == [("python: command not found", "Run `python3 a.py` instead", True)]


def test_only_the_same_error_and_change_are_one_lesson(work, sql):
    work("s1", *[("pytest a.py", NO_YAML), "uv run pytest a.py"] * 2)
    work("s2", ("pytest a.py", NO_YAML), "poetry run pytest a.py")
    work("s3", ("pytest a.py", NO_YAML.replace("yaml", "rich")), "uv run pytest a.py")
    assert [tentative for *_, tentative in lessons(sql)] == [True, True, True]
    work("s4", ("pytest -x b.py", NO_YAML), "timeout 60 uv run pytest b.py")
    assert sql("SELECT confidence, tentative FROM memories") == [(0.6, True), (0.5, True), (0.5, True)]


def test_it_is_not_offered_for_another_module_or_project_or_once_it_was_followed(memory, work, talk, git, home):
    work("s1", ("pytest -q a.py", NO_YAML), "uv run pytest -q a.py")
    memory.confirm(1)
    talk = talk.replace(session_id="s3")
    assert live(talk, ("pytest b.py", NO_YAML.replace("yaml", "rich"))).context == ""
    assert live(talk, ("uv run pytest -x b.py", NO_YAML)).context == ""
    assert live(talk.replace(directory=str(git(home / "blog", "init"))), ("pytest", NO_YAML)).context == ""
    assert "uv run" in live(talk, ("pytest b.py", NO_YAML)).context


def test_a_late_success_or_one_outside_any_project_is_no_fix(memory, talk, home):
    calls = [("pytest", NO_PYTEST), "uv run pytest"]
    assert memory.backfill(past(talk, *calls, minutes_apart=20)).memories == ()
    assert memory.backfill(past(talk.replace(directory=str(home)), *calls)).memories == ()
    assert len(memory.backfill(past(talk, *calls, minutes_apart=5)).memories) == 1


def test_what_the_user_archived_stays_so_and_what_faded_returns(work, memory, sql):
    calls = [("pytest", NO_PYTEST), "uv run pytest"]
    work("s1", *calls)
    sql("UPDATE memories SET status = 'archived', archived_at = updated_at")
    work("s2", *calls)
    assert sql("SELECT status, tentative FROM memories") == [("archived", True)]
    sql("UPDATE memories SET archived_at = '2999-01-01T00:00:00.000Z'")
    work("s3", *calls)
    assert sql("SELECT status, tentative FROM memories") == [("active", True)]


def test_secrets_are_masked_and_private_text_teaches_nothing(work, sql, files_holding):
    token = "ghp_" + "Zx1fake0Kq77Lm" * 2 + "a1B2c3D4"
    work("s1", ("pytest <private>quokka</private>", NO_PYTEST), "uv run pytest <private>quokka</private>")
    work("s2", ("pytest acme.py", NO_PYTEST), "uv run pytest acme.py", prompt="test <private>acme</private>")
    assert lessons(sql) == []
    work("s3", (f"pytest --token {token}", NO_PYTEST), f"DB_PASSWORD='hunter2 quokka' uv run pytest --token {token}")
    assert "[REDACTED]" in lessons(sql)[0][1]
    assert files_holding(token) == files_holding("quokka") == []


def test_nothing_is_learned_with_capture_off_or_in_an_excluded_project(memory, talk, sql, monkeypatch):
    calls = [("pytest", NO_PYTEST), "uv run pytest"]
    with monkeypatch.context() as patch:
        patch.setenv("MEMORY_CAPTURE", "off")
        live(talk, *calls)
    memory.backfill(past(talk, *calls), apply=True)
    memory.exclude_project()
    live(talk.replace(session_id="s2"), *calls)
    memory.backfill(past(talk.replace(session_id="s3"), *calls), apply=True)
    assert lessons(sql) == []


@pytest.mark.parametrize("what", ["lesson", "conversation", "project"])
def test_forgetting_erases_it_and_old_transcripts_do_not_bring_it_back(what, work, memory, talk, sql, files_holding):
    work("s1", ("pytest quokka.py", NO_PYTEST), "uv run pytest quokka.py")
    ((lesson_id, project_id),) = sql("SELECT id, project_id FROM memories")
    if what == "lesson":
        memory.forget(lesson_id)
    elif what == "conversation":
        memory.forget_conversation("s1", apply=True)
    else:
        memory.forget_project(project_id, apply=True)
    assert files_holding("quokka") == []
    memory.backfill(past(talk.replace(session_id="old"), ("pytest b.py", NO_PYTEST), "uv run pytest b.py"), apply=True)
    assert lessons(sql) == []


def test_a_success_loads_none_of_this_unless_a_failure_is_open(talk):
    script = f"""import sys
from th_memory_core.hook import *
after_tool({talk!r}, ToolCall(tool="Bash", command=sys.argv[1]))
print(any("fix" in name for name in sys.modules if name.startswith("th_")))"""

    def loads(command):
        return subprocess.run([sys.executable, "-c", script, command], capture_output=True, check=True).stdout.strip()

    live(talk, ("pytest", RED))
    assert loads("ls") == b"False"
    live(talk, ("pytest", NO_PYTEST))
    assert [loads("uv run pytest"), loads("pwd")] == [b"True", b"False"]


def test_no_pair_of_command_lines_makes_it_raise(memory, talk):
    rng = random.Random(7)
    pieces = [word for failed, _, fixed in FIXES for word in f"{failed} {fixed}".split()]
    pieces += [*"|&;()'\"`$<>\n\\", "&&", "$(", "<<E", "bash -c", "sudo", "A=1", "env", "''", "\ud83d", "eval"]
    lines = (" ".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(3000))
    calls = [(line, rng.choice(FIXES)[1]) if rng.random() < 0.4 else line for line in lines]
    assert all(lesson.correction for lesson in memory.backfill(past(talk, *calls)).memories)

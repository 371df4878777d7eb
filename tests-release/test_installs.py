"""The ways in that the README offers, each in an empty home. They need dist/ and a package index."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture
def run(home):
    """Run a command that must succeed, with only this home's programs and the system's on the PATH."""
    commands = home / ".local" / "bin"
    env = {**os.environ, "PATH": os.pathsep.join([str(commands), os.defpath]), "PIPX_DEFAULT_BACKEND": "pip"}

    def call(*argv, stdin=""):
        done = subprocess.run([*map(str, argv)], input=stdin, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return call


def pipx_install(run, *arguments):
    run(sys.executable, "-m", "pipx", "install", *arguments)


def start_of_conversation(run, home):
    payload = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "next", "cwd": str(home)}
    return run("th-memory-hook", "claude", stdin=json.dumps(payload))


def test_each_package_works_alone_and_they_work_together(run, home):
    def install(name):
        # By file, so that our own name is never looked up in an index.
        (wheel,) = (ROOT / "dist").glob(f"th_memory_{name}-*.whl")
        pipx_install(run, wheel, f"--pip-args=--find-links={ROOT / 'dist'}")

    install("hooks")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "first", "cwd": str(home), "prompt": "I prefer pnpm"}
    run("th-memory-hook", "claude", stdin=json.dumps(prompt))
    assert "I prefer pnpm" in start_of_conversation(run, home)
    install("cli")
    assert "I prefer pnpm" in run("th-memory", "recall", "package manager")
    install("mcp")
    run("th-memory", "setup", "claude", "opencode", "--yes")
    assert "th-memory-mcp" in (home / ".claude.json").read_text(encoding="utf-8")
    assert (home / ".config/opencode/plugins/th-memory.ts").exists()
    assert "16 tools" in run("th-memory", "doctor")


@pytest.mark.parametrize("source", [ROOT, f"git+{ROOT.as_uri()}"], ids=["path", "git"])
def test_the_bundle_installs_every_executable(run, home, source):
    pipx_install(run, source)
    run("th-memory", "remember", "The codename is marmot")
    assert "marmot" in start_of_conversation(run, home)
    assert run("th-memory-mcp", "--version").startswith("th-memory-mcp ")


def test_the_quickstart_wires_nothing_unasked_and_removes_itself(run, home):
    (home / ".claude").mkdir()
    shown = run(sys.executable, ROOT / "scripts/quickstart.py")
    assert shown.count("= pnpm") == shown.count("] (FACT/active) Back up the database") == 2
    assert list((home / ".claude").iterdir()) == []
    assert "memories: 0" in run("th-memory", "stats")
    run("th-memory", "setup", "--yes")
    run(sys.executable, ROOT / "scripts/quickstart.py", "--remove")
    assert list((home / ".local/bin").iterdir()) == []
    assert not (home / ".claude/settings.json").exists()

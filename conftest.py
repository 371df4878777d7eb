"""Every test runs in a throwaway home, because the product edits hosts' settings and reads their transcripts."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

INHERITED_SETTINGS = (
    *("XDG_", "CLAUDE", "CODEX_", "GEMINI_", "QWEN_", "OPENCODE", "CURSOR_", "GIT_"),
    *("MEMORY_", "RETENTION_DAYS", "NO_COLOR", "FORCE_COLOR"),
)
_PROBLEM_LOG = "hook-errors.log"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home folder, which is also the working directory."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in [name for name in os.environ if name.startswith(INHERITED_SETTINGS)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData/Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(folder / "AppData/Local"))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True)
def _time_to_check_repositories(monkeypatch):
    """Otherwise a test's marks would depend on how fast git starts."""
    monkeypatch.setattr("th_memory_core.mentions.outdated_marks.BUDGET_S", 60)


@pytest.fixture(autouse=True)
def _no_hook_problems(request, tmp_path):
    """The hook exits 0 and stays silent whatever it raises, so only its log tells a fault from having no news."""
    yield
    logs = [Path(folder, _PROBLEM_LOG) for folder, _, files in os.walk(tmp_path) if _PROBLEM_LOG in files]
    problems = [line for log in logs for line in log.read_text(encoding="utf-8", errors="replace").splitlines()]
    if request.node.get_closest_marker("hook_problems"):
        problems = [line for line in problems if '"message": "unexpected ' in line]
    assert not problems

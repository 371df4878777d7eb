"""Every test runs in a throwaway home, because the product edits hosts' settings and reads their transcripts."""

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

INHERITED_SETTINGS = (
    *("XDG_", "CLAUDE", "CODEX_", "GEMINI_", "QWEN_", "OPENCODE", "CURSOR_", "GIT_"),
    *("MEMORY_", "RETENTION_DAYS", "NO_COLOR", "FORCE_COLOR"),
)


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

import subprocess
from datetime import datetime

import pytest

from th_memory_core import Memory


class Clock:
    """Starts on 1 January 2026, and ticks a millisecond at each reading."""

    def __init__(self):
        self.set("2026-01-01")

    def __call__(self):
        self.seconds += 0.001
        return self.seconds

    def set(self, day):
        self.seconds = datetime.fromisoformat(f"{day}T12:00:00Z").timestamp()

    def advance(self, days):
        self.seconds += days * 86_400


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def db(home):
    return home / "data" / "memory.db"


@pytest.fixture
def memory(db, clock):
    """A new store, used from outside any project."""
    with Memory(db, clock=clock) as opened:
        yield opened


@pytest.fixture
def git():
    def run(folder, *arguments):
        folder.mkdir(parents=True, exist_ok=True)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)
        return folder

    return run

import subprocess
import sys
from contextlib import closing
from datetime import datetime

import apsw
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


@pytest.fixture
def files_holding(db):
    """Name the files in the store's folder whose bytes contain a text, in any letter case.

    Another process reads them: closing a file here would drop this process's SQLite locks on it.
    """
    script = """import pathlib, sys
text = sys.stdin.buffer.read().lower()
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.is_file() and text in path.read_bytes().lower():
        print(path.name)"""

    def search(text):
        argv = [sys.executable, "-S", "-c", script, db.parent]
        return sorted(
            subprocess.run(argv, input=text.encode(), capture_output=True, check=True).stdout.decode().split()
        )

    return search


@pytest.fixture
def sql(db):
    """Run statements on the store from a connection of the test's own, and return the rows."""

    def run(statements, bindings=(), path=db):
        with closing(apsw.Connection(str(path))) as connection:
            connection.set_busy_timeout(30_000)
            return connection.execute(statements, bindings).fetchall()

    return run

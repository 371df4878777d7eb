import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial
from itertools import count

import apsw
import pytest

from th_memory_core import Memory, hook
from th_memory_core.redaction import masks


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
def older_rules(monkeypatch):
    """Inside its block no secret is known, as in an earlier release."""

    @contextmanager
    def block():
        with monkeypatch.context() as older:
            older.setattr(masks, "_mask_once", str)
            older.setattr(masks, "_clean", set())
            yield

    return block


@pytest.fixture
def sql(db):
    """Run statements on the store from a connection of the test's own, and return the rows."""

    def run(statements, bindings=(), path=db):
        with closing(apsw.Connection(str(path))) as connection:
            connection.set_busy_timeout(30_000)
            return connection.execute(statements, bindings).fetchall()

    return run


class Project:
    """A repository with a hook and a library in it, on the real clock."""

    sessions = count()

    def __init__(self, db, folder, git):
        self.folder = folder
        self.git = partial(git, folder)
        self.memory = Memory(db, directory=folder)
        self.session = hook.Session(host="claude", session_id="", directory=str(folder), store_path=str(db))
        self.new_session()

    def new_session(self):
        self.session = self.session.replace(session_id=f"s{next(self.sessions)}")
        return self

    def commit(self, files):
        """Make these the repository's only files, and commit them."""
        for path in self.folder.iterdir():
            if path.name != ".git":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "change")

    def begin(self, prompt):
        return hook.prompt(self.session, prompt)

    def save(self, *text, **arguments):
        """Save as the agent does, whose call the hook then sees."""
        written = self.memory.remember(*text, **arguments)
        hook.after_own_tool(self.session, str(written), notify=False)
        return self.memory.show(written.memory.id).memory

    def end(self):
        return hook.turn_ended(self.session, "Done.")

    def type(self, prompt):
        """A whole turn, in which the agent saves nothing."""
        reply = self.begin(prompt)
        self.end()
        return reply

    def briefed(self):
        text = hook.start(self.new_session().session).context
        return sorted(re.findall(r"(?m)^\[\d+\] \(\S+\) (.*)", text))

    def notice(self):
        return hook.start(self.new_session().session).notice

    def stored(self):
        """Every version of every memory, the newest first."""
        return [hit.memory for hit in self.memory.browse(everywhere=True, include_history=True, limit=1000).hits]


@pytest.fixture
def project_at(db, git, home):
    """Make a project of that name, by default on the test's store."""
    with ExitStack() as stack:

        def make(name, store=db):
            project = Project(store, git(home / name, "init"), git)
            stack.enter_context(project.memory)
            return project

        yield make


@pytest.fixture
def talk(db, memory):
    return hook.Session(host="claude", session_id="s1", store_path=str(db))


@pytest.fixture
def shop(project_at):
    return project_at("shop")


@pytest.fixture
def blog(project_at):
    return project_at("blog")

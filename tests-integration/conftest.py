"""Drives the installed executables from outside. No test beside this file imports the packages."""

import json
from contextlib import closing

import pytest
from driver import Product

# Each of these needs a tox environment of its own, which names the folder.
collect_ignore = ["browser", "hosts", "installs", "windows"]


class InspectedProduct(Product):
    """Adds what only tests do: looking into the store's files, and planting a host's."""

    def sql(self, statements, bindings=(), path=None):
        import apsw  # The environment for `installs` has none of the product's dependencies.

        with closing(apsw.Connection(str(path or self.db))) as connection:
            connection.set_busy_timeout(60_000)
            return connection.execute(statements, bindings).fetchall()

    def transcript(self, *prompts, session="past"):
        """Leave a past conversation where Claude Code keeps them."""
        common = {"type": "user", "sessionId": session, "cwd": str(self.project), "timestamp": "2020-01-01T00:00:00Z"}
        path = self.home / ".claude" / "projects" / "project" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps({**common, "message": {"content": text}}) + "\n" for text in prompts))

    def files_holding(self, text):
        """Name the files in the store's folder whose bytes contain `text`."""
        files = (path for path in self.db.parent.rglob("*") if path.is_file())
        return sorted(path.name for path in files if text.encode() in path.read_bytes())


@pytest.fixture
def product(home):
    with InspectedProduct(home) as installed:
        yield installed

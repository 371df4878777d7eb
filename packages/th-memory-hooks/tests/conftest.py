import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from th_memory_core import Memory

PAYLOADS = Path(__file__).with_name("payloads")


class Hook:
    """The installed executable, with a store and a repository of its own."""

    def __init__(self, home):
        self.program = shutil.which("th-memory-hook", path=sysconfig.get_path("scripts"))
        self.db = home / "data/memory.db"
        self.project = home / "project"
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def run(self, *arguments, stdin=b"", **variables):
        done = subprocess.run([self.program, *arguments], input=stdin, capture_output=True, env=os.environ | variables)
        assert done.returncode == 0
        assert b"Traceback" not in done.stderr
        assert b"unexpected" not in done.stderr
        return done

    def send(self, host, payload, **variables):
        """Return the reply, or None if there was none."""
        stdin = json.dumps(payload, ensure_ascii=False).encode()
        return json.loads(self.run(host, "--db", str(self.db), stdin=stdin, **variables).stdout or "null")

    def recorded(self, host, name, /, **changes):
        """A payload that the real host sent, moved to this project and to one conversation."""
        payload = json.loads((PAYLOADS / f"{host}.json").read_bytes())[name]
        transcript = str(PAYLOADS / f"{host}-transcript.jsonl")
        return {**payload, "cwd": str(self.project), "session_id": "s", "transcript_path": transcript, **changes}

    def replay(self, host, name, /, **changes):
        """Send a recorded payload and return the injected text."""
        payload = self.recorded(host, name, **changes)
        output = (self.send(host, payload) or {}).get("hookSpecificOutput")
        if output is None:
            return ""
        context = output["additionalContext"]
        assert output == {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        assert context.endswith(("</memory-reference>", "</memory-guide>", "</memory-check>"))
        return context

    def event(self, name, /, **fields):
        return {"hook_event_name": name, "session_id": "s", "cwd": str(self.project), **fields}

    def memories(self):
        with self.memory() as memory:
            return [hit.memory for hit in memory.browse().hits]

    def firm(self):
        return [memory.content for memory in self.memories() if not memory.tentative]

    def memory(self):
        return Memory(self.db, directory=self.project)

    def stored(self, kind=None):
        """What was captured, oldest first."""
        with self.memory() as memory:
            return [found.content for found in reversed(memory.recent(limit=100, kind=kind).interactions)]


@pytest.fixture
def hook(home):
    return Hook(home)

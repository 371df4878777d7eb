"""The installed executables, driven from outside in a throwaway home."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from stdio import BenchmarkError, Server
from suites import Memory

# What a model's download needs. Nothing else of the caller's environment gets in.
_PASSED_ON = ("HF_HOME", "HF_HUB_", "SSL_CERT_", "REQUESTS_CA_", "HTTPS_PROXY", "https_proxy")


def listed_ids(reply: str) -> list[int]:
    return [int(number) for number in re.findall(r"^\[(\d+)\] \([A-Z]+/", reply, re.MULTILINE)]


def written_id(reply: str) -> int:
    if not (found := re.search(r"\bid=(\d+)", reply)):
        raise BenchmarkError(f"no id=<n> in {reply!r}")
    return int(found[1])


def _export_row(memory: Memory) -> dict[str, Any]:
    row = {
        "type": memory.get("type", "FACT"),
        "content": memory["text"],
        "metadata": {"ref": memory["id"]},
        "createdAt": memory.get("at"),
        "origin": memory.get("session"),
        "projectId": memory.get("project"),
    }
    return {key: value for key, value in row.items() if value is not None}


class Sandbox:
    """A new user: an empty home, no store yet, one git project and none of the caller's settings."""

    def __init__(self, bin_dir: Path) -> None:
        self.bin_dir = bin_dir
        self.home = Path(tempfile.mkdtemp(prefix="th-memory-"))
        self.db = self.home / "data/memory.db"
        self.project = self.home / "project"
        self.env = {
            # The model outlives a sandbox, so that it is downloaded once.
            "HF_HOME": str(Path(tempfile.gettempdir()) / "th-memory-models"),
            **{name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)},
            "HOME": str(self.home),
            "PATH": f"{bin_dir}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "MEMORY_DB_PATH": str(self.db),
        }
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)

    def run(self, program: str, *arguments: str, stdin: str = "") -> str:
        command = [str(self.bin_dir / program), *arguments]
        done = subprocess.run(
            command, input=stdin, env=self.env, cwd=self.project, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            said = (done.stderr or done.stdout).strip()
            raise BenchmarkError(f"{program} {' '.join(arguments)} exited {done.returncode}: {said}")
        return done.stdout

    def cli(self, *arguments: str) -> str:
        return self.run("th-memory", *arguments)

    def server(self, **settings: str) -> Server:
        return Server([str(self.bin_dir / "th-memory-mcp")], self.env | settings, self.project)

    def hook(self, event: str, session: str, **fields: Any) -> str:
        """Send one Claude Code event and return the text that it injects."""
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}
        answer = self.run("th-memory-hook", "claude", stdin=json.dumps(payload, ensure_ascii=False))
        return str(json.loads(answer.strip() or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def import_file(self, memories: Iterable[Memory], **sections: Any) -> str:
        """Write a file for `th-memory import` in which each memory keeps its suite id as metadata."""
        path = self.home / "import.json"
        document = {"memories": [_export_row(memory) for memory in memories], **sections}
        path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        return str(path)

    def load(self, memories: Iterable[Memory]) -> None:
        self.cli("import", "--file", self.import_file(memories), "--apply")

    def export(self) -> Any:
        path = self.db.parent / "exports/snapshot.json"
        path.unlink(missing_ok=True)
        self.cli("export", "--filename", path.name)
        return json.loads(path.read_text(encoding="utf-8"))

    def refs(self) -> dict[int, str]:
        """Map the store's ids to the suite ids given to `load`."""
        rows = self.export()["memories"]
        return {row["id"]: row["metadata"]["ref"] for row in rows if "ref" in (row.get("metadata") or {})}

    def plain_fts5(self, texts: list[str], queries: list[str]) -> tuple[list[list[int]], list[float]]:
        """Return, for each query, the positions in `texts` that the baseline finds and its time in milliseconds."""
        script = Path(__file__).resolve().with_name("plain_fts5.py")
        found, times_ms = json.loads(self.run("python", str(script), stdin=json.dumps([texts, queries])))
        return found, times_ms

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.home, ignore_errors=True)

"""The product in a temporary home, with what it takes to load a suite into it."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from driver import NETWORK_SETTINGS, Product, inherited
from suites import Memory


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


class Sandbox(Product):
    def __init__(self, bin_dir: Path, home: Path | None = None) -> None:
        """`home` is emptied first, and removed at the end."""
        if home:
            shutil.rmtree(home, ignore_errors=True)
        super().__init__(home or Path(tempfile.mkdtemp(prefix="th-memory-")), bin_dir)
        self.cleanup.callback(shutil.rmtree, self.home, ignore_errors=True)
        # The model outlives a sandbox, so that it is downloaded once.
        self.env["HF_HOME"] = str(Path(tempfile.gettempdir()) / "th-memory-models")
        self.env |= inherited("HF_HOME", "HF_HUB_", *NETWORK_SETTINGS)

    def import_file(self, memories: Iterable[Memory]) -> str:
        """Write a file for `th-memory import` in which each memory keeps its suite id as metadata."""
        path = self.home / "import.json"
        document = {"memories": [_export_row(memory) for memory in memories]}
        path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        return str(path)

    def load(self, memories: Iterable[Memory]) -> None:
        self.cli("import", "--file", self.import_file(memories), "--apply")

    def commit(self, files: dict[str, str]) -> None:
        """Make these the project's only files, and commit them."""
        for path in self.project.iterdir():
            if path.is_file():
                path.unlink()
            elif path.name != ".git":
                shutil.rmtree(path)
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text, encoding="utf-8")
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["add", "-A"], ["commit", "-qm", "change", "--allow-empty"]):
            subprocess.run([*git, *words], cwd=self.project, env=self.env, check=True)

    def refs(self) -> dict[int, str]:
        """Map the store's ids to the suite ids given to `load`."""
        rows = self.export()["memories"]
        return {row["id"]: row["metadata"]["ref"] for row in rows if "ref" in (row.get("metadata") or {})}

    def plain_fts5(self, texts: list[str], queries: list[str]) -> tuple[list[list[int]], list[float]]:
        """Return, for each query, the positions in `texts` that the baseline finds and its time in milliseconds."""
        script = Path(__file__).resolve().with_name("plain_fts5.py")
        found, times_ms = json.loads(self.output("python", script, stdin=json.dumps([texts, queries]).encode()))
        return found, times_ms

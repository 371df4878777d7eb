"""What th-memory takes a host to load by itself does reach the model, and each subagent gets the rest."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from rig.hosts import HOSTS
from rig.mock_model import SUBAGENT_CALLS, sent
from rig.user import User

from th_memory_core import hosts
from th_memory_core.files.host_files import notes_folders
from th_memory_core.files.sparing import spared, starts_with_rules

MAIN_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md", ".github/copilot-instructions.md")
OTHER_FILES = (
    *("CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/deep/a.md", ".qwen/QWEN.local.md", ".qwen/rules/a.md"),
    ".github/instructions/a.instructions.md",
)
PERSONAL_FILES = (
    *(".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/QWEN.md", ".qwen/AGENTS.md", ".copilot/copilot-instructions.md"),
    ".copilot/instructions/a.instructions.md",
)
SCOPED_FILES = {
    ".claude/rules/txt.md": "paths",
    ".qwen/rules/txt.md": "paths",
    ".github/instructions/txt.instructions.md": "applyTo",
}
# What the hook finds in its environment.
VARIABLES = {"copilot": "COPILOT_HOOK_DIR", "opencode2": "OPENCODE_DISABLE_CLAUDE_CODE"}
TASK, NOTE = "Count the quokkas", "The ledger is sharded by month"
SUBAGENTS = [
    *(("claude", "general-purpose"), ("claude", "Explore"), ("copilot", "general-purpose"), ("copilot", "explore")),
    *(("opencode", "explore"), ("opencode2", "explore"), ("qwen", "Explore"), ("gemini", "generalist")),
    ("codex", "explorer"),
]


class Scene:
    """A conversation that starts below the top of a linked worktree, among rule files that each have their own line."""

    def __init__(self, name, tmp_path, monkeypatch):
        self.user, self.host, self.sections = User(tmp_path), HOSTS[name], []
        self.home, self.top = self.user.home, self.user.home / "code/tree"
        self.start = self.top / "mid/start"
        monkeypatch.setenv("HOME", str(self.home))
        if name in VARIABLES:
            monkeypatch.setenv(VARIABLES[name], "1")
        git = ["git", "-C", self.user.project, "-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
        subprocess.run([*git, "worktree", "add", "-q", self.top], check=True)
        for folder in (self.home, self.top.parent, self.top, self.start.parent, self.start, self.start / "low"):
            for file in (*MAIN_FILES, *OTHER_FILES):
                self.rule(folder / file)
        for file in PERSONAL_FILES:
            self.rule(self.home / file)
        self.read = {"read": str(self.start / "low/a.txt")}
        Path(self.read["read"]).write_text("quokka")
        self.user.enter(self.start)

    def rule(self, path, before="", encoding="utf-8"):
        line = f"Obey rule {len(self.sections)} always."
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding=encoding) as file:
            file.write(f"{before}{line}\n\n")
        source = path.relative_to(self.top) if path.is_relative_to(self.top) else path
        self.sections.append((len(self.sections), str(source), line))

    def converse(self, script):
        def launch(prompt, url, scratch):
            """Notes are turned on. Codex defers its subagents' tools unless it does not know the model."""
            options = {"model": "unknown"} if self.host.name == "codex" else {}
            arguments, variables = self.host.launch(prompt, url, scratch, **options)
            if self.host.name == "qwen":
                path = Path(variables["QWEN_CODE_SYSTEM_SETTINGS_PATH"])
                path.write_text(json.dumps(json.loads(path.read_text()) | {"memory": {}}))
            if self.host.name == "codex":
                arguments[1:1] = ["-c", "features.memories=true"]
            return arguments, variables

        return sent(self.user.converse(replace(self.host, launch=launch), "tidy up", script))

    def write_notes(self):
        """Return their lines."""
        folders = notes_folders(hosts.HOSTS[self.host.program], str(self.start))
        notes = [f"{NOTE} {number}" for number in range(len(folders))]
        for (folder, _), note in zip(folders, notes, strict=True):
            Path(folder).mkdir(parents=True, exist_ok=True)
            Path(folder, "memory_summary.md" if self.host.name == "codex" else "MEMORY.md").write_text(
                f"v1\n- {note}\n"
            )
        return notes

    def check(self, requests, agent_type=None):
        """Return how many sections are spared."""
        ids = spared(self.host.program, str(self.top), str(self.start), self.sections, agent_type=agent_type)
        whole = "".join(requests)
        assert [section for section in self.sections if section[0] in ids and section[2] not in whole] == []
        return len(ids)


@pytest.mark.parametrize("name", HOSTS)
def test_what_is_spared_reaches_the_model_and_so_do_the_notes(name, tmp_path, monkeypatch):
    scene = Scene(name, tmp_path, monkeypatch)
    for file, key in SCOPED_FILES.items():
        scene.rule(scene.top / file, before=f'---\n{key}: "**/*.txt"\n---\n')
    importers = [folder / file for folder in (scene.top, scene.start) for file in MAIN_FILES]
    for importer in (*importers, scene.home / ".claude/CLAUDE.md", *(scene.home / file for file in PERSONAL_FILES)):
        folder = f"more-{importer.stem}"
        scene.rule(importer, before=f"See @{folder}/0.md first.\n\n```\n@{folder}/code.md\n```\n\n")
        scene.rule(importer.parent / folder / "code.md")
        for hop in range(6):
            scene.rule(importer.parent / folder / f"{hop}.md", before=f"@./{hop + 1}.md\n\n")
    for file in MAIN_FILES:
        (scene.start.parent / file).unlink()
        scene.rule(scene.start.parent / file, encoding="utf-16")
        scene.rule(scene.start / file, before="Some filler.\n" * 3000)
        scene.rule(scene.top / "side" / file)
    assert scene.check(scene.converse([scene.read])) >= 4

    notes = scene.write_notes()  # Only now, since Gemini CLI names a project's folder on first use.
    assert bool(notes) == (name in ("claude", "codex", "gemini", "qwen"))
    if notes:
        first = next(request for request in scene.converse([]) if "tidy up" in request)
        assert [note for note in notes if note not in first] == []


@pytest.mark.parametrize(("name", "agent_type"), SUBAGENTS)
def test_a_subagent_is_briefed_and_has_what_it_is_spared(name, agent_type, tmp_path, monkeypatch):
    scene = Scene(name, tmp_path, monkeypatch)
    scene.user.set_up(scene.host)
    scene.user.th_memory("remember", "--category", "other", "--key", "editor", "--value", "helix")
    if name == "gemini":
        scene.converse([])
        script = [{"tool": "invoke_agent", "args": {"agent_name": agent_type, "prompt": TASK}}, scene.read]
    elif name == "codex":  # Its subagent runs beside the parent, and they take turns at the script.
        script = [{"tool": "spawn_agent", "args": {"agent_type": agent_type, "message": TASK}}]
        script += [{"shell": "sleep 3"}] * 3
    else:
        call = SUBAGENT_CALLS[name]
        key = next(key for key in ("subagent_type", "agent_type", "agent") if key in call["args"])
        script = [call | {"args": call["args"] | {key: agent_type, "prompt": TASK}}, scene.read]
    notes = scene.write_notes()
    own = [request for request in scene.converse(script) if TASK in request and "tidy up" not in request]

    assert scene.check(own, agent_type) >= 2
    assert (own[-1].count("helix"), "/memory-guide" in own[-1]) == (1, False)
    has_notes = starts_with_rules(scene.host.program, str(scene.top), agent_type)
    from_its_host = re.sub(r"(?s)memory-reference.*/memory-reference", "", own[0])
    assert [(note in from_its_host, note in own[-1]) for note in notes] == [(has_notes, True)] * len(notes)

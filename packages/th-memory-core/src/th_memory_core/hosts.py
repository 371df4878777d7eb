"""The coding hosts, with one record each: its name, its folder and the rule files that it reads.

Code for a host goes by that name, and is loaded only when it is needed: its events and settings in
`th_memory_hooks.hosts`, its transcripts in `th_memory_hooks.transcripts`, and its command for reflection in
`distill.reflection.launchers`. A host may lack the last two.
"""

from __future__ import annotations

import os

from th_memory_core.errors import ArgumentError
from th_memory_core.struct import Struct

# Where a host can load single tools, the agent finds the others by its search.
ALWAYS_LOADED_TOOLS = ("remember", "recall", "search_history")


class Host(Struct):
    name: str
    """On our command lines. It is also the name of its program."""
    title: str
    home: str
    """Its folder, unless the user has moved that."""
    resume: str
    """The command that takes a conversation up again, when its id is added."""
    variable: str = ""
    """What moves it."""
    below_variable: str = ""
    """The folder's name, if the variable names the one above."""
    personal_rules: str = ""
    """The file in its folder that holds the user's rules for every project."""
    project_rules: tuple[str, ...] = ()
    """Where users usually keep a project's rules for it, as glob patterns."""
    loads: tuple[str, ...] = ()
    """All that it reads by itself, as gitignore patterns in which the home folder is a top folder named `~`."""
    fallbacks: tuple[tuple[str, str], ...] = ()
    """It reads the first file of a pair only if the second is not there."""
    importer: str = ""
    """Its file that may link to another, or pull it in with `@path`."""
    hooks_file: str = "settings.json"
    """The file in its folder that lists its hooks, or else our plugin."""
    guard_event: str = "PreToolUse"
    guarded_tools: tuple[str, ...] = ()
    """Those that run a command or edit a file, as its hooks' matchers name them."""

    def unguarded_tools(self, matcher: object) -> list[str]:
        """Return the tools that a hook with this matcher would not see."""
        import re

        if not isinstance(matcher, str) or matcher in ("", "*"):
            return []
        try:
            return [tool for tool in self.guarded_tools if not re.fullmatch(matcher, tool)]
        except re.error:
            return list(self.guarded_tools)

    @property
    def folder(self) -> str:
        moved = os.environ.get(self.variable) if self.variable else None
        return os.path.abspath(os.path.expanduser(os.path.join(moved, self.below_variable) if moved else self.home))


HOSTS = {
    host.name: host
    for host in (
        Host(
            name="claude",
            title="Claude Code",
            home="~/.claude",
            resume="claude --resume",
            variable="CLAUDE_CONFIG_DIR",
            personal_rules="CLAUDE.md",
            project_rules=("CLAUDE.md", ".claude/rules/*.md"),
            loads=("CLAUDE.md", "CLAUDE.local.md", "**/.claude/rules/", "~/.claude/projects/*/memory/"),
            importer="CLAUDE.md",
            guarded_tools=("Bash", "PowerShell", "Monitor", "Edit", "MultiEdit", "Write", "NotebookEdit"),
        ),
        Host(
            name="codex",
            title="Codex",
            home="~/.codex",
            resume="codex resume",
            variable="CODEX_HOME",
            personal_rules="AGENTS.md",
            project_rules=("AGENTS.md",),
            loads=("AGENTS.md", "AGENTS.override.md", "!~/", "~/.codex/AGENTS*.md", "~/.codex/memories/"),
            fallbacks=(("AGENTS.md", "AGENTS.override.md"), ("~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md")),
            hooks_file="hooks.json",
            guarded_tools=("Bash", "apply_patch"),
        ),
        Host(
            name="copilot",
            title="GitHub Copilot",
            home="~/.copilot",
            resume="copilot --resume",
            variable="COPILOT_HOME",
            personal_rules="copilot-instructions.md",
            project_rules=(".github/copilot-instructions.md",),
            loads=(
                *("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions/", "!~/"),
                "~/.copilot/instructions/",
            ),
            hooks_file="hooks/th-memory.json",
            guarded_tools=("Bash", "Edit", "Write"),
        ),
        Host(
            name="cursor",
            title="Cursor",
            home="~/.cursor",
            resume="cursor-agent --resume",
            project_rules=(".cursorrules", ".cursor/rules/*.mdc"),
            loads=("AGENTS.md", "**/.cursor/rules/**/*.mdc", "!~/"),
            hooks_file="hooks.json",
            guard_event="preToolUse",
            guarded_tools=("Shell", "Write", "Delete"),
        ),
        Host(
            name="gemini",
            title="Gemini CLI",
            home="~/.gemini",
            resume="gemini --resume",
            variable="GEMINI_CLI_HOME",
            below_variable=".gemini",
            personal_rules="GEMINI.md",
            project_rules=("GEMINI.md",),
            loads=("GEMINI.md", "~/.gemini/tmp/*/memory/"),
            importer="GEMINI.md",
            guard_event="BeforeTool",
            guarded_tools=("run_shell_command", "write_file", "replace"),
        ),
        Host(
            name="opencode",
            title="OpenCode",
            home="~/.config/opencode",
            resume="opencode --session",
            variable="XDG_CONFIG_HOME",
            below_variable="opencode",
            personal_rules="AGENTS.md",
            project_rules=("AGENTS.md",),
            loads=("AGENTS.md", "CLAUDE.md", "!~/", "~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"),
            fallbacks=(("CLAUDE.md", "AGENTS.md"), ("~/.claude/CLAUDE.md", "~/.config/opencode/AGENTS.md")),
            hooks_file="plugins/th-memory.ts",
        ),
        Host(
            name="qwen",
            title="Qwen Code",
            home="~/.qwen",
            resume="qwen --resume",
            variable="QWEN_HOME",
            personal_rules="QWEN.md",
            project_rules=("QWEN.md",),
            loads=(
                *("AGENTS.md", "!~/", "QWEN.md", "QWEN.local.md", "**/.qwen/rules/", "**/.qwen/team-memory/"),
                *("~/.qwen/memories/", "~/.qwen/projects/*/memory/"),
            ),
            guarded_tools=("run_shell_command", "monitor", "write_file", "edit", "notebook_edit"),
        ),
    )
}


def named(name: str) -> Host:
    """Raises ArgumentError, which lists the hosts."""
    if name.lower() not in HOSTS:
        raise ArgumentError(f"`host` must be one of {', '.join(HOSTS)}")
    return HOSTS[name.lower()]

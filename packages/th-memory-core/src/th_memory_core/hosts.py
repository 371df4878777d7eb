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
            variable="CLAUDE_CONFIG_DIR",
            personal_rules="CLAUDE.md",
            project_rules=("CLAUDE.md", ".claude/rules/*.md"),
            loads=("CLAUDE.md", "CLAUDE.local.md", "**/.claude/rules/", "~/.claude/projects/*/memory/"),
            importer="CLAUDE.md",
        ),
        Host(
            name="codex",
            title="Codex",
            home="~/.codex",
            variable="CODEX_HOME",
            personal_rules="AGENTS.md",
            project_rules=("AGENTS.md",),
            loads=("AGENTS.md", "AGENTS.override.md", "!~/", "~/.codex/AGENTS*.md", "~/.codex/memories/"),
            fallbacks=(("AGENTS.md", "AGENTS.override.md"), ("~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md")),
        ),
        Host(
            name="copilot",
            title="GitHub Copilot",
            home="~/.copilot",
            variable="COPILOT_HOME",
            personal_rules="copilot-instructions.md",
            project_rules=(".github/copilot-instructions.md",),
            loads=(
                *("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions/", "!~/"),
                "~/.copilot/instructions/",
            ),
        ),
        Host(
            name="cursor",
            title="Cursor",
            home="~/.cursor",
            project_rules=(".cursorrules", ".cursor/rules/*.mdc"),
            loads=("AGENTS.md", "**/.cursor/rules/**/*.mdc", "!~/"),
        ),
        Host(
            name="gemini",
            title="Gemini CLI",
            home="~/.gemini",
            variable="GEMINI_CLI_HOME",
            below_variable=".gemini",
            personal_rules="GEMINI.md",
            project_rules=("GEMINI.md",),
            loads=("GEMINI.md", "~/.gemini/tmp/*/memory/"),
            importer="GEMINI.md",
        ),
        Host(
            name="opencode",
            title="OpenCode",
            home="~/.config/opencode",
            variable="XDG_CONFIG_HOME",
            below_variable="opencode",
            personal_rules="AGENTS.md",
            project_rules=("AGENTS.md",),
            loads=("AGENTS.md", "CLAUDE.md", "!~/", "~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"),
            fallbacks=(("CLAUDE.md", "AGENTS.md"), ("~/.claude/CLAUDE.md", "~/.config/opencode/AGENTS.md")),
        ),
        Host(
            name="qwen",
            title="Qwen Code",
            home="~/.qwen",
            variable="QWEN_HOME",
            personal_rules="QWEN.md",
            project_rules=("QWEN.md",),
            loads=(
                *("AGENTS.md", "!~/", "QWEN.md", "QWEN.local.md", "**/.qwen/rules/", "**/.qwen/team-memory/"),
                *("~/.qwen/memories/", "~/.qwen/projects/*/memory/"),
            ),
        ),
    )
}


def named(name: str) -> Host:
    """Raises ArgumentError, which lists the hosts."""
    if name.lower() not in HOSTS:
        raise ArgumentError(f"`host` must be one of {', '.join(HOSTS)}")
    return HOSTS[name.lower()]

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


class Rules(Struct):
    """Rule files that a host finds and reads in one way."""

    names: tuple[str, ...]
    """`folder/*.md` stands for such files at any depth of that folder."""
    place: str = "tree"
    """`personal` is the host's folder and `top` the checkout's, which for `repository` must be git's. `tree` is every
    folder from there down to the conversation's."""
    above: int = 0
    """How many folders above the top it also looks in."""
    nested: bool = False
    """Whether it looks in a folder below the conversation's, once the agent reads a file there."""
    unless: str = ""
    """The file that it takes instead, if the same folder has one."""
    unless_any: str = ""
    """Likewise, if any of the folders has one."""
    when: tuple[str, ...] = ()
    """The variables that must be set, or with `!` must not be."""
    imports: str = ""
    """Where an `@path` may lead: `anywhere`, or within the `conversation`'s folder or the `place`."""
    scope_key: str = ""
    """With this in its front matter, a file is loaded only when the agent touches the paths there."""
    on_demand: bool = False
    """Whether a file without paths waits to be asked for, unless `always_key` is true in it."""
    always_key: str = ""
    drops_comments: bool = False
    """Whether it takes out even those within a line, or in code."""
    max_bytes: int = 0
    """Where it cuts these files, all taken together, unless `project_doc_max_bytes` says otherwise."""
    renamed_by: str = ""
    """The setting that gives other names."""


_ALL = 1000
_CLAUDE = Rules(names=(), when=("!CLAUDE_CODE_DISABLE_CLAUDE_MDS",), scope_key="paths")
# The agent in VS Code runs the same hooks without this variable, and loads less.
_COPILOT_CLI = Rules(names=(), when=("COPILOT_HOOK_DIR",), imports="place")
_COPILOT_FILES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
# OpenCode 2 reads none of Claude Code's files, so there our plugin sets the first of these.
_AS_CLAUDE = ("!OPENCODE_DISABLE_CLAUDE_CODE", "!OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
_IN_PROJECT = "!OPENCODE_DISABLE_PROJECT_CONFIG"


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
    rules: tuple[Rules, ...] = ()
    """What it is sure to load by itself."""
    other_rules: tuple[str, ...] = ()
    """A project's rule files that only some of its versions load."""
    doubts: tuple[tuple[str, str], ...] = ()
    """Files in its folder, or the project's of that name, each with words that may keep any rule file out."""
    agents_with_rules: tuple[str, ...] = ("*",)
    """The types of subagent that start with the rule files and the notes of the main conversation."""
    agent_opt_out: str = ""
    """If set, so do those that the user defines, unless the definition has this key."""
    keeps_notes: bool = False
    notes_by_start: bool = False
    """Whether it keeps other notes for each folder that it is started in."""
    notes_file: str = ""
    notes_heading: str = ""
    """If its agent's notes are a digest of past tasks from all projects, only this part of them is followed."""
    hooks_file: str = "settings.json"
    """The file in its folder that lists its hooks, or else our plugin."""
    guard_event: str = "PreToolUse"
    guarded_tools: tuple[str, ...] = ()
    """Those that run a command or edit a file, as its hooks' matchers name them."""
    always_posix_shell: bool = False
    """Whether its shell tool is a POSIX one on Windows too. The others run PowerShell there, whatever they call it."""
    prompts_after_tools: bool = False
    """Whether it also sends its prompt's event after every tool call, with nothing submitted."""

    def agent_files(self, project: str, agent_type: str) -> list[str]:
        """Return where the project, and then the user, may define a subagent of that name."""
        folders = (os.path.join(project, f".{self.name}"), self.folder)
        return [os.path.join(folder, "agents", f"{os.path.basename(agent_type)}.md") for folder in folders]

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
    def project_files(self) -> list[str]:
        """The names of all the rule files that it may read in a project."""
        return [*self.other_rules, *(name for rules in self.rules if rules.place != "personal" for name in rules.names)]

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
            always_posix_shell=True,
            keeps_notes=True,
            variable="CLAUDE_CONFIG_DIR",
            rules=(
                _CLAUDE.replace(names=("CLAUDE.md", "rules/*.md"), place="personal", imports="anywhere"),
                _CLAUDE.replace(
                    names=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/*.md"),
                    above=_ALL,
                    nested=True,
                    imports="conversation",  # For others it needs the user's consent.
                ),
            ),
            other_rules=(".claude/AGENTS.md",),
            doubts=tuple(
                (name, words)
                for name in ("settings.json", "settings.local.json")
                for words in ("claudeMdExcludes", "managed-only")
            ),
            agents_with_rules=("general-purpose", "fork"),
            agent_opt_out="omitClaudeMd",
            guarded_tools=("Bash", "PowerShell", "Monitor", "Edit", "MultiEdit", "Write", "NotebookEdit"),
        ),
        Host(
            name="codex",
            title="Codex",
            home="~/.codex",
            resume="codex resume",
            keeps_notes=True,
            notes_file="memory_summary.md",
            notes_heading="User preferences",
            variable="CODEX_HOME",
            rules=(
                Rules(names=("AGENTS.override.md", "AGENTS.md"), place="personal", unless="AGENTS.override.md"),
                Rules(names=("AGENTS.override.md", "AGENTS.md"), unless="AGENTS.override.md", max_bytes=32 << 10),
            ),
            doubts=(("config.toml", "project_root_markers"), ("config.toml", 'trust_level = "untrusted"')),
            hooks_file="hooks.json",
            guarded_tools=("Bash", "apply_patch"),
        ),
        Host(
            name="copilot",
            title="GitHub Copilot",
            home="~/.copilot",
            resume="copilot --resume",
            variable="COPILOT_HOME",
            rules=(
                _COPILOT_CLI.replace(names=("copilot-instructions.md",), place="personal"),
                _COPILOT_CLI.replace(names=_COPILOT_FILES, nested=True),
                _COPILOT_CLI.replace(names=("GEMINI.md",), nested=True, imports=""),
                _COPILOT_CLI.replace(names=(".claude/rules/*.md",), place="top", imports="", scope_key="paths"),
                Rules(names=_COPILOT_FILES, place="top"),
                *(
                    Rules(names=(name,), place=place, scope_key="applyTo", when=when, on_demand=not when)
                    for name, place in (
                        ("instructions/*.instructions.md", "personal"),
                        (".github/instructions/*.instructions.md", "top"),
                    )
                    for when in (_COPILOT_CLI.when, ())
                ),
            ),
            agents_with_rules=("general-purpose",),
            hooks_file="hooks/th-memory.json",
            guarded_tools=("Bash", "Edit", "Write"),
        ),
        Host(
            name="cursor",
            title="Cursor",
            home="~/.cursor",
            resume="cursor-agent --resume",
            rules=(
                Rules(names=("AGENTS.md",), nested=True),
                Rules(
                    names=(".cursor/rules/*.mdc",),
                    nested=True,
                    scope_key="globs",
                    on_demand=True,
                    always_key="alwaysApply",
                ),
            ),
            other_rules=(".cursorrules",),
            agents_with_rules=(),
            hooks_file="hooks.json",
            guard_event="preToolUse",
            guarded_tools=("Shell", "Write", "Delete"),
        ),
        Host(
            name="gemini",
            title="Gemini CLI",
            home="~/.gemini",
            resume="gemini --resume",
            keeps_notes=True,
            notes_by_start=True,
            variable="GEMINI_CLI_HOME",
            below_variable=".gemini",
            rules=(
                Rules(names=("GEMINI.md",), place="personal", imports="place", renamed_by="context.fileName"),
                Rules(names=("GEMINI.md",), nested=True, imports="place", renamed_by="context.fileName"),
            ),
            doubts=(("settings.json", "memoryBoundaryMarkers"), ("trustedFolders.json", "DO_NOT_TRUST")),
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
            rules=(
                Rules(names=("AGENTS.md",), place="personal"),
                Rules(names=("~/.claude/CLAUDE.md",), place="personal", unless="AGENTS.md", when=_AS_CLAUDE),
                Rules(names=("AGENTS.md",), nested=True, when=(_IN_PROJECT,)),
                Rules(names=("CLAUDE.md",), nested=True, unless_any="AGENTS.md", when=(_IN_PROJECT, *_AS_CLAUDE)),
            ),
            hooks_file="plugins/th-memory.ts",
        ),
        Host(
            name="qwen",
            title="Qwen Code",
            home="~/.qwen",
            resume="qwen --resume",
            prompts_after_tools=True,
            keeps_notes=True,
            variable="QWEN_HOME",
            rules=(
                Rules(names=("QWEN.md", "AGENTS.md"), place="personal", imports="place", renamed_by="context.fileName"),
                Rules(names=("rules/*.md",), place="personal", scope_key="paths", drops_comments=True),
                Rules(names=("QWEN.md", "AGENTS.md"), above=1, imports="place", renamed_by="context.fileName"),
                Rules(names=(".qwen/QWEN.local.md",), place="repository", imports="place"),
                Rules(names=(".qwen/rules/*.md",), place="top", scope_key="paths", drops_comments=True),
            ),
            doubts=(("trustedFolders.json", "DO_NOT_TRUST"),),
            guarded_tools=("run_shell_command", "monitor", "write_file", "edit", "notebook_edit"),
        ),
    )
}


def dashed(path: str) -> str:
    """Spell a project's path as Claude Code and Qwen Code name its folder. In JavaScript, an emoji is two letters."""
    return "".join([one if one.isascii() and one.isalnum() else "--" if one > "\uffff" else "-" for one in path])


def named(name: str) -> Host:
    """Raises ArgumentError, which lists the hosts."""
    if name.lower() not in HOSTS:
        raise ArgumentError(f"`host` must be one of {', '.join(HOSTS)}")
    return HOSTS[name.lower()]

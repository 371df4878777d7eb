"""Which rule files each host loads by itself. Memories imported from those would only repeat what it has read.

A memory's `source_file` is relative to the repository's root, starts with `~/`, or is absolute.
"""

from __future__ import annotations

import os

from th_memory_core.repository import path_patterns

# As gitignore-style patterns, in which the home folder is a top folder named `~`.
_LOADED = {
    "claude": ("CLAUDE.md", "CLAUDE.local.md", "**/.claude/rules/", "~/.claude/projects/*/memory/"),
    "codex": ("AGENTS.md", "AGENTS.override.md", "!~/", "~/.codex/AGENTS*.md", "~/.codex/memories/"),
    "cursor": ("AGENTS.md", "**/.cursor/rules/**/*.mdc", "!~/"),
    "gemini": ("GEMINI.md", "~/.gemini/tmp/*/memory/"),
    "opencode": ("AGENTS.md", "CLAUDE.md", "!~/", "~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"),
    "qwen": (
        *("AGENTS.md", "!~/", "QWEN.md", "QWEN.local.md", "**/.qwen/rules/", "**/.qwen/team-memory/"),
        *("~/.qwen/memories/", "~/.qwen/projects/*/memory/"),
    ),
    "copilot": (
        *("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions/", "!~/"),
        "~/.copilot/instructions/",
    ),
}
# The host reads the first file only if the second is not there.
_FALLBACKS = {
    "codex": (("AGENTS.md", "AGENTS.override.md"), ("~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md")),
    "opencode": (("CLAUDE.md", "AGENTS.md"), ("~/.claude/CLAUDE.md", "~/.config/opencode/AGENTS.md")),
}
# The host's own file may link to another, or pull it in with `@path`.
_IMPORTERS = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}
_IMPORTER_CHARACTERS = 100_000


def loaded_by(host: str, source_files: list[str], root: str) -> list[str]:
    """Return those of `source_files` that `host` reads in the working tree at `root`."""
    patterns = _LOADED.get(host, ())
    passed_over = [
        fallback
        for fallback, preferred in _FALLBACKS.get(host, ())
        if os.path.exists(os.path.join(root, os.path.expanduser(preferred)))
    ]
    pulled_in = _pulled_in(os.path.join(root, _IMPORTERS[host]), root) if host in _IMPORTERS else set()
    return [
        source_file
        for source_file in source_files
        if (path := _spelled(source_file, root)) in pulled_in
        or (path not in passed_over and path_patterns.matches(patterns, path))
    ]


def _spelled(source_file: str, root: str) -> str:
    if not os.path.isabs(source_file):
        return source_file.replace("\\", "/")
    if root and (inside := path_patterns.relative(source_file, root)):
        return inside
    at_home = path_patterns.relative(source_file, os.path.expanduser("~"))
    return f"~/{at_home}" if at_home else source_file


def _pulled_in(importer: str, root: str) -> set[str]:
    try:
        with open(importer, encoding="utf-8-sig", errors="replace") as file:
            words = file.read(_IMPORTER_CHARACTERS).split()
    except OSError:
        return set()
    named = {word[1:].removeprefix("./").rstrip(".,;:") for word in words if word.startswith("@")}
    return named | {_spelled(os.path.realpath(importer), root)}

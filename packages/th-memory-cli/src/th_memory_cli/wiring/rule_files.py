"""Finding the files of rules that hosts load, which `import` can pass on to the other hosts."""

from collections.abc import Iterable
from pathlib import Path

from th_memory_hooks.hosts import Host

_PERSONAL = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md", "copilot-instructions.md")
_OF_A_PROJECT = (
    *("CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md", ".cursorrules"),
    *(".cursor/rules/*.mdc", ".claude/rules/*.md", ".github/copilot-instructions.md"),
)


def find(hosts: Iterable[Host], directory: Path) -> list[Path]:
    """Return those of the repository around `directory`, then the user's own."""
    root = next((folder for folder in (directory, *directory.parents) if (folder / ".git").exists()), directory)
    found = [path for pattern in _OF_A_PROJECT for path in sorted(root.glob(pattern))]
    found += [Path(host.folder, name) for host in hosts for name in _PERSONAL]
    return [path for path in dict.fromkeys(found) if path.is_file()]

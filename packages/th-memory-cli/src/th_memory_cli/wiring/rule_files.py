"""Finding the files of rules that hosts load, which `import` can pass on to the other hosts."""

from collections.abc import Iterable
from pathlib import Path

from th_memory_core.hosts import HOSTS


def find(names: Iterable[str], directory: Path) -> list[Path]:
    """Return those of the repository around `directory`, then the user's own in the named hosts."""
    root = next((folder for folder in (directory, *directory.parents) if (folder / ".git").exists()), directory)
    patterns = [pattern for host in HOSTS.values() for pattern in host.project_rules]
    found = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    found += [Path(HOSTS[name].folder, HOSTS[name].personal_rules) for name in names]
    return [path for path in dict.fromkeys(found) if path.is_file()]

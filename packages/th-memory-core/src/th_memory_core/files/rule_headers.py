"""When a rule file applies, as the hosts say it in its front matter and by where it lies."""

import os
import posixpath
import re

from th_memory_core.hosts import HOSTS
from th_memory_core.redaction import without_private
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.front_matter import FrontMatter

_MAX_PATTERNS = 20
# Hosts read a file of these names for the folder that it is in.
_FOLDER_FILES = {
    name.lower() for host in HOSTS.values() for rules in host.rules if rules.place == "tree" for name in rules.names
}


def description(head: FrontMatter) -> str:
    return one_line(without_private(head.loose("description")))


def paths(head: FrontMatter, name: str) -> tuple[str, ...]:
    """Return the files that the rules concern, by the front matter or else by where the file lies."""
    try:
        keys = ("paths", "globs", "applyto", "filematchpattern")
        patterns = [] if _is_always(head) else [pattern for key in keys for pattern in head.patterns(key)]
    except ValueError as error:
        raise ValueError(f"in its front matter, {error}") from None
    if len(patterns) > _MAX_PATTERNS:
        raise ValueError(f"it has over {_MAX_PATTERNS} path patterns; join some with braces")
    folder, base = posixpath.split(name)
    # Also with a word in the middle, as in `AGENTS.override.md`, and below a package's own `.cursor/rules/`.
    if re.sub(r"\.\w+(?=\.md$)", "", base.lower()) in _FOLDER_FILES or "/." in name:
        folder = folder.partition("/.")[0]
        if folder and not os.path.isabs(name) and folder[0] not in "~.":
            return tuple(patterns) or (() if is_on_demand(head, name) else (f"{folder}/**",))
    return tuple(patterns)


def is_on_demand(head: FrontMatter, name: str) -> bool:
    """Whether its host would use it only when asked to, unless it has paths."""
    is_manual = head.loose("trigger") in ("manual", "model_decision") or head.loose("inclusion") == "manual"
    is_opt_in = name.lower().endswith((".mdc", ".instructions.md", ".prompt.md", "/skill.md"))
    return (is_manual or is_opt_in or "alwaysapply" in head.keys) and not _is_always(head)


def _is_always(head: FrontMatter) -> bool:
    everything = {"*", "**", "**/*"}
    is_for_all = any(everything.intersection(head.patterns(key)) for key in ("paths", "globs", "applyto"))
    return head.loose("alwaysapply").lower() == "true" or head.loose("trigger") == "always_on" or is_for_all

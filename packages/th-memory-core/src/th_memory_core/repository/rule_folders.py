"""Which folder of a checkout a rule file belongs to. Files go by their path from the top, with forward slashes."""

import os
import posixpath
import re

from th_memory_core.hosts import HOSTS

_IN_HOSTS_FOLDER = re.compile(
    rf"(.*?)/?(?<![^/])\.(?:{'|'.join(HOSTS)}|github|windsurf)/(?:rules/.*|instructions/.*|[^/]+)"
)
# Hosts read a file of these names for the folder that it is in.
_FOLDER_FILES = {
    name.lower() for host in HOSTS.values() for rules in host.rules if rules.place == "tree" for name in rules.names
}


def folder_of(file: str) -> tuple[str, bool]:
    """Return the folder from which it names things, and whether hosts apply it only there.

    For `web/.claude/rules/a.md` that is `web`. For a file outside the checkout it is the top, "".
    """
    if file.startswith("~/") or os.path.isabs(file):
        return "", False
    if found := _IN_HOSTS_FOLDER.fullmatch(file):
        return found[1], True
    folder, name = posixpath.split(file)
    # Also with a word in the middle, as in `AGENTS.override.md`.
    if re.sub(r"\.\w+(?=\.md$)", "", name.lower()) in _FOLDER_FILES:
        return folder, True
    return f"/{folder}".partition("/.")[0].strip("/"), False

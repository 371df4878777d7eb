"""Which rule files each host loads by itself. Memories imported from those would only repeat what it has read.

A memory's `source_file` is relative to the repository's root, starts with `~/`, or is absolute.
"""

from __future__ import annotations

import os

from th_memory_core.hosts import HOSTS
from th_memory_core.repository import path_patterns

_IMPORTER_CHARACTERS = 100_000


def loaded_by(host: str, source_files: list[str], root: str) -> list[str]:
    """Return those of `source_files` that `host` reads in the working tree at `root`."""
    if not (known := HOSTS.get(host)):
        return []
    passed_over = [
        fallback
        for fallback, preferred in known.fallbacks
        if os.path.exists(os.path.join(root, os.path.expanduser(preferred)))
    ]
    pulled_in = _pulled_in(os.path.join(root, known.importer), root) if known.importer else set()
    return [
        source_file
        for source_file in source_files
        if (path := _spelled(source_file, root)) in pulled_in
        or (path not in passed_over and path_patterns.matches(known.loads, path))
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

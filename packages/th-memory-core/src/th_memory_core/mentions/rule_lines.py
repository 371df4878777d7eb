"""The lines of a checkout's rule files that name something which is gone.

Nobody noted what existed when they were written, so the checkout's history has to show that it once did.
"""

import os
import time
from contextlib import suppress

from th_memory_core.hosts import HOSTS
from th_memory_core.mentions import names, verdicts
from th_memory_core.mentions.names import Mention
from th_memory_core.mentions.working_tree import NoAnswerError, WorkingTree
from th_memory_core.repository import path_patterns
from th_memory_core.repository.rule_folders import folder_of
from th_memory_core.text.cleaning import sanitize

_BUDGET_S = 20
_NAMES = {name for host in HOSTS.values() for name in host.project_files}
_PATTERNS = [f"**/{name.replace('/*', '/**/*')}" for name in _NAMES]
# Git may ignore these.
_LOCAL = [name for name in _NAMES if "*" not in name]


def outdated(top: str) -> list[str]:
    """Return `file:line: what is gone` for each, and a last line if some could not be checked."""
    tree = WorkingTree(top, time.monotonic() + _BUDGET_S)
    lines = []
    try:
        for file in _rule_files(tree):
            gone: dict[int, dict[str, None]] = {}
            for mention in names.mentions_in(tree.text(file) or ""):
                with suppress(NoAnswerError):  # As for a path inside a submodule.
                    if what := _gone(tree, mention, file):
                        gone.setdefault(mention.line, {})[what] = None
            lines += [sanitize(f"{file}:{line}: {'; '.join(what)}") for line, what in gone.items()]
            tree.check_time()
    except NoAnswerError:
        if lines or any(map(tree.has, _LOCAL)):
            lines.append(f"not all were checked, as git is missing, failed, or took over {_BUDGET_S} s")
    return lines


def _rule_files(tree: WorkingTree) -> list[str]:
    """One that links to another is left out."""
    texts = [path for path in tree.files if path.endswith((".md", ".mdc", "rules"))]
    found = {*(path for path in texts if path_patterns.matches(_PATTERNS, path)), *filter(tree.has, _LOCAL)}
    ordered = sorted(found, key=lambda path: (os.path.islink(os.path.join(tree.top, path)), path.count("/"), path))
    by_target: dict[str, str] = {}
    for path in ordered:
        by_target.setdefault(os.path.realpath(os.path.join(tree.top, path)), path)
    return list(by_target.values())


def _gone(tree: WorkingTree, mention: Mention, file: str) -> str:
    tree.check_time()
    folder, _ = folder_of(file)
    if verdicts.locate(tree, mention, folder):
        return ""
    if not (note := verdicts.locate_in_history(tree, mention, folder)):
        return ""
    gone = verdicts.judge(tree, note, was_here=True).gone
    # A long history has had some `logs/` or `config.json`. The line means that one only if it was written in time.
    is_bare = note.kind == "path" and "/" not in note.name.rstrip("/")
    return "" if gone and is_bare and not tree.said_before(tree.last_commit(note.place), file, note.name) else gone

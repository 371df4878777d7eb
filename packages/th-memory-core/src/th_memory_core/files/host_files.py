"""Where the hosts keep their rule files and their agents' notes. The hook runs this, so it only looks at files."""

from __future__ import annotations

import os

import apsw

from th_memory_core.hosts import HOSTS, dashed
from th_memory_core.repository import checkouts
from th_memory_core.repository.checkouts import read_start
from th_memory_core.repository.path_patterns import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from th_memory_core.hosts import Host

# Claude Code cuts a longer name of a project's folder, and adds a hash.
_MAX_NAME_CHARACTERS = 200


def personal_rules(host: Host) -> list[str]:
    """Return the user's rule files and rule folders for every project, whether or not they exist."""
    names = (name for rules in host.rules if rules.place == "personal" for name in rules.names)
    # A name that starts at the home folder is another host's file.
    return list(dict.fromkeys(os.path.join(host.folder, name.partition("/*")[0]) for name in names if name[0] != "~"))


def project_rules(top: str) -> list[str]:
    """Return the rule files and rule folders, of any host, that the top of a checkout has."""
    names = [name for host in HOSTS.values() for name in host.project_files]
    found = {name.partition("/*")[0]: os.path.isdir if "/*" in name else os.path.isfile for name in names}
    return sorted(name for name, exists in found.items() if exists(os.path.join(top, name)))


def notes_folders(host: Host, top: str | None) -> list[tuple[str, bool]]:
    """Return the folders of the agent's own notes, each with whether they hold everywhere. They need not exist.

    `top` may also be the folder below it in which a conversation started, for which Gemini CLI keeps other notes.
    """
    if host.name not in _NOTES:
        return []
    start = os.path.realpath(top) if top else ""
    tree = checkouts.top_of(start) or ""
    found = [(folder, everywhere) for folder, everywhere in _NOTES[host.name](host, start, tree) if folder]
    # A repository can set the host's variables, and must not pass its own files off as notes.
    is_project = tree and not is_within(os.path.realpath(os.path.expanduser("~")), tree)
    return [one for one in found if not (is_project and is_within(os.path.realpath(one[0]), tree))]


def is_mixed(notes: str, project: str | None) -> bool:
    """Whether a host has given one folder of notes to this project and to another."""
    name = os.path.basename(os.path.dirname(notes))
    return bool(
        project and os.path.normcase(name) == os.path.normcase(dashed(project)) and not _unshared(notes, project)
    )


def setting(path: str, key: str) -> list[str]:
    """Return the text, or the texts, at a dotted key of a JSON file."""
    return [value for _, value in _entries(path, key)]


def _entries(path: str, key: str) -> list[tuple[str, str]]:
    document = read_start(path).decode(errors="replace")
    if key.rpartition(".")[2] not in document:
        return []
    query = "SELECT key, value FROM json_each(?, ?) WHERE type = 'text' AND NOT instr(value, char(0))"
    try:
        rows = apsw.Connection(":memory:").execute(query, (document, f"$.{key}"))
        return [(str(name), str(value)) for name, value in rows]
    except (apsw.Error, UnicodeError):
        return []


def _claude(host: Host, _: str, tree: str) -> list[tuple[str, bool]]:
    # Claude Code also takes this from the project's local settings, which a repository could bring along.
    if tree and setting(os.path.join(tree, ".claude", "settings.local.json"), "autoMemoryDirectory"):
        return []
    for chosen in setting(os.path.join(host.folder, "settings.json"), "autoMemoryDirectory"):
        folder = os.path.normpath(os.path.expanduser(chosen))
        if os.path.isabs(folder) and not is_within(os.path.expanduser("~"), folder):
            return [(folder, True)]
    if not tree:
        return []
    project = composed = _main_tree(tree)
    if not project.isascii():
        import unicodedata

        composed = unicodedata.normalize("NFC", project)
    name = dashed(composed)
    if len(name) > _MAX_NAME_CHARACTERS:
        return [
            (os.path.join(host.folder, "projects", f"{name[:_MAX_NAME_CHARACTERS]}-{_hash(composed)}", "memory"), False)
        ]
    return [(_unshared(os.path.join(host.folder, "projects", name, "memory"), project), False)]


def _codex(host: Host, *_: str) -> list[tuple[str, bool]]:
    return [(os.path.join(host.folder, "memories"), True)]


def _gemini(host: Host, start: str, _: str) -> list[tuple[str, bool]]:
    """It gives each folder a short name on first use, and notes that both in a registry and under the name."""
    states, wanted = os.path.join(host.folder, "tmp"), os.path.normcase(start)
    registry = _entries(os.path.join(host.folder, "projects.json"), "projects") if start else []
    registered = [
        name for path, name in registry if os.path.normcase(path) == wanted and name.replace("-", "").isalnum()
    ]
    for name in registered if registry or not start else _children(states):
        owner = read_start(os.path.join(states, name, ".project_root")).decode(errors="replace").strip()
        if os.path.normcase(owner) == wanted or (registered and not owner):
            return [(os.path.join(states, name, "memory"), False)]
    return []


def _qwen(host: Host, _: str, tree: str) -> list[tuple[str, bool]]:
    """Unlike Claude Code, it keeps each worktree's notes apart."""
    moved = os.environ.get("QWEN_CODE_MEMORY_BASE_DIR") or os.environ.get("QWEN_RUNTIME_DIR")
    base = os.path.abspath(os.path.expanduser(moved)) if moved else host.folder
    own = tree and _unshared(os.path.join(base, "projects", dashed(os.path.normcase(tree)), "memory"), tree)
    return [(os.path.join(base, "memories"), True), (own, False)]


_NOTES: dict[str, Callable[[Host, str, str], list[tuple[str, bool]]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "qwen": _qwen,
}


def _main_tree(tree: str) -> str:
    """A `.git` file can name any repository, so that one must name the worktree too."""

    def named_in(folder: str, name: str) -> str:
        path = read_start(os.path.join(folder, name)).decode(errors="replace").removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(folder, path)) if path and "\0" not in path else ""

    own = named_in(tree, ".git")
    common = own and named_in(own, "commondir")
    is_linked = common and os.path.dirname(own) == os.path.join(common, "worktrees")
    return checkouts.main_tree(common) if is_linked and named_in(own, "gitdir") == os.path.join(tree, ".git") else tree


def _unshared(notes: str, project: str) -> str:
    """Paths such as `/商店` and `/博客` get one name, and the host mixes their notes. Those belong to neither."""
    if not (os.path.isdir(notes) and os.path.isdir(project)):
        return notes
    root = os.path.splitdrive(project)[0] + os.sep
    pending = [(root, os.path.normcase(dashed(project[len(root) :])) + "-")]
    while pending:
        folder, rest = pending.pop()
        is_another = not rest and os.path.isdir(folder) and not os.path.samefile(folder, project)
        if is_another and checkouts.top_of(folder) == folder == _main_tree(folder):
            return ""
        for child in _children(folder) if rest else ():
            if (rest[0] == "-" or child[0] in (rest[0], rest[0].upper())) and rest.startswith(
                name := os.path.normcase(dashed(child)) + "-"
            ):
                pending.append((os.path.join(folder, child), rest[len(name) :]))
    return notes


def _children(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _hash(path: str) -> str:
    """Java's hash of a string, without its sign and in base 36."""
    number, digits = 0, ""
    for unit in memoryview(path.encode("utf-16", "surrogatepass")[2:]).cast("H"):
        number = (number * 31 + unit) % (1 << 32)
    number = min(number, (1 << 32) - number)
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits

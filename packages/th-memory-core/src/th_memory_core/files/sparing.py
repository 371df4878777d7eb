"""Which followed text a host loads by itself, and so need not be told.

It goes by the text of the files that the host reads here, never by a file's name. In doubt, nothing is spared: a rule
that is said twice costs little, and one that is not said at all is broken.
"""

from __future__ import annotations

import os
from itertools import pairwise

from th_memory_core.files.host_files import setting
from th_memory_core.hosts import HOSTS
from th_memory_core.repository.checkouts import MAX_READ_BYTES, read_start
from th_memory_core.repository.path_patterns import is_within
from th_memory_core.text.outlines import Outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from th_memory_core.hosts import Host, Rules

# The fewest that any host follows.
_MAX_HOPS = 4
# Of the entries of one rule folder, and the `@` signs of one file.
_MAX_ENTRIES = 1000
_MAX_TOTAL_BYTES = 2 * MAX_READ_BYTES
# Any other file's rules hold everywhere, so a copy that is loaded only in its folder is not enough.
_ABOUT_THEIR_FOLDER = tuple(
    name.partition("*")[0].replace("/", os.sep)
    for host in HOSTS.values()
    for rules in host.rules
    for name in rules.names * rules.nested
)


def spared(
    host: str, top: str, directory: str, sections: Iterable[tuple[int, str, str]], *, agent_type: str | None = None
) -> set[int]:
    """Return the ids of the sections, each `(id, source_file, content)`, that a conversation in `directory` has.

    `agent_type` is None for the main conversation, and empty for a subagent of an unknown type.
    """
    if host not in HOSTS or (agent_type is not None and not HOSTS[host].agents_with_rules):
        return set()
    loader = _Loader(HOSTS[host], top, directory)
    if loader.is_in_doubt():
        return set()
    at_start = loader.at_start()
    # Even a subagent that starts with nothing is given the rules for the files that it reads.
    always = Outline(at_start if starts_with_rules(host, top, agent_type) else [])
    on_touch: dict[str, Outline] = {}
    found = set()
    for memory_id, source_file, content in sections:
        if source_file not in on_touch:
            on_touch[source_file] = Outline(loader.on_touch(source_file))
        if always.has(content) or on_touch[source_file].has(content):
            found.add(memory_id)
    return found


def starts_with_rules(host: str, top: str, agent_type: str | None) -> bool:
    """Whether the host gives an agent of this type its rule files and its own notes."""
    if not (known := HOSTS.get(host)):
        return False
    if agent_type is None or "*" in known.agents_with_rules:
        return True
    definition = b"".join(map(read_start, known.agent_files(top, agent_type))) if known.agent_opt_out else b""
    return known.agent_opt_out.encode() not in definition if definition else agent_type in known.agents_with_rules


class _Loader:
    """Reads rule files as one host does, for a conversation in one folder."""

    def __init__(self, host: Host, top: str, directory: str) -> None:
        self._host, self._home = host, host.folder
        self._top = os.path.realpath(top or directory) if top or directory else ""
        self._directory = self._top and os.path.realpath(os.path.join(self._top, directory))
        if not is_within(self._directory, self._top):
            self._top = self._directory = ""
        own = f".{host.name}"
        self._settings = [self._home, *dict.fromkeys(os.path.join(f, own) for f in (self._top, self._directory) if f)]
        self._rules = [
            self._renamed(rules)
            for rules in host.rules
            if all(bool(os.environ.get(name.lstrip("!"))) != (name[0] == "!") for name in rules.when)
        ]
        self._room = _MAX_TOTAL_BYTES
        self._files: dict[str, bytes] = {}
        self._scoped: dict[str, str] = {}
        """By their real paths, the files that wait for the agent to touch their paths."""
        self._nested: dict[str, list[str]] = {}

    def is_in_doubt(self) -> bool:
        return any(
            word.encode() in self._read(os.path.join(folder, name))
            for name, word in self._host.doubts
            for folder in self._settings
        )

    def at_start(self) -> list[str]:
        return [text for rules in self._rules for text in self._texts(rules, self._folders(rules))]

    def on_touch(self, source_file: str) -> list[str]:
        """Return what the host adds when the agent touches the files that `source_file` is about."""
        if "\0" in source_file:
            return []
        path = os.path.normpath(os.path.join(self._top, os.path.expanduser(source_file)))
        is_below = self._top and path.startswith(os.path.join(self._directory, ""))
        below = os.path.dirname(path)[len(self._directory) :] if is_below else ""
        folder = self._directory + below.partition(f"{os.sep}.")[0]  # `api/.claude/rules/a.md` is about `api`.
        if not path[len(folder) + 1 :].startswith(_ABOUT_THEIR_FOLDER):
            folder = self._directory
        if folder not in self._nested:
            nested = [rules for rules in self._rules if rules.nested and folder != self._directory]
            self._nested[folder] = [text for rules in nested for text in self._texts(rules, [folder])]
        scoped = self._scoped and self._scoped.get(os.path.realpath(path))
        return [*self._nested[folder], scoped] if scoped else self._nested[folder]

    def _renamed(self, rules: Rules) -> Rules:
        for folder in (self._settings[-1], self._home) if rules.renamed_by else ():
            if names := setting(os.path.join(folder, "settings.json"), rules.renamed_by):
                return rules.replace(names=tuple(name for name in names if name and name[0] != "~" and "*" not in name))
        return rules

    def _folders(self, rules: Rules) -> list[str]:
        if rules.place == "personal":
            return [self._home]
        git = os.path.join(self._top, ".git")
        if not self._top or (rules.place == "repository" and not os.path.exists(git)):
            return []
        if rules.place != "tree":
            return [self._top]
        # Above a linked worktree may lie its main one, whose files a host passes over.
        folders, above = [self._directory], rules.above if rules.above and not os.path.isfile(git) else 0
        while (parent := os.path.dirname(folders[0])) != os.path.dirname(parent):
            if len(parent) < len(self._top) and (above := above - 1) < 0:
                break
            folders.insert(0, parent)
        return folders

    def _texts(self, rules: Rules, folders: list[str]) -> Iterator[str]:
        if rules.unless_any and any(os.path.exists(os.path.join(folder, rules.unless_any)) for folder in folders):
            return
        room = self._limit(rules.max_bytes) if rules.max_bytes else _MAX_TOTAL_BYTES
        for folder in folders:
            is_overridden = rules.unless and os.path.exists(os.path.join(folder, rules.unless))
            for name in rules.names:
                if is_overridden and name != rules.unless:
                    continue
                start, is_folder, ending = name.partition("/*")
                path = os.path.join(folder, os.path.expanduser(start))
                for file in _files_in(path, ending, links=rules.imports == "anywhere") if is_folder else [path]:
                    data = self._read(file)
                    text, room = _decoded(data, room), room - len(data)
                    keys, text = _front_matter(text, rules)
                    if not text:
                        continue
                    is_always = keys.get(rules.always_key) == "true"
                    if is_folder and keys.get(rules.scope_key) and not is_always:
                        self._scoped[os.path.realpath(file)] = text
                    elif is_always or not rules.on_demand:
                        yield text
                        yield from self._imported(rules, file, text)

    def _imported(self, rules: Rules, path: str, text: str) -> Iterator[str]:
        if not rules.imports or "@" not in text:
            return
        place = os.path.realpath(self._home) if rules.place == "personal" else self._top
        bound = {"conversation": self._directory, "place": place}.get(rules.imports)
        pending, seen = [(path, text, 0)], {os.path.realpath(path)}
        for importer, words, hops in pending:
            for name in _imports(words) if hops < _MAX_HOPS else ():
                name = os.path.expanduser(name) if not bound and name.startswith("~/") else name
                file = os.path.join(os.path.dirname(importer), name)
                if not os.path.isfile(file) or (real := os.path.realpath(file)) in seen:
                    continue
                if os.path.islink(importer) and real != os.path.realpath(
                    os.path.join(os.path.dirname(os.path.realpath(importer)), name)
                ):
                    continue  # Hosts differ in whether the path starts at the link or at its target.
                seen.add(real)
                keys, body = _front_matter(_decoded(self._read(file), MAX_READ_BYTES), rules)
                if (not bound or is_within(real, bound)) and not keys.get(rules.scope_key):
                    pending.append((file, body, hops + 1))
                    yield body

    def _limit(self, default: int) -> int:
        """Codex's. A project's own setting counts only if the user trusts it, so the lowest is taken."""
        limits = []
        for folder in self._settings:
            lines = (line.partition(b"=") for line in read_start(os.path.join(folder, "config.toml")).splitlines())
            values = (value.partition(b"#")[0] for key, _, value in lines if key.strip() == b"project_doc_max_bytes")
            digits = [value.strip().replace(b"_", b"")[:12] for value in values]
            limits += [int(one) if one.isdigit() else 0 for one in digits] or [default] * (folder == self._home)
        return min(limits)

    def _read(self, path: str) -> bytes:
        if path not in self._files:
            self._files[path] = read_start(path) if self._room > 0 else b""
            self._room -= len(self._files[path])
        return self._files[path]


def _files_in(folder: str, ending: str, *, links: bool) -> list[str]:
    """Hosts differ in which links they follow."""
    if not os.path.isdir(folder) or (not links and os.path.islink(folder)):
        return []
    files: list[str] = []
    folders, room = [folder], _MAX_ENTRIES
    for one in folders:
        try:
            with os.scandir(one) as entries:
                for entry in entries:
                    if (room := room - 1) < 0:
                        return files
                    if entry.is_dir(follow_symlinks=links):
                        folders.append(entry.path)
                    elif entry.name.endswith(ending) and (links or not entry.is_symlink()):
                        files.append(entry.path)
        except OSError:
            continue
    return files


def _decoded(data: bytes, room: int) -> str:
    """Every host reads UTF-8 alone, so a file in UTF-16 matches nothing."""
    if len(data) > room or len(data) == MAX_READ_BYTES:
        data = data[: max(room, 0)].rpartition(b"\n")[0]
    return data.decode(errors="replace").removeprefix("\ufeff")


def _front_matter(text: str, rules: Rules) -> tuple[dict[str, str], str]:
    """Return the keys at a file's top, each with all that follows it, and the rest as the host passes it on."""
    keys: dict[str, str] = {}
    if text.startswith("---") and (end := text.find("\n---")) > 0:
        key = ""
        for line in text[3:end].splitlines():
            if line[:1].isalpha():
                key, _, line = line.partition(":")
            keys[key] = keys.get(key, "") + line.partition(" #")[0].strip(" \t\"'[]")
        keys.pop("", None)
        text = text[end + 1 :].partition("\n")[2] if keys else text
    return keys, _without_comments(text, everywhere=rules.drops_comments) if "<!--" in text else text


def _without_comments(text: str, *, everywhere: bool) -> str:
    """A rule that is commented out is no rule, even to a host that passes the comment on."""
    kept, start, seen, fences = [], 0, 0, 0
    while (at := text.find("<!--", seen)) >= 0:
        fences += text.count("```", seen, at)
        seen = at + 1
        if everywhere or not (fences % 2 or text[max(at - 4, 0) : at].rpartition("\n")[2].strip()):
            kept.append(text[start:at])
            start = seen = end + 3 if (end := text.find("-->", at)) > 0 else len(text)
    return "".join(kept) + text[start:]


def _imports(text: str) -> Iterator[str]:
    """Yield each `@path` that is surely not in code."""
    marks, unclosed = ("`", "``", "````", "~~~"), [0] * 4
    parts = f"\n{text}".split("@", _MAX_ENTRIES)
    for before, after in pairwise(parts):
        unclosed = [(count + before.count(mark)) % 2 for count, mark in zip(unclosed, marks, strict=True)]
        is_indented = before.rpartition("\n")[2].startswith(("    ", "\t"))
        if before[-1:].isspace() and not (any(unclosed) or is_indented) and after[:1].strip():
            name = after.split(None, 1)[0]
            if name.endswith((".md", ".mdc", ".txt")) and name[0].isascii() and (name[0].isalpha() or name[0] in "./~"):
                yield name

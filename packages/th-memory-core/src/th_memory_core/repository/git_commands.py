"""What a git command amounts to in its repository: where a push goes, and what an alias stands for.

It reads git's files, and starts git only for a config that includes another.
"""

from __future__ import annotations

import os

from th_memory_core.repository import checkouts
from th_memory_core.text import commands
from th_memory_core.text.commands import Command
from th_memory_core.text.guard_patterns import ANY_WORD, readings_of, reworded

# An alias cannot take one of these names, so the usual commands need no look at the config.
_BUILT_IN = """add am apply bisect blame branch checkout cherry-pick clean clone commit config describe diff fetch grep
    init log ls-files merge mv pull push rebase reflog remote reset restore rev-parse revert rm show stash status switch
    tag worktree""".split()
_CREATING = ("-b=", "-B=", "--create=", "--force-create=", "--orphan=")

Config = dict[str, list[str]]


class Line:
    """Follows one command line, in which an earlier command may change the branch of a later one."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._branches: dict[str, str | None] = {}
        self._configs: dict[str, Config] = {}
        self._variables: dict[str, str] = {}
        """Those that the line has set to the name of a branch."""

    def readings(self, command: Command, upstream: list[Command]) -> list[Command]:
        """Return the other commands that a command amounts to. `upstream` are those that feed it."""
        if command.program != "git":
            self._note_variables(command, upstream)
            return []
        tree, found = self._tree(command), []
        if command.words and command.words[0] not in _BUILT_IN:
            found = [same for meant in self._unaliased(command, tree) for same in readings_of(meant)]
        for one in (command, *found.copy()):
            if (one.program, *one.words[:1]) == ("git", "push"):
                values = self._variables | self._printed("$", upstream)
                found += self._pushes(one, [_expanded(word, values) for word in one.words[1:]], tree)
            elif one.program == "git":
                self._note_switch(one, tree)
        return found

    def _tree(self, command: Command) -> str:
        folder = os.path.expanduser("" if "$" in command.folder else command.folder.replace("\0", ""))
        return checkouts.working_tree(os.path.join(self._directory, folder)) or ""

    def _printed(self, name: str, upstream: list[Command]) -> dict[str, str]:
        """Give `name` the branch that one of these commands prints, if any does."""
        printing = next(filter(_prints_branch, upstream), None)
        return {name: self._branch(self._tree(printing)) or "HEAD"} if printing else {}

    def _note_variables(self, command: Command, upstream: list[Command]) -> None:
        for assignment in (*command.flags, *command.words) if command.program in ("", "export", "local") else ():
            name, assigns, value = assignment.partition("=")
            if assigns:
                self._variables.pop(f"${name}", None)
                self._variables |= self._printed(f"${name}", upstream[-1:] if value == "$" else [])

    def _unaliased(self, command: Command, tree: str) -> list[Command]:
        alias = _last(self._config(command, tree), f"alias.{command.words[0].lower()}")
        if not alias:
            return []
        flags = (flag for flag in sorted(command.flags) if flag.startswith("-") and flag[:2] not in ("-c", "-C"))
        given = " ".join(f"'{word}'" for word in (*command.words[1:], *flags))
        line = f"{alias[1:]} {given}" if alias.startswith("!") else f"git {alias} {given}"
        return [one.replace(folder=command.folder) for one in commands.commands_in(line)]

    def _note_switch(self, command: Command, tree: str) -> None:
        verb, *operands = command.words or [""]
        if verb == "branch" and operands and command.flags & {"-m", "-M"}:
            if len(operands) == 1 or operands[0] == self._branch(tree):
                self._branches[tree] = operands[-1]
        elif verb in ("checkout", "switch"):
            created = [flag.partition("=")[2] for flag in command.flags if flag.startswith(_CREATING)]
            is_file = verb == "checkout" and (len(operands) != 1 or "--" in command.flags or _is_path(operands, tree))
            if created or (operands and not is_file):
                self._branches[tree] = (created or operands)[0]

    def _branch(self, tree: str) -> str | None:
        return self._branches.get(tree) or (checkouts.branch(tree) if tree else None)

    def _pushes(self, command: Command, operands: list[str], tree: str) -> list[Command]:
        """Return a `git push REMOTE BRANCH` for each branch that it changes on the remote."""
        config, branch = self._config(command, tree), self._branch(tree)
        defaults = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        remote = operands[0] if operands else next(filter(None, (_last(config, key) for key in defaults)), "origin")
        mode, configured = _last(config, "push.default"), config.get(f"remote.{remote}.push", [])
        refspecs = operands[1:]
        if "--mirror" in command.flags or _last(config, f"remote.{remote}.mirror") == "true":
            refspecs = ["+*"]
        elif "--all" in command.flags:
            refspecs = ["*"]
        elif not (refspecs or "--tags" in command.flags):
            refspecs = configured or {"matching": ["*"], "nothing": []}.get(mode, ["HEAD"])
        pushes = []
        for refspec in dict.fromkeys(refspecs):
            source, colon, target = (_short(part) for part in refspec.removeprefix("+").partition(":"))
            source = branch or "HEAD" if source in ("HEAD", "@") else source
            # Git ignores the upstream for a `HEAD` that is spelled out.
            follows = mode in ("upstream", "tracking") and not (operands[1:] and refspec.lstrip("+") in ("HEAD", "@"))
            if not colon:
                target = (_short(_last(config, f"branch.{source}.merge")) if follows else "") or source
            flags = {"--force"} if refspec.startswith("+") else {"--delete"} if target and not source else set()
            target = ANY_WORD if target in ("*", "", "refs/*") else target
            pushes.append(reworded(command, ("push", remote, target), flags))
            if target != ANY_WORD:  # A pattern may leave out the remote.
                pushes.append(reworded(command, ("push", target), flags))
        return pushes

    def _config(self, command: Command, tree: str) -> Config:
        if tree not in self._configs:
            self._configs[tree] = _read_config(tree)
        given = (flag.removeprefix("-c=").partition("=") for flag in command.flags if flag.startswith("-c="))
        return self._configs[tree] | {_key(name): [value] for name, _, value in given}


def _prints_branch(command: Command) -> bool:
    words, flags = (command.program, *command.words), command.flags
    if words == ("git", "rev-parse", "HEAD"):
        return "--abbrev-ref" in flags
    return words == ("git", "symbolic-ref", "HEAD") or (words == ("git", "branch") and "--show-current" in flags)


def _expanded(refspec: str, values: dict[str, str]) -> str:
    sides = (side.partition("$") for side in refspec.split(":"))
    return ":".join(start + values.get(sign + name, sign + name) for start, sign, name in sides)


def _is_path(operands: list[str], tree: str) -> bool:
    """A branch may have a folder's name, and git then takes the branch."""
    name = operands[0].replace("\0", "")
    return name.startswith(".") or "*" in name or os.path.isfile(os.path.join(tree, name)) or name.endswith("/")


def _short(name: str) -> str:
    return name.removeprefix("refs/heads/").removeprefix("heads/")


def _last(config: Config, key: str) -> str:
    return config.get(key, [""])[-1]


def _key(name: str) -> str:
    """Only the middle part of a name keeps its letter case."""
    section, _, rest = name.partition(".")
    middle, dot, variable = rest.rpartition(".")
    return f"{section.lower()}.{middle}{dot}{variable.lower()}"


def _read_config(tree: str) -> Config:
    shared = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "config")
    paths = [os.environ["GIT_CONFIG_GLOBAL"]] if "GIT_CONFIG_GLOBAL" in os.environ else [shared, "~/.gitconfig"]
    if checkout := tree and checkouts.find_checkout(tree):
        paths.append(os.path.join(checkout.git_folder, "config"))
    entries = [entry for path in ("/etc/gitconfig", *paths) for entry in _entries(os.path.expanduser(path))]
    if tree and any(name.startswith("include") for name, _ in entries):
        entries = _ask_git(tree) or entries
    config: Config = {}
    for name, value in entries:
        config.setdefault(name, []).append(value)
    return config


def _entries(path: str) -> list[tuple[str, str]]:
    lines = checkouts.read_start(path).decode(errors="replace").splitlines()
    entries, section = [], ""
    for line in map(str.strip, lines):
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            section = ".".join(part.strip() for part in header.split('"')[:2])
        name, assigns, value = (part.strip() for part in line.partition("="))
        if name[:1].isalpha():
            value = value[1:].rpartition('"')[0] if value[:1] == '"' else value.partition("#")[0].partition(";")[0]
            entries.append((_key(f"{section}.{name}"), value.strip() if assigns else "true"))
    return entries


def _ask_git(tree: str) -> list[tuple[str, str]]:
    from th_memory_core.repository import remotes

    listed = remotes.git(os.path.join(tree, ".git"), "config", "--list", "-z").split("\0")
    return [(name, value or "true") for name, _, value in (entry.partition("\n") for entry in listed) if name]

"""One checkout's files, now and in its history. Each answer is fetched when it is first needed, and kept."""

from __future__ import annotations

import os
import posixpath
import re
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from th_memory_core.mentions import manifests
from th_memory_core.text.decoding import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.mentions.manifests import Manifest

MAX_FILE_BYTES = 1 << 20
_COMMITS_READ = 1000
_DELETIONS_READ = 10_000
_VERSIONS_READ = 10
# A repository's config can name programs. Git's plumbing starts only a file watcher, and a fetch of what a partial
# clone lacks.
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", "core.quotePath=false")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
_CHANGE = re.compile(r"(?m)^index (\w+)\.\.(\w+).*\n--- (.*?)\t?\n\+\+\+ (.*?)\t?\n")


class NoAnswerError(Exception):
    """Git is absent, has failed or has run out of time, so nothing is known."""


class WorkingTree:
    """Paths are from `top`, with forward slashes. `deadline` is on the monotonic clock."""

    def __init__(self, top: str, deadline: float) -> None:
        self.top = top
        self.deadline = deadline
        self._answers: dict[tuple[str, ...], bytes | None] = {}
        self._manifests: dict[str, Manifest] = {}
        self._by_kind: dict[str, list[str]] = {}
        self._changes: dict[str | None, list[tuple[str, str, str]]] = {}
        self.included: dict[str, list[str]] = {}
        """By a manifest's path, the other files that were read with it."""

    def has(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.top, path))

    def ending_in(self, name: str) -> list[str]:
        """Return the files and folders, at any depth, whose path ends so. Ignored ones are not seen."""
        return [path for path in _ending_in(self._listing, name) if self.has(path) or self.is_left_out(path)]

    def is_left_out(self, path: str) -> bool:
        """Whether it belongs here, and a sparse checkout keeps it off the disk."""
        return bool(self._sparse) and (f"\0{path}\0" in self._sparse or f"\0{path}/" in self._sparse)

    def is_ignored(self, path: str) -> bool:
        """It may have been a file or a folder."""
        asked = os.fsencode(f"./{path}\0./{path}/\0")
        return bool(self._git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, may_exit=1))

    def text(self, path: str) -> str | None:
        """Return None for what is too large, no text, or not a plain file inside the checkout."""
        real = os.path.realpath(os.path.join(self.top, path))
        try:
            if real.startswith(self.top + os.sep) and os.path.isfile(real) and os.path.getsize(real) <= MAX_FILE_BYTES:
                with open(real, "rb") as file:
                    return decode(file.read(), "replace")
        except OSError:
            pass
        return None

    def manifest_paths(self, kind: str) -> list[str]:
        if kind not in self._by_kind:
            found = manifests.among(self.files, kind)
            self._by_kind[kind] = [path for path in found if self.has(path) or self.is_left_out(path)]
        return self._by_kind[kind]

    def manifest(self, path: str) -> Manifest:
        if path not in self._manifests:
            self.check_time()
            self._manifests[path] = manifests.parse(path, self.text(path), lambda name: self._include(path, name))
        return self._manifests[path]

    def last_commit(self, path: str) -> str:
        """Return the last one that touched the path, if this checkout's history ever held it."""
        return self._git("rev-list", "-1", "--ignore-missing", "HEAD", "--", f":(literal){path}").decode().strip()

    def moved_to(self, path: str, commit: str) -> str | None:
        """Return where git says that `commit` put a file, or most of a folder, if that is still there."""
        try:
            fields = self._git("diff-tree", "-r", "-M", "-z", "--name-status", "--no-commit-id", commit)
        except NoAnswerError:
            return None
        targets = []
        for old, new, deleted in re.findall(r"R\d+\0(.*?)\0(.*?)\0|\w\0(.*?)\0", os.fsdecode(fields), re.DOTALL):
            if f"{old or deleted}/".startswith(f"{path}/"):
                inside = old[len(path) :]
                targets.append(new.removesuffix(inside) if old and new.endswith(inside) else "")
        target = max(set(targets), key=targets.count, default="")
        return target if target and 2 * targets.count(target) > len(targets) and self.has(target) else None

    def said_before(self, commit: str, file: str, word: str) -> bool:
        """Whether a file had the word just before a commit. That is assumed of one that git does not track."""
        if not self.last_commit(file):
            return True
        return (
            os.fsencode(word)
            in self._git("cat-file", "--batch", stdin=os.fsencode(f"{commit}^:{file}\n")).partition(b"\n")[2]
        )

    def once_ending_in(self, name: str) -> list[str]:
        return _ending_in(self._former_listing, name)

    def former_manifests(self, word: str, only: str | None = None) -> Iterator[tuple[str, Manifest]]:
        """Yield, the newest first, some versions of manifests, or of one, in which a changed line has the word."""
        if only not in self._changes:
            self._changes[only] = list(self._changed_lines(only))
        word = _folded(word)
        wanted = re.compile(rf"(?<![a-z0-9-]){re.escape(word)}(?![a-z-])")
        having = (one for one in self._changes[only] if word in one[2] and wanted.search(one[2]))
        for path, blob, _ in islice(having, _VERSIONS_READ):
            text = decode(self._git("cat-file", "blob", blob)[:MAX_FILE_BYTES], "replace")
            yield path, manifests.parse(path, text, lambda _: None)

    def check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise NoAnswerError

    @cached_property
    def files(self) -> list[str]:
        return [entry[2:] for entry in self._entries]

    @cached_property
    def _entries(self) -> list[str]:
        listed = self._git("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
        return [entry for entry in os.fsdecode(listed).split("\0") if entry.isprintable() and entry]

    @cached_property
    def _listing(self) -> str:
        return _joined(self.files)

    @cached_property
    def _sparse(self) -> str:
        return "".join(f"\0{entry[2:]}\0" for entry in self._entries if entry[0] == "S")

    @cached_property
    def _former_listing(self) -> str:
        """What commits have deleted, and what the last one has."""
        if not (commits := self._git("rev-list", f"-{_DELETIONS_READ}", "--ignore-missing", "HEAD", "--")):
            return ""
        deleted = self._git(
            "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--diff-filter=D", stdin=commits
        )
        paths = os.fsdecode(deleted + self._git("ls-tree", "-r", "-z", "--name-only", "HEAD")).split("\0")
        return _joined([path for path in paths if path.isprintable()])

    def _changed_lines(self, only: str | None) -> Iterator[tuple[str, str, str]]:
        """Yield a path, one of its versions, and the lines of that which a commit removed or added."""
        paths = [f":(literal){only}"] if only else [f":(glob)**/{name}" for name in manifests.patterns()]
        paths += [f"*{suffix}" for suffix in manifests.INCLUDED]
        commits = self._git("rev-list", f"-{_COMMITS_READ}", "--ignore-missing", "HEAD", "--", *paths)
        options = ("--stdin", "--root", "-r", "-U0", "--full-index", "--no-textconv", "--no-ext-diff")
        patch = self._git("diff-tree", *options, "--", *paths, stdin=commits).decode(errors="replace")
        parts = _CHANGE.split(patch)
        for old, new, old_path, new_path, lines in zip(*(parts[start::5] for start in range(1, 6)), strict=True):
            for sign, blob, path in (("-", old, old_path), (r"\+", new, new_path)):
                if path[:2] in ("a/", "b/"):
                    yield path[2:], blob, _folded("\n".join(re.findall(f"(?m)^{sign}(.*)", lines)))

    def _include(self, manifest: str, pattern: str) -> list[str] | None:
        pattern = posixpath.normpath(pattern)
        if "$" in pattern or "~" in pattern or pattern.startswith(("..", "/")):
            return None
        paths = [path for path in self.files if fnmatchcase(path, pattern)] if "*" in pattern else [pattern]
        self.included.setdefault(manifest, []).extend(paths)
        texts = [self.text(path) for path in paths if self.has(path)]
        return None if None in texts else [text for text in texts if text is not None]

    def _git(self, *arguments: str, stdin: bytes = b"", may_exit: int = 0) -> bytes:
        asked = (*arguments, os.fsdecode(stdin))
        if asked not in self._answers:
            self.check_time()
            self._answers[asked] = self._run(arguments, stdin, may_exit)
        if (answer := self._answers[asked]) is None:
            raise NoAnswerError
        return answer

    def _run(self, arguments: tuple[str, ...], stdin: bytes, may_exit: int) -> bytes | None:
        import subprocess
        from tempfile import TemporaryFile

        from th_memory_core.system import programs

        if not (program := programs.find("git")):
            return None
        # A git hook that runs us has set these for its own repository.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        # Files, not pipes: after a timeout on Windows, Python waits until git's children have closed a pipe.
        with suppress(OSError, subprocess.TimeoutExpired), TemporaryFile() as given, TemporaryFile() as answer:
            given.write(stdin)
            given.seek(0)
            done = subprocess.run(
                [program, "-C", self.top, *_OPTIONS, *arguments],
                stdin=given,
                stdout=answer,
                stderr=subprocess.DEVNULL,
                env=inherited | _ENVIRONMENT,
                timeout=self.deadline - time.monotonic(),
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            answer.seek(0)
            return answer.read() if done.returncode in (0, may_exit) else None
        return None


def _folded(text: str) -> str:
    return text.lower().replace("_", "-")


def _joined(paths: list[str]) -> str:
    """One text is searched far faster than many."""
    return "".join(f"\0/{path}/" for path in paths)


def _ending_in(listing: str, name: str) -> list[str]:
    """The topmost come first."""
    found, wanted, end = set(), f"/{name}/", 0
    while (start := listing.find(wanted, end)) >= 0:
        end = start + len(wanted) - 1
        found.add(listing[listing.rfind("\0", 0, start) + 2 : end])
    return sorted(found, key=lambda path: (path.count("/"), path))

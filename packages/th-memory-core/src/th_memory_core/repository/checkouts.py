"""Naming the git repository around a directory, by reading its files: running git would double a hook's time."""

from __future__ import annotations

import os
import zlib

from th_memory_core.struct import Struct

MAX_READ_BYTES = 1 << 20


class Checkout(Struct):
    project_id: str
    """`github.com/acme/shop` from the remote, or `shop@1a2b3c4d` from the folder when there is none."""
    fingerprint: str
    """Stays the same when the checkout moves or its remote changes, and differs for a new clone at the same path."""
    is_repository: bool = True
    git_folder: str = ""
    unusual_config: int | None = None
    """Set if only git can tell the id, and changes when its answer may. `project_id` is then a first guess."""
    lone_git_folder: str = ""
    """That of the repository without a remote which this is, or was cloned from. Its history is part of the id."""
    former_id: str | None = None
    """That guess, once git has been asked."""


def working_tree(directory: str) -> str | None:
    """Return the top folder of the working tree around `directory`, where path patterns start."""
    folder = os.path.realpath(directory)
    while _git_folder(folder) is None:
        folder, child = os.path.dirname(folder), folder
        if folder == child:
            return None
    return folder


def top_of(folder: str | None) -> str | None:
    """Return where path patterns start: the top of the working tree, or else the folder."""
    return folder and (working_tree(folder) or folder)


def branch(tree: str) -> str | None:
    """Name the branch that is checked out in a `working_tree`, if one is."""
    git_folder = _git_folder(tree)
    head = _read(os.path.join(git_folder, "HEAD")) if git_folder else ""
    name = head.partition("ref: refs/heads/")[2].strip()
    # A repository that keeps its references in a reftable has only this placeholder in HEAD.
    return name if name not in ("", ".invalid") else None


def state_files(tree: str) -> list[str]:
    """Return the files that git rewrites at a commit or a switch of branch in a `working_tree`."""
    git_folder = _git_folder(tree)
    return [os.path.join(git_folder, name) for name in ("HEAD", "index")] if git_folder else []


def find_checkout(directory: str) -> Checkout | None:
    tree = working_tree(directory)
    if not (git_folder := tree and _git_folder(tree)):
        return None
    # A linked worktree keeps its remotes in the main repository.
    common = os.path.realpath(os.path.join(git_folder, _read(os.path.join(git_folder, "commondir")).strip()))
    config = _read(os.path.join(common, "config"))
    url = _main_url(config)
    project_id = remote_id(url, main_tree(common)) if url else folder_id(main_tree(common))
    lone = _lone_origin(url, main_tree(common)) if url else common
    asked = config + (f"{lone} {_has_commits(lone)}" if lone else "")
    return Checkout(
        project_id=project_id,
        fingerprint=_fingerprint(common),
        git_folder=common,
        unusual_config=zlib.crc32(os.fsencode(asked)) if lone or _is_unusual(config, url, project_id) else None,
        lone_git_folder=lone,
    )


def plain_folder(directory: str) -> Checkout | None:
    """Treat a folder without git as a project. The home folder and the root are where programs start with none."""
    folder = os.path.realpath(directory)
    if folder in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~"))):
        return None
    return Checkout(project_id=folder_id(folder), fingerprint=folder_fingerprint(folder), is_repository=False)


def folder_fingerprint(folder: str) -> str:
    return f"folder {zlib.crc32(os.fsencode(os.path.normcase(folder)))}"


def main_tree(git_folder: str) -> str:
    return os.path.dirname(git_folder) if os.path.basename(git_folder) == ".git" else git_folder


def lone_id(git_folder: str, first_commit: str | None) -> str:
    """Name a repository without a remote. Another machine may have an unrelated one at the same path."""
    return folder_id(main_tree(git_folder), first_commit or str(_created_ns(git_folder) or _fingerprint(git_folder)))


def _lone_origin(url: str, root: str) -> str:
    if ":" in url[2:] and not url.startswith("file://"):
        return ""
    origin = os.path.realpath(os.path.join(root, url.removeprefix("file://")))
    git_folder = os.path.join(main_tree(origin), ".git")
    config = _read(os.path.join(git_folder, "config"))
    return git_folder if config and not _main_url(config) else ""


def _has_commits(git_folder: str) -> bool:
    """Also true where it would take git to tell, as with a reftable, which has a file in place of the folder."""
    try:
        branches = os.listdir(os.path.join(git_folder, "refs", "heads"))
    except OSError:
        return True
    return bool(branches) or os.path.exists(os.path.join(git_folder, "packed-refs"))


def _is_unusual(config: str, url: str | None, project_id: str) -> bool:
    """Whether there may be an include, a rewritten URL, a comment, a second `@` or an alias for the host."""
    if "[include" in config.lower() or "[url" in config.lower():
        return True
    if not url:
        return False
    path = url.partition("://")[2].partition("/")[2] if "://" in url else url.partition(":")[2]
    if "@" in path or any(mark in url for mark in '#;"'):
        return True
    host, slash, _ = project_id.partition("/")
    return bool(slash) and not ("." in host and host.rpartition(".")[2].isalnum())


def _git_folder(folder: str) -> str | None:
    marker = os.path.join(folder, ".git")
    if os.path.isfile(marker):
        marker = os.path.join(folder, _read(marker).removeprefix("gitdir:").strip())
    return marker if os.path.exists(os.path.join(marker, "HEAD")) else None


def _main_url(config: str) -> str | None:
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif remote:
            name, _, value = line.partition("=")
            if name.strip().lower() == "url":
                urls.setdefault(remote, value.strip().strip('"').replace("\\\\", "\\"))
    return urls.get("origin") or next(iter(urls.values()), None)


def remote_id(url: str, root: str) -> str:
    """Reduce the SSH and HTTPS spellings of a remote to `host/path`, without credentials or port."""
    scheme, separator, rest = url.partition("://")
    if separator and scheme != "file":
        host, _, path = rest.partition("?")[0].rpartition("@")[2].partition("/")
        host = host.partition(":")[0]
    elif not separator and url.find(":") > 1 and "/" not in url.partition(":")[0]:
        host, _, path = url.rpartition("@")[2].partition(":")
    else:
        return folder_id(main_tree(os.path.realpath(os.path.join(root, rest or url))))
    # Azure DevOps and Bitbucket Server add a segment of their own for one protocol.
    path = path.strip("/").removesuffix(".git").replace("/_git/", "/")
    if path.count("/") > 1:
        path = path.removeprefix("v3/").removeprefix("scm/")
    return f"{host.removeprefix('ssh.')}/{path}".lower()


def folder_id(root: str, salt: str = "") -> str:
    name = os.fsencode(os.path.basename(root)).decode(errors="replace").removesuffix(".git")
    return f"{name}@{zlib.crc32(os.fsencode(os.path.normcase(root) + salt)):08x}"


def _fingerprint(common: str) -> str:
    # The inode alone would not do: file systems reuse them.
    return f"{os.stat(common).st_ino}:{_created_ns(common) or zlib.crc32(os.fsencode(common))}"


def _created_ns(common: str) -> int | None:
    """Git writes `description` once, at init or clone."""
    try:
        return os.stat(os.path.join(common, "description")).st_mtime_ns
    except OSError:
        return None


def read_start(path: str) -> bytes:
    """Return the start of a regular file, or else nothing."""
    if not os.path.isfile(path):  # Opening a pipe would wait for its writer.
        return b""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_READ_BYTES))
    except OSError:
        return b""


def _read(path: str) -> str:
    return read_start(path).decode(errors="replace")

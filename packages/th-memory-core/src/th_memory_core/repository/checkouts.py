"""Naming the git repository around a directory, by reading its files: running git would double a hook's time."""

from __future__ import annotations

import os
import zlib

from th_memory_core.struct import Struct


class Checkout(Struct):
    project_id: str
    """`github.com/acme/shop` from the remote, or `shop@1a2b3c4d` from the folder when there is none."""
    fingerprint: str
    """Stays the same when the checkout moves or its remote changes, and differs for a new clone at the same path."""
    is_repository: bool = True
    git_folder: str = ""
    unusual_config: int | None = None
    """A checksum of git's config, if only git can tell which remote it names. `project_id` is then a first guess."""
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


def branch(tree: str) -> str | None:
    """Name the branch that is checked out in a `working_tree`, if one is."""
    git_folder = _git_folder(tree)
    head = _read(os.path.join(git_folder, "HEAD")) if git_folder else ""
    name = head.partition("ref: refs/heads/")[2].strip()
    # A repository that keeps its references in a reftable has only this placeholder in HEAD.
    return name if name not in ("", ".invalid") else None


def find_checkout(directory: str) -> Checkout | None:
    tree = working_tree(directory)
    if not (git_folder := tree and _git_folder(tree)):
        return None
    # A linked worktree keeps its remotes in the main repository.
    common = os.path.realpath(os.path.join(git_folder, _read(os.path.join(git_folder, "commondir")).strip()))
    config = _read(os.path.join(common, "config"))
    remotes = _remote_urls(config)
    url = remotes.get("origin") or next(iter(remotes.values()), None)
    project_id = remote_id(url, main_tree(common)) if url else folder_id(main_tree(common))
    return Checkout(
        project_id=project_id,
        fingerprint=_fingerprint(common),
        git_folder=common,
        unusual_config=zlib.crc32(config.encode()) if _is_unusual(config, url, project_id) else None,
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


def _remote_urls(config: str) -> dict[str, str]:
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif remote:
            name, _, value = line.partition("=")
            if name.strip().lower() == "url":
                urls.setdefault(remote, value.strip().strip('"').replace("\\\\", "\\"))
    return urls


def remote_id(url: str, root: str) -> str:
    """Reduce the SSH and HTTPS spellings of a remote to `host/path`, without credentials or port."""
    scheme, separator, rest = url.partition("://")
    if separator and scheme != "file":
        host, _, path = rest.partition("?")[0].rpartition("@")[2].partition("/")
        host = host.partition(":")[0]
    elif not separator and url.find(":") > 1 and "/" not in url.partition(":")[0]:
        host, _, path = url.rpartition("@")[2].partition(":")
    else:
        local = os.path.realpath(os.path.join(root, rest or url))
        return folder_id(os.path.dirname(local) if os.path.basename(local) == ".git" else local)
    # Azure DevOps and Bitbucket Server add a segment of their own for one protocol.
    path = path.strip("/").removesuffix(".git").replace("/_git/", "/")
    if path.count("/") > 1:
        path = path.removeprefix("v3/").removeprefix("scm/")
    return f"{host.removeprefix('ssh.')}/{path}".lower()


def folder_id(root: str) -> str:
    name = os.fsencode(os.path.basename(root)).decode(errors="replace").removesuffix(".git")
    return f"{name}@{zlib.crc32(os.fsencode(os.path.normcase(root))):08x}"


def _fingerprint(common: str) -> str:
    # Git writes `description` once, at init or clone. The inode alone would not do: file systems reuse them.
    try:
        created_ns = os.stat(os.path.join(common, "description")).st_mtime_ns
    except OSError:
        created_ns = zlib.crc32(os.fsencode(common))
    return f"{os.stat(common).st_ino}:{created_ns}"


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, 1 << 20)).decode(errors="replace")
    except OSError:
        return ""

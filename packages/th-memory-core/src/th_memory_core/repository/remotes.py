"""Asking git which project a repository is, where reading its config is not enough. The answer is kept in the store."""

from __future__ import annotations

import os
import re
import subprocess

from th_memory_core.repository import checkouts
from th_memory_core.system import programs

_TIMEOUT_S = 2
_URL = re.compile(r"(?P<scheme>\w[\w+]*://)?(?(scheme)(?:[^/]*@)?|(?:[^/:]*@)?)(?P<host>[^/@:]{2,})(?P<rest>[:/].*)")


def project_id(checkout: checkouts.Checkout) -> str:
    found, lone = _of_remote(checkout.git_folder) or checkout.project_id, checkout.lone_git_folder
    if not lone or found != checkout.project_id:
        return found
    roots = git(lone, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--").split()
    return checkouts.lone_id(lone, roots[0] if roots else None)


def _of_remote(git_folder: str) -> str | None:
    """Return None if there is no remote, or no git to ask."""
    listed = [line.split("\t") for line in git(git_folder, "remote", "-v").splitlines() if line.endswith(" (fetch)")]
    urls = {name: url.removesuffix(" (fetch)") for name, url, *_ in listed}
    url = urls.get("origin") or next(iter(urls.values()), None)
    if not url:
        return None
    parts = _URL.fullmatch(url)
    if not parts or parts["scheme"] == "file://" or not (parts["scheme"] or parts["rest"][0] == ":"):
        return checkouts.remote_id(url, checkouts.main_tree(git_folder))
    host = parts["host"] if (parts["scheme"] or "").startswith("http") else _real_host(parts["host"])
    path = re.sub(r"^:\d*(?=/)" if parts["scheme"] else "^:", "", parts["rest"])
    # Without the `@`, which `remote_id` would take for the end of a user's name.
    return checkouts.remote_id(f"ssh://{host}/{path.replace('@', '%40').lstrip('/')}", "").replace("%40", "@")


def _real_host(alias: str) -> str:
    """People with two accounts call one `work` or `github.com-work` in SSH's config."""
    config = checkouts.read_start(os.path.expanduser("~/.ssh/config")).decode("utf-8-sig", errors="replace")
    names: list[str] = []
    for keyword, value in re.findall(r"(?im)^[ \t]*(host|match|hostname)[ \t=]+(.*)", config):
        if keyword.lower() != "hostname":
            names = value.lower().split()
        elif alias.lower() in names and (real := re.match(r'"?([\w.-]+)(?:["\s]|$)', value)):
            return real[1]
    return re.sub(r"(\.(?:com|org|net|io))[-_][\w-]+$", r"\1", alias)


def git(git_folder: str, *arguments: str) -> str:
    """Return what it prints, which is nothing if it fails."""
    if not (program := programs.find("git")):
        return ""
    try:
        done = subprocess.run(
            [program, f"--git-dir={git_folder}", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")

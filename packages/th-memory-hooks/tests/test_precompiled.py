"""The hook's cache of modules and patterns saves time, and never changes what the hook does."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import th_memory_core
import th_memory_hooks

PROMPT = "Why is it slow? Use password=madeup4471xq to log in, <private>madeup5582</private> then tell me."
STORED = "Why is it slow? Use password=[REDACTED] to log in,  then tell me."


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A copy of the packages, which the tests may upgrade and damage."""
    folder = tmp_path_factory.mktemp("site-packages")
    for package in (th_memory_core, th_memory_hooks):
        shutil.copytree(package.__path__[0], folder / package.__name__, ignore=shutil.ignore_patterns("*.cache*"))
    return folder


def run(installed, *arguments, stdin=b""):
    """Return what the hook writes to stderr, and then which modules it has imported."""
    script = "import os, sys; from th_memory_hooks.main import main; os._exit = lambda _: print(*sys.modules); main()"
    folders = [str(installed), *sys.path]
    argv = [sys.executable, "-IS", "-c", f"import sys; sys.path = {folders!r}; {script}", *map(str, arguments)]
    done = subprocess.run(argv, input=stdin, capture_output=True, check=True)
    return done.stderr.decode(), done.stdout.decode().splitlines()[-1].split()


def prompt(installed, hook, session):
    payload = hook.recorded("claude", "UserPromptSubmit", prompt=PROMPT, session_id=session)
    return run(installed, "claude", "--db", hook.db, stdin=json.dumps(payload).encode())[1]


def cache_of(installed):
    (path,) = (installed / "th_memory_core/shims/__pycache__").glob("*.cache*")
    return path


def test_a_second_prompt_is_masked_alike_without_compiling_anything(installed, hook):
    prompt(installed, hook, "first")
    written = cache_of(installed).stat().st_mtime_ns
    assert not {"re", "collections", "contextlib", "json"} & set(prompt(installed, hook, "second"))
    assert hook.stored() == [STORED, STORED]
    assert cache_of(installed).stat().st_mtime_ns == written


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of a file's last change but the one that is reset")
def test_an_upgrade_is_followed_even_if_a_file_keeps_its_size_and_date(installed):
    assert "coding hosts" in run(installed)[0]
    source = installed / "th_memory_hooks/answering.py"
    before = source.stat()
    source.write_bytes(source.read_bytes().replace(b"coding hosts", b"CODING HOSTS"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree(source.with_name("__pycache__"))  # As installers do.
    assert "CODING HOSTS" in run(installed)[0]


@pytest.mark.hook_problems
def test_a_module_that_an_upgrade_removed_is_gone(installed):
    assert "must be one of" not in run(installed, "qwen", stdin=b"{}")[0]
    Path(installed, "th_memory_hooks/hosts/qwen.py").unlink()
    assert "must be one of" in run(installed, "qwen", stdin=b"{}")[0]


@pytest.mark.parametrize(
    "damage",
    [lambda kept: b"", lambda kept: kept[: len(kept) // 2], lambda kept: bytes(len(kept)), lambda kept: b"not a cache"],
    ids=["empty", "cut short", "zeroed", "foreign"],
)
def test_a_damaged_cache_is_written_again(installed, hook, damage):
    prompt(installed, hook, "before")
    cache = cache_of(installed)
    cache.write_bytes(damage(cache.read_bytes()))
    prompt(installed, hook, "damaged")
    assert "re" not in prompt(installed, hook, "after")
    assert hook.stored() == [STORED] * 3

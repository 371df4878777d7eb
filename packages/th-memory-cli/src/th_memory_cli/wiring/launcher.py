"""A lighter way into the hook than `th-memory-hook`, written into each host's folder.

Installers' scripts import `re`, and Python's `site` reads every `.pth` file. This does neither. It is a program of its
own, and no argument to Python, because Python exits 2 if a script is gone, and hosts then block the user's prompt.
"""

import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from th_memory_core.text import stemming

_SIGNATURE = "# Written by `th-memory setup`, which also replaces and removes it."
_TEMPLATE = """\
{first_lines}
{signature}
import sys

if sys.version_info[:2] == {version}:
    sys.path += {folders}
else:  # Installed anew with another Python.
    import site

    site.main()

from th_memory_hooks.main import main

main()
"""
_PACKAGES = ("apsw", stemming.LIBRARY, "th_memory_core", "th_memory_hooks")
# Older kernels cut a longer first line.
_MAX_SHEBANG_BYTES = 127


def is_possible() -> bool:
    """Windows cannot start a script as a program."""
    return os.name == "posix" and os.path.isabs(sys.executable)


def render() -> bytes:
    """Nothing in it changes with an upgrade of the packages, or of the Python that a virtual environment links to."""
    text = _TEMPLATE.format(
        first_lines=_first_lines(sys.executable),
        signature=_SIGNATURE,
        version=sys.version_info[:2],
        folders=ascii(list(dict.fromkeys(map(_folder_of, _PACKAGES)))),
    )
    return text.encode(errors="surrogateescape")


def is_ours(content: bytes) -> bool:
    return _SIGNATURE.encode() in content


def _first_lines(python: str) -> str:
    shebang = f"#!{python} -IS"
    if len(python.split()) == 1 and len(os.fsencode(shebang)) <= _MAX_SHEBANG_BYTES:
        return shebang
    # A command to the shell, and a string to Python.
    return f"#!/bin/sh\n'''exec' {shlex.quote(python)} -IS \"$0\" \"$@\"\n' '''"


def _folder_of(package: str) -> str:
    spec = find_spec(package)
    assert spec
    assert spec.origin
    return str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])

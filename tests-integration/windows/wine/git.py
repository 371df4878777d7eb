"""The body of the prefix's `git.exe`, which has Linux's git do the work. It runs inside Wine.

So our side of each call is Windows', but nothing here tests Git for Windows.
"""

import ctypes
import os
import re
import sys

_unix_name = ctypes.WinDLL("kernel32").wine_get_unix_file_name
_unix_name.argtypes, _unix_name.restype = [ctypes.c_wchar_p], ctypes.c_char_p
_spawn = ctypes.WinDLL("ntdll")["__wine_unix_spawnvp"]


def _translated(word):
    """Respell a word that is a Windows path, or that ends in `=` and one."""
    name, equals, value = word.partition("=") if word[1:2] != ":" else ("", "", word)
    if value == os.devnull:
        value = "/dev/null"
    elif value[1:3] in (":\\", ":/"):
        value = _unix_path(value)
    return name + equals + value


def _unix_path(path):
    folder, name = os.path.split(path)
    return _unix_name(path).decode() if os.path.exists(path) else f"{_unix_path(folder)}/{name}"


def _respell(path):
    """Git for Windows leaves `C:/...` in a worktree's link, and as the address of a folder that was cloned."""
    if os.path.isfile(path):
        with open(path, "r+b") as file:
            text = re.sub(rb"(gitdir: |url = )/.*/drive_c", rb"\1C:", file.read())
            file.seek(0)
            file.write(text)
            file.truncate()


def main():
    # A Unix program cannot use Wine's pipes.
    streams = [os.path.join(os.environ["SYSTEMROOT"], "temp", f"git-{os.getpid()}.{number}") for number in range(3)]
    with open(streams[0], "wb") as given:
        # No other call reads its input, which may be one that never ends.
        if {"fast-import", "--stdin", "--batch"} & {*sys.argv}:
            given.write(sys.stdin.buffer.read())
    variables = [f"{name}={value}" for name, value in os.environ.items() if name == "HOME" or "GIT_" in name]
    script = 'exec <"$1" >"$2" 2>"$3"; shift 3; exec env "$@"'
    words = ["sh", "-c", script, "sh", *map(_translated, [*streams, *variables, "git", *sys.argv[1:]])]
    code = _spawn((ctypes.c_char_p * (len(words) + 1))(*(word.encode() for word in words)), True)
    for path, stream in zip(streams[1:], (sys.stdout, sys.stderr), strict=True):
        with open(path, "rb") as said:
            stream.buffer.write(said.read())
    for path in streams:
        os.unlink(path)
    if not code and "worktree add" in " ".join(sys.argv):
        for tree in sys.argv[sys.argv.index("add") :]:
            _respell(os.path.join(tree, ".git"))
    if not code and "clone" in sys.argv:
        _respell(os.path.join(sys.argv[-1], ".git", "config"))
    return code


sys.exit(main())

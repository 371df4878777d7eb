"""What a command line runs, behind its wrappers, runners and shells, and in which folder."""

from __future__ import annotations

import os

from th_memory_core.struct import Struct
from th_memory_core.text import command_options, shell_syntax
from th_memory_core.text.command_options import TAKES_A_VALUE, by_name
from th_memory_core.text.program_names import ALIASES, SHELLS, WINDOWS_SHELLS, is_python

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.text.shell_syntax import SimpleCommand

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "}")
_WRAPPERS = """sudo doas env time nohup nice ionice timeout command builtin exec xargs stdbuf wsl setsid watch
    caffeinate cross-env dotenv corepack busybox""".split()
# These choose an environment for the program, which follows one of the words given, or else comes at once.
_RUNNERS = by_name(
    ("npx, bunx, pnpx, uvx", ""),
    ("uv, poetry, pipenv, pdm, pipx, hatch, conda, mamba, deno, doppler, dotenvx, op", "run"),
    ("npm, bundle, mise, asdf", "exec x"),
    ("pnpm, yarn, bun", "exec dlx x run"),
)
# These also take the name of a package's program in place of a command of their own.
_DIRECT_RUNNERS = ("pnpm", "yarn", "bun")
_THEIR_OWN_COMMANDS = ("add", "env", "init", "install", "link", "ln", "ls", "patch", "rm", "test", "unlink")
# Any other program's `exec ... -- COMMAND` runs the command here. These run it on a machine of their own.
_REMOTE_RUNNERS = ("docker", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus", "multipass")
_FOLDER_OPTIONS = by_name(("git, make, pnpm", "-C"), ("env", "-C --chdir"), ("uv", "--directory"))
_MAX_WRAPPERS = 10


class Command(Struct):
    program: str
    """In lower case, without its folder, `.exe` or `@version`. An alias in PowerShell is its POSIX counterpart."""
    words: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    """Also each `--option=value`, and each variable that is set for it."""
    sure_words: tuple[str, ...] = ()
    guessed_flags: frozenset[str] = frozenset()
    after_dashes: tuple[str, ...] = ()
    """These three are explained in `command_options.Arguments`."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    spelled: str = ""
    """The program's own name, which differs for `docker-compose`."""
    has_runner: bool = False
    folder: str = ""
    """Where it runs, from where the line began. It has a `$` if only running the line would tell."""
    upstream: int = 0
    """How many of the commands just before it feed it."""


# Stands for the part of a line that is too long or too deeply nested to read. No program has this name.
UNREAD = Command(program="/")


def commands_in(line: str, *, powershell: bool = False) -> list[Command]:
    """Return every command in the line, in order. `sudo rm x` is both a `sudo` and an `rm`."""
    reader = _Reader()
    reader.read(line, powershell, "", _MAX_WRAPPERS)
    return reader.found


def named_by(pattern: str) -> list[Command]:
    """Return one command for each in a guard's pattern. A runner before a program and its words is left out."""
    named = []
    for simple in shell_syntax.split(pattern):
        reader = _Reader()
        reader.add(simple, [], False, "", _MAX_WRAPPERS)
        first, last = reader.found[0], reader.found[-1]
        is_run = last.has_runner and _is_runner(first.program) and (last.words or last.flags)
        named.append((last if is_run else first).replace(upstream=simple.upstream))
    return named


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name


class _Reader:
    def __init__(self) -> None:
        self.found: list[Command] = []
        self._variables = {"$HOME": "~", "$PWD": "."}
        # Scripts inside scripts must not multiply the work.
        self._characters_left = 2 * shell_syntax.MAX_CHARACTERS

    def read(self, line: str, powershell: bool, folder: str, wrappers: int) -> None:
        self._characters_left -= min(len(line), shell_syntax.MAX_CHARACTERS)
        simples = shell_syntax.split(line, powershell=powershell) if self._characters_left >= 0 else []
        # A `cd` holds in its own subshell and those inside it. Each has its present folder and the one before.
        folders: dict[tuple[int, ...], tuple[str, str]] = {(): (folder, folder)}
        starts: list[int] = []
        for at, simple in enumerate(simples):
            if simple.is_unread or len(self.found) > 2 * shell_syntax.MAX_COMMANDS:
                break
            around = (simple.subshell[:depth] for depth in range(len(simple.subshell), -1, -1))
            here, before = next(folders[subshell] for subshell in around if subshell in folders)
            starts.append(len(self.found))
            texts = simple.texts or (_printed(simples[at - 1]) if simple.upstream else [])
            self.add(simple, texts, powershell, here, wrappers, starts[at - simple.upstream])
            first = self.found[starts[at]]
            if first.program == "popd" or (first.program, first.words) == ("cd", ("-",)):
                folders[simple.subshell] = before, here
            elif first.program in ("cd", "pushd"):
                target = next((word for word in first.words if word.lower() != "/d"), "~")
                folders[simple.subshell] = _joined(here, target), here
        if len(starts) < len(simples) or self._characters_left < 0:
            self.found.append(UNREAD)

    def add(
        self, simple: SimpleCommand, texts: list[str], powershell: bool, folder: str, wrappers: int, fed_from: int = 0
    ) -> None:
        """Add the command, and all that it runs. `texts` are what it reads on its standard input."""
        self._note_assignments(simple.words)
        words, has_runner = [*map(self._expanded, simple.words)], False
        if powershell and words[1:2] == ["="]:
            words = words[2:]
        variables: list[str] = []
        for left in range(wrappers, 0, -1):
            start = next((at for at, word in enumerate(words) if not _precedes_program(word)), len(words))
            variables += (word for word in words[:start] if "=" in word)
            spelled = _program("".join(words[start : start + 1]), has_runner, powershell)
            program, arguments = spelled, words[start + 1 :]
            if program in ("docker-compose", "podman-compose"):
                program, arguments = program.partition("-")[0], ["compose", *arguments]
            folder = _own_folder(program, arguments, folder)
            given = command_options.sort(program, arguments)
            self.found.append(
                Command(
                    program=program,
                    words=given.words,
                    flags=given.flags.union(variables),
                    sure_words=given.sure_words,
                    guessed_flags=given.guessed_flags,
                    after_dashes=given.after_dashes,
                    spelled=spelled,
                    inputs=tuple(map(self._expanded, simple.inputs)),
                    outputs=tuple(map(self._expanded, simple.outputs)),
                    has_runner=has_runner,
                    folder=folder,
                    upstream=len(self.found) - fed_from,
                )
            )
            if script := _script(program, arguments, texts):
                return self.read(script, program in WINDOWS_SHELLS, folder, left - 1)
            if not (words := _wrapped(program, arguments)):
                return None
            has_runner = has_runner or _is_runner(program) or given.words[:1] == ("exec",)
        return self.found.append(UNREAD)

    def _note_assignments(self, words: list[str]) -> None:
        assignments = [word for word in words if word not in ("export", "local", *_KEYWORDS)]
        if all(map(_precedes_program, assignments)):
            for name, _, value in (word.partition("=") for word in assignments):
                self._variables[f"${name}"] = self._expanded(value)

    def _expanded(self, word: str) -> str:
        """Follow a variable that the line itself has set, where it is a whole word or starts a path."""
        name, slash, rest = word.partition("/")
        value = self._variables.get(name, "$")
        return word if "$" in value or len(value) > 1000 else value + slash + rest


def _program(word: str, has_runner: bool, powershell: bool) -> str:
    name = program_name(word)
    if has_runner:
        name = name.removeprefix("npm:").partition("@")[0].partition("==")[0]
    return "rm" if powershell and name == "rmdir" else ALIASES.get(name, name)


def _is_runner(program: str) -> bool:
    return program in _RUNNERS or is_python(program)


def _precedes_program(word: str) -> bool:
    name, assigns, value = word.partition("=")
    return word in _KEYWORDS or bool(assigns and name.isidentifier() and not value.startswith("="))


def _joined(folder: str, target: str) -> str:
    joined = target if target.startswith("~") else os.path.join(folder, target)
    return joined if len(joined) < 4096 else "$"


def _own_folder(program: str, arguments: list[str], folder: str) -> str:
    remaining = iter(arguments if program in _FOLDER_OPTIONS else ())
    for argument in remaining:
        name, _, value = argument.partition("=")
        if program == "git" and not name.startswith("-"):
            break  # After its subcommand, `-C` means something else.
        if name in TAKES_A_VALUE[program]:
            value = value or next(remaining, "")
            folder = _joined(folder, value) if name in _FOLDER_OPTIONS[program] else folder
    return folder


def _printed(simple: SimpleCommand) -> list[str]:
    """Return what a command writes into a pipe, if the line spells that out."""
    program, *arguments = simple.words or [""]
    if program in ("echo", "printf") and not simple.outputs:
        words = [word for word in arguments if word not in ("-e", "-n", "%s", "%s\\n")]
        return [(" " if program == "echo" else "\n").join(words).replace("\\n", "\n")]
    if program == "cat" and not simple.outputs:
        return simple.texts
    return [program] if not arguments and " " in program else []  # In PowerShell, a string by itself.


def _shell_options(arguments: list[str]) -> tuple[str, list[str]]:
    """Return the letters of a shell's own options, and what follows them."""
    letters, at = "", 0
    while at < len(arguments) and arguments[at].startswith(("-", "+")):
        option = "" if arguments[at].startswith("--") else arguments[at]
        letters, at = letters + option, at + 1 + option.endswith(("o", "O"))
    return letters, arguments[at:]


def _script(program: str, arguments: list[str], texts: list[str]) -> str:
    """Return the command line that a shell was given, as an argument or on its standard input."""
    if program in SHELLS:
        letters, rest = _shell_options(arguments)
        if "n" in letters:  # It is checked, not run.
            return ""
        return "".join(rest[:1]) if "c" in letters else "\n".join(texts if "s" in letters or not rest else ())
    if program in ("eval", "iex"):
        return " ".join(word for word in arguments if word.lower() != "-command") or "\n".join(texts)
    if program in (*WINDOWS_SHELLS, "su", "npx"):
        for at, argument in enumerate(arguments[:1] if program == "npx" else arguments):
            if argument.lower() in ("-command", "-c", "/c", "/k") and arguments[at + 1 :] != ["-"]:
                return " ".join(arguments[at + 1 :])
        is_reading = program in WINDOWS_SHELLS and all(argument.startswith("-") for argument in arguments)
        return "\n".join(texts if is_reading else ())
    return ""


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    """Return the command that a wrapper runs, which may be a script rather than a program."""
    if program == "find":
        start = next((at + 1 for at, word in enumerate(arguments) if word in ("-exec", "-execdir")), len(arguments))
        action = arguments[start:]
        return action[: action.index(";")] if ";" in action else action
    if program in SHELLS:
        letters, rest = _shell_options(arguments)
        return [] if "n" in letters or "s" in letters else rest
    if program == "command" and arguments[:1] in (["-v"], ["-V"]):
        return []
    rest = _after_options(program, arguments)
    if is_python(program):
        options = arguments[: len(arguments) - len(rest)]
        return rest if "-m" in options or not ("-c" in options or "-" in options) else []
    if program in _RUNNERS:
        return _run_by(program, rest)
    if program in _WRAPPERS or program in ("source", "."):
        return rest[program == "timeout" :]
    return _executed(program, rest[1:]) if rest[:1] == ["exec"] and program not in _REMOTE_RUNNERS else []


def _executed(program: str, words: list[str]) -> list[str]:
    if program == "direnv":  # A folder comes first.
        return words[1:]
    return words[words.index("--") + 1 :] if "--" in words else []


def _run_by(runner: str, words: list[str]) -> list[str]:
    if not (_RUNNERS[runner] and words):
        return words
    if words[0] in ("tool", "workspace"):  # `uv tool run`, `yarn workspace NAME`.
        words = words[1 if words[0] == "tool" else 2 :] or [""]
    if words[0] not in _RUNNERS[runner]:
        return words if runner in _DIRECT_RUNNERS and words[0] not in _THEIR_OWN_COMMANDS else []
    if runner in ("mise", "doppler", "dotenvx", "op") and "--" in words:
        return words[words.index("--") + 1 :]
    words = _after_options(runner, words[1:])
    return words[:1] + words[2:] if words[1:2] == ["--"] else words


def _after_options(program: str, arguments: list[str]) -> list[str]:
    at, valued = 0, TAKES_A_VALUE.get(program, ())
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 1 + (arguments[at] in valued)
    return arguments[at:]

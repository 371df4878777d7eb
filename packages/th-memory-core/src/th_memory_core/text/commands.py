"""What a command line runs, behind its wrappers, and whether that is what a guard's pattern names."""

from __future__ import annotations

from th_memory_core.struct import Struct
from th_memory_core.text import shell_syntax

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "}")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_WRAPPERS = ("sudo", "doas", "env", "time", "nohup", "nice", "timeout", "command", "exec", "xargs", "stdbuf", "wsl")
# These choose an environment for the program, by the word that introduces it.
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "uvx"), ""),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "pipx"), "run"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle"), "exec"),
    **dict.fromkeys(("python", "python3", "py", *(f"python3.{minor}" for minor in range(6, 30))), "-m"),
}
# Options whose value could otherwise be taken for a subcommand or a program.
_TAKES_A_VALUE = {
    program: options.split()
    for programs, options in (
        ("git", "-C -c --git-dir --work-tree -m --message"),
        ("gh", "-R --repo"),
        ("docker docker-compose podman", "-f --file -p --project-name --profile --env-file -H --context"),
        ("kubectl helm", "-n --namespace --context --kube-context --kubeconfig"),
        ("npm pnpm yarn bun", "--prefix -C --dir --cwd --filter -F --workspace"),
        ("uv uvx", "--project --directory --with --from --python"),
        ("aws gcloud", "--profile --region --project"),
        ("make", "-C -f"),
        ("sed perl", "-e"),
        ("cp", "-t"),
        ("touch", "-r -d -t"),
        ("sudo doas wsl", "-u --user -g -d"),
        ("env", "-u -C"),
        ("nice", "-n"),
        ("timeout", "-s -k"),
        ("xargs", "-I -n -P -L -d"),
    )
    for program in programs.split()
}
# By the program, or by the program and its first word.
_SYNONYMS = {
    "git": {"-f": "--force"},
    "git add": {"-A": "--all"},
    "git commit": {"-n": "--no-verify"},
    "docker compose": {"-v": "--volumes"},
    "rm": {"-f": "--force", "-r": "--recursive", "-R": "--recursive"},
    "npm": {"i": "install", "-g": "--global"},
}
_REHEARSALS = frozenset(("--help", "-help", "--dry-run"))
_NO_REHEARSAL = frozenset(("--dry-run=none", "--dry-run=false"))
# Elsewhere `-rf` is two flags.
_SINGLE_DASH_OPTIONS = ("find", "go", "java", "terraform", "tofu", "ffmpeg", "openssl")
_MAX_JOINED_FLAGS = 4
_OPERANDS_IN_ANY_ORDER = ("rm", "rmdir", "remove-item")
_MAX_WRAPPERS = 6


class Command(Struct):
    program: str
    """In lower case, without its folder or `.exe`."""
    words: tuple[str, ...]
    flags: frozenset[str]
    """Also each `--option=value`, and each variable that is set for it."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    has_runner: bool
    subshell: tuple[int, ...]
    """A `cd` holds for the later commands whose `subshell` starts with its own."""


def commands_in(line: str, *, powershell: bool = False) -> list[Command]:
    """Return every command in the line, in order. `sudo rm x` is both a `sudo` and an `rm`."""
    return _commands_in(line, powershell, _MAX_WRAPPERS)


def matches(pattern: str, commands: list[Command]) -> bool:
    """Whether `commands` hold the pattern's command, or each of them if it is a pipeline such as `curl | sh`."""
    wanted = _commands_in(pattern, powershell=False, wrappers=0)
    return bool(wanted) and all(any(_fits(one, command) for command in commands) for one in wanted)


def unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """Split a simple command after the program that its variables and wrappers lead to."""
    launch: list[str] = []
    for _ in range(_MAX_WRAPPERS):
        start = next((at for at, word in enumerate(words) if not _precedes_program(word)), len(words) - 1)
        launch += words[: start + 1]
        program, arguments = program_name(words[start]), words[start + 1 :]
        scripted = shell_syntax.split(_script(program, arguments))
        if not (words := scripted[-1].words if scripted else _wrapped(program, arguments)):
            break
        launch += [] if scripted else arguments[: -len(words)]
    return launch, words or arguments


def _fits(wanted: Command, command: Command) -> bool:
    if command.program != wanted.program or not wanted.flags <= command.flags:
        return False
    if _REHEARSALS & (command.flags - wanted.flags) and _NO_REHEARSAL.isdisjoint(command.flags):
        return False
    # A guard on a bare `pytest` is there to have it run as `uv run pytest`.
    if command.has_runner and not (wanted.words or wanted.flags):
        return False
    words, given = ([word.removeprefix("./").rstrip("/") or word for word in one.words] for one in (wanted, command))
    same_words = set(words) <= set(given) if wanted.program in _OPERANDS_IN_ANY_ORDER else words == given[: len(words)]
    return same_words and set(wanted.outputs) <= set(command.outputs)


def _commands_in(line: str, powershell: bool, wrappers: int) -> list[Command]:
    found = []
    for simple in shell_syntax.split(line, powershell=powershell):
        words, has_runner = simple.words, False
        variables: list[str] = []
        for left in range(wrappers, -1, -1):
            start = next((at for at, word in enumerate(words) if not _precedes_program(word)), len(words))
            variables += (word for word in words[:start] if "=" in word)
            program, arguments = program_name("".join(words[start : start + 1])), words[start + 1 :]
            operands, flags = _sort_arguments(program, arguments)
            found.append(
                Command(
                    program=program,
                    words=tuple(operands),
                    flags=frozenset((*flags, *variables)),
                    inputs=tuple(simple.inputs),
                    outputs=tuple(simple.outputs),
                    has_runner=has_runner,
                    subshell=simple.subshell,
                )
            )
            if left and (script := _script(program, arguments)):
                inner = _commands_in(script, program in _WINDOWS_SHELLS, left - 1)
                outer = (*simple.subshell, -len(found))
                found += (command.replace(subshell=outer + command.subshell) for command in inner)
                break
            words, has_runner = _wrapped(program, arguments), has_runner or program in _RUNNERS
            if not words:
                break
    return found


def _precedes_program(word: str) -> bool:
    name, assigns, _ = word.partition("=")
    return word in _KEYWORDS or bool(assigns and name.isidentifier())


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name


def _script(program: str, arguments: list[str]) -> str:
    """Return the command line that a shell was given as an argument."""
    for position, argument in enumerate(arguments):
        if program in _WINDOWS_SHELLS and argument.lower() in ("-command", "-c", "/c"):
            return " ".join(arguments[position + 1 :])
        if program in _SHELLS and argument[:1] == "-" and argument[1:].isalpha() and "c" in argument:
            return "".join(arguments[position + 1 : position + 2])
    return " ".join(arguments) if program == "eval" else ""


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    """Return the command that a wrapper runs, if it is one."""
    if program == "find":
        action = arguments[arguments.index("-exec") + 1 :] if "-exec" in arguments else []
        return action[: action.index(";")] if ";" in action else action
    if introducer := _RUNNERS.get(program):
        if arguments[:1] != [introducer]:
            return []
        arguments = arguments[1:]
    elif program not in (*_WRAPPERS, *_RUNNERS, *_SHELLS):
        return []
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        if (program, arguments[position].lower()) == ("command", "-v") or (
            program in _SHELLS and arguments[position] == "-n"
        ):
            return []  # It is looked up or checked, not run.
        position += 1 + (arguments[position] in _TAKES_A_VALUE.get(program, ()))
    return arguments[position + (program == "timeout") :]


def _sort_arguments(program: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    words: list[str] = []
    flags: list[str] = []
    synonyms = _SYNONYMS.get(program, {})
    remaining = iter(arguments)
    for argument in remaining:
        name, assigns, value = argument.partition("=")
        if not name.startswith("-") or name == "-" or " " in name:
            words.append(argument if words else synonyms.get(argument, argument))
        elif argument == "--":
            flags.append(argument)
            words += remaining
        elif assigns or name in _TAKES_A_VALUE.get(program, ()):
            value = value if assigns else next(remaining, "")
            flags += (name, f"{name}={value}") if value else (name,)
        else:
            flags += (synonyms.get(flag, flag) for flag in _separate(program, name))
    narrower = _SYNONYMS.get(" ".join((program, *words[:1])), {})
    return words, [narrower.get(flag, flag) for flag in flags]


def _separate(program: str, flag: str) -> list[str]:
    letters = flag[1:]
    # PowerShell's parameters are words, in any letter case.
    if len(letters) > 3 and letters.istitle() and letters.isalpha():
        return [flag.lower()]
    if letters.isalpha() and len(letters) <= _MAX_JOINED_FLAGS and program not in _SINGLE_DASH_OPTIONS:
        return [f"-{letter}" for letter in letters]
    return [flag]

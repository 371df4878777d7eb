"""What a command line is for: whether it only looks, may change something, or does the same job as another."""

from __future__ import annotations

import sys
from functools import lru_cache

from th_memory_core.patterns import compiled
from th_memory_core.text import commands, shell_syntax
from th_memory_core.text.command_options import by_name
from th_memory_core.text.program_names import family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.text.commands import Command

_POWERSHELL = sys.platform == "win32"
_LOOKING = frozenset(
    """cat head tail less nl ls dir tree find fd grep rg awk sed jq wc sort uniq cut tr tee diff cmp echo printf pwd
    which where type command whoami id uname printenv stat file du df ps pgrep lsof netstat ss sleep date test [ [[
    true false exit for done fi get-content get-childitem select-string""".split()
)
_PREPARING = ("cd", "pushd", "popd", "export", "unset", "set", "source", ".")
# These can fail, but mend nothing. Each is a program, or its subcommand.
_CHECKING = frozenset(
    """curl pytest jest vitest tsc mypy ruff eslint test lint check typecheck type-check status diff log logs show
    ls ps list info inspect view get describe""".split()
)
_ASKING = ("--version", "-version", "--help")
_REHEARSING = ("--dry-run", "--dryrun", "--just-print", "--collect-only", "--co", "--list", "--listTests", "--no-run")
_KIN = {
    name: kin[0]
    for name, kin in by_name(
        ("pnpm, yarn, bun", "npm"), ("uv, poetry", "pip"), ("podman", "docker"), ("mvnw", "mvn"), ("gradlew", "gradle")
    ).items()
}
_QUOTED = r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\\n"""


def has_job(line: str) -> bool:
    return bool(_job(line))


def may_change(line: str) -> bool:
    """Whether it can be a step of a fix."""
    found = commands.commands_in(line, powershell=_POWERSHELL)
    if all(command.program == "cd" for command in found):
        return bool(found)
    return any(map(_writes, found)) or any(
        chain[-1].program != "cd" and not _looks(chain[-1]) and not any(map(_checks, chain)) for chain in _chains(line)
    )


def is_retry(failed: str, line: str) -> bool:
    """Whether it differs only in what it prints."""
    before, after = (
        [simple.words for simple in shell_syntax.split(one) if _LOOKING.isdisjoint(simple.words[:1])]
        for one in (failed, line)
    )
    return before == after


def does_job_of(failed: str, line: str, error: str) -> bool:
    """Whether the success of `line` shows that the job which failed with `error` is done."""
    # A launcher is no part of the job, but what follows `pnpm` may be a script that `npm run` also starts.
    job = _job(failed)
    job = [command for command in job[:-1] if _KIN.get(command.program) == "npm"] + job[-1:]

    def does_it(part: str) -> bool:
        return any(_is_same(old, new, error) for chain in _chains(part) for new in chain for old in job)

    return does_it(line) and any(map(does_it, _decisive_parts(line)))


def _job(line: str) -> list[Command]:
    """Return its last real command, after the launchers of that."""
    real = [chain for chain in _chains(line) if not (_looks(chain[-1]) or chain[-1].program in _PREPARING)]
    return real[-1] if real else []


@lru_cache(maxsize=32)
def _chains(line: str) -> list[list[Command]]:
    """Group the commands with their launchers: `sudo uv run pytest` is one chain of three."""
    simples = shell_syntax.split(line, powershell=_POWERSHELL)
    chains = (commands.commands_in(" ".join(map(_quoted, simple.words))) for simple in simples)
    return [chain for chain in chains if chain and chain[-1].program]


def _quoted(word: str) -> str:
    """`shlex` would load `re`, for every command while a failure is open."""
    return "'" + word.replace("'", "'\\''") + "'"


def _looks(command: Command) -> bool:
    # As in `pnpm test`, a script may have the name of a shell's command.
    is_script = command.has_runner and command.program == "test"
    return (command.program in _LOOKING and not is_script) or not command.flags.isdisjoint(_ASKING)


def _rehearses(command: Command) -> bool:
    return not command.flags.isdisjoint(_REHEARSING) or ("-n" in command.flags and command.program in ("make", "git"))


def _checks(command: Command) -> bool:
    return not _CHECKING.isdisjoint((command.program, *(word.partition(":")[0] for word in command.words[:2])))


def _writes(command: Command) -> bool:
    in_place = command.program == "sed" and any(flag.startswith("-i") for flag in command.flags)
    return in_place or any(not path.startswith(("/dev/", "/tmp/")) for path in command.outputs)


def _is_same(old: Command, new: Command, error: str) -> bool:
    if _looks(new) or _rehearses(new) > _rehearses(old):
        return False
    (program, sure, words), (new_program, new_sure, new_words) = _spelled(old), _spelled(new)
    if program != new_program:
        is_stand_in = old.spelled in error and words == new_words and len(words) + len(old.flags & new.flags) > 1
        return is_stand_in or (new_program == "docker" and "exec" in new.words and {program, *words} <= new_words)
    # A word after a flag may be that flag's value, so it may change while half of the words stay.
    if not (sure <= new_words and 2 * len(words & new_words) >= len(words)):
        return False
    # New words come with a new flag, as in `git push -u origin main`. Otherwise they choose another job.
    return new_sure <= words or bool(sure and old.words[0] == new.words[0] and new.flags - old.flags - {"--"})


def _spelled(command: Command) -> tuple[str, set[str], set[str]]:
    """Return its program, its sure words and all its words, as any like program in any folder would have them."""
    program = family(command.program, False)
    program = _KIN.get(program, program)
    same = {"add": "install", "run": "", "pip": ""} if program in ("npm", "pip") else {}
    sure, words = (
        {same.get(word, word).rstrip("/").rpartition("/")[2] for word in given if not word.isdigit()} - {""}
        for given in (command.sure_words, command.words)
    )
    return program, sure, words


def _decisive_parts(line: str) -> list[str]:
    """Return the commands that must have worked if the line did. A pipe, `||`, `;` or `&` hides a failure before it."""
    line = line.rstrip("; \n")
    bare = compiled(_QUOTED).sub(lambda quoted: "_" * len(quoted[0]), line)
    parts: list[str] = []
    start, may_not_run = 0, False
    for found in compiled(r"&&\s*|\|\||\|&?|[;\n]|(?<![<>])&(?!>)").finditer(bare):
        if found[0].startswith("&&") or (found[0] == "|" and "pipefail" in bare):
            parts += [] if may_not_run else [line[start : found.start()]]
            may_not_run = False
        elif found[0] not in ("|", "|&"):
            parts, may_not_run = [], found[0] == "||"
        start = found.end()
    return parts if may_not_run else [*parts, line[start:]]

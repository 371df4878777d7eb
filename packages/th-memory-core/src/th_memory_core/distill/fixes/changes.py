"""Whether a command that worked is a failed one's fix: the same job, started in another way."""

from __future__ import annotations

from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct
from th_memory_core.text import commands, shell_syntax
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.commands import program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.text.causes import Cause

_LOOKING_PROGRAMS = frozenset(
    """cat cd command echo env file find grep head ls printenv pwd rg sed sleep sort stat tail test tree true type
    uname wc where whereis which whoami dir get-childitem get-command get-content venv virtualenv""".split()
)
_LOOKING_SUBCOMMANDS = ("diff", "freeze", "info", "list", "log", "ls", "ps", "show", "status", "venv", "view", "why")
_PROBES = ("--version", "-V", "-v", "version", "--help", "-h")
_SETUP_STARTS = ("source ", ". ", "export ", "unset ", "eval ", "$env:", "nvm use", "fnm use", "conda activate")
# After one of these, a program that we do not know as a wrapper runs another: `docker compose exec web pytest`.
_LAUNCHING_WORDS = frozenset(("run", "exec", "x", "dlx", "--", "-c", "--command"))
_LAUNCHERS = ("pnpm", "yarn", "bun", "uv", "corepack", "xvfb-run", "winpty", "gtimeout")
_NAMING_WORDS = frozenset(("add", "install", "uninstall", "remove", *_LOOKING_PROGRAMS, *_LOOKING_SUBCOMMANDS))
_INSTALLS = ("i", "add", "ci", "sync")
_SHOWN_CHARACTERS = 150


# Programs that stand in for each other, beside those whose names show it, as `make` and `gmake` do.
_FAMILIES = (
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "pipx", "uv", "poetry", "pdm"},
    {"node", "bun", "tsx", "ts-node"},
    {"docker", "podman", "docker-compose", "podman-compose"},
    {"rg", "grep"},
    {"make", "just"},
)
# With these, less of the job is done, so its cause may just not have been reached.
_DOING_LESS = ("--dry-run", "--collect-only", "--ignore", "--deselect", "--exclude", "--skip")
# They change nothing of the environment.
_INCIDENTAL = ("time", "timeout", "nice", "nohup", "env", "command", "exec", "stdbuf")


class Invocation(Struct):
    words: tuple[str, ...]
    text: str
    """As a lesson shows it."""
    launch: tuple[str, ...]
    """Variables and wrappers, and last the program."""
    arguments: tuple[str, ...]
    writes: bool

    @property
    def program(self) -> str:
        return self.launch[-1]

    @property
    def flags(self) -> list[str]:
        return [word for word in self.arguments if word.startswith("-")]

    @property
    def operands(self) -> list[str]:
        """Spelled so that `npm run build` has those of `pnpm build`, and `pip install x` those of `uv add x`."""
        words = (word for word in self.arguments if not word.startswith("-") and word != "run")
        return ["install" if word in _INSTALLS else word for word in words]

    @property
    def subcommand(self) -> str | None:
        first = "".join(self.arguments[:1])
        return next(iter(self.operands), None) if first[:1].isalpha() and first.replace("-", "").isalpha() else None

    @property
    def is_probe(self) -> bool:
        is_pytest_verbose = self.arguments == ("-v",) and "test" in self.program
        return len(self.arguments) == 1 and self.arguments[0] in _PROBES and not is_pytest_verbose

    @property
    def is_setup(self) -> bool:
        """Whether it prepares the shell for the next command."""
        return " ".join(self.words).startswith(_SETUP_STARTS) or program_name(self.program).startswith("activate")

    @property
    def only_looks(self) -> bool:
        """Whether it leaves alone what other commands find. Making an empty virtual environment does."""
        looks = program_name(self.program) in _LOOKING_PROGRAMS or self.is_probe
        return not self.writes and (looks or any(word in _LOOKING_SUBCOMMANDS for word in self.arguments[:2]))

    def as_launcher_of(self, other: Invocation) -> Invocation:
        """Read it again as a wrapper around the other's program or script, if it looks like one."""
        if len(self.launch) > 1 and (self.program,) == other.arguments[:1]:  # `uv run a.py` for `python a.py`.
            return self.replace(launch=(*self.launch[:-1], other.program), arguments=(self.program, *self.arguments))
        for at, word in enumerate(self.arguments):
            if program_name(word) == program_name(other.program):
                launch = (*self.launch, *self.arguments[:at])
                is_next = program_name(self.program) in _LAUNCHERS and all(map(str.isdigit, self.arguments[:at]))
                if (is_next or _LAUNCHING_WORDS.intersection(launch)) and _NAMING_WORDS.isdisjoint(launch):
                    return self.replace(launch=(*launch, word), arguments=self.arguments[at + 1 :])
        return self


def invocations_in(line: str) -> list[Invocation]:
    found = []
    for simple in shell_syntax.split(line):
        if simple.words:
            launch, arguments = commands.unwrapped(simple.words)
            in_place = program_name(launch[-1]) == "sed" and any(word.startswith("-i") for word in arguments)
            found.append(
                Invocation(
                    words=tuple(simple.words),
                    text=one_line(" ".join(map(_quoted, simple.words)), _SHOWN_CHARACTERS),
                    launch=tuple(launch),
                    arguments=tuple(arguments),
                    writes=in_place or any(output != "/dev/null" for output in simple.outputs),
                )
            )
    return found


class Fix(Struct):
    failed: str
    fixed: str
    change: tuple[str, ...]
    """What is new in how it is started, without the files and values that differ from one time to the next."""


def fix_in(line: str, failed_line: str, cause: Cause) -> Fix | None:
    """Return the fix, if `line`, which exited with 0, is one."""
    before, after = invocations_in(failed_line), invocations_in(line)
    suspects = _suspects(before, cause)
    known = [invocation.words for invocation in before]
    for at, invocation in enumerate(after):
        earlier = [other for other in after[:at] if other.words not in known]
        if not _decides_status(line, is_last=invocation is after[-1]) or _may_repair(earlier, suspects, cause):
            continue
        setup = [other for other in earlier if other.is_setup]
        for failed in suspects:
            fixed = invocation.as_launcher_of(failed)
            if _is_same_job(failed, fixed, cause) and (change := _change(failed, fixed, setup, cause)):
                shown = " && ".join(part.text for part in (*setup, invocation))
                return Fix(failed=failed.text, fixed=shown, change=change)
    return None


def is_settled_by(line: str, failed_line: str, cause: Cause, *, edits: bool) -> bool:
    """Whether a success that was no fix may have removed the cause, so that a later one would prove nothing."""
    after, suspects = invocations_in(line), _suspects(invocations_in(failed_line), cause)
    if edits and not _runs_program(suspects, cause):
        return True
    passed_again = any(invocation.words == failed.words for invocation in after for failed in suspects)
    return not suspects or passed_again or _may_repair(after, suspects, cause)


def _quoted(word: str) -> str:
    """For reading, not for running."""
    word = word.replace("`", "'")
    if word and not any(character.isspace() or character in "|&;<>()" for character in word):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'


def _suspects(invocations: list[Invocation], cause: Cause) -> list[Invocation]:
    """The parts of a line that may have failed."""
    named = [invocation for invocation in invocations if _runs_program([invocation], cause)]
    busy = [invocation for invocation in invocations if not (invocation.only_looks or invocation.is_setup)]
    return named or busy or invocations[-1:]


def _runs_program(invocations: Sequence[Invocation], cause: Cause) -> bool:
    """Whether the line itself names the program, and not a script that it runs."""
    names = (program_name(word) for invocation in invocations for word in invocation.launch)
    return bool(cause.program) and program_name(cause.program) in names


def _may_repair(invocations: Sequence[Invocation], suspects: Sequence[Invocation], cause: Cause) -> bool:
    """Only installing or linking a program, by its name, brings it. Nearly anything may remove another cause."""
    busy = [invocation for invocation in invocations if not (invocation.only_looks or invocation.is_setup)]
    if not _runs_program(suspects, cause):
        return bool(busy)
    words = " ".join(word for invocation in busy for word in invocation.arguments).lower()
    return program_name(cause.program) in compiled(r"[\s/\\=<>@\[]").split(words)


def _decides_status(line: str, *, is_last: bool) -> bool:
    """`pytest | tail` and `pytest; echo done` exit with 0 whatever becomes of pytest, and so does `pytest &`."""
    line = compiled(r"&&|>&|&>").sub(" ", line).strip()
    return not line.endswith("&") if is_last else not compiled(r"[|;&\n]").search(line)


def _is_same_job(failed: Invocation, fixed: Invocation, cause: Cause) -> bool:
    does_less = any(flag.partition("=")[0] in _DOING_LESS for flag in set(fixed.flags) - set(failed.flags))
    installs_it = fixed.subcommand == "install" and cause.program in fixed.operands
    if does_less or installs_it or (fixed.is_probe and not failed.is_probe):
        return False
    if failed.subcommand not in fixed.operands if failed.subcommand else fixed.subcommand:
        return False
    # That another program starts at all is the proof. A missing module may just not be needed by other files.
    files, other_files = (set(each.operands) - {failed.subcommand} for each in (failed, fixed))
    if files and other_files and files.isdisjoint(other_files) and not _runs_program([failed], cause):
        return False
    return _stands_in(failed, fixed)


def _stands_in(failed: Invocation, fixed: Invocation) -> bool:
    shorter, longer = sorted((program_name(each.program).rstrip("0123456789.") for each in (failed, fixed)), key=len)
    if shorter == longer or any({shorter, longer} <= family for family in _FAMILIES):
        return True
    is_alike = len(shorter) > 1 and (longer.startswith(shorter) or longer == f"g{shorter}")
    if is_alike and longer.removeprefix(shorter).isalpha():
        return not fixed.only_looks and set(failed.operands) <= set(fixed.operands)
    # Many programs can `build` or `install x`. More of the same arguments are no chance.
    is_telling = failed.subcommand not in (None, "install") and len(failed.arguments) > 1
    return is_telling and failed.arguments == fixed.arguments and not fixed.only_looks


def _change(failed: Invocation, fixed: Invocation, setup: Sequence[Invocation], cause: Cause) -> tuple[str, ...]:
    old, new = (_kinds(each.launch, cause) for each in (failed, fixed))
    new += _kinds([word for part in setup for word in part.words], cause)
    # No flag brings a missing program or module, though one may skip the test that needs it.
    if set(old) == set(new) and not (cause.program or cause.is_module) and failed.operands == fixed.operands:
        old, new = (_kinds(each.flags, cause) for each in (failed, fixed))
    added = tuple(word for word in new if word not in old)
    return added or tuple(f"without {word}" for word in old if word not in new)


def _kinds(words: Sequence[str], cause: Cause) -> list[str]:
    """Drop the values of variables and options, and the start of a path, which depends on where the shell is."""
    kept = (word for word in words if not word[:1].isdigit() and (word not in _INCIDENTAL or word == cause.program))
    return ["/".join(compiled(r"[/\\]").split(word.partition("=")[0])[-3:]) for word in kept]

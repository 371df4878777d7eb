"""The parts of a command line, each as how it is started, the program, and what the program is given."""

from __future__ import annotations

from th_memory_core.struct import Struct
from th_memory_core.text import commands, shell_syntax
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.commands import program_name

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


def _quoted(word: str) -> str:
    """For reading, not for running."""
    word = word.replace("`", "'")
    if word and not any(character.isspace() or character in "|&;<>()" for character in word):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'

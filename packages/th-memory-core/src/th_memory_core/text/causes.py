"""The errors that blame the environment. Of real failures about one in sixty has one and a fix worth keeping."""

from __future__ import annotations

from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct

# A test run's output is mostly its own, and the cause is near one end.
_END_CHARACTERS = 1500
_NAME = r"([\w./\\+-]{1,100})"
# Each shell has its words for it.
_NO_PROGRAM = (
    rf"command not found: {_NAME}|(?:^|\s){_NAME}: command not found(?!:)|sh: (?:\d+: )?{_NAME}: not found"
    rf"|'{_NAME}' is not recognized|env: ['‘]?{_NAME}['’]?: No such file|Failed to spawn: `{_NAME}`"
    rf"|Unknown command: {_NAME}|(Python) was not found; run without arguments"
)
_NOT_EXECUTABLE = rf"sh: (?:(?:line )?\d+: )?{_NAME}: Permission denied|permission denied: (\./[\w./+-]{{1,100}})"
# A relative import that fails is the code's own fault.
_NO_MODULE = (
    r"No module named '?(\w{1,60})",
    r"Cannot find (?:module|package) '(@?\w[\w./-]{0,60})'",
    r"cannot load such file -- (\w[\w/-]{0,60})",
)
_MODULE_SIGNATURES = ("No module named '{}'", "Cannot find module '{}'", "cannot load such file -- {}")
# Failures that pass by themselves, such as the network's or a busy port, are left out. So are those of a certificate
# or a commit hook, which a flag only silences.
_PHRASES = (
    "externally-managed-environment",
    "EUNSUPPORTEDPROTOCOL",
    "ERESOLVE",
    "This project is configured to use",
    'The engine "node" is incompatible',
    "ERR_PNPM_UNSUPPORTED_ENGINE",
    "ERR_OSSL_EVP_UNSUPPORTED",
    "JavaScript heap out of memory",
    "requires a different Python",
    "Unsupported class file major version",
    "JAVA_HOME is not set",
    "error while loading shared libraries",
    "is not a docker command",
    "permission denied while trying to connect to the Docker",
    "the input device is not a TTY",
    "cannot open display",
    "Missing X server",
    "running scripts is disabled on this system",
    "illegal option --",
)


class Cause(Struct):
    signature: str
    """The error in fixed words and at most a name, so that nothing else of the output is kept."""
    program: str = ""
    """The program that could not be started."""
    is_module: bool = False


def cause_of(error: str) -> Cause | None:
    if len(error) > 2 * _END_CHARACTERS:
        error = f"{error[:_END_CHARACTERS]}\n{error[-_END_CHARACTERS:]}"
    # Each test for a keyword spares most failures the compiling of a pattern.
    lower = error.lower()
    if any(map(lower.__contains__, ("not found", "not recognized", "env: ", "to spawn", "unknown command"))) and (
        program := _name(_NO_PROGRAM, error)
    ):
        return Cause(signature=f"{program}: command not found", program=program)
    if "permission denied" in lower and (program := _name(_NOT_EXECUTABLE, error)):
        return Cause(signature=f"sh: {program}: Permission denied", program=program)
    if any(map(lower.__contains__, ("no module", "cannot find", "cannot load"))):
        for pattern, signature in zip(_NO_MODULE, _MODULE_SIGNATURES, strict=True):
            if module := _name(pattern, error):
                return Cause(signature=signature.format(module), is_module=True)
    return next((Cause(signature=phrase) for phrase in _PHRASES if phrase in error), None)


def _name(pattern: str, error: str) -> str:
    found = compiled(pattern).search(error)
    return next(filter(None, found.groups())) if found else ""

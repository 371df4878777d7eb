"""Whether a command that worked is a failed one's fix: the same job, started in another way."""

from __future__ import annotations

from th_memory_core.distill.fixes.invocations import Invocation, invocations_in
from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct
from th_memory_core.text.commands import program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.text.causes import Cause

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

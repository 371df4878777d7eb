"""The `th-memory` executable. Exit codes: 0 success, 1 the request failed, 2 the command line is wrong."""

import gc
import io
import sys
from importlib import import_module

import click

from th_memory_cli.invocation import TRUE_WORDS, Command, Invocation
from th_memory_core import ThMemoryError, debug_log
from th_memory_core.errors import ArgumentError

# By job, and then by the module of `commands` that defines them, which is imported only when needed.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "Set up": {"setup": ("setup",), "doctor": ("doctor",), "maintenance": ("semantic",)},
    "Remember": {"edits": ("remember", "lesson", "update", "pin", "link", "merge", "undo")},
    "Look up": {
        "queries": (
            *("recall", "list", "show", "context", "briefing", "profile"),
            *("history", "recent", "highlight", "handoff"),
        ),
    },
    "Review and erase": {"review": ("review", "confirm", "ui"), "erasure": ("forget", "exclude")},
    "Learn": {"backfill": ("backfill",), "distillation": ("reflect", "extract", "consolidate", "distill")},
    "Sync and share": {"transfer": ("sync", "share", "unshare", "trust", "export", "import")},
    "Look after the store": {"maintenance": ("stats", "backup", "restore", "scrub")},
}
_MODULES = {name: module for group in GROUPS.values() for module, names in group.items() for name in names}
_POSITIONAL = {"content": "TEXT", "topic": "TOPIC", "id": "ID", "source_id": "SOURCE_ID", "target_id": "TARGET_ID"}
_RENAMED = {"paths": "--path", "blocks": "--block", "reader": "--with", "ids": "ID", "target_ids": "TARGET_ID"}


class _Commands(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return _for_shell(_load(cmd_name)) if ctx.resilient_parsing else _load(cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            _for_shell(self)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        run = ctx.ensure_object(Invocation)
        with debug_log.entry("cli", None) as entry:
            try:
                super().invoke(ctx)
            finally:  # Only now are the flags after the command's name known.
                entry.store_path = run.db
                entry.note(command=ctx.invoked_subcommand, result=run.result)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for job, group in GROUPS.items():
            names = [name for names in group.values() for name in names]
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), (_load(name).help or "").splitlines()[0]) for name in names])


def _load(name: str) -> click.Command:
    defined = vars(import_module(f"th_memory_cli.commands.{_MODULES[name]}")).values()
    return next(found for found in defined if isinstance(found, click.Command) and found.name == name)


def _for_shell(command: click.Command) -> click.Command:
    """Click parses resiliently only when a shell asks it to complete a word."""
    from th_memory_cli import completion

    return completion.prepared(command)


cli = _Commands(
    "th-memory",
    help="A local memory for AI coding agents, in Thai and English.",
    epilog="`th-memory COMMAND --help` says more about each.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Imports make no garbage, and most commands end before any piles up. Looking for it is a waste of their time.
    gc.set_threshold(200_000)
    invocation = Invocation()
    try:
        outcome = cli.main(prog_name="th-memory", obj=invocation, standalone_mode=False, windows_expand_args=False)
        code = outcome if isinstance(outcome, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = error.exit_code
    except click.ClickException as error:
        # Parsing may have stopped before it reached the flag.
        invocation.json |= any(word in sys.argv for word in ("--json", *(f"--json={yes}" for yes in TRUE_WORDS)))
        advice = " See --help." if isinstance(error, click.UsageError) else ""
        code = _fail(invocation, ThMemoryError(error.format_message() + advice), error.exit_code)
    except ThMemoryError as error:
        code = _fail(invocation, error, 2 if isinstance(error, ArgumentError) else 1)
    except OSError as error:
        code = _fail(invocation, ThMemoryError(f"{error.filename or 'input or output'}: {error.strerror}"), 1)
    except click.Abort:
        code = _fail(invocation, ThMemoryError("cancelled"), 1)
    finally:
        invocation.close()
    gc.freeze()
    sys.exit(code)


def _fail(invocation: Invocation, error: ThMemoryError, code: int) -> int:
    from th_memory_core.api import error_line

    message = "error: " + error_line(
        error, lambda name: (_POSITIONAL | _RENAMED).get(name, f"--{name.replace('_', '-')}")
    )
    if invocation.json:
        invocation.emit(None, message, ok=False)
    else:
        click.echo(message, err=True)
    return code

"""The `th-memory` executable. Exit codes: 0 success, 1 the request failed, 2 the command line is wrong."""

import io
import sys
from importlib import import_module

import click

from th_memory_cli.invocation import TRUE_WORDS, Command, Invocation
from th_memory_core import ThMemoryError
from th_memory_core.api import error_line
from th_memory_core.errors import ArgumentError

# By the module of `commands` that defines them, which is imported only when needed.
COMMANDS = {
    "writing": ("remember", "lesson", "update", "link", "merge", "pin", "undo"),
    "forgetting": ("forget", "exclude"),
    "reading": ("recall", "context", "profile", "briefing", "list", "show", "history", "recent", "highlight", "stats"),
    "handoff": ("handoff",),
    "learning": ("extract", "consolidate", "distill"),
    "reflect": ("reflect",),
    "backfill": ("backfill",),
    "transfer": ("export", "import"),
    "team": ("share", "unshare", "trust"),
    "sync": ("sync",),
    "maintenance": ("backup", "restore", "scrub"),
    "semantic": ("semantic",),
    "setup": ("setup",),
    "doctor": ("doctor",),
    "ui": ("ui",),
}
_POSITIONAL = {"content": "TEXT", "topic": "TOPIC", "id": "ID", "source_id": "SOURCE_ID", "target_id": "TARGET_ID"}
_RENAMED = {"paths": "--path", "blocks": "--block", "reader": "--with"}


class _Commands(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in COMMANDS.items():
            if cmd_name in names:
                defined = vars(import_module(f"th_memory_cli.commands.{module}")).values()
                return next(found for found in defined if isinstance(found, click.Command) and found.name == cmd_name)
        return None


cli = _Commands(
    "th-memory",
    help="A local memory for AI coding agents, in Thai and English.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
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
    sys.exit(code)


def _fail(invocation: Invocation, error: ThMemoryError, code: int) -> int:
    message = "error: " + error_line(
        error, lambda name: (_POSITIONAL | _RENAMED).get(name, f"--{name.replace('_', '-')}")
    )
    if invocation.json:
        invocation.emit(None, message, ok=False)
    else:
        click.echo(message, err=True)
    return code

"""`th-memory backfill`: learn from the hosts' past transcripts."""

import sys

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.transcripts import SOURCES, reading
from th_memory_hooks.transcripts.files import Skipped


@command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(list(SOURCES), case_sensitive=False))
@options.apply
def backfill(run: Invocation, /, names: tuple[str, ...], apply: bool) -> None:
    """Learn from what you typed in past conversations.

    HOST is claude, codex, copilot, gemini, opencode or qwen. The default is all of them.
    """
    found = {name: reading.transcripts(SOURCES[name]) for name in names or SOURCES}
    files = [(name, path, reader) for name, paths in found.items() for path, reader in paths]
    skipped = Skipped()
    hidden = run.json or not files or not sys.stderr.isatty()
    with click.progressbar(
        files, label="Reading transcripts", show_pos=True, file=sys.stderr, hidden=hidden
    ) as progress:
        events = (event for file in progress for event in reading.events(*file, skipped))
        report = run.memory.backfill(events, apply=apply)

    counts = {name: len(paths) for name, paths in found.items()}
    by_host = ", ".join(f"{name} {count}" for name, count in counts.items())
    lines = [
        f"read {counted(len(files), 'transcript')} ({by_host}); skipped {counted(skipped.lines, 'unreadable line')}",
        *(f"could not read {one_line(failure)}" for failure in skipped.files),
        str(report).rstrip(),
    ]
    if (report.prompts or report.memories) and not apply:
        lines.append("Nothing was stored. Run it again with --apply.")
    read = {"transcripts": counts, "unreadableLines": skipped.lines, "unreadableFiles": skipped.files}
    run.emit({**vars(report), **read}, "\n".join(lines))

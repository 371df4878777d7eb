"""`th-memory backfill`: learn from the hosts' past transcripts."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_core import PastEvent
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.transcripts import SOURCES, reading
from th_memory_hooks.transcripts.reading import Skipped
from th_memory_hooks.transcripts.source import Transcripts


@command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(list(SOURCES), case_sensitive=False))
@options.apply
def backfill(run: Invocation, /, names: tuple[str, ...], apply: bool) -> None:
    """Learn from what you typed in past conversations.

    HOST is claude, codex, gemini, opencode or qwen. The default is all of them.
    """
    found = {name: reading.files(SOURCES[name]) for name in names or SOURCES}
    files = [(name, SOURCES[name], path) for name, paths in found.items() for path in paths]
    skipped = Skipped()
    hidden = run.json or not files or not sys.stderr.isatty()
    with click.progressbar(
        files, label="Reading transcripts", show_pos=True, file=sys.stderr, hidden=hidden
    ) as progress:
        report = run.memory.backfill(_events(progress, skipped), apply=apply)

    counts = {name: len(paths) for name, paths in found.items()}
    by_host = ", ".join(f"{name} {count}" for name, count in counts.items())
    lines = [
        f"read {counted(len(files), 'transcript')} ({by_host}); skipped {counted(skipped.lines, 'unreadable line')}",
        *(f"could not read {one_line(failure)}" for failure in skipped.files),
        str(report).rstrip(),
    ]
    if report.prompts and not apply:
        lines.append("Nothing was stored. Run it again with --apply.")
    read = {"transcripts": counts, "unreadableLines": skipped.lines, "unreadableFiles": skipped.files}
    run.emit({**vars(report), **read}, "\n".join(lines))


def _events(files: Iterable[tuple[str, Transcripts, Path]], skipped: Skipped) -> Iterator[PastEvent]:
    for host, source, path in files:
        for prompt in reading.prompts(source, path, skipped):
            yield PastEvent(
                host=host,
                session_id=prompt.session_id,
                directory=prompt.directory or None,
                at=str(prompt.at),
                text=prompt.text,
            )

"""`th-memory backfill`: learn from the hosts' past transcripts and their own memory folders."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_core import ImportReport, PastEvent
from th_memory_core.progress import Stage
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.transcripts import SOURCES, source
from th_memory_hooks.transcripts.files import Skipped


@command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(list(SOURCES), case_sensitive=False))
@options.apply
def backfill(run: Invocation, /, names: tuple[str, ...], apply: bool, with_notes: bool = True) -> None:
    """Learn from past conversations and follow the hosts' notes."""
    with run.working("Reading transcripts"):
        found = {name: source.transcripts(SOURCES[name]) for name in names or SOURCES}
        files = [(name, path, reader) for name, paths in found.items() for path, reader in paths]
        skipped = Skipped()
        with closing(_events(files, skipped)) as events:
            report = run.memory.backfill(source.without_copies(events), apply=apply)
        notes = {
            str(folder.path): run.memory.import_host_memory(
                name,
                str(folder.path),
                folder.files() if folder.heading else (),
                directory=folder.directory,
                heading=folder.heading,
                apply=apply,
            )
            for name in (found if with_notes else ())
            for folder in source.memory_folders(SOURCES[name], skipped)
            if folder.files() or not folder.heading
        }
        if with_notes and apply:
            run.memory.follow_hosts(list(found), rules=False, apply=True)

    counts = {name: len(paths) for name, paths in found.items()}
    by_host = ", ".join(f"{name} {count}" for name, count in counts.items())
    lines = [
        f"read {counted(len(files), 'transcript')} ({by_host}); skipped {counted(skipped.lines, 'unreadable line')}",
        *(f"could not read {one_line(failure)}" for failure in skipped.files),
        str(report).rstrip(),
        *(line for folder, imported in notes.items() for line in _folder_lines(folder, imported)),
    ]
    has_news = any(imported.imported or imported.superseded for imported in notes.values())
    if (report.prompts or report.exchanges or report.memories or has_news) and not apply:
        lines.append("Nothing was stored. Run it again with --apply.")
    elif report.exchanges:
        lines.append("Search your past conversations with `th-memory history WORDS`.")
    read = {"transcripts": counts, "unreadableLines": skipped.lines, "unreadableFiles": skipped.files}
    run.emit(
        {**vars(report), **read, "memoryFolders": [{"path": path, **vars(each)} for path, each in notes.items()]},
        "\n".join(lines),
    )


backfill.help = f"{backfill.help}\n\nHOST is one of {', '.join(SOURCES)}. The default is all of them."


def _events(files: list[tuple[str, Path, source.Reader]], skipped: Skipped) -> Generator[PastEvent, None, None]:
    """Progress is counted in bytes, because one transcript may be larger than all the others."""
    sizes = [_size(path) for _, path, _ in files]
    with Stage("Reading transcripts", sum(sizes)) as stage:
        for file, size in zip(files, sizes, strict=True):
            yield from source.past_events(*file, skipped)
            stage.advance(size)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # Its reader will say so.
        return 0


def _folder_lines(folder: str, report: ImportReport) -> list[str]:
    others = {
        "no longer there": report.superseded,
        "forgotten or kept out": report.forgotten,
        "unreadable": report.invalid,
    }
    counts = [f"{report.imported} new", f"{report.duplicates} already known"]
    counts += (f"{count} {label}" for label, count in others.items() if count)
    return [f"notes in {one_line(folder)}: {', '.join(counts)}", *(f"  {detail}" for detail in report.details)]

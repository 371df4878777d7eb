"""`th-memory backfill`: learn from the hosts' past transcripts and their own memory folders."""

import sys

import click

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command
from th_memory_core import ImportReport
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.transcripts import SOURCES, source
from th_memory_hooks.transcripts.files import Skipped


@command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(list(SOURCES), case_sensitive=False))
@options.apply
def backfill(run: Invocation, /, names: tuple[str, ...], apply: bool) -> None:
    """Learn from past conversations and the hosts' own memory."""
    found = {name: source.transcripts(SOURCES[name]) for name in names or SOURCES}
    files = [(name, path, reader) for name, paths in found.items() for path, reader in paths]
    skipped = Skipped()
    hidden = run.json or not files or not sys.stderr.isatty()
    with click.progressbar(
        files, label="Reading transcripts", show_pos=True, file=sys.stderr, hidden=hidden
    ) as progress:
        events = (event for file in progress for event in source.past_events(*file, skipped))
        report = run.memory.backfill(events, apply=apply)
    notes = {
        str(folder.path): run.memory.import_host_memory(
            name, str(folder.path), folder.files(), directory=folder.directory, heading=folder.heading, apply=apply
        )
        for name in found
        for folder in source.memory_folders(SOURCES[name], skipped)
    }

    counts = {name: len(paths) for name, paths in found.items()}
    by_host = ", ".join(f"{name} {count}" for name, count in counts.items())
    lines = [
        f"read {counted(len(files), 'transcript')} ({by_host}); skipped {counted(skipped.lines, 'unreadable line')}",
        *(f"could not read {one_line(failure)}" for failure in skipped.files),
        str(report).rstrip(),
        *(line for folder, imported in notes.items() for line in _folder_lines(folder, imported)),
    ]
    has_news = any(imported.imported or imported.superseded for imported in notes.values())
    if (report.prompts or report.memories or has_news) and not apply:
        lines.append("Nothing was stored. Run it again with --apply.")
    read = {"transcripts": counts, "unreadableLines": skipped.lines, "unreadableFiles": skipped.files}
    run.emit(
        {**vars(report), **read, "memoryFolders": [{"path": path, **vars(each)} for path, each in notes.items()]},
        "\n".join(lines),
    )


backfill.help = f"{backfill.help}\n\nHOST is one of {', '.join(SOURCES)}. The default is all of them."


def _folder_lines(folder: str, report: ImportReport) -> list[str]:
    others = {
        "no longer there": report.superseded,
        "forgotten or kept out": report.forgotten,
        "unreadable": report.invalid,
    }
    counts = [f"{report.imported} new", f"{report.duplicates} already known"]
    counts += (f"{count} {label}" for label, count in others.items() if count)
    return [f"notes in {one_line(folder)}: {', '.join(counts)}", *(f"  {detail}" for detail in report.details)]

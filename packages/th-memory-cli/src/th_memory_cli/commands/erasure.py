"""Commands that erase, and that keep a project out."""

import os
import sys

import click

from th_memory_cli.invocation import Invocation, command, given
from th_memory_core.text.cleaning import one_line

_MAX_MATCHES = 20


@command()
@click.argument("target_id", nargs=-1)
@click.option("--type", metavar="memory|preference|lesson|interaction", help="Refuse an id of another kind.")
@click.option("--all-versions", is_flag=True, help="Erase the earlier and later versions too.")
@click.option("--project", metavar="PROJECT_ID", help="Erase all that this project holds.")
@click.option("--conversation", metavar="SESSION_ID", help="Erase this conversation and what it taught.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before erasing a project, a conversation or a sole match.")
def forget(
    run: Invocation,
    /,
    target_id: tuple[str, ...],
    type: str | None,
    all_versions: bool,
    project: str | None,
    conversation: str | None,
    yes: bool,
) -> None:
    """Erase memories, a project or a conversation for good.

    Give the ids of memories or interactions, or words, which list the matches and ask.
    """
    if len(given(ids=target_id or None, project=project, conversation=conversation)) != 1:
        raise click.UsageError("Give one of TARGET_ID, --project and --conversation.")
    if target_id:
        ids = _ids_in(" ".join(target_id)) or _choose(run, " ".join(target_id), yes=yes)
        run.emit(run.memory.forget_many(ids, type=type, all_versions=all_versions))
        return
    erase = run.memory.forget_conversation if project is None else run.memory.forget_project
    subject = project or conversation or ""
    if not yes and _ask(f"{erase(subject)}\nErase them for good? [y/N] ") not in ("y", "yes"):
        raise click.ClickException("nothing was forgotten; answer y, or pass --yes")
    run.emit(erase(subject, apply=True))


@command()
@click.argument("project", required=False)
@click.option("--undo", is_flag=True, help="Capture it again.")
def exclude(run: Invocation, /, project: str | None, undo: bool) -> None:
    """Keep a project out of the log and out of backfill.

    PROJECT is an id or a folder. The default is this project.
    """
    if project and os.path.isdir(project):
        project = os.path.abspath(project)
    run.emit(run.memory.exclude_project(project, undo=undo))


def _choose(run: Invocation, words: str, *, yes: bool) -> list[int]:
    """Search is loose, so `--yes` never stands for a choice among several matches."""
    hits = run.memory.browse(words, include_history=True, limit=_MAX_MATCHES).hits if words.strip() else ()
    listed = [hit.memory.id for hit in hits]
    if not listed:
        raise click.ClickException(
            f'no memory matches "{one_line(words, 100)}", so nothing was forgotten; '
            "`th-memory history WORDS` gives the ids of exchanges to forget"
        )
    for memory in (hit.memory for hit in hits):
        status = "" if memory.status == "active" else f" ({memory.status})"
        click.echo(f"#{memory.id} {one_line(memory.content, 200)}{status}", err=True)
    answer = "y" if yes and len(listed) == 1 else _ask("Erase for good? [y for all listed, or ids, or N] ")
    chosen = listed if answer in ("y", "yes") else _ids_in(answer)
    if not chosen or not set(chosen) <= set(listed):
        raise click.ClickException("nothing was forgotten; answer y or some of the listed ids")
    return chosen


def _ids_in(text: str) -> list[int]:
    """Ids as replies print them, or nothing if any word is not one."""
    words = [word.removeprefix("#") for word in text.replace(",", " ").split()]
    return [int(word) for word in words] if all(word.isdecimal() and len(word) < 30 for word in words) else []


def _ask(question: str) -> str:
    click.echo(question, nl=False, err=True)
    return sys.stdin.readline().strip().lower()

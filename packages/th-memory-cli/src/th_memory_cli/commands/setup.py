"""`th-memory setup`: wire the coding hosts in or out."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import click

from th_memory_cli.commands.distillation import REFLECTION_QUESTION
from th_memory_cli.commands.first_day import welcome
from th_memory_cli.invocation import Invocation, command
from th_memory_cli.wiring import inspection, plan, probes, programs
from th_memory_cli.wiring.plan import Change
from th_memory_core import InvalidInputError, NotFoundError, StoreError, settings
from th_memory_core.api import personal_rules, project_rules, store_for
from th_memory_core.hosts import HOSTS
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks import hosts
from th_memory_hooks.hosts import Host

Plans = list[tuple[Host, list[Change]]]


@command()
@click.argument("names", metavar="[HOST]...", nargs=-1, type=click.Choice(hosts.names(), case_sensitive=False))
@click.option(
    "-y",
    "--yes",
    is_flag=True,
    help="Ask nothing: approve the tools, replace the Node version's entries, read past conversations, follow files.",
)
@click.option("--no-approve", is_flag=True, help="Let hosts go on asking before the agent reads or saves a memory.")
@click.option("--dry-run", is_flag=True, help="Show what would change.")
@click.option("--remove", is_flag=True, help="Take our entries out. The store stays.")
def setup(run: Invocation, /, names: tuple[str, ...], yes: bool, no_approve: bool, dry_run: bool, remove: bool) -> None:
    """Register the server and the hooks with coding hosts.

    It then offers to read their past conversations, and to follow their global rule files and notes.
    """
    chosen = _chosen(names, remove=remove)
    asks = not (yes or dry_run)
    notes: list[str] = []
    if remove:
        plans = _agreed(chosen, plan.to_remove) if asks else _planned(chosen, plan.to_remove)
        if not dry_run:
            _apply(plans)
    else:
        plans, notes = _install(run, chosen, asks=asks, may_approve=not no_approve, dry_run=dry_run)

    notes += [
        f"{host.title}: {host.advice}"
        for host, each in plans
        if host.advice and not remove and _pending([(host, each)])
    ]
    refused = any(change.refusal for _, changes in plans for change in changes)
    lines = [*_described(plans, briefly=asks), *notes, _outcome(plans, dry_run=dry_run, remove=remove)]
    run.emit(
        [_as_result(host, change) for host, changes in plans for change in changes], "\n".join(lines), ok=not refused
    )
    if not (remove or dry_run):
        # A script's empty line is no consent.
        wants = partial(_wants, default=sys.stdin.isatty())
        welcome(run, [host.name for host in chosen], (lambda question: True) if yes else wants)
    if refused:
        raise click.exceptions.Exit(1)


setup.help = f"{setup.help}\n\nHOST is one of {', '.join(hosts.names())}. The default is every one that is installed."


def _install(
    run: Invocation, chosen: list[Host], *, asks: bool, may_approve: bool, dry_run: bool
) -> tuple[Plans, list[str]]:
    """Return what was planned, and what else to tell the user."""
    settings.refuse_unsupported()
    # Hosts are never given a database of the Node version: once the user deleted it, they would start an empty store.
    named = settings.store_path(run.db)
    installed = programs.find(store_for(named))
    replaces, notes = _offer_replacement(chosen, asks=asks)
    if not installed.server:
        notes.append(f"{programs.SERVER} was not found, so agents get no tools: install it and run this again.")

    make_plan = partial(plan.to_install, installed=installed, replace_predecessor=replaces)
    if asks:
        _agreed(chosen, partial(make_plan, approve=False))
    approve = may_approve and bool(installed.server) and (not asks or _offer_approval(chosen))
    plans = _planned(chosen, partial(make_plan, approve=approve))
    if not dry_run:
        if installed.store != named:
            run.memory.browse(limit=1)  # Its first use fills it.
        _apply(plans)
        if installed.server:
            with run.working("Starting the server once"):
                probes.warm_up(installed.server)
    if asks:
        _offer_reflection(run)
    return plans, [*notes, *_about_rule_files(chosen if dry_run else [])]


def _planned(chosen: list[Host], make_plan: Callable[[Host], list[Change]]) -> Plans:
    return [(host, make_plan(host)) for host in chosen]


def _agreed(chosen: list[Host], make_plan: Callable[[Host], list[Change]]) -> Plans:
    """Show the plans and ask. They are then made anew, because a running host may have saved its settings meanwhile."""
    if pending := _pending(plans := _planned(chosen, make_plan)):
        click.echo("\n".join(_described(plans)), err=True)
        if not _confirm(f"Change {counted(len(pending), 'file')}?"):
            raise click.Abort
    return _planned(chosen, make_plan)


def _apply(plans: Plans) -> None:
    for change in _pending(plans):
        plan.apply(change)


def _chosen(names: tuple[str, ...], *, remove: bool) -> list[Host]:
    if names:
        return [hosts.load(name) for name in dict.fromkeys(names)]
    found = [host for host in inspection.all_hosts() if inspection.is_installed(host)]
    if not found and not remove:
        raise NotFoundError(f"no coding host was found; name the ones to set up, of {', '.join(hosts.names())}")
    return found


def _offer_replacement(chosen: list[Host], *, asks: bool) -> tuple[bool, list[str]]:
    """Return whether to replace the Node version's entries, and what to tell the user about its data."""
    found = {host.title: wiring for host in chosen if (wiring := inspection.inspect(host)).has_node_entries}
    if not found:
        return False, []
    question = f"The Node th-memory-mcp has entries in {', '.join(found)}. Replace them? Its database is not touched."
    databases = dict.fromkeys(shlex.quote(one_line(path)) for wiring in found.values() for path in wiring.old_databases)
    notes = [
        f"To bring the Node version's memories over: th-memory import --file {path} --apply"
        for path in databases or ["PATH/TO/ITS/memory.db"]
    ]
    return not asks or _confirm(question), notes


def _offer_approval(chosen: list[Host]) -> bool:
    titles = ", ".join(host.title for host in chosen if plan.lacks_approvals(host))
    question = f"Let the agent in {titles} read and save memories without asking? Forgetting and importing still ask."
    return bool(titles and _wants(question, default=True))


def _offer_reflection(run: Invocation) -> None:
    with suppress(StoreError):  # `doctor` explains a broken store.
        status = run.memory.reflection_status()
        if status.automatic or status.declined or (answer := _wants(REFLECTION_QUESTION, default=False)) is None:
            return
        click.echo(f"reflection: {run.memory.reflect_automatically(answer)}", err=True)


def _about_rule_files(unasked: list[Host]) -> Iterator[str]:
    """Name this folder's, and the global ones of the hosts about which the user will not be asked."""
    found = [*project_rules("."), *(path for host in unasked for path in personal_rules(HOSTS[host.name]))]
    if found := [one_line(path) for path in found if os.path.exists(path)]:
        yield f"There are rules in {', '.join(found)}."
        yield "To pass them on to your other agents: th-memory import --file FILE --apply"


def _wants(question: str, *, default: bool) -> bool | None:
    """Ask about an extra. Return None if nobody answers."""
    try:
        return click.confirm(question, default=default, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        return None


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question, default=True, err=True)
    except click.Abort:
        raise InvalidInputError(
            "there was no answer, so nothing was changed; pass --yes to go on without one"
        ) from None


def _pending(plans: Plans) -> list[Change]:
    return [change for _, changes in plans for change in changes if change.is_pending]


def _described(plans: Plans, *, briefly: bool = False) -> Iterator[str]:
    """`briefly` leaves out the steps, for a user who has just agreed to them."""
    for host, changes in plans:
        shown = [change for change in changes if change.is_pending or change.refusal]
        yield host.title + ("" if shown else ": nothing to change")
        for change in shown:
            yield f"  {change.path}" + (f" (backup: {change.backup.name})" if change.backup else "")
            if change.refusal:
                yield f"    Left alone, because {one_line(change.refusal)}."
            elif not briefly:
                yield from (f"    {one_line(step)}" for step in change.steps)
            if change.snippet:
                yield "    Correct that and run this again, or merge this into it by hand:"
                yield from (f"      {line}" for line in change.snippet.splitlines())


def _outcome(plans: Plans, *, dry_run: bool, remove: bool) -> str:
    if not (count := len(_pending(plans))):
        return "Nothing was changed."
    if dry_run:
        return f"Dry run: {counted(count, 'file')} would change."
    then = "Your memories are still in the store." if remove else "Restart the hosts; `th-memory doctor` checks them."
    return f"Changed {counted(count, 'file')}. {then}"


def _as_result(host: Host, change: Change) -> dict[str, object]:
    return {
        "host": host.name,
        "path": str(change.path),
        "steps": change.steps if change.is_pending else [],
        "backup": change.backup and str(change.backup),
        "refusal": change.refusal,
        "snippet": change.snippet,
    }

"""`th-memory doctor`: check the store, each host's wiring, the server and the hooks."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import Literal

import click

from th_memory_cli.invocation import Invocation, command
from th_memory_cli.wiring import inspection, probes, programs
from th_memory_cli.wiring.inspection import Wiring
from th_memory_core import Health, Memory, Problem, StoreError, debug_log, settings, times
from th_memory_core.hosts import HOSTS
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted
from th_memory_hooks.hosts import Host

Level = Literal["ok", "note", "problem"]
Finding = tuple[Level, str]

_COLOURS: dict[Level, str] = {"ok": "green", "note": "yellow", "problem": "red"}
# What a hook logged counts against it for a day, and is mentioned for a week.
_FAILING_DAYS, _MENTIONED_DAYS = 1, 7


@command()
@click.option("--repair", is_flag=True, help="Rebuild the search index first.")
def doctor(run: Invocation, /, repair: bool) -> None:
    """Check the store, hosts, hooks and rule files.

    To see what each event, tool call and command did, start your host with MEMORY_DEBUG=on. This then names the log.
    """
    health = run.memory.health(repair=repair)
    # They differ where the first is a database of the Node version.
    store = {os.path.realpath(path) for path in (settings.store_path(run.db), health.path)}
    greet = cache(_greet)
    sections = {"Store": [*_store_findings(health), *_job_findings(run.memory, health)]}
    if files := list(_file_findings(run.memory)):
        sections["Followed files"] = files
    if health.outdated_rules:
        sections["Rule files"] = [("note", line) for line in health.outdated_rules]
    wirings = [(host, inspection.inspect(host)) for host in inspection.all_hosts()]
    for host, wiring in wirings:
        with run.working(f"Trying the entries in {host.title}"):
            findings = [*_wiring_findings(host, wiring, store, greet), *_hook_findings(host, wiring, health)]
        if findings:
            sections[host.title] = findings
    if not (is_set_up := any(wiring.commands for _, wiring in wirings)):
        # Without any host, the store may still serve the command line or the library.
        sections["Hosts"] = [
            ("problem", "none is set up, so nothing is learned or recalled; run `th-memory setup`")
            if any(inspection.is_installed(host) for host, _ in wirings)
            else ("note", "none was found; once one is installed, run `th-memory setup`")
        ]

    lines, result = [], []
    for subject, findings in sections.items():
        lines.append(subject)
        for level, text in findings:
            label = click.style(f"{level:7}", fg=_COLOURS[level]) if run.styled else f"{level:7}"
            lines.append(f"  {label} {one_line(text)}")
            result.append({"subject": subject, "level": level, "text": text})
    problems = sum(finding["level"] == "problem" for finding in result)
    verdict = "Nothing is wrong." if is_set_up else "The store is in order, but no host uses it."
    if health.outdated_rules:
        verdict = verdict.replace("Nothing is wrong.", "th-memory is in order.") + " See the notes on your rule files."
    lines.append(f"Found {counted(problems, 'problem')}." if problems else verdict)
    run.emit(result, "\n".join(lines), ok=not problems)
    if problems:
        raise click.exceptions.Exit(1)


def _store_findings(health: Health) -> Iterator[Finding]:
    if health.repaired:
        yield "ok", "the search index was rebuilt"
    if not health.faults:
        yield "ok", f"{health.path} is sound"
    yield from (("problem", fault) for fault in health.faults)
    yield from (("note", warning) for warning in health.warnings)
    if not settings.capture_is_on():
        yield "note", "MEMORY_CAPTURE is off, so hosts started from this shell store nothing"
    if os.path.exists(log := debug_log.path(health.path)) or settings.debug_is_on():
        yield (
            "note",
            f"the debug log, which holds none of your text, is {log}; to end it, unset MEMORY_DEBUG and delete it",
        )
    if "WindowsApps" in sys.base_prefix and "appdata" in health.path.lower():
        yield (
            "note",
            "Python from the Microsoft Store keeps the store inside its own package, and uninstalling it deletes both; "
            "export, set MEMORY_DB_PATH to a file outside AppData, import, and run `th-memory setup`",
        )


def _job_findings(memory: Memory, health: Health) -> Iterator[Finding]:
    """Report on what runs in the background, where nobody sees it fail."""
    recent = [problem for problem in health.problems if problem.at > _days_ago(_MENTIONED_DAYS)]
    for job in dict.fromkeys(problem.host for problem in recent if problem.host not in HOSTS):
        failures = [problem for problem in recent if problem.host == job]
        # No good run is on record, so it may be over.
        yield "note", f"{job}, in the background: {_summary(failures, 'failed run', '', '')[1]}"
    try:
        reflection, sync = memory.reflection_status(), memory.sync_status()
    except StoreError:  # The store's own findings say why.
        return
    if reflection.notice:
        yield "note", f"reflection: {reflection.notice}"
    elif reflection.last_run and reflection.last_run.failures:
        yield "note", f"reflection: {reflection}; run `th-memory reflect --apply` to try again"
    elif reflection.automatic or reflection.last_run:
        yield "ok", f"reflection: {reflection}"
    if health.faults and not any(fault.startswith("sync: ") for fault in health.faults):
        # With a fault in the store, its findings leave sync out.
        yield from (("problem", f"sync: {problem}") for problem in sync.problems)
    elif sync.on and not health.faults:
        last = f"last synced {_local(sync.synced_at)}" if sync.synced_at else "has not run yet"
        yield "ok", f"sync with {sync.target}: {last}"


def _file_findings(memory: Memory) -> Iterator[Finding]:
    try:
        followed = memory.followed_files()
    except StoreError:  # The store's own findings say why.
        return
    for one in followed:
        if one.state == "followed" and one.kind == "host":
            yield "ok", f"the notes of {one.name}, in every project"
        elif one.state == "followed" and os.path.exists(one.path):
            yield "ok", f"{one.path}: {counted(one.memories, 'memory', 'memories')}"
        elif one.state == "offered" and os.path.exists(one.path):
            start = "trust" if one.kind == "team" else f"import --file {shlex.quote(one.path)} --apply"
            yield "note", f"{one.name} is not followed; to pass it on to all your agents, run `th-memory {start}`"


def _wiring_findings(
    host: Host, wiring: Wiring, store: set[str], greet: Callable[[tuple[str, ...]], Finding]
) -> Iterator[Finding]:
    run_setup = inspection.setup_advice(host)
    yield from (("problem", fault) for fault in wiring.faults)
    if wiring.has_node_entries:
        yield "note", f"the Node version still has entries; {run_setup} to replace them"
    if not wiring.commands:
        if inspection.is_installed(host):
            yield "note", f"not set up; {run_setup}"
        return
    used = dict.fromkeys(settings.store_path(programs.store_in(argv)) for argv in wiring.commands)
    if others := [path for path in used if os.path.realpath(path) not in store]:
        yield "problem", f"it uses {', '.join(others)}, not this store; {run_setup}, or set MEMORY_DB_PATH to that file"
    elif not wiring.faults:
        yield "ok", f"the server and the {'plugin' if host.plugin else 'hooks'} are registered, and use this store"
    if wiring.server:
        yield greet(tuple(wiring.server))
    if faults := [*filter(None, map(probes.hook_fault, dict.fromkeys(wiring.hook_processes)))]:
        yield "problem", f"the hook's command failed its test: {faults[0]}; {run_setup}"
    elif wiring.hook_processes:
        yield "ok", "the hook's command runs and answers"
    if host.name == "cursor" and os.name == "nt":
        yield "note", "some builds for Windows garble Thai and Chinese prompts; check yours with `th-memory recent`"


def _greet(server: tuple[str, ...]) -> Finding:
    try:
        return "ok", f"the server completed a handshake and lists {counted(len(probes.tool_names(server)), 'tool')}"
    except probes.HandshakeError as error:
        return "problem", f"the server's handshake failed: {error}; run {server[0]} by hand to see why"


def _hook_findings(host: Host, wiring: Wiring, health: Health) -> Iterator[Finding]:
    good_run = next((run for run in health.hooks if run.host == host.name), None)
    logged = [problem for problem in health.problems if problem.host == host.name]
    if last_run := max([good_run.last_run if good_run else "", *(problem.at for problem in logged)]):
        wrote = f"last wrote {_local(good_run.last_write)}" if good_run and good_run.last_write else "never wrote"
        yield "ok" if good_run else "note", f"the hook last ran {_local(last_run)}, and {wrote}"
    elif wiring.hooks and not health.faults:
        yield "note", "the hook has not run yet; restart the host and send a prompt"

    recent = [problem for problem in logged if problem.at > _days_ago(_MENTIONED_DAYS)]
    failing_since = _days_ago(_FAILING_DAYS)
    if unreadable := [problem for problem in recent if problem.unreadable]:
        # Other events may be working, so a later good run does not clear these.
        advice = "; the host may have changed its format, so update th-memory"
        yield _summary(unreadable, "unreadable payload", failing_since, advice)
    if failures := [problem for problem in recent if not problem.unreadable]:
        yield _summary(failures, "failed run", max(failing_since, good_run.last_run if good_run else ""), "")


def _summary(problems: list[Problem], noun: str, failing_since: str, advice: str) -> Finding:
    last = problems[-1]
    text = f"{counted(len(problems), noun)}, the last {_local(last.at)}: {last.message}{advice}"
    return "problem" if last.at > failing_since else "note", text


def _days_ago(days: int) -> str:
    return times.stamp(time.time() - days * times.DAY_S)


def _local(instant: str) -> str:
    return f"on {datetime.fromisoformat(instant).astimezone():%Y-%m-%d at %H:%M}"

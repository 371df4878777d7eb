"""Starting and stopping to follow files, on the user's word."""

from __future__ import annotations

import os
from collections.abc import Sequence

from th_memory_core.distill.past_turns import project_of
from th_memory_core.domain import rendering
from th_memory_core.errors import InvalidInputError, NotFoundError
from th_memory_core.files import changes, earlier_imports, host_files, mirror, readings, sources
from th_memory_core.files.results import Followed, Stopped
from th_memory_core.files.sources import FOLLOWED, HOST, IMPORTED, NOTES, RULES, STOPPED, TEAM, Place, Source
from th_memory_core.hosts import HOSTS, Host
from th_memory_core.redaction import MASK
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.repository.path_patterns import is_within
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.store import Store, split_list
from th_memory_core.settings import TEAM_FOLDER
from th_memory_core.text.cleaning import one_line
from th_memory_core.transfer.report import ImportCounts, ImportReport

_PROBLEMS_SHOWN = 10


def follow(store: Store, place: Place, path: str, *, apply: bool, trusted: bool, user_id: str | None) -> ImportReport:
    """Follow a rule file, or a folder of them. A file that cannot be read is refused."""
    if not os.path.exists(path := os.path.abspath(path)):
        raise NotFoundError(f"file not found: {path}; check `file`")
    with store.reading():
        source = _source_of(store, place, path).replace(user_id=user_id)
        old = sources.stored(store, source) or source.replace(state=STOPPED)
        # An untrusted import takes back nothing that the user vouched for.
        if old.state == FOLLOWED and old.trusted and not trusted:
            raise InvalidInputError(f"{source.name} is followed as trusted; end that first with `--stop`")
        source = old.replace(state=FOLLOWED, directory=source.directory, trusted=trusted, notice=None)
        reading = readings.read(store, source) if source.kind != HOST else readings.Reading(source, "")
    if source.name in reading.unread and reading.problems:
        raise InvalidInputError(f"cannot follow {reading.problems[0]}")
    if not (reading.drafts or reading.problems or source.kind != RULES or os.path.isfile(path)):
        raise InvalidInputError(f"{path} holds no Markdown file; give a rule file, or a folder of them")
    with store.writing() if apply else store.dry_run():
        # What was stopped with it starts again when it is next found.
        alike = sources.select(store, "host = ?", (source.name,)) if source.kind == HOST else sources.at(store, place)
        waiting = [old for old in alike if old.state in (STOPPED, IMPORTED) and source.name in (old.name, old.host)]
        sources.delete(store, waiting)
        return _applied(store, [reading], apply=apply, trusted=trusted)


def follow_notes(
    store: Store, host: str, paths: Sequence[str], directory: str | None, heading: str, *, apply: bool
) -> ImportReport:
    """This runs as part of `backfill`, so it does not take up what the user has stopped."""
    project_id = project_of(store, directory) if directory else None
    notes = [
        Source(
            path=path,
            name=sources.name_of(path),
            kind=NOTES,
            host=host,
            heading=heading or None,
            directory=directory,
            project_id=project_id,
        )
        for path in map(os.path.abspath, paths)
    ]
    with store.reading():
        stopped = [old.host for old in sources.select(store, "kind = ? AND state = ?", (HOST, STOPPED))]
        wanted = [sources.stored(store, source) or source for source in notes if source.host not in stopped]
        found = [readings.read(store, source) for source in wanted if source.state == FOLLOWED]
    with store.writing() if apply else store.dry_run():
        return _applied(store, found, apply=apply, trusted=True)


def follow_hosts(store: Store, hosts: Sequence[Host], *, rules: bool, apply: bool) -> list[Followed]:
    """Follow the hosts' notes, and their global rule files, from whenever they exist. Returns what is new."""
    wanted = [
        Source(path=path, name=sources.name_of(path), kind=RULES)
        for host in hosts
        for path in host_files.personal_rules(host) * rules
    ]
    wanted += [_all_notes_of(host.name) for host in hosts if host.keeps_notes]
    with store.writing() if apply else store.dry_run():
        new = [sources.save(store, source) for source in wanted if not sources.stored(store, source)]
        mirror.mirror(store, [readings.read(store, source) for source in new if source.kind == RULES])
        return listed(store, [source for old in new for source in sources.select(store, "id = ?", (old.id,))])


def stop(store: Store, place: Place, path: str) -> Stopped:
    """Stop following what is at or below `path`, in all the project's checkouts. Its memories end."""
    path = os.path.abspath(path)
    with store.writing():
        source = _source_of(store, place, path)
        known = [*sources.at(store, place), *sources.select(store, "kind = ?", (NOTES,))]
        chosen = {
            old.id: old for old in known if old.kind != TEAM and (old.name == source.name or is_within(old.path, path))
        }
        if not chosen and (around := next((old for old in known if is_within(path, old.path)), None)):
            advice = (
                "`th-memory trust --revoke` ends that"
                if around.kind == TEAM
                else "give that folder, or archive the file's memories"
            )
            raise InvalidInputError(f"{source.name} is followed as part of {around.name}; {advice}")
        source = source.replace(state=STOPPED)
        if not (chosen or source.kind != RULES or earlier_imports.taken_over(store, source, [])):
            raise NotFoundError(f"this machine does not follow {source.name}; `th-memory doctor` lists what it does")
        sources.delete(store, [old for old in chosen.values() if old.state == IMPORTED])
        stopped = [old.replace(state=STOPPED, notice=None) for old in chosen.values() if old.state != IMPORTED]
        found = [
            readings.Reading(one, "") for one in (*stopped, *[source] * all(old.name != source.name for old in stopped))
        ]
        ended = [old.id for result in mirror.mirror(store, found) for old in result.ended]
    return Stopped(names=tuple(dict.fromkeys(reading.source.name for reading in found)), ended=tuple(ended))


def listed(store: Store, found: Sequence[Source]) -> list[Followed]:
    return [
        Followed(
            name=source.name,
            path=source.path,
            kind=source.kind,
            state=source.state if sources.may_be_read(store, source) or source.kind != TEAM else sources.OFFERED,
            project_id=source.project_id,
            memories=len(sources.memory_ids(store, [source])),
            problems=split_list(source.problems),
        )
        for source in found
        if source.state != IMPORTED
    ]


def warnings(store: Store, place: Place, read_filter: scopes.ReadFilter) -> list[str]:
    """Return what `doctor` says of the files here."""
    found = [source for source in sources.at(store, place) if source.state == FOLLOWED]
    lines = [f"skipped {line}" for source in found for line in split_list(source.problems)[:_PROBLEMS_SHOWN]]
    for own_id, section_id in links.exceptions(store, read_filter)[:_PROBLEMS_SHOWN]:
        section = records.get(store, section_id)
        lines.append(
            f"{one_line(section.source_file or '')} still says otherwise than your memory #{own_id}; "
            f"edit the file, whose section `th-memory show {section_id}` prints"
        )
    return lines


def _all_notes_of(host: str) -> Source:
    return Source(path=host, name=host, kind=HOST, host=host)


def _source_of(store: Store, place: Place, path: str) -> Source:
    """What lies in a host's own folder holds for every project, except for its notes on one."""
    real, tree = os.path.realpath(path), checkouts.working_tree(os.path.dirname(path))
    for host in HOSTS.values():
        if notes := next((one for one in changes.notes_of(host.name, place) if one.path == path), None):
            return notes
        if path == host.folder:
            return _all_notes_of(host.name)
        personal = host_files.personal_rules(host)
        own = next((rules for rules in personal if os.path.realpath(rules) == real), "")
        inside = path_patterns.relative(path, host.folder) or ""
        # A repository may lie there too, such as a plugin's or a worktree.
        in_repository = path_patterns.relative(tree or host.folder, host.folder)
        if own or (personal and inside.partition("/")[0] not in ("", "projects", "tmp") and not in_repository):
            return Source(path=own or path, name=sources.name_of(own or path), kind=RULES)
    name = sources.name_of(path, place.top if place.is_repository else None)
    source = Source(path=path, name=name, kind=RULES, project_id=place.project_id)
    if name.partition("/")[0] == TEAM_FOLDER:
        raise InvalidInputError(f"{name} is the team's; `th-memory trust` follows it, and `trust --revoke` ends that")
    if not source.is_in_checkout:
        return source
    # The same hash must come of a text in every checkout, also after the project's id has changed.
    same = next((old for old in sources.at(store, place) if old.name == name), source)
    return source.replace(path=place.path_of(name), directory=place.top, project_id=same.project_id)


def _applied(store: Store, found: list[readings.Reading], *, apply: bool, trusted: bool) -> ImportReport:
    counts = ImportCounts()
    for result in mirror.mirror(store, found):
        for record in result.added:
            counts.note("imported", f"add {rendering.text_of(record, 120)}")
            counts.count("masked", MASK in record.content)
        for old in result.ended:
            counts.note("superseded", f"end memory {old.id}: {rendering.text_of(old, 80)}")
        for problem in result.reading.problems:
            counts.note("invalid", f"skipped {problem}")
        for part in result.reading.left_out:
            counts.note("left out", f"left out {part}")
        counts.count("duplicate", result.kept)
        counts.count("forgotten", result.forgotten)
        if any(draft.metadata for draft in result.reading.drafts):
            counts.note("on demand", "a rule for use on demand is searched, and never briefed")
        if apply and result.reading.source.kind != NOTES:
            name = one_line(result.reading.source.name)
            counts.note("following", f"following {name}: your edits reach every host, until you give --stop")
    return counts.report(applied=apply, trusted=trusted)

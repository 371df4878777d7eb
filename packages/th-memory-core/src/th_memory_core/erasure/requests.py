"""What a request to forget takes with it, and which copies it leaves and names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from th_memory_core import times
from th_memory_core.distill.extraction import findings_in
from th_memory_core.domain.record import Record
from th_memory_core.domain.rendering import id_list
from th_memory_core.erasure import copy_search, exchange_copies
from th_memory_core.erasure.copy_search import LogWords
from th_memory_core.erasure.deletion import Forgotten, erase, named
from th_memory_core.erasure.matcher import TextMatcher, has_any
from th_memory_core.errors import NotFoundError
from th_memory_core.files import sources as followed_files
from th_memory_core.history import exchanges, interactions, profile_sections, retention, sealed_turns, sessions, turns
from th_memory_core.history.interactions import Interaction
from th_memory_core.lifecycle import announcements, origins, reversal
from th_memory_core.schema import known_checkouts, links, records, suppressions, sync_inbox, tombstones, vacuum
from th_memory_core.schema.scopes import ScopeKey, former_projects, own_former_projects
from th_memory_core.schema.store import IDS, Store
from th_memory_core.system import sync_folder
from th_memory_core.text import fingerprints
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.cleaning import one_line

_MAX_NAMED = 100


def forget_ids(
    store: Store, ids: Sequence[int], kind: str | None, *, all_versions: bool, seen: Sequence[str]
) -> Forgotten:
    """`kind` only guards against a mistaken id, since no id names two things. `seen` are revisions that must hold."""
    records.as_seen(store, seen)
    found = [_find(store, target_id, kind) for target_id in dict.fromkeys(ids)]
    subject = ", ".join(f"{_kind_of(target)} #{target.id}" for target in found)
    memories = [target for target in found if isinstance(target, Record)]
    if all_versions and memories:
        memories = _with_arriving_versions(store, _versions(store, memories))
        subject += " in every version"
    for record in memories:
        if record.project_id:
            tombstones.reach_other_projects(store, record.uid)
    return _forget(store, subject, memories, [target for target in found if isinstance(target, Interaction)])


def forget_uids(store: Store, uids: list[str], index: LogWords | None = None, within: str | None = None) -> Forgotten:
    """Forget here what another machine forgot. Unknown uids are passed over. Call `finish` after the commit.

    With `within`, the other projects keep their prompts, answers and profiles.
    """
    subject = "what another machine forgot"
    memories = records.select(store, f"WHERE uid IN {IDS}", (uids,))
    return _forget(store, subject, memories, [], index, within) if memories else Forgotten(subject=subject)


def forget_project(store: Store, project_id: str) -> Forgotten:
    projects = [project_id, *own_former_projects(store, project_id)]
    shared = [former for former in former_projects(store, project_id) if former not in projects]
    ids = (projects,)
    memories = records.select(store, f"WHERE project_id IN {IDS}", ids)
    logged = _log_where(store, f"project_id IN {IDS}", projects)
    held_there = store.column(f"SELECT session_id FROM sessions WHERE project_id IN {IDS}", ids)
    held_there += {*(found.session_id for found in logged), *(record.origin for record in memories)}
    # Once its log is pruned, a project may be left with only its totals and profile.
    remains = profile_sections.delete_of_owners(store, [ScopeKey(project_id=project).owner for project in projects])
    for keeper in (retention, known_checkouts, sessions, followed_files):
        remains += keeper.delete_of_projects(store, projects)
    if not (memories or logged or remains):
        raise NotFoundError(f"project {one_line(project_id)} not found; `th-memory stats` names the current one")
    for project in projects:
        suppressions.mark(store, "project", project)
    for record in memories:
        suppressions.add(store, record.content, project_id)
    forgotten = erase(store, f"project {one_line(', formerly '.join(projects), 600)}", memories, logged)
    saved_there = store.column(f"SELECT id FROM memories WHERE project_id IS NULL AND origin IN {IDS}", (held_there,))
    # Lessons used to be global by default, and one saved outside any conversation does not say where.
    untraced = store.column("SELECT id FROM memories WHERE project_id IS NULL AND origin IS NULL AND type = 'LESSON'")
    return _with_copies(
        forgotten,
        *named("global memories that were saved in it", saved_there),
        *named("global lessons that may have been saved in it", untraced),
        *(f"project {one_line(former)}, its former id, which another checkout still uses" for former in shared[:5]),
        *(["your other machines' own logs of it; forget it there too"] if sync_folder.is_on(store.path) else []),
    )


def erase_log_of(store: Store, project_id: str) -> None:
    """Erase what hooks and backfill kept of a project, and leave its memories."""
    if logged := _log_where(store, "project_id = ?", project_id):
        erase(store, "", [], logged)
    sessions.delete_of_projects(store, [project_id])


def forget_conversation(store: Store, session_id: str) -> Forgotten:
    memories = records.select(store, "WHERE ? IN (origin, session_id)", (session_id,))
    logged = _log_where(store, "session_id = ?", session_id)
    guessed = origins.guessed(store, memories, logged)
    memories = [record for record in memories if record.id not in guessed]
    remains = sessions.delete(store, session_id)
    remains += announcements.delete_of_session(store, session_id)
    if not (memories or guessed or logged or remains):
        raise NotFoundError(f"conversation {one_line(session_id)} not found; `th-memory show` names a memory's origin")
    suppressions.mark(store, "conversation", session_id)
    for record in memories:
        suppressions.add(store, record.content, record.project_id)
    elsewhere = [found.id for found in _sources(store, memories) if found.session_id != session_id]
    versions = {version.id for version in _versions(store, memories)}
    forgotten = erase(store, f"conversation {one_line(session_id)}", memories, logged)
    return _with_copies(
        forgotten,
        *named(
            "their other versions, and what was merged into them", versions - {*forgotten.memories, *forgotten.restored}
        ),
        *named("other conversations' prompts that say the same", elsewhere),
        *named(
            "memories saved meanwhile, in an unknown conversation", {*guessed, *copy_search.saved_during(store, logged)}
        ),
    )


def finish(store: Store, forgotten: Forgotten) -> Forgotten:
    """After the commit: wipe the file, and add the files that may still hold the text."""
    return _with_copies(forgotten, *vacuum.finish(store))


def _log_where(store: Store, condition: str, value: object) -> list[Interaction]:
    """Return the interactions, and in place of those that were pruned their exchanges, without their long texts."""
    pruned = store.rows(
        f"SELECT id, at, session_id, project_id FROM exchanges WHERE {condition} AND {exchange_copies.PRUNED}", (value,)
    )
    return interactions.select(store, f"WHERE {condition}", (value,)) + [
        Interaction(id=exchange_id, at=at, session_id=session_id, project_id=project_id, kind="prompt", content="")
        for exchange_id, at, session_id, project_id in pruned
    ]


def _find(store: Store, target_id: int, kind: str | None) -> Record | Interaction:
    record = records.by_id(store, [target_id]).get(target_id)
    if record and kind in (None, "memory", _kind_of(record)):
        return record
    logged = interactions.select(store, "WHERE id = ?", (target_id,))
    for interaction in logged or map(exchanges.as_prompt, exchanges.by_id(store, [target_id]).values()):
        if kind in (None, "interaction"):
            return interaction
    raise NotFoundError(f"{kind or 'id'} {target_id} not found, so nothing was forgotten; recall shows the ids")


def _kind_of(target: Record | Interaction) -> str:
    if isinstance(target, Interaction):
        return "exchange" if target.id >= exchanges.FIRST_ID else "interaction"
    return target.type.lower() if target.type in ("PREFERENCE", "LESSON") else "memory"


def _forget(
    store: Store,
    subject: str,
    memories: list[Record],
    chosen: list[Interaction],
    index: LogWords | None = None,
    within: str | None = None,
) -> Forgotten:
    def is_reached(project_id: str | None) -> bool:
        return not (within and project_id) or within in (project_id, *former_projects(store, project_id))

    memories = [*{one.id: one for record in memories for one in (record, *records.team_twins(store, record))}.values()]
    if undone := _undone_copies(store, memories):
        memories, subject = memories + undone, f"{subject}, with the undone {id_list([edit.id for edit in undone])}"
    logged: list[Interaction] = []
    similar: list[Interaction] = []
    for record in memories:
        quoting, resembling = copy_search.in_log(store, record, index, (one.id for one in memories))
        copies = [found for found in quoting + _sources(store, [record]) if is_reached(found.project_id)]
        _suppress(store, record, copies)
        logged += copies
        similar += [found for found in resembling if is_reached(found.project_id)]
    for interaction in chosen:
        # A resumed conversation's transcript may repeat the prompt under another id. "Go on" is in every transcript.
        if len(fingerprints.words_of(interaction.content)) > 1:
            suppressions.mark(store, "prompt", canonical_form(interaction.content))
        own_id = _prompt_id(store, interaction)
        similar += [found for found in copy_search.repeats_of(store, interaction) if found.id != own_id]
    asking = copy_search.requests_among(store, logged + similar)
    for prompt in asking:
        logged += copy_search.in_turn_of(store, prompt, similar)
    texts = [record.content for record in memories] + [found.content for found in chosen]
    matchers = [TextMatcher(text) for text in texts]
    for matcher in matchers:
        if prints := fingerprints.of(fingerprints.words_of(matcher.text)):
            sessions.note_forgotten(store, prints, times.stamp(store.clock() - turns.TURN_S))
        _strike_from_profile(store, matcher, is_reached)
    versions = {version.id for version in _versions(store, memories)}

    logged += chosen + asking + [call for found in chosen for call in _calls_of(store, found)]
    concerned = {found.session_id for found in logged} | {record.origin for record in memories}
    saving = exchange_copies.saving(store, [record.id for record in memories])
    concerned = {*concerned, *saving.values()} - {None}
    for found in logged:
        sealed_turns.note_erased(store, found)
    forgotten = erase(store, subject, memories, logged)
    same_words = {found for matcher in matchers for found in copy_search.in_memories(store, matcher, _MAX_NAMED)}
    names = [copy_search.names_in(store, matcher) for matcher in matchers]
    struck = [
        exchange_copies.strike(store, matcher, own, concerned, is_reached)
        for matcher, own in zip(matchers[: len(memories)], names, strict=False)
    ]
    struck += [
        exchange_copies.strike_quotes(store, matcher, prompt.session_id)
        for matcher, prompt in zip(matchers[len(memories) :], chosen, strict=True)
    ]
    exchange_copies.strike_calls(store, [found for found in logged if found.kind != "prompt"])
    same_words.update(copy_search.archived_with(store, set().union(*names)))
    return _with_copies(
        forgotten.replace(shortened=tuple(sorted({found for shortened, _ in struck for found in shortened}))),
        *named("its other versions", versions - {*forgotten.memories, *forgotten.restored}),
        *named("memories with the same words", same_words - versions),
        *named("the exchanges in which it was saved", exchanges.by_id(store, list(saving))),
        *named("interactions with similar words", {found.id for found in similar} - set(forgotten.interactions)),
        *named("answers with similar words", (found for _, alike in struck for found in alike)),
    )


def _prompt_id(store: Store, chosen: Interaction) -> int | None:
    """Return its id in the log, if it was chosen by that of its exchange."""
    found: int | None = store.value("SELECT interaction_id FROM exchanges WHERE id = ?", (chosen.id,))
    return found


def _calls_of(store: Store, chosen: Interaction) -> list[Interaction]:
    """An exchange stands for its whole turn."""
    prompt_id = _prompt_id(store, chosen)
    if not (prompt := prompt_id and interactions.by_id(store, prompt_id)):
        return []
    later = interactions.select(store, "WHERE session_id = ? AND id > ?", (prompt.session_id, prompt.id))
    return copy_search.in_turn_of(store, prompt, later)


def _versions(store: Store, memories: list[Record]) -> list[Record]:
    """Return them with their other versions, even those that were undone."""
    chains = {each.id: each for record in memories for each in links.versions(store, record.id)}
    for record in (record for record in memories if record.is_followed):
        # A file's versions have no links. A team's file is one memory, and a section shares lines with what it was.
        lines = {line for line in record.content.split("\n") if line.strip() and not line.startswith("#")}
        chains |= {
            other.id: other
            for other in records.of_same_file(store, record)
            if other.checkout or (other.status == "superseded" and not lines.isdisjoint(other.content.split("\n")))
        }
    return list((chains | {edit.id: edit for edit in reversal.undone_edits(store, list(chains))}).values())


def _with_arriving_versions(store: Store, memories: list[Record]) -> list[Record]:
    """Add the versions that an unfinished sync has stored but not linked, and shut out those that it has not stored."""
    found = {record.uid: record for record in memories}
    known = set(found)
    while new := sorted(set(sync_inbox.versions_of(store, list(known))) - known):
        stored = records.select(store, f"WHERE uid IN {IDS}", (new,))
        found |= {record.uid: record for record in _versions(store, stored)}
        known.update(new, found)
    for uid in known - found.keys():
        tombstones.add(store, uid)
    sync_inbox.discard_texts(store, list(known))
    return list(found.values())


def _undone_copies(store: Store, memories: list[Record]) -> list[Record]:
    """To its user an undone edit is gone. It was only archived, with whatever it kept of the text."""
    copies = {
        edit.id: edit
        for record in memories
        for edit in reversal.undone_edits(store, [record.id])
        if TextMatcher(record.content).share_in(edit.content) > 0.5
    }
    return [edit for edit in copies.values() if edit not in memories]


def _suppress(store: Store, record: Record, copies: list[Interaction]) -> None:
    """Keep the memory from being learned again, in its own words or in those of its prompts."""
    suppressions.add(store, record.content)
    matcher = TextMatcher(record.content)
    names = copy_search.names_in(store, matcher)
    for prompt in (found.content for found in copies if found.kind == "prompt"):
        stated = [statement.text for statement in findings_in(prompt)]
        same = [text for text in stated if matcher.share_in(text) >= 0.5]
        for text in (prompt, *(same or (text for text in stated if has_any(text, names)))):
            suppressions.add(store, text)


def _with_copies(forgotten: Forgotten, *copies: str) -> Forgotten:
    return forgotten.replace(copies=(*forgotten.copies, *copies))


def _sources(store: Store, memories: list[Record]) -> list[Interaction]:
    clauses = f"WHERE id IN (SELECT interaction_id FROM sources WHERE memory_id IN {IDS})"
    ids = [record.id for record in memories]
    return interactions.select(store, clauses, (ids,)) + exchange_copies.pruned_sources(store, ids)


def _strike_from_profile(store: Store, matcher: TextMatcher, is_reached: Callable[[str | None], bool]) -> None:
    """An imported section cannot be rebuilt, so only the lines that say it go."""
    for owner, section, content in store.rows("SELECT owner, section, content FROM profile"):
        if not is_reached(owner.partition("PROJECT:")[2]):
            continue
        if (kept := matcher.without(content, matcher.says_it)) != content:
            profile_sections.shorten(store, owner, section, kept)

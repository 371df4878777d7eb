"""From the arguments of `remember`, `save_lesson` and `update` to a statement or an edit."""

from collections.abc import Mapping, Sequence
from typing import Any

from th_memory_core import times
from th_memory_core.calls import repository_checks, whole_paths
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.errors import InvalidInputError
from th_memory_core.history import sessions, turns
from th_memory_core.lifecycle import admission, drafts, edits, origins, replacements
from th_memory_core.lifecycle.statement import Statement
from th_memory_core.lifecycle.written import Written
from th_memory_core.redaction import without_private
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import Store
from th_memory_core.text import fingerprints
from th_memory_core.text.cleaning import one_line

_WORDED = ("content", "summary", "key", "cues", "paths", "blocks", "metadata", "situation", "mistake", "correction")


def save(
    handle: StoreHandle, arguments: Mapping[str, Any], named: ScopeKey, scope: str | None, replaces: Sequence[int] = ()
) -> Written:
    """`arguments` are fields of a memory, with None for those that the caller left out."""
    given = {name: value for name, value in arguments.items() if value is not None}
    fields = whole_paths.from_root(handle, given, named.project_id)
    with handle.writing() as store:
        _refuse_private(store, fields)
        project_id = handle.project(named.project_id)
        keeps_scope = bool(scope) or named != ScopeKey()
        # Asking for the default may leave a notice, so it is asked only when it decides.
        is_decided = keeps_scope or replaces or fields["paths"] or drafts.follows_user(fields)
        home = project_id if is_decided else handle.default_project()
        draft = drafts.scoped(
            fields, named.replace(project_id=named.project_id and project_id), scope, home, store.now()
        )
        statement = Statement(
            draft=draft,
            route="agent",
            chosen=fields.keys(),
            replaces=replacements.named(store, replaces, draft, keeps_scope=keeps_scope),
            keeps_scope=keeps_scope,
        )
        written = admission.admit(
            store, statement, handle.read_filter(named.project_id, named.session_id, named.user_id)
        )
        assert written  # Only what was read from the log can be turned down.
        _credit(handle, written)
    # Whoever says it again vouches for it.
    take_notes = repository_checks.vouch if written.outcome == "reinforced" else repository_checks.note
    take_notes(handle, [written.memory], named.project_id)
    return _with_enforcement(handle, written)


def edit(handle: StoreHandle, arguments: Mapping[str, Any], *, supersede: bool) -> Written:
    """`arguments` are the id and the fields that the caller gave. `scope` and `project_id` say where to move it."""
    changes = whole_paths.of_edit(handle, arguments)
    memory_id, scope, named = changes.pop("id"), changes.pop("scope", None), changes.pop("project_id")
    with handle.writing() as store:
        _refuse_private(store, changes)
        if scope or named:
            project_id = named and handle.project(named)
            changes |= edits.moved(store, memory_id, scope or "project", project_id, handle.current_project())
        written = edits.update(store, memory_id, changes, supersede=supersede)
        _credit(handle, written)
    repository_checks.note(handle, [written.memory], named)
    return _with_enforcement(handle, written)


def _with_enforcement(handle: StoreHandle, written: Written) -> Written:
    """Look up which hosts enforce its guard, if it has one."""
    if not written.guards:
        return written
    from th_memory_core.lifecycle import enforcement

    with handle.reading() as store:
        hosts, gaps = enforcement.survey(store, written.memory)
    return written.replace(guarding_hosts=hosts, guard_gaps=gaps)


def _refuse_private(store: Store, fields: Mapping[str, Any]) -> None:
    """The guide forbids saving `<private>` text, but not every agent listens."""
    if not (private := sessions.private_words_since(store, times.stamp(store.clock() - turns.TURN_S))):
        return
    said = " ".join(without_private(str(fields[name]), " ") for name in _WORDED if fields.get(name))
    if repeated := [
        word for word in said.split() if private.intersection(fingerprints.of(fingerprints.words_of(word)))
    ]:
        raise InvalidInputError(
            f'nothing was saved, since "{one_line(" ".join(repeated), 100)}" seems to come from the private part '
            "of a prompt that is being answered; leave out what is private"
        )


def _credit(handle: StoreHandle, written: Written) -> None:
    if handle.conversation:
        origins.credit(handle.store, handle.conversation, written.memory.id, is_new=written.outcome == "remembered")
    elif handle.is_server:
        origins.note_agents_save(handle.store, handle.current_project())

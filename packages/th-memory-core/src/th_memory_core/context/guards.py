"""Denying a command or an edit that a memory forbids, until the user lifts its guard. Judging only reads the store."""

from __future__ import annotations

from contextlib import suppress

from th_memory_core.context import places
from th_memory_core.domain import rendering
from th_memory_core.errors import StoreError
from th_memory_core.history import hook_activity
from th_memory_core.history.marks import Marks, checksum
from th_memory_core.repository import checkouts
from th_memory_core.schema import known_checkouts, scopes
from th_memory_core.schema.store import split_list
from th_memory_core.text import program_names
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import Session
    from th_memory_core.capture.tool_calls import ToolCall
    from th_memory_core.context.acts import Act
    from th_memory_core.schema.store import Store

_MAX_REASONS = 3
_REASON_CHARACTERS = 500
_MAX_NOTED = 10
_MAX_SKIMMED = 20_000
# The first layout that has guards.
_FIRST_SCHEMA = 2


def refusal(store: Store, session: Session, marks: Marks, call: ToolCall) -> str:
    """Return why the call must not run, if a guard stops it."""
    with store.reading():
        if store.schema_version() < _FIRST_SCHEMA:
            return ""
    top = checkouts.top_of(known_checkouts.project_folder(session.root, session.directory))
    scope = places.scope_at(store, session.session_id, top)
    with store.reading():
        stored = store.rows("SELECT id, blocks FROM memories INDEXED BY memories_with_blocks WHERE blocks IS NOT NULL")
    guards, stops = _possible(stored, call), marks.of("stop")
    if not (guards or stops):
        return ""
    from th_memory_core.context.acts import Acts

    # A lift that the next prompt could not end does not count.
    named = [memory_id for memory_id, *_ in marks.of("lift")] if marks.can_be_removed() else []
    lifted = named and with_later_versions(store, named)
    guards = {memory_id: patterns for memory_id, patterns in guards.items() if memory_id not in lifted}
    acts = Acts(session, call, top)
    # Patterns come first: compiling the SQL for what holds here takes longer than ruling them all out.
    if rules := _in_force(store, scope, top, broken := acts.breaking(guards)):
        _note_stop(store, marks, {memory_id: broken[memory_id] for memory_id in rules})
        return _wording(rules, _marks_of(store, top, list(rules)), is_unread=acts.is_unread)
    outlived = [(memory_id, act) for memory_id, state, act in stops if _state(store, memory_id) != state]
    done = acts.checksums() if outlived else set()
    if held := sorted({memory_id for memory_id, act in outlived if act in done}):
        _note_stop(store, marks, {})
        return (
            f"th-memory stopped this call again. The user's rule {rendering.id_list(held)} refused it in this turn, "
            "and changing or removing that rule does not let it through. Tell the user, and wait for their answer."
        )
    return ""


def _possible(stored: list[tuple[int, str]], call: ToolCall) -> dict[int, tuple[str, ...]]:
    """Most calls plainly concern no guard, and need no parsing."""
    guards = {memory_id: split_list(blocks) for memory_id, blocks in stored}
    if call.is_cut or len(call.command) > _MAX_SKIMMED:
        return guards
    patterns = {pattern for own in guards.values() for pattern in own}
    kept = program_names.possible(patterns, call.command)
    kept.update(one for one in patterns if "edit:" in one or "(" in one)  # As in a host's own `Edit(.env)`.
    return {memory_id: own for memory_id, own in guards.items() if not kept.isdisjoint(own)}


def with_later_versions(store: Store, ids: list[int]) -> list[int]:
    """Return the guards among these memories and all that took their place. A reworded rule has a new id."""
    from th_memory_core.history.successors import WITH_LATER

    sql = f"{WITH_LATER} SELECT DISTINCT id FROM later JOIN memories USING (id) WHERE blocks IS NOT NULL ORDER BY id"
    with store.reading():
        return store.column(sql, (ids,))


def changed_since_refusing(store: Store, marks: Marks) -> list[int]:
    """Return the guards that were edited, ended or forgotten since they refused a call, once for each change."""
    stops, told = {(memory_id, state) for memory_id, state, _ in marks.of("stop")}, marks.of("told")
    changes = {(memory_id, now) for memory_id, then in stops if (now := _state(store, memory_id)) != then}
    return [change[0] for change in sorted(changes) if change not in told and marks.add("told", *change)]


def _state(store: Store, memory_id: int) -> int:
    """Return a checksum of all that decides what a guard stops."""
    sql = """SELECT content, blocks, status = 'archived', trusted, tentative, owner, valid_from, valid_until,
        (SELECT count(*) FROM links WHERE target_id = m.id AND relation IN ('supersedes', 'overrides')),
        (SELECT count(*) FROM memories WHERE slot = m.slot) FROM memories m WHERE id = ?"""
    with store.reading():
        return checksum(store.rows(sql, (memory_id,)))


def _note_stop(store: Store, marks: Marks, broken: dict[int, list[Act]]) -> None:
    """The call is denied whether or not this can be written."""
    with suppress(StoreError), store.translating_errors():
        for memory_id, acts in broken.items():
            for act in acts[:_MAX_NOTED]:
                marks.add("stop", memory_id, _state(store, memory_id), act.checksum)
        store.write_if_free(lambda: hook_activity.add(store, {"calls_stopped": 1}))


def _in_force(store: Store, scope: scopes.ScopeKey, top: str | None, broken: dict[int, list[Act]]) -> dict[int, str]:
    """Return the texts of the guards that hold in the project in which the call breaks them."""
    by_tree: dict[str | None, set[int]] = {}
    for memory_id, acts in broken.items():
        for tree in {tree for act in acts for tree in act.trees}:
            by_tree.setdefault(tree, set()).add(memory_id)
    sql = f"""SELECT id, content FROM memories m WHERE id IN (SELECT value FROM json_each(:ids))
        AND trusted AND NOT tentative AND {scopes.VISIBLE}"""
    rules: dict[int, str] = {}
    for tree, ids in by_tree.items():
        there = scope if tree == top else places.scope_at(store, scope.session_id or "", tree)
        # Another working tree of the conversation's own project also gets the guards of the team's files here.
        for seen in {there, scope} if there.project_id == scope.project_id else {there}:
            with store.reading():
                rules |= store.rows(sql, scopes.filter_for(store, seen).bindings(ids=list(ids)))
    return dict(sorted(rules.items()))


def _marks_of(store: Store, top: str | None, ids: list[int]) -> dict[int, tuple[str, ...]]:
    """As they were last found, since nothing may delay or upset a refusal."""
    from th_memory_core.mentions import outdated_marks

    with suppress(StoreError), store.reading():
        return outdated_marks.last_found(store, top, ids) if top and store.schema_version() > _FIRST_SCHEMA else {}
    return {}


def _wording(rules: dict[int, str], gone: dict[int, tuple[str, ...]], *, is_unread: bool) -> str:
    if is_unread:
        return (
            "th-memory stopped this call, because it is too long or too deeply nested to check against the user's "
            "rules. Split it into smaller calls, and write long text to a file with an editing tool."
        )
    reasons = [
        f"[{memory_id}] {one_line(text, _REASON_CHARACTERS)}{rendering.outdated_mark(gone.get(memory_id, ()))}"
        for memory_id, text in rules.items()
    ]
    # In quotation marks and in mid-sentence, so that it lifts nothing if it is pasted back.
    lift = ", ".join(f"allow {memory_id}" for memory_id in rules)
    return (
        f"th-memory stopped this call, because it goes against the user's own rule.\n"
        f"{rendering.wrap(reasons[:_MAX_REASONS])}\n"
        "Do not try again, work around the rule or change it. If the call is needed, ask the user. Only they can lift "
        f'the rule, by typing "{lift}" in their next message.'
    )

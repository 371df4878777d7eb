"""What awaits review, acting on it as a screen showed it while agents go on writing, and taking actions back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from th_memory_core.calls import repository_checks
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.distill.repeats import commonest, verdicts
from th_memory_core.domain.record import Record
from th_memory_core.errors import ArgumentError, NotFoundError
from th_memory_core.files import team_shares
from th_memory_core.files.team_shares import Shared
from th_memory_core.history.exchanges import Exchange
from th_memory_core.lifecycle import decisions, reversal, rows, undos
from th_memory_core.lifecycle.written import Written
from th_memory_core.mentions import rounds
from th_memory_core.recall import details, transcripts
from th_memory_core.schema import exchange_rows, records, scopes
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct

_UNDOABLE = 20
_CHECKING_S = 3
# How many revisions an action takes, if not any number.
_TAKES = {
    "add": 0,
    **dict.fromkeys(("edit", "share", "unshare", "keep_repeat", "dismiss_repeat"), 1),
    **dict.fromkeys(decisions.ON_A_PAIR, 2),
}
NAMES = (*decisions.ON_EACH, *_TAKES)

# What an undo does besides putting the rows back.
_Step = Callable[[Store], object]
_Undo = tuple[undos.Journal, Sequence[_Step]]


class Change(Struct):
    """What `act` did."""

    id: int
    """For `revert`."""
    written: Written | None = None
    """For `add`, `keep_repeat`, `edit`, `share` and `unshare`, after which another memory may hold the text."""
    ended: tuple[Record, ...] = ()
    """The memories that it superseded."""
    restored: tuple[Record, ...] = ()
    """Those that were superseded or overridden, and hold again."""


class _Verbs(Protocol):
    """The methods of `Memory` that an action may be."""

    def remember(self) -> Written: ...
    def update(self, id: int) -> Written: ...
    def share(self, ids: Sequence[int]) -> Shared: ...
    def unshare(self, ids: Sequence[int]) -> Shared: ...


def review(handle: StoreHandle, read_filter: ReadFilter, limit: int, *, with_repeats: bool) -> details.Review:
    if with_repeats:
        commonest.refresh(handle.store)
    rounds.catch_up(handle.store, read_filter, _CHECKING_S, thorough=False)
    with handle.reading() as store:
        repeats = commonest.listed(store, read_filter, limit) if with_repeats else ()
        return details.review(store, read_filter, limit).replace(repeats=repeats)


class Actions:
    def __init__(self, handle: StoreHandle) -> None:
        self._handle = handle
        self._undos: dict[int, _Undo] = {}

    def act(
        self, verbs: _Verbs, action: str, seen: Sequence[str], fields: dict[str, Any], exchange_id: int | None
    ) -> Change:
        if len(seen) != _TAKES.get(action, len(seen)):
            raise ArgumentError(f"`seen` must have {_TAKES[action]} revisions for {action}")
        if exchange_id and action != "add":
            raise ArgumentError("`exchange_id` goes only with add")
        steps: list[_Step] = []
        with self._handle.writing() as store:
            # A team's file may have been edited, which the store learns only when it is read.
            self._handle.read_filter()
            if action == "dismiss_repeat":
                repeat, group = commonest.as_seen(store, seen[0])
                ids = verdicts.dismiss(store, repeat.project_id, group)
                return Change(id=self._undoable(undos.Journal(), partial(verdicts.bring_back, ids=ids)))
            shown = [] if action == "keep_repeat" else records.as_seen(store, seen)
            if action == "share":
                shared = _holder(store, verbs.share([shown[0].id]))
                unshare = partial(_unshare_as_seen, verbs=verbs, revision=shared.memory.revision)
                return Change(id=self._undoable(undos.Journal(), unshare), written=shared)
            if action == "unshare":
                place = self._handle.repository()
                steps.append(partial(team_shares.put_back, place=place, files=team_shares.file_of(place, shown[0])))
            leaving = [record.id for record in shown if action in ("archive", "bring_back")]
            uncovered = reversal.hidden_by(store, leaving)
            with undos.recording(store) as noted:
                if action == "keep_repeat":
                    result: Written | None = _keep_repeat(store, verbs, seen[0], fields)
                elif exchange_id:
                    result = _add_from(store, verbs, transcripts.get(store, exchange_id), fields)
                else:
                    result = _write(store, verbs, action, shown, fields, noted)
            restored = noted.restored() + tuple(one for one in uncovered if _is_uncovered(store, one, leaving))
        if action == "keep":
            steps.append(repository_checks.vouch(self._handle, shown))
        return Change(id=self._undoable(noted, *steps), written=result, ended=noted.ended(), restored=restored)

    def revert(self, change_id: int) -> tuple[int, ...]:
        if change_id not in self._undos:
            raise NotFoundError(f"change {change_id} is not among the last {_UNDOABLE}, so it cannot be undone")
        journal, steps = self._undos[change_id]
        with self._handle.writing() as store:
            self._handle.read_filter()
            left = undos.by_journal(store, journal)
            for step in steps:
                step(store)
        return left

    def _undoable(self, journal: undos.Journal, *steps: _Step) -> int:
        change_id = max(self._undos, default=0) + 1
        self._undos[change_id] = journal, steps
        self._undos.pop(change_id - _UNDOABLE, None)
        return change_id


def _write(
    store: Store, verbs: _Verbs, action: str, shown: list[Record], fields: dict[str, Any], journal: undos.Journal
) -> Written | None:
    if action == "add":
        return verbs.remember(**fields)
    if action == "edit":
        return verbs.update(**{**fields, "id": shown[0].id})
    if action == "unshare":
        return _holder(store, verbs.unshare([shown[0].id]))
    each = [[record] for record in sorted(shown, key=lambda record: record.id)]
    for decided in each if action in decisions.ON_EACH else [shown]:
        journal.parts.append(set())
        decisions.decide(store, action, decided)
    return None


def _add_from(store: Store, verbs: _Verbs, exchange: Exchange, fields: dict[str, Any]) -> Written:
    """Like an agent's save in that turn, it is forgotten with the conversation."""
    written = verbs.remember(**_placed(fields, exchange.project_id))
    exchange_rows.link_memory(store, exchange.id, written.memory.id, traced=False)
    if written.outcome != "remembered":
        return written
    return written.replace(memory=rows.update(store, written.memory, origin=exchange.session_id))


def _keep_repeat(store: Store, verbs: _Verbs, revision: str, fields: dict[str, Any]) -> Written:
    repeat, group = commonest.as_seen(store, revision)
    written = verbs.remember(**_placed({"content": repeat.text, **fields}, repeat.project_id))
    commonest.note_kept(store, group, written.memory.id)
    return written


def _placed(fields: dict[str, Any], project_id: str | None) -> dict[str, Any]:
    """It belongs where it was said, unless the caller chose a place."""
    if fields.get("scope") == "global" or fields.get("project_id"):
        return fields
    return {**fields, "project_id": project_id} if project_id else {"scope": "global", **fields}


def _is_uncovered(store: Store, hidden: Record, leaving: list[int]) -> bool:
    """Taking back a merge leaves the kept memory in place, and an earlier value of its key may return."""
    places = {records.scope_of(record) for record in records.by_id(store, leaving).values()}
    return any(scopes.is_visible(store, hidden.id, scopes.filter_for(store, place)) for place in places)


def _holder(store: Store, shared: Shared) -> Written:
    return Written(memory=records.get(store, shared.memories[0].id), outcome="updated")


def _unshare_as_seen(store: Store, verbs: _Verbs, revision: str) -> None:
    verbs.unshare([record.id for record in records.as_seen(store, [revision])])

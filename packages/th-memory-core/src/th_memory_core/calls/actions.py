"""What awaits review, acting on it as a screen showed it while agents go on writing, and taking actions back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from th_memory_core.calls import repository_checks
from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.distill.repeats import commonest, verdicts
from th_memory_core.domain.record import Record
from th_memory_core.errors import ArgumentError, NotFoundError
from th_memory_core.files.team_shares import Shared
from th_memory_core.lifecycle import decisions, undos
from th_memory_core.lifecycle.written import Written
from th_memory_core.mentions import rounds
from th_memory_core.recall import details
from th_memory_core.schema import records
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


class Change(Struct):
    """What `act` did."""

    id: int
    """For `revert`."""
    written: Written | None = None
    """For `add`, `keep_repeat`, `edit`, `share` and `unshare`, after which another memory may hold the text."""
    ended: tuple[Record, ...] = ()
    """The memories that it superseded."""
    restored: tuple[Record, ...] = ()
    """Those that were superseded, and hold again."""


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
        self._undos: dict[int, Callable[[Store], object]] = {}

    def act(self, verbs: _Verbs, action: str, seen: Sequence[str], fields: dict[str, Any]) -> Change:
        if len(seen) != _TAKES.get(action, len(seen)):
            raise ArgumentError(f"`seen` must have {_TAKES[action]} revisions for {action}")
        with self._handle.writing() as store:
            # A team's file may have been edited, which the store learns only when it is read.
            self._handle.read_filter()
            if action == "dismiss_repeat":
                repeat, group = commonest.as_seen(store, seen[0])
                ids = verdicts.dismiss(store, repeat.project_id, group)
                return Change(id=self._undoable(partial(verdicts.bring_back, ids=ids)))
            shown = [] if action == "keep_repeat" else records.as_seen(store, seen)
            if action in ("share", "unshare"):
                written = _set_shared(store, verbs, shown[0].revision, shared=action == "share")
                undo = partial(_set_shared, verbs=verbs, revision=written.memory.revision, shared=action != "share")
                return Change(id=self._undoable(undo), written=written)
            with undos.recording(store) as noted:
                if action == "keep_repeat":
                    result: Written | None = _keep_repeat(store, verbs, seen[0], fields)
                else:
                    result = _write(store, verbs, action, shown, fields)
        steps: list[Callable[[Store], object]] = [partial(undos.by_journal, journal=noted)]
        if action == "keep":
            steps.append(repository_checks.vouch(self._handle, shown))
        change_id = self._undoable(lambda store: [step(store) for step in steps])
        return Change(id=change_id, written=result, ended=noted.ended(), restored=noted.restored())

    def revert(self, change_id: int) -> None:
        if change_id not in self._undos:
            raise NotFoundError(f"change {change_id} is not among the last {_UNDOABLE}, so it cannot be undone")
        with self._handle.writing() as store:
            self._handle.read_filter()
            self._undos[change_id](store)

    def _undoable(self, undo: Callable[[Store], object]) -> int:
        change_id = max(self._undos, default=0) + 1
        self._undos[change_id] = undo
        self._undos.pop(change_id - _UNDOABLE, None)
        return change_id


def _write(store: Store, verbs: _Verbs, action: str, shown: list[Record], fields: dict[str, Any]) -> Written | None:
    if action == "add":
        return verbs.remember(**fields)
    if action == "edit":
        return verbs.update(**{**fields, "id": shown[0].id})
    decisions.decide(store, action, shown)
    return None


def _keep_repeat(store: Store, verbs: _Verbs, revision: str, fields: dict[str, Any]) -> Written:
    repeat, group = commonest.as_seen(store, revision)
    place = {"project_id": repeat.project_id} if repeat.project_id else {"scope": "global"}
    written = verbs.remember(**{"content": repeat.text, **place, **fields})
    commonest.note_kept(store, group, written.memory.id)
    return written


def _set_shared(store: Store, verbs: _Verbs, revision: str, *, shared: bool) -> Written:
    (record,) = records.as_seen(store, [revision])
    (holder,) = (verbs.share if shared else verbs.unshare)([record.id]).memories
    return Written(memory=records.get(store, holder.id), outcome="updated")

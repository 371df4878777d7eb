"""The methods of `Memory` for a person who acts on what a screen shows, while agents go on writing."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Annotated, Any

from th_memory_core.api.facade import validated
from th_memory_core.api.team import TeamMethods
from th_memory_core.api.writing import WritingMethods
from th_memory_core.domain import arguments as a
from th_memory_core.domain.results import Result
from th_memory_core.errors import ArgumentError, NotFoundError
from th_memory_core.lifecycle import decisions, journal
from th_memory_core.lifecycle.written import Written
from th_memory_core.schema import records
from th_memory_core.schema.records import Record
from th_memory_core.schema.store import Store

_UNDOABLE = 20
# How many memories an action takes, if not any number.
_TAKES = {"add": 0, "edit": 1, "share": 1, "unshare": 1, **dict.fromkeys(decisions.ON_A_PAIR, 2)}
_Action = Annotated[str, *a.choices(*decisions.ON_EACH, *_TAKES)]


class Change(Result):
    """What `act` did."""

    id: int
    """For `revert`."""
    written: Written | None = None
    """For `add`, `edit`, `share` and `unshare`, after which another memory may hold the text."""
    ended: tuple[Record, ...] = ()
    """The memories that it superseded."""
    restored: tuple[Record, ...] = ()
    """Those that were superseded, and hold again."""


class ActingMethods(WritingMethods, TeamMethods):
    @validated
    def act(self, action: _Action, seen: a.Revisions = (), *, fields: dict[str, Any] | None = None) -> Change:
        """Act on memories as they were shown, or raise `ChangedError` and do nothing. `seen` has each one's `revision`.

        `keep`, `archive`, `restore`, `pin`, `unpin` and `bring_back`, which does as `undo`, take up to 1,000.
        `prefer` and `keep_both` settle a conflict between two, and `merge` joins two; the one that stays comes first.
        `share` and `unshare` take one. So does `edit`, with the arguments of `update` as `fields`. `add` takes none,
        and the arguments of `remember`.
        """
        if len(seen) != _TAKES.get(action, len(seen)):
            raise ArgumentError(f"`seen` must have {_TAKES[action]} revisions for {action}")
        with self._handle.writing() as store:
            # A team's file may have been edited, which the store learns only when it is read.
            self._handle.read_filter()
            shown = records.as_seen(store, seen)
            if action in ("share", "unshare"):
                written = self._set_shared(store, shown[0].revision, shared=action == "share")
                undo = partial(self._set_shared, revision=written.memory.revision, shared=action != "share")
                return Change(id=self._undoable(undo), written=written)
            with journal.recording(store) as noted:
                result = self._write_as_told(store, action, shown, fields or {})
        change_id = self._undoable(partial(journal.revert, journal=noted))
        return Change(id=change_id, written=result, ended=noted.ended(), restored=noted.restored())

    @validated
    def revert(self, change_id: a.Id) -> None:
        """Undo one of this object's last 20 calls of `act`, or raise `ChangedError` if its memories changed again."""
        if change_id not in self._undos:
            raise NotFoundError(f"change {change_id} is not among the last {_UNDOABLE}, so it cannot be undone")
        with self._handle.writing() as store:
            self._handle.read_filter()
            self._undos[change_id](store)

    @cached_property
    def _undos(self) -> dict[int, Callable[[Store], object]]:
        return {}

    def _undoable(self, undo: Callable[[Store], object]) -> int:
        change_id = max(self._undos, default=0) + 1
        self._undos[change_id] = undo
        self._undos.pop(change_id - _UNDOABLE, None)
        return change_id

    def _write_as_told(self, store: Store, action: str, shown: list[Record], fields: dict[str, Any]) -> Written | None:
        if action == "add":
            return self.remember(**fields)
        if action == "edit":
            return self.update(**{**fields, "id": shown[0].id})
        decisions.decide(store, action, shown)
        return None

    def _set_shared(self, store: Store, revision: str, *, shared: bool) -> Written:
        (record,) = records.as_seen(store, [revision])
        (holder,) = (self.share if shared else self.unshare)([record.id]).memories
        return Written(memory=records.get(store, holder.id), outcome="updated")

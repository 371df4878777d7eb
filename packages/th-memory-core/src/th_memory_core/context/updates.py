"""Telling a running conversation what has changed since it was briefed.

What its agent believes is compared with what holds now. So it does not matter by which route a change came, nor what
times it carries, and a change that was taken back in between is no news.
"""

from __future__ import annotations

from th_memory_core.context.eligibility import not_holding, withheld
from th_memory_core.domain.rendering import id_list
from th_memory_core.history import sessions, successors
from th_memory_core.history.sessions import ENDED, OWNER_BITS, WITHDRAWN, Beliefs
from th_memory_core.retrieval import bitslices, facets, postings
from th_memory_core.schema.scopes import IN_SCOPE, VISIBLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.context.selection import Selection
    from th_memory_core.history.sessions import SessionState
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_MAX_CHANGED = 10
_MAX_NEW = 10
# About as many as a briefing can hold.
_MAX_NAMED = 300
_CHARACTERS = 1200
# The room that a pile leaves for what the prompt itself brings up.
_SPARED_CHARACTERS = 1500
_MAX_SEEN = 200
_BEFORE_AN_ENDED_ID = ("superseded id=", "overrides id=", "merged memory ")

_FIRM = f"m.trusted AND NOT m.tentative AND {VISIBLE}"
_NEW_IN_ITS_FILE = f"""SELECT m.id, m.content, o.content FROM memories o
    CROSS JOIN memories m INDEXED BY memories_by_source_file ON m.source_file = o.source_file AND m.owner = o.owner
    WHERE o.id = :id AND m.id > :last_id AND {_FIRM} ORDER BY m.id"""
_KEPT_TWIN = f"""SELECT m.id FROM search_entries CROSS JOIN memories m USING (id)
    WHERE checksum = :checksum AND m.uid IN (SELECT kept_uid FROM sync_duplicates) AND {_FIRM}"""
# A new version keeps the origin of the old, whoever wrote it.
_SAVED_THERE = """SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?)) AND origin = ?
    AND NOT EXISTS (SELECT 1 FROM links WHERE source_id = id AND kind = 'version')"""


class Updates:
    """The difference between a session's beliefs and the store. For one that is being briefed, there is none.

    `said` are the memories that its present prompt taught or repeated.
    """

    def __init__(
        self, store: Store, read_filter: ReadFilter, session_id: str, state: SessionState, said: Sequence[int]
    ) -> None:
        self._store, self._filter = store, read_filter
        self._withdrawn: list[int] = []
        self._ended: list[int] = []
        self._replaced: dict[int, list[int]] = {}
        self.renewed: dict[int, str] = {}
        """The shown memories whose text it must read again, each with the reason."""
        self.stamp = sessions.stamp(store, read_filter)
        before = sessions.load_beliefs(store, session_id) if state.briefed else Beliefs(memories={})
        self._last_id = before.last_id
        self._known = before.memories
        self._learned: dict[int, int] = {}
        if state.briefed:
            self._compare(state.shown, said)

        owners = [facets.owner(owner) for owner in read_filter.owners or ()]
        kinds = [facets.PINNED, facets.ESSENTIAL, facets.RULE]
        sets = postings.bitmaps(store, [*kinds, *owners])
        pinned, essential, rules = (sets.get(kind, 0) for kind in kinds)
        in_scope = sum(sets.get(owner, 0) for owner in owners)
        self.not_holding, self.until = not_holding(store, read_filter)
        firm = (
            (pinned | rules) & in_scope & ~(withheld(store) | self.not_holding | bitslices.as_set(read_filter.hidden))
        )
        self._tiers = pinned, essential, firm
        self._new = 0 if before.rules is None else self._from_elsewhere(firm & ~before.rules, session_id, said)
        # The rules of a place that the conversation has left are no news when it comes back.
        self.beliefs = Beliefs(
            memories=self._learned,
            rules=firm | (before.rules or 0) & ~in_scope,
            last_id=store.value("SELECT coalesce(max(id), 0) FROM memories"),
        )
        """What to add to the session's once it has been told."""

    @property
    def has_news(self) -> bool:
        return bool(self._withdrawn or self._ended or self._replaced or self.renewed or self._new)

    def add_to(self, selection: Selection, elsewhere: dict[int, bool]) -> list[int]:
        """List what there is room for, and name or count the rest. Return those that must come again with their files.

        As in the briefing, a new rule for other files waits for them, and a prohibition comes now as well.
        """
        waiting = bitslices.as_set(memory_id for memory_id, forbids in elsewhere.items() if not forbids)
        new = self._new & ~(selection.withheld | waiting)
        notes = {memory_id: f"(#{memory_id} {reason})" for memory_id, reason in self.renewed.items()}
        notes |= {new_id: f"(#{new_id} replaces {id_list(ids)})" for new_id, ids in self._replaced.items()}
        named = _MAX_NAMED
        while not selection.fits(ending := self._ending(notes, new, named)) and named > 1:
            named //= 2

        def add(memory_id: int, note: list[str]) -> bool:
            if selection.withheld >> memory_id & 1 or selection.characters_left < _SPARED_CHARACTERS:
                return False
            return selection.add(selection.sides(memory_id), _CHARACTERS, leaving=[*note, *ending])

        for memory_id in list(notes)[:_MAX_CHANGED]:
            is_known = self._known.get(memory_id, ENDED) >= 0 and memory_id not in self.renewed
            if selection.fits([notes[memory_id], *ending]) and (is_known or add(memory_id, [notes[memory_id]])):
                selection.write([notes.pop(memory_id)])
        already = len(selection.ids)
        wanted = [memory_id for tier in self._tiers for memory_id in bitslices.highest(new & tier, _MAX_NEW)]
        for memory_id in list(dict.fromkeys(wanted))[:_MAX_NEW]:
            add(memory_id, [_new_note([*selection.ids[already:], memory_id])])
        if added := [memory_id for memory_id in selection.ids[already:] if new >> memory_id & 1]:
            selection.write([_new_note(added)])
        if selection.fits(ending := self._ending(notes, new & ~bitslices.as_set(selection.ids), named)):
            selection.write(ending)
        return [memory_id for memory_id in selection.ids if memory_id in elsewhere]

    def _compare(self, shown: Sequence[int], said: Sequence[int]) -> None:
        # An earlier release kept only the ids.
        ids = list(dict.fromkeys((*self._known, *shown)))
        now = sessions.fingerprints(self._store, ids)
        holding, in_scope = _standing(self._store, self._filter, ids)
        for memory_id in ids:
            then, present = self._known.get(memory_id), now.get(memory_id)
            if present is None:
                present = WITHDRAWN
                if then != WITHDRAWN and not self._went_into_twin(then):
                    self._withdrawn.append(memory_id)
            elif memory_id in holding:
                if then is not None and then >> OWNER_BITS != present >> OWNER_BITS and memory_id not in said:
                    self.renewed[memory_id] = "now holds" if then < 0 else "was reworded; only this wording holds"
            elif memory_id not in in_scope and then == present:
                continue  # It is the conversation that has moved.
            else:
                present = ENDED
                if then is None or then >= 0:
                    self._note_end(memory_id, said)
            if present != then:
                self._learned[memory_id] = present

    def _note_end(self, memory_id: int, said: Sequence[int]) -> None:
        later = [new_id for _, new_id in successors.of(self._store, [memory_id])]
        holding, _ = _standing(self._store, self._filter, later)
        successor = max(holding) if holding else self._next_section(memory_id)
        if not successor:
            self._ended.append(memory_id)
        elif successor not in said:
            self._replaced.setdefault(successor, []).append(memory_id)

    def _next_section(self, memory_id: int) -> int | None:
        """A file's sections have no links. What is new under the same headings has taken the place of the old."""
        bindings = self._filter.bindings(id=memory_id, last_id=self._last_id)
        for new_id, new, old in self._store.rows(_NEW_IN_ITS_FILE, bindings):
            if new == old or _headings(new) == _headings(old) != []:
                return int(new_id)
        return None

    def _went_into_twin(self, fingerprint: int | None) -> bool:
        """Sync deletes one of two memories that say the same, and the statement still holds."""
        if fingerprint is None or fingerprint < 0:
            return False
        twins = self._store.column(_KEPT_TWIN, self._filter.bindings(checksum=fingerprint >> OWNER_BITS))
        self._learned |= sessions.fingerprints(self._store, twins)
        return bool(twins)

    def _from_elsewhere(self, new: int, session_id: str, said: Sequence[int]) -> int:
        new &= ~bitslices.as_set((*self._known, *self._learned, *said))
        own = self._store.column(_SAVED_THERE, (bitslices.highest(new, _MAX_SEEN), session_id)) if new else []
        self._learned |= sessions.fingerprints(self._store, own)
        return new & ~bitslices.as_set(own)

    def _ending(self, unlisted: Iterable[int], new: int, named: int) -> list[str]:
        """The lines that have no text of a memory: all that ended, and the changes that were not listed."""
        replaced = [old_id for new_id in unlisted for old_id in self._replaced.get(new_id, ())]
        changed = [memory_id for memory_id in unlisted if memory_id in self.renewed]
        groups = {
            "withdrawn, and not to be used or repeated": self._withdrawn,
            "no longer in force here": self._ended,
            "replaced, and no longer in force; the recall tool finds what is": replaced,
            "changed; the recall tool finds what holds now": changed,
        }
        lines = [f"({id_list(sorted(ids), named)}: {fate})" for fate, ids in groups.items() if ids]
        return [*lines, f"({new.bit_count()} more new rules left out; the recall tool finds them)"] if new else lines


def seen_in(store: Store, read_filter: ReadFilter, session_id: str, reply: str, listing: str) -> Beliefs:
    """Return what the agent knows from the output of our own tools, however its host has wrapped that.

    A write's `reply` says what became of each id. A `listing` may cut texts or show the past, so it only adds memories.
    """
    known = sessions.load_beliefs(store, session_id).memories
    listed = [_number(part.rpartition("[")[2]) for part in (reply + listing).split("] (")[:-1]]
    written = [_number(part.rpartition(" id=")[2]) for part in reply.split(", confidence=")[:-1]]
    written += [_number(part) for mark in _BEFORE_AN_ENDED_ID for part in reply.split(mark)[1:]]
    ids = [*written, *(memory_id for memory_id in listed if memory_id not in known)][:_MAX_SEEN]
    if not (now := sessions.fingerprints(store, ids)):
        return Beliefs(memories={})
    holding, _ = _standing(store, read_filter, list(now))
    now = {memory_id: value if memory_id in holding else ENDED for memory_id, value in now.items()}
    return Beliefs(memories={memory_id: value for memory_id, value in now.items() if value != known.get(memory_id)})


def _standing(store: Store, read_filter: ReadFilter, ids: list[int]) -> tuple[set[int], set[int]]:
    """Return those that are firm and hold here, and those that are in scope."""
    sql = f"""SELECT m.id, {_FIRM} FROM json_each(:ids) wanted CROSS JOIN memories m ON m.id = wanted.value
        WHERE {IN_SCOPE}"""
    rows = store.rows(sql, read_filter.bindings(ids=ids)) if ids else []
    return {memory_id for memory_id, holds in rows if holds}, {memory_id for memory_id, _ in rows}


def _new_note(ids: Sequence[int]) -> str:
    return f"(new since this conversation began: {id_list(ids)})"


def _headings(section: str) -> list[str]:
    lines = [line for line in section.splitlines() if line.strip()]
    return lines[: next((number for number, line in enumerate(lines) if not line.startswith("#")), len(lines))]


def _number(text: str) -> int:
    """Return the id with which the text starts, or else 0, which no memory has."""
    start = text[:15]
    return int(start.removesuffix(start.lstrip("0123456789")) or 0)

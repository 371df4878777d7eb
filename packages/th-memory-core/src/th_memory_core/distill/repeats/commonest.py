"""The groups that a person or a reflecting model is shown, and what the person may do with one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.distill.repeats import groups, quotes, verdicts, window
from th_memory_core.distill.repeats.groups import Group
from th_memory_core.distill.repeats.window import Clause, Window
from th_memory_core.errors import ChangedError, StoreError
from th_memory_core.progress import track
from th_memory_core.recall.details import Repeat
from th_memory_core.schema import exchange_rows, scopes
from th_memory_core.schema.scopes import ReadFilter, ScopeKey
from th_memory_core.schema.store import Store

# Ten busy projects, each of which takes about a quarter of a second.
_MAX_CLAUSES = 20_000
_MAX_PER_PROJECT = 20
# A group is listed unless this share of its clauses belongs to better ones.
_MAX_OVERLAP = 1 / 3
# The bar rises along the list as it does for the hook, but no higher than this: a person skips an entry with one key.
_PLAIN_FACT = 1.4
_WAIT_S = 1.0


def refresh(store: Store) -> None:
    """Call it before `listed`, outside a transaction. If the store is busy, the latest prompts are left out."""
    with suppress(StoreError), store.busy_timeout(_WAIT_S):
        window.catch_up(store)


def listed(store: Store, read_filter: ReadFilter, limit: int) -> tuple[Repeat, ...]:
    """Return the groups that are most worth a look and not settled, the commonest first, but errands last."""
    found = []
    for seen in track("Looking for repeats", [read_filter] if read_filter.owners else _latest_projects(store)):
        latest = Window(store, seen.projects or ())
        project_id = next(iter(seen.projects or ()), None)
        found += [(group, project_id) for group in _best(store, seen, latest, latest.clauses())]
    found.sort(key=lambda pair: -_worth(pair[0]))
    repeats = (_as_repeat(store, group, project_id) for group, project_id in found[:limit])
    return tuple(sorted(repeats, key=lambda repeat: (_is_errand(repeat.text), -repeat.conversations)))


def among(store: Store, project_id: str | None, prompt_ids: list[int]) -> Iterator[tuple[int, Repeat]]:
    """Yield the groups that some logged prompts belong to, each with the id of one of those and in its words.

    Prompts go only to the reader that the user chose for them, so nothing but the count comes from any other.
    """
    sql = "SELECT id, interaction_id FROM exchanges WHERE interaction_id IN (SELECT value FROM json_each(?))"
    logged = dict(store.rows(sql, (prompt_ids,)))
    seen = _filter_for(store, project_id)
    for group in _best(store, seen, Window(store, seen.projects or ()), window.of_exchanges(store, logged)):
        own = group.replace(typical=group.members[0])
        yield logged[own.typical.exchange_id], _as_repeat(store, own, project_id)


def as_seen(store: Store, revision: str) -> tuple[Repeat, Group]:
    """Return the group that was listed with this revision, unless its wording has changed or was forgotten."""
    for clause in window.by_id(store, [int(revision.partition("-")[0])]):
        project_id = store.value("SELECT project_id FROM clauses WHERE id = ?", (clause.id,))
        project_id = _present_id(store, project_id)
        group = groups.around(Window(store, _filter_for(store, project_id).projects or ()), clause)
        if group and (repeat := _as_repeat(store, group, project_id)).revision == revision:
            return repeat, group
    raise ChangedError("the prompts that said it have changed meanwhile, so nothing was done")


def note_kept(store: Store, group: Group, memory_id: int) -> None:
    """However the user has reworded it, the memory then covers the group, as one that an agent saved would."""
    newest = max(group.members, key=lambda clause: clause.at)
    window.mark(store, [newest], window.KEPT)
    exchange_rows.link_memory(store, newest.exchange_id, memory_id, traced=False)


def _best(store: Store, read_filter: ReadFilter, latest: Window, seeds: Iterable[Clause]) -> Iterator[Group]:
    newest = {clause.text: clause for clause in sorted(seeds, key=lambda clause: clause.at)}
    found = [group for clause in newest.values() if (group := groups.around(latest, clause))]
    taken: set[int] = set()
    count = 0
    for group in sorted(found, key=_worth, reverse=True):
        if group.merit < min(quotes.BARS[min(count, len(quotes.BARS) - 1)], _PLAIN_FACT):
            continue
        ids = {clause.id for clause in group.alike}
        is_new = len(taken & ids) < _MAX_OVERLAP * len(ids)
        taken |= ids
        if is_new:
            taken |= _quoted_along(store, latest, group)
            if not verdicts.is_settled(store, read_filter, group):
                yield group
                if (count := count + 1) == _MAX_PER_PROJECT:
                    return


def _quoted_along(store: Store, latest: Window, group: Group) -> set[int]:
    """Return the clauses of the other groups that its wording takes in."""
    whole = groups.wording(store, group, group.typical)
    beside = [one for one in window.of_exchanges(store, [group.typical.exchange_id]) if one.text in whole]
    return {match.clause.id for one in beside for match in latest.like(one.signature)}


def _is_errand(text: str) -> bool:
    """Requests for help and reports of faults are repeated the most, and are the least worth keeping."""
    return text.lower().startswith(("help ", "fix ", "debug ")) or Rules(text).has("remark", text.lower())


def _worth(group: Group) -> float:
    return group.merit + math.log10(len(group.members))


def _as_repeat(store: Store, group: Group, project_id: str | None) -> Repeat:
    text = groups.wording(store, group, group.typical)
    return Repeat(
        text=text,
        conversations=len(group.members),
        project_id=project_id,
        last_said_at=max(clause.at for clause in group.alike or group.members),
        revision=f"{group.members[0].id}-{sha256(text.encode()).hexdigest()[:16]}",
    )


def _latest_projects(store: Store) -> list[ReadFilter]:
    stored = store.column(
        """SELECT project_id FROM (SELECT project_id, sum(count(*)) OVER (ORDER BY max(at) DESC) AS so_far
        FROM clauses GROUP BY 1) WHERE so_far <= ? ORDER BY so_far""",
        (_MAX_CLAUSES,),
    )
    present = dict.fromkeys(_present_id(store, project_id) for project_id in stored)
    return [_filter_for(store, project_id) for project_id in present]


def _present_id(store: Store, project_id: str | None) -> str | None:
    """A project gets a new id with its first remote."""
    for later in store.column("SELECT project_id FROM former_projects WHERE former_id = ?", (project_id,)):
        if project_id in scopes.own_former_projects(store, later):
            return str(later)
    return project_id


def _filter_for(store: Store, project_id: str | None) -> ReadFilter:
    return scopes.filter_for(store, ScopeKey(project_id=project_id))

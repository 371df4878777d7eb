"""The table `clauses`, which holds each project's latest clauses, and the search for like ones among them."""

from __future__ import annotations

import math

from th_memory_core.distill.repeats.clauses import MIN_LIKENESS, MIN_WORDS, signatures_in, weight_of, words_in
from th_memory_core.history import private_sessions
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.schema.store import Store

# About 650 prompts. With 1,000 or 3,000 as many repeats were found.
_CLAUSES = 2000
# These bound the time: a Thai clause has three times the letters, and a common clause hundreds of matches.
_LETTERS = 30_000
_MAX_MATCHES = 100
# How far back people's prompts are looked for among scripts'.
_MAX_EXCHANGES = 20_000
# A whole window would add a twentieth to the time of `backfill`.
_READ_QUICKLY = 150
# Stands for what a new store has not seen yet, so that its few terms do not all seem common. Not tuned.
_UNSEEN_CLAUSES = 50

_IDS = "(SELECT value FROM json_each(?))"
# The values of `raised`. The hook quotes one clause, and those that always came with it go along. The user keeps one.
ALONG, QUOTED, KEPT = 1, 2, 3


class Clause(Struct):
    id: int
    exchange_id: int
    session_id: str | None
    at: str
    text: str
    signature: str
    raised: int


class Match(Struct):
    clause: Clause
    likeness: float


def catch_up(store: Store, *, quickly: bool = False) -> None:
    """Read the prompts that no hook has, as far back as the window reaches, and drop the clauses beyond it.

    `quickly` reads only enough for the hook to go on with until the next `distill`, and drops nothing.
    """
    with store.reading():
        due = [
            project for project in store.column("SELECT DISTINCT project_id FROM exchanges") if _lags(store, project)
        ]
    while due:
        with store.writing():
            rows = 0
            while due and rows < _CLAUSES:
                rows += read_missed(store, due.pop(), _READ_QUICKLY) if quickly else _fill(store, due.pop())
        if due:
            store.yield_write_lock()


def read_missed(store: Store, project_id: str | None, among: int) -> int:
    """Read those of a project's last few prompts that no hook has, and count the new rows. Needs the write lock."""
    return sum(_read_late(store, exchange_id) for exchange_id, count in _latest(store, project_id, among) if not count)


def read(store: Store, exchange_id: int, prompt: str) -> int:
    """Store a prompt's clauses, in place of any that it had, and return how many rows it has now.

    One that has no clause gets an empty row, so that it is not read again.
    """
    signatures = signatures_in(prompt) or {"": ""}
    store.run("DELETE FROM clauses WHERE exchange_id = ?", (exchange_id,))
    store.db.executemany(
        """INSERT INTO clauses (exchange_id, project_id, at, text, signature)
        SELECT id, project_id, at, ?, ? FROM exchanges WHERE id = ?""",
        [(text, signature, exchange_id) for text, signature in signatures.items()],
    )
    return len(signatures)


def of_exchanges(store: Store, ids: Iterable[int]) -> list[Clause]:
    return _select(store, "exchange_id", ids)


def by_id(store: Store, ids: Iterable[int]) -> list[Clause]:
    return _select(store, "id", ids)


def mark(store: Store, clauses: Iterable[Clause], raised: int) -> None:
    store.run(f"UPDATE clauses SET raised = ? WHERE id IN {_IDS}", (raised, [clause.id for clause in clauses]))


class Window:
    """A project's latest clauses, the newest first, as one text with a line for each: its id and its signature."""

    def __init__(self, store: Store, project_ids: Sequence[str]) -> None:
        """`project_ids` are all that the project has gone by, and none outside any project."""
        self._store, self._loaded = store, dict[int, Clause]()
        self._ids: Sequence[str | None] = project_ids or [None]
        self._newest_first = f"""FROM clauses WHERE ({" OR ".join(["project_id IS ?"] * len(self._ids))})
            AND signature != '' ORDER BY at DESC, id DESC"""
        lines = store.value(
            f"""SELECT group_concat(id || ' ' || signature, char(10))
            FROM (SELECT id, signature {self._newest_first} LIMIT {_CLAUSES})""",
            self._ids,
        )
        self._lines = f"\n{lines}\n" if lines else "\n"
        self._lines = self._lines[: self._lines.rfind("\n", 0, _LETTERS) + 1]
        self._size = self._lines.count("\n") - 1

    def clauses(self) -> list[Clause]:
        return self._load([int(line.partition(" ")[0]) for line in self._lines.split("\n")[1:-1]])

    def quotes_among(self, prompts: int) -> int:
        """Count what the hook has quoted at that many of the latest prompts."""
        count: int = self._store.value(
            f"""SELECT count(*)
            FROM (SELECT DISTINCT exchange_id FROM (SELECT exchange_id {self._newest_first}) LIMIT ?)
            CROSS JOIN clauses USING (exchange_id) WHERE raised = {QUOTED}""",
            (*self._ids, prompts),
        )
        return count

    def like(self, signature: str) -> list[Match]:
        """Return the clauses that share enough of its terms, the newest first."""
        lines, size = self._lines, words_in(signature)
        shared: dict[int, float] = {}
        for letter in signature:
            at, weight = 0, weight_of(letter)
            while (at := lines.find(letter, at + 1)) > 0:
                start = lines.rfind("\n", 0, at) + 1
                shared[start] = shared.get(start, 0) + weight
        least = max(MIN_WORDS, size * MIN_LIKENESS / (2 - MIN_LIKENESS))
        found = {}
        for start in sorted(start for start, words in shared.items() if words >= least)[:_MAX_MATCHES]:
            clause_id, _, other = lines[start : lines.find("\n", start)].partition(" ")
            if (likeness := 2 * shared[start] / (size + words_in(other))) >= MIN_LIKENESS:
                found[int(clause_id)] = likeness
        return [Match(clause=clause, likeness=found[clause.id]) for clause in self._load(list(found))]

    def rarity(self, letter: str, own: int) -> float:
        """From 1 down to 0 for a term that every clause has. The `own` clauses of its group do not make it common."""
        return 1 - math.log(max(self._lines.count(letter) - own, 0) + 2, self._size + _UNSEEN_CLAUSES)

    def _load(self, ids: list[int]) -> list[Clause]:
        if missing := [clause_id for clause_id in ids if clause_id not in self._loaded]:
            self._loaded.update((clause.id, clause) for clause in by_id(self._store, missing))
        return [self._loaded[clause_id] for clause_id in ids]


def _select(store: Store, column: str, ids: Iterable[int]) -> list[Clause]:
    rows = store.rows(
        f"""SELECT c.id, exchange_id, session_id, c.at, text, signature, raised FROM json_each(?)
        CROSS JOIN clauses c ON c.{column} = value CROSS JOIN exchanges e ON e.id = exchange_id WHERE text != ''""",
        (list(ids),),
    )
    return [Clause(**dict(zip(Clause.__annotations__, row, strict=True))) for row in rows]


def _latest(store: Store, project_id: str | None, among: int) -> list[tuple[int, int]]:
    """Return the exchanges that a person began, the latest first, each with its number of rows."""
    return store.rows(
        f"""SELECT id, (SELECT count(*) FROM clauses WHERE exchange_id = e.id)
        FROM (SELECT id, author, headless FROM exchanges WHERE project_id IS ?
            ORDER BY updated_at DESC, id DESC LIMIT ?) e
        WHERE author = 'user' OR author != 'program' AND NOT headless LIMIT {_CLAUSES}""",
        (project_id, among),
    )


def _fill(store: Store, project_id: str | None) -> int:
    """Return how many rows the project then has."""
    kept, rows = [], 0
    for exchange_id, count in _latest(store, project_id, _MAX_EXCHANGES):
        kept.append(exchange_id)
        if (rows := rows + (count or _read_late(store, exchange_id))) >= _CLAUSES:
            break
    store.run(f"DELETE FROM clauses WHERE project_id IS ? AND exchange_id NOT IN {_IDS}", (project_id, kept))
    return rows


def _lags(store: Store, project_id: str | None) -> bool:
    rows = 0
    for _, count in _latest(store, project_id, _MAX_EXCHANGES):
        if not count:
            return True
        if (rows := rows + count) >= _CLAUSES:
            break
    return bool(store.value("SELECT count(*) > ? FROM clauses WHERE project_id IS ?", (rows, project_id)))


def _read_late(store: Store, exchange_id: int) -> int:
    """Only its hook knew whether a prompt had `<private>` text. Later, that is known just of its conversation."""
    ((session_id, prompt),) = store.rows("SELECT session_id, prompt FROM exchanges WHERE id = ?", (exchange_id,))
    return read(store, exchange_id, "" if private_sessions.is_marked(store.path, session_id or "") else prompt)

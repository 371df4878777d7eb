"""Whether a group is settled: a firm memory covers it, or the user has dismissed it."""

from __future__ import annotations

from zlib import crc32

from th_memory_core.distill.repeats import clauses, window
from th_memory_core.retrieval import search
from th_memory_core.schema.scopes import VISIBLE
from th_memory_core.text.stopwords import EVERYDAY_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.distill.repeats.groups import Group
    from th_memory_core.distill.repeats.window import Clause
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_FIRM = f"NOT m.tentative AND m.trusted AND {VISIBLE}"
_SEARCHED = 10
# A line with this share of a group's telling words says the same. Not tuned: an agent that is asked needlessly is
# shown the memory, whereas a group that is wrongly taken for covered is never seen, so it errs towards asking.
_MOST = 2 / 3
# As short as those of `text.fingerprints`, so that a dismissal gives no word back once its prompts are forgotten.
_FINGERPRINTS = 1 << 11
# Above the likeness of a group's clauses, so that a dismissal does not take its neighbours along.
_SAME_GROUP = 0.6


def is_settled(store: Store, read_filter: ReadFilter, group: Group) -> bool:
    return (
        _was_dismissed(store, read_filter, group)
        or _was_saved(store, read_filter, group)
        or _is_known(store, read_filter, group)
    )


def dismiss(store: Store, project_id: str | None, group: Group) -> list[int]:
    """Return the ids for `bring_back`. Each of its wordings is noted, as any of them may come again."""
    wordings = {tuple(sorted(_fingerprints(member.signature))) for member in group.members}
    sql = "INSERT INTO dismissed_repeats (project, fingerprints) VALUES (?, ?) RETURNING id"
    return [store.value(sql, (_checksum(project_id), " ".join(map(str, each)))) for each in wordings]


def bring_back(store: Store, ids: list[int]) -> None:
    store.run("DELETE FROM dismissed_repeats WHERE id IN (SELECT value FROM json_each(?))", (ids,))


def _was_dismissed(store: Store, read_filter: ReadFilter, group: Group) -> bool:
    own = _fingerprints(group.typical.signature)
    dismissed = store.column(
        "SELECT fingerprints FROM dismissed_repeats WHERE project IN (SELECT value FROM json_each(?))",
        ([*map(_checksum, read_filter.projects or [""])],),
    )
    others = (set(map(int, each.split())) for each in dismissed)
    return any(2 * len(own & other) >= _SAME_GROUP * (len(own) + len(other)) for other in others)


def _was_saved(store: Store, read_filter: ReadFilter, group: Group) -> bool:
    """An agent saves in its own words, or in another language, so the turn in which it did must tell."""
    saved = store.rows(
        f"""SELECT exchange_id, concat_ws(' ', m.content, m.cues) FROM exchange_memories
        CROSS JOIN memories m ON m.id = memory_id
        WHERE exchange_id IN (SELECT value FROM json_each(:ids)) AND {_FIRM}""",
        read_filter.bindings(ids=[clause.exchange_id for clause in group.alike]),
    )
    return any(
        _is_about(store, clause, clauses.signature_of(text))
        for exchange_id, text in saved
        for clause in group.alike
        if clause.exchange_id == exchange_id
    )


def _is_about(store: Store, clause: Clause, memory: str) -> bool:
    """Whether a memory that was saved in the clause's turn is about it, and not about the rest of the prompt."""
    if clause.raised == window.KEPT:
        return True
    rest = [other for other in window.of_exchanges(store, [clause.exchange_id]) if other.id != clause.id]
    if clause.raised == window.QUOTED or not rest:
        elsewhere = max((clauses.shared_words(other.signature, memory) for other in rest), default=0)
        if elsewhere < clauses.MIN_WORDS:
            return True
    return clauses.shared_words(clause.signature, memory) >= max(
        clauses.MIN_WORDS, clauses.words_in(clause.signature) / 2
    )


def _is_known(store: Store, read_filter: ReadFilter, group: Group) -> bool:
    ranking = search.rank(store, group.typical.text, read_filter, _SEARCHED, typos=False)
    firm = store.rows(
        f"SELECT id, content, cues FROM memories m WHERE id IN (SELECT value FROM json_each(:ids)) AND {_FIRM}",
        read_filter.bindings(ids=[candidate.id for candidate in ranking.candidates[:_SEARCHED]]),
    )
    everyday = clauses.signature_of(" ".join(EVERYDAY_WORDS) + " me") if firm else ""
    telling = "".join(letter for letter in group.core if letter not in everyday)
    if clauses.words_in(telling) < clauses.MIN_WORDS:
        telling = group.typical.signature
    return any(
        clauses.shared_words(telling, clauses.signature_of(f"{line} {cues or ''}")) >= _MOST * clauses.words_in(telling)
        for _, content, cues in firm
        for line in content.splitlines()
    )


def _fingerprints(signature: str) -> set[int]:
    return {ord(letter) % _FINGERPRINTS for letter in signature}


def _checksum(project_id: str | None) -> int:
    return crc32((project_id or "").encode(errors="replace"))

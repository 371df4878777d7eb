"""Keeping the search index in step with the memories."""

from __future__ import annotations

import zlib

from th_memory_core.domain.record import PINNED_IMPORTANCE
from th_memory_core.retrieval import concepts, facets, glossary, postings
from th_memory_core.schema import exchange_rows, records
from th_memory_core.text import signatures, templates, wording
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.terms import Tokens, length_of, terms_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.store import Store

_RULE_TYPES = ("PROFILE", "PREFERENCE", "CONSTRAINT")
# For this many texts, reading the whole glossary is quicker than fetching what each could mention.
_MANY = 50
# Taking each step for many texts in a row is much quicker. But a Thai text's terms take thirty times its space.
_CUT_AT_ONCE = 500


def add(store: Store, added: Sequence[Record]) -> None:
    """Index memories that are stored but not yet indexed."""
    parts = (added[start : start + _CUT_AT_ONCE] for start in range(0, len(added), _CUT_AT_ONCE))
    whole_glossary = concepts.all_phrases(store) if len(added) >= _MANY else None
    postings.add(store, (entry for part in parts for entry in _enter(store, part, whole_glossary)))


def _enter(store: Store, added: Sequence[Record], phrases: concepts.Phrases | None) -> Iterable[tuple[int, set[str]]]:
    """Store each memory's entry, and return its id with its terms."""
    ids = [record.id for record in added]
    continuing = set(
        store.column(
            """SELECT m.id FROM memories m JOIN memories earlier ON earlier.id = m.id - 1
            WHERE m.id IN (SELECT value FROM json_each(?)) AND m.origin = earlier.origin AND m.owner = earlier.owner""",
            (ids,),
        )
    )
    all_tokens = [Tokens(f"{templates.without_labels(record.content)}\n{record.summary or ''}") for record in added]
    cues = {record.id: Tokens(record.cues) for record in added if record.cues}
    if phrases is None:
        phrases = concepts.phrases_for(store, [*all_tokens, *cues.values()])
    all_terms = [_terms(tokens, phrases) for tokens in all_tokens]
    for record, terms in zip(added, all_terms, strict=True):
        if record.id in cues:
            terms.update([facets.CUE + term for term in _terms(cues[record.id], phrases) - terms])
        terms.update(_facets(record))
        if record.id in continuing:
            terms.add(facets.CONTINUES)
    lengths = [*map(length_of, all_tokens)]
    checksums = [checksum(record.content) for record in added]
    blobs = [signatures.to_blob(signatures.signature(tokens)) for tokens in all_tokens]
    sql = "INSERT INTO search_entries (id, length, checksum, signature) VALUES (?, ?, ?, ?)"
    store.db.executemany(sql, zip(ids, lengths, checksums, blobs, strict=True))
    _count(store, lengths, +1)
    return zip(ids, all_terms, strict=True)


def remove(store: Store, ids: Collection[int]) -> None:
    postings.remove(store, ids)
    sql = "DELETE FROM search_entries WHERE id IN (SELECT value FROM json_each(?)) RETURNING length"
    _count(store, store.column(sql, (list(ids),)), -1)


def refresh(store: Store, old: Record, new: Record) -> None:
    """Follow a change to a stored memory."""
    reworded = (old.content, old.summary) != (new.content, new.summary)
    if reworded:
        store.run("DELETE FROM vectors WHERE memory_id = ?", (new.id,))
    if reworded or old.cues != new.cues or records.scope_of(old) != records.scope_of(new):
        remove(store, [new.id])
        add(store, [new])
    elif changed := _facets(old) ^ _facets(new):
        # Removing it whole would scan the postings, which is too slow for deciding a hundred at once.
        postings.remove(store, [new.id], changed)
        postings.add(store, [(new.id, changed & _facets(new))])


def add_vectors(store: Store, model: str, embedded: Iterable[tuple[bytes, int, str, str | None]]) -> None:
    """Each vector comes with its memory's id, content and summary, and is passed over unless those still hold."""
    store.db.executemany(
        """INSERT OR IGNORE INTO vectors (memory_id, model, vector)
        SELECT id, ?, ? FROM memories WHERE id = ? AND content = ? AND summary IS ?""",
        [(model, *entry) for entry in embedded],
    )


def keep_vectors_of_only(store: Store, model: str | None) -> None:
    store.run("DELETE FROM vectors WHERE model IS NOT ?", (model,))


def rebuild(store: Store, *, glossary_only: bool = False) -> None:
    """Exchanges are indexed without the glossary, and again only when they are next searched."""
    from th_memory_core.progress import Stage  # Hooks seldom get here.

    if not glossary_only:
        exchange_rows.drop_index(store)
    postings.clear(store)
    store.run("DELETE FROM search_entries; DELETE FROM search_state")
    store.run("INSERT INTO search_state (version, memories, length) VALUES (?, 0, 0)", (postings.VERSION,))
    glossary.install(store)
    with Stage("Indexing the memories", store.value("SELECT count(*) FROM memories")) as stage:
        for batch in records.in_batches(store):
            add(store, batch)
            stage.advance(len(batch))


def mark_outdated(store: Store) -> None:
    """Any release then rebuilds the index when it opens the file."""
    store.run("UPDATE search_state SET version = 0 WHERE version")


def checksum(content: str) -> int:
    """Equal for texts with the same canonical form. It narrows a look-up; the texts still have to be compared."""
    return zlib.crc32(canonical_form(content).encode())


def _terms(tokens: Tokens, phrases: concepts.Phrases) -> set[str]:
    terms = terms_of(tokens)
    terms.update([mention.term for mention in concepts.mentions(tokens, phrases)])
    return terms


def _facets(record: Record) -> set[str]:
    day = record.created_at
    found = {facets.owner(records.scope_of(record).owner), facets.kind(record.type)}
    found.update(map(facets.date, (day[:4], day[4:7], day[4:10])))
    if not record.trusted:
        found.add(facets.UNTRUSTED)
    if record.source in ("explicit", "corrected") or record.importance >= 0.7:
        found.add(facets.PROMINENT)
    if record.tentative:
        found.add(facets.TENTATIVE)
    if record.importance >= PINNED_IMPORTANCE:
        found.add(facets.PINNED)
    # FACT is what a memory is when nobody gave its type.
    if record.type in _RULE_TYPES or record.blocks or (record.type == "FACT" and wording.is_order(record.content)):
        found.add(facets.RULE)
        if record.blocks or wording.forbids(record.content) or wording.sets_reply_language(record.content):
            found.add(facets.ESSENTIAL)
    return found


def _count(store: Store, lengths: list[float], sign: int) -> None:
    sql = "UPDATE search_state SET memories = memories + ?, length = length + ?"
    store.run(sql, (sign * len(lengths), sign * sum(lengths)))

"""Finding the stored memories that a statement repeats, changes or contradicts."""

from __future__ import annotations

from itertools import pairwise

from th_memory_core.domain import fields
from th_memory_core.lifecycle import replacements, rows
from th_memory_core.patterns import compiled
from th_memory_core.retrieval import bitslices, indexer, search
from th_memory_core.schema import links, records, scopes
from th_memory_core.schema.scopes import GLOBAL, IN_SCOPE, ReadFilter
from th_memory_core.struct import Struct
from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from th_memory_core.domain.record import Hit, Record
    from th_memory_core.schema.store import Store

_COMPARED = 8
_SECTIONS_COMPARED = 2
_BEFORE_A_PROJECT = ("in", "for", "on", "ใน", "โปรเจค", "โปรเจกต์", "在")


class Comparison(Struct):
    """What a statement is to the memories that are closest to it."""

    repeated: Record | None = None
    ended: Sequence[Record] = ()
    """Those whose value it names as the old one."""
    rivals: Sequence[Record] = ()
    successor: Record | None = None
    """A later switch that names its value as the old one. Old transcripts are read out of their order."""


def compare(
    store: Store, draft: Record, read_filter: ReadFilter, *, is_change: bool = False, ignored: Collection[int] = ()
) -> Comparison:
    """A tentative memory neither ends nor contradicts another, and is itself only ever repeated."""
    same = None if rows.slot_of(draft) or draft.id else _same_text(store, draft, read_filter)
    if same and (draft.tentative or not same.tentative) and not is_change:
        return Comparison(repeated=same)
    near = [old for old in _closest(store, draft, read_filter) if old.id not in ignored]
    verdicts = [(old, verdict(old, draft, is_change=is_change)) for old in near]
    repeats = [old for old, found in verdicts if found == "repeat" and not rows.slot_of(draft)]
    repeats = sorted([same, *repeats] if same else repeats, key=lambda old: old.tentative)
    repeated = next((old for old in repeats if covers(store, old, draft, read_filter)), None)
    if draft.tentative:
        return Comparison(repeated=repeated)
    firm = [(old, found) for old, found in verdicts if not old.tentative]
    # A team's memory follows its file, and an untrusted one is for the user to judge.
    own = [(old, found) for old, found in firm if old.trusted and not old.checkout]
    ended = [old for old, found in own if found == "change"]
    later = (old for old, _ in own if old.updated_at > draft.created_at and not replacements.is_narrower(old, draft))
    return Comparison(
        repeated=repeated,
        ended=ended,
        rivals=[old for old, found in firm if found in ("conflict", "change")],
        successor=next((old for old in later if verdict(draft, old) == "change"), None),
    )


def flag_conflicts(
    store: Store, record: Record, read_filter: ReadFilter, ignored: Collection[int] = ()
) -> tuple[Record, ...]:
    """Link a stored memory to those that it contradicts, and change nothing else."""
    if record.tentative or record.is_followed:
        return ()
    near = (old for old in _closest(store, record, read_filter) if not old.tentative and old.id not in ignored)
    return flag_rivals(store, record, near)


def flag_rivals(store: Store, record: Record, others: Iterable[Record]) -> tuple[Record, ...]:
    rivals = (old for old in others if verdict(old, record) in ("conflict", "change"))
    return tuple(rival for rival in rivals if links.add_conflict(store, record, rival))


def verdict(old: Record, new: Record, *, is_change: bool = False) -> str:
    """Values of one key are left to its timeline."""
    from th_memory_core import conflicts  # 3 ms, which a hook that compares nothing should not pay.

    if rows.slot_of(new) and rows.slot_of(old) == rows.slot_of(new):
        return "distinct"
    if old.learned_by == "file":
        return conflicts.classify_section(old.content, new.content, is_change=is_change)
    is_captured = new.source == "captured"
    if is_captured and old.key and conflicts.restates(new.content, old.content):
        return "repeat"
    text = as_here(new.content, new.project_id) if is_captured and old.scope == GLOBAL else new.content
    return conflicts.classify(old.content, text, is_change=is_change)


def as_here(text: str, project_id: str | None) -> str:
    """Read "in shop" as "in this project", if that is what the project is called."""
    name = (project_id or "").rpartition("/")[2].partition("@")[0].casefold()
    words = text.split(" ")
    for at, (before, word) in enumerate(pairwise(words), 1):
        if before.casefold() in _BEFORE_A_PROJECT and word.rstrip(",.").casefold() == name:
            words[at] = "this project"
    return " ".join(words)


def covers(store: Store, old: Record, draft: Record, read_filter: ReadFilter) -> bool:
    """Whether nothing is lost by reinforcing `old` instead: it is seen wherever and whenever the draft would be."""
    if not old.trusted or records.has_ended(old, draft.valid_from):
        return False
    # A mere proposal brings back no firm memory.
    if draft.tentative and not old.tentative and old.status == "archived" and draft.created_at >= old.updated_at:
        return False
    if not _keeps_spelling(old.content, draft.content) or fields.excess(fields.joined(old, draft, fields.REPEAT)):
        return False
    if old.is_followed:
        return draft.tentative  # What the user states must outlast the file.
    if not _in_same_scope(store, old, draft):
        # What is said of one project's files and commands, or made firm there, must not spread to the others.
        is_local = draft.paths or draft.blocks or (not draft.tentative and (old.tentative or old.paths))
        if old.scope != GLOBAL or is_local or scopes.is_overridden(store, old.id, read_filter):
            return False
    if draft.valid_from == draft.created_at and draft.valid_until is None:
        # An end that was set after the draft was stated stands. Otherwise the draft says that there is none.
        outlasts = old.valid_until is None or draft.created_at < old.updated_at or old.status == "superseded"
        return outlasts and old.valid_from <= max(draft.valid_from, old.created_at)
    return old.valid_from <= draft.valid_from and old.valid_until == draft.valid_until


def project_copies(store: Store, record: Record) -> list[Record]:
    """Return the projects' memories that say what a lasting global one does, and have nothing of their own."""
    if record.scope != GLOBAL or record.status != "active" or record.paths or record.valid_until:
        return []
    found = records.select(
        store,
        """WHERE id IN (SELECT id FROM search_entries WHERE checksum = ?) AND +scope = 'PROJECT' AND +status = 'active'
        AND NOT EXISTS (SELECT 1 FROM links WHERE source_id = m.id OR target_id = m.id)""",
        (indexer.checksum(record.content),),
    )
    return [
        old
        for old in found
        if canonical_form(old.content) == canonical_form(record.content)
        and _keeps_spelling(old.content, record.content)
        and old.trusted
        and old.importance <= record.importance
        and old.valid_from >= record.valid_from
        and not (old.key or old.cues or old.paths or old.blocks or old.valid_until or old.source_file or old.user_id)
    ]


def _in_same_scope(store: Store, old: Record, new: Record) -> bool:
    return records.scope_of(old).owner in scopes.same_scope(store, records.scope_of(new))


def _keeps_spelling(old: str, new: str) -> bool:
    """Letter case matters in a path or a variable, so another spelling is another statement."""
    names = [set(compiled(r"(?a)\w*[_/][\w/]*").findall(text)) for text in (old, new)]
    return {name.lower() for name in names[0] - names[1]}.isdisjoint(name.lower() for name in names[1] - names[0])


def _closest(store: Store, record: Record, read_filter: ReadFilter) -> list[Record]:
    """Return the most similar other memories that hold now, and at some moment at which this one does."""
    lookup = search.look_up(store, templates.without_labels(record.content), typos=False)
    # Sections have many words, and would crowd out the others. A team's memories are single statements.
    in_rule_files = read_filter.replace(
        owners=read_filter.owners and tuple(o for o in read_filter.owners if "CHECKOUT:" not in o)
    )
    sections = bitslices.as_set(records.followed(store, in_rule_files))

    def best(among: int, most: int) -> list[Hit]:
        ranking = search.rank_lookup(store, lookup, read_filter, most, among=among, siblings=True)
        return search.hits(store, search.fuse(ranking.candidates)[:most])

    found = [
        hit.memory
        for hit in (*(best(sections, _SECTIONS_COMPARED) if sections else ()), *best(~sections, 2 * _COMPARED))
        if hit.memory.id != record.id
        and "DERIVED" not in (hit.memory.type, record.type)
        and not records.has_ended(record, hit.memory.valid_from)
        and not records.has_ended(hit.memory, record.valid_from)
    ]
    # Tentative memories must not crowd out the firm ones.
    firm = [old for old in found if not old.tentative][: _COMPARED + _SECTIONS_COMPARED * bool(sections)]
    return firm + [old for old in found if old.tentative]


def _same_text(store: Store, draft: Record, read_filter: ReadFilter) -> Record | None:
    """History included: an old transcript may repeat what has since been replaced, and must not bring it back."""
    found = records.select(
        store,
        f"""WHERE id IN (SELECT id FROM search_entries WHERE checksum = :checksum) AND +{IN_SCOPE}
        ORDER BY tentative, id""",
        read_filter.bindings(checksum=indexer.checksum(draft.content)),
    )
    same = (old for old in found if canonical_form(old.content) == canonical_form(draft.content))
    return next((old for old in same if covers(store, old, draft, read_filter)), None)

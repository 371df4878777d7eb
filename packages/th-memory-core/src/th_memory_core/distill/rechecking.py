"""`distill --recheck`: judging what was captured in the past by today's rules."""

from th_memory_core import conflicts
from th_memory_core.distill import learning, scanning
from th_memory_core.domain import links, records, scopes
from th_memory_core.domain.records import Record
from th_memory_core.domain.results import Result
from th_memory_core.extraction import statements_in
from th_memory_core.lifecycle import promotion, rows, timeline, undoing
from th_memory_core.schema.store import Store
from th_memory_core.text.canonical import canonical_form
from th_memory_core.text.plurals import counted


class Recheck(Result):
    applied: bool
    checked: int
    """The firm memories that were captured by rule and that nobody has reviewed."""
    memories: tuple[Record, ...]
    """Those of them that today's rules would not make firm."""

    def __str__(self) -> str:
        found = f"{len(self.memories)} of {counted(self.checked, 'captured memory', 'captured memories')}"
        if not self.memories:
            return f"{found} would be tentative today"
        heading = f"made {found} tentative" if self.applied else f"{found} would be tentative (dry-run; apply does it)"
        return f"{heading}; confirm or pin those that you mean:\n{scanning.listing(self.memories, stored=True)}"


def recheck(store: Store, *, apply: bool) -> Recheck:
    with store.reading():
        captured = records.select(
            store,
            f"""WHERE NOT reviewed AND source = 'captured' AND NOT tentative AND status != 'superseded'
                AND {scopes.current("m")} ORDER BY id""",
            {"at": store.now()},
        )
        doubtful = [record for record in captured if not _is_firm_today(store, record)]
    if apply:
        with store.writing():
            unchanged = [now for now in records.by_id(store, [old.id for old in doubtful]).values() if not now.reviewed]
            doubtful = [_demote(store, record) for record in unchanged]
    return Recheck(applied=apply, checked=len(captured), memories=tuple(doubtful))


def _is_firm_today(store: Store, record: Record) -> bool:
    # The rules for prompts never judged what was promoted, came from a fix or was worded by a model.
    if promotion.was_repeated(store, record) or record.correction or "learned_by" in (record.metadata or ()):
        return True
    prompts = learning.sources(store, record.id)
    statements = [statement for prompt in prompts for statement in learning.statements_of(prompt)]
    if not prompts:
        # Its prompt is pruned, and with it any "remember that", of which only the importance tells.
        was_requested = record.importance >= learning.REQUESTED_IMPORTANCE
        statements = statements_in(f"Remember: {record.content}" if was_requested else record.content)
    has_replaced = any(
        link.source_id == record.id and link.relation in ("supersedes", "overrides")
        for link in links.touching(store, record.id)
    )
    firm = [one for one in statements if one.firm or (one.firm_if_replacing and has_replaced)]
    return any(_is_same(statement.text, record.content) for statement in firm)


def _is_same(first: str, second: str) -> bool:
    """The rules of another release may have cut the sentence elsewhere."""
    shorter, longer = sorted(map(canonical_form, (first, second)), key=len)
    return shorter in longer or conflicts.resembles(first, second)


def _demote(store: Store, record: Record) -> Record:
    """A tentative memory replaces nothing and conflicts with nothing. Its 90 days start now."""
    undoing.release(store, record.id)
    links.drop_conflicts(store, record.id)
    timeline.end_derived(store, record.id, store.now())
    return rows.update(store, record, tentative=True, updated_at=max(store.now(), record.updated_at))

"""The briefing on request: what a hook would inject if a conversation started here."""

from th_memory_core.context import guide, handoff_notes, injection
from th_memory_core.domain import rendering
from th_memory_core.history import handoffs
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct


class Briefing(Struct):
    text: str
    """Exactly what a hook injects: the memories, if there are any, and the guide."""
    tokens: int

    def __str__(self) -> str:
        return self.text


def briefing(
    store: Store,
    read_filter: ReadFilter,
    project_id: str | None,
    directory: str | None,
    host: str | None,
    *,
    with_handoff: bool,
) -> Briefing:
    root = checkouts.top_of(directory)
    folder = path_patterns.relative(directory, root) if directory and root else None
    note = handoff_notes.latest(store, read_filter, root) if with_handoff else None
    block = guide.for_project(store, project_id)
    occasion = injection.Occasion(
        guide=block,
        may_ask=block == guide.ASKING,
        host=host or "",
        root=root or "",
        folder=folder or "",
        brief=True,
        handoff=tuple(handoffs.briefing_lines(store, note)),
    )
    text = injection.select(store, read_filter, occasion).text
    return Briefing(text=text, tokens=rendering.tokens_in(text))

"""The briefing from a store that awaits its upgrade, which on a full disk may be for long."""

from __future__ import annotations

from contextlib import closing, suppress

from th_memory_core import settings
from th_memory_core.context import places
from th_memory_core.context.reply import Reply
from th_memory_core.domain import rendering
from th_memory_core.errors import StoreError, UpgradeNeededError
from th_memory_core.history.marks import Marks
from th_memory_core.schema import scopes
from th_memory_core.startup.opening import open_to_read
from th_memory_core.startup.read_only import ReadOnlyStore
from th_memory_core.text.cleaning import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.capture.hook_context import HookContext
    from th_memory_core.schema.store import Store

_LINE_CHARACTERS = 500
_MAX_LINES = 200
_LATER_COLUMNS = ("archived_at", "source_file", "checkout")
_PENDING = (
    "th-memory has not finished upgrading its store, so it briefs in short and learns nothing for now. Guards hold. "
    "If this lasts, free some disk space and run `th-memory doctor`."
)


def reply(hook: HookContext, *, afresh: bool, notify: bool) -> Reply:
    """Brief from a store whose upgrade is slow or cannot be done: once a session, or else `afresh`."""
    marks = Marks(hook.store_path, hook.session_id)
    with suppress(StoreError), closing(open_to_read(hook.store_path)) as store:
        is_pending = isinstance(store, ReadOnlyStore) and isinstance(store.cause, UpgradeNeededError)
        if is_pending and ((not marks.of("briefed") and marks.add("briefed")) or afresh):
            return Reply(context=_briefing(store, hook), notice=_PENDING if notify else "")
    return Reply()


def _briefing(store: Store, hook: HookContext) -> str:
    """An old index cannot be searched, so this goes by the rows alone: rules first, then by importance."""
    with store.reading():
        is_first_release = store.schema_version() == 1
    if is_first_release:
        scope, wanted = scopes.ScopeKey(project_id=hook.project_id, session_id=hook.session_id), "true"
    else:
        scope = places.scope_at(store, hook.session_id, hook.root)
        wanted = "NOT tentative AND (blocks IS NOT NULL OR paths IS NULL AND (source_file IS NULL OR checkout NOTNULL))"
    visible = scopes.VISIBLE
    for column in _LATER_COLUMNS if is_first_release else ():
        visible = visible.replace(f"m.{column}", "NULL").replace(f"n.{column}", "NULL")
    sql = f"""SELECT id, type, status, content FROM memories m WHERE trusted AND {wanted} AND {visible}
        ORDER BY type NOT IN ('CONSTRAINT', 'PREFERENCE'), importance DESC, id DESC LIMIT {_MAX_LINES}"""
    with store.reading():
        rows = store.rows(sql, scopes.filter_for(store, scope).bindings())
    lines: list[str] = []
    for memory_id, memory_type, status, content in rows:
        line = f"[{memory_id}] ({memory_type}/{status}) {one_line(content, _LINE_CHARACTERS)}"
        text = rendering.wrap((*lines, line), rendering.OWN_PREAMBLE)
        if len(text) <= settings.briefing_characters() and len(text.encode()) <= settings.MAX_INJECTED_BYTES:
            lines.append(line)
    return rendering.wrap(lines, rendering.OWN_PREAMBLE) if lines else ""

"""From the arguments of `history`, `conversations` and `handoff` to what they read."""

from th_memory_core.calls.store_handle import StoreHandle
from th_memory_core.context import handoff_notes
from th_memory_core.errors import ArgumentError
from th_memory_core.history.handoffs import Handoff
from th_memory_core.recall import past_conversations, transcripts
from th_memory_core.recall.past_conversations import Conversation, Passages
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.schema.scopes import ReadFilter


def history(
    handle: StoreHandle,
    read_filter: ReadFilter,
    *,
    query: str | None,
    around: int | None,
    file: str | None,
    limit: int,
    session_id: str | None,
) -> Passages | Conversation:
    """An agent that opens an exchange often repeats its query, so `around` wins."""
    store = handle.drain_spool()
    if around:
        with store.reading():
            return past_conversations.around(store, around, read_filter)
    if query and not file:
        past_conversations.index(store)
        with store.reading():
            return past_conversations.search(store, query, read_filter, limit, session_id)
    if query or not file:
        raise ArgumentError("give either words to search for or a `file`, or else `around`")
    with store.reading():
        return past_conversations.editing(store, _from_root(handle, file), read_filter, limit, session_id)


def conversations(
    handle: StoreHandle, read_filter: ReadFilter, query: str | None, offset: int, limit: int
) -> transcripts.ConversationPage:
    store = handle.drain_spool()
    if query:
        past_conversations.index(store)
    with store.reading():
        if query:
            return transcripts.matching(store, query, read_filter, offset, limit)
        return transcripts.recent(store, read_filter, offset, limit)


def handoff(handle: StoreHandle, project_id: str | None) -> Handoff | None:
    read_filter = handle.read_filter(project_id)
    directory = handle.directory_of(project_id, read_filter)
    with (store := handle.drain_spool()).reading():
        return handoff_notes.latest(store, read_filter, checkouts.top_of(directory))


def _from_root(handle: StoreHandle, file: str) -> str:
    root = checkouts.top_of(handle.directory)
    return (root and path_patterns.relative(file, root, handle.directory)) or file.replace("\\", "/").rstrip("/")

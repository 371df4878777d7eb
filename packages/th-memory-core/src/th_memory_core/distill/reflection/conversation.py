"""Reflection inside a conversation, where the agent saves its findings with its own tools."""

from itertools import islice

from th_memory_core.distill.reflection import batches
from th_memory_core.history import interactions
from th_memory_core.schema.store import Store
from th_memory_core.text.plurals import counted

# More than a batch can hold. After a backfill there may be fifty times as many, and reading them takes seconds.
_MAX_COUNTED = 2000
# Some hosts fetch every prompt when they start, so only the agent's word moves the reading position.
_WITH_TOOLS = """\
1. Save each finding that you are sure of: remember for preferences, rules and decisions, as one self-contained \
sentence with cues, and with replaces if it ends a known memory; save_lesson for corrections. get_recent_interactions \
shows what surrounded a recent prompt.
2. Call extract_memories with apply true and readThrough {last}, so that these prompts are not offered again.
3. Tell me briefly what you saved, and ask me about the findings that you are unsure of.{more}"""
_NOTHING_UNREAD = """\
Tell me that this project has no unread prompts to distill, and that you can still go through the latest with \
get_recent_interactions."""


def next_request(store: Store, project_id: str | None) -> str:
    prompts = list(islice(batches.unread(store, "project_id IS ?", (project_id,)), _MAX_COUNTED))
    if not prompts:
        return _NOTHING_UNREAD
    batch = batches.split(prompts, lambda prompt: None)[0]
    left = len(prompts) - len(batch.prompts)
    at_least = "at least " if len(prompts) == _MAX_COUNTED else ""
    more = f" Say that this leaves {at_least}{counted(left, 'prompt')} for another round." if left else ""
    how_to_answer = _WITH_TOOLS.format(last=batch.prompts[-1].id, more=more)
    return batches.request(
        batch, batches.known_memories(store, batch), batches.repeat_lines(store, batch), how_to_answer
    )


def mark_read_through(store: Store, project_id: str | None, last_id: int) -> None:
    """An id that is not of an unread prompt in this project moves nothing."""
    up_to_it = "project_id IS ? AND (at, id) <= (SELECT at, id FROM interactions WHERE id = ?)"
    prompts = list(batches.unread(store, up_to_it, (project_id, last_id)))
    if prompts and prompts[-1].id == last_id:
        interactions.note_reflected(store, prompts)

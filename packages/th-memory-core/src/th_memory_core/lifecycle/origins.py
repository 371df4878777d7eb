"""Crediting a save to the conversation in which it was made. Only the host or the hook can show that.

Forgetting a conversation erases what was saved in it, so a guess here would erase a stranger's memory.
"""

from __future__ import annotations

from th_memory_core import times
from th_memory_core.history import interactions, turns
from th_memory_core.lifecycle import rows
from th_memory_core.retrieval import concepts
from th_memory_core.schema import exchange_rows, records, sources
from th_memory_core.text import templates
from th_memory_core.text.terms import Tokens, grams, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from th_memory_core.domain.record import Record
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

# Sharing this many words with the prompt, a memory is taken to come from it, and is forgotten with it.
_TRACED_WORDS = 3
_GRAMS_PER_WORD = 3
# Set by the upgrade to schema 3.
_LAST_GUESSED = "last_guessed_origin"
_SAVED = ("explicit", "corrected")


def credit(store: Store, session_id: str, memory_id: int, *, is_new: bool) -> None:
    """The session's agent has just saved or repeated this memory. Needs the write lock."""
    turn, record = turns.latest(store, session_id), records.by_id(store, [memory_id]).get(memory_id)
    # A reply about an older memory is from another store, or was only quoted.
    if not record or (turn and record.updated_at < turn.prompted_at):
        return
    if is_new and record.origin is None:
        rows.update(store, record, origin=session_id)
    if prompt := turn and turns.prompt_of(store, turn):
        interactions.note_agent_saved(store, prompt.id)
        exchange_rows.link_memory(store, prompt.id, memory_id, traced=False)
        if _shared_words(store, templates.without_labels(record.content), prompt.content) >= _TRACED_WORDS:
            sources.add(store, memory_id, prompt.id)


def note_agents_save(store: Store, project_id: str | None) -> None:
    """Some agent has saved something here. If only one is at work, the rules propose nothing from its turn."""
    at_work = [turn for turn in turns.recent(store, project_id) if turn.is_open]
    if len(at_work) == 1 and (prompt := turns.prompt_of(store, at_work[0])):
        interactions.note_agent_saved(store, prompt.id)


def guessed(store: Store, memories: Iterable[Record], logged: Iterable[Interaction]) -> set[int]:
    """Return those that an earlier release credited to a conversation, though nothing in its log bears that out."""
    last_id = int(store.option(_LAST_GUESSED) or 0)
    saved = {one.id for one in memories if one.id <= last_id and one.source in _SAVED and not one.session_id}
    return saved - {record.id for record in sources.said_in(store, [found.id for found in logged])}


def saved_in_turn(store: Store, prompt: Interaction) -> list[Record]:
    """Return what was read from the prompt, and what its conversation saved while the agent may have worked on it."""
    until = times.stamp(times.epoch_s(prompt.at) + turns.TURN_S)
    clauses = "WHERE origin = ? AND source != 'captured' AND created_at BETWEEN ? AND ?"
    return sources.said_in(store, [prompt.id]) + records.select(store, clauses, (prompt.session_id, prompt.at, until))


def _shared_words(store: Store, first: str, second: str) -> float:
    """Thai and Chinese are compared by their letters, or with another script by the glossary."""
    both = Tokens(first), Tokens(second)
    spaced = len(set.intersection(*({*map(stem, tokens.words)} for tokens in both)))
    pieces = [
        {gram for run in tokens.thai for gram in grams(toneless(run), 3)}
        | {gram for run in tokens.ideographic for gram in grams(run, 2)}
        for tokens in both
    ]
    if all(pieces) or not any(pieces):
        return spaced + len(pieces[0] & pieces[1]) / _GRAMS_PER_WORD
    phrases = concepts.phrases_for(store, both)
    meant = ({found.term for found in concepts.mentions(tokens, phrases) if not found.is_example} for tokens in both)
    return spaced + len(set.intersection(*meant))

"""Nothing more is kept of a turn in which something was forgotten: the agent's calls and its answer would repeat it.

While the turn lasts, hooks treat it like one with `<private>` text. `is_sealed` tells `backfill` the same later.
"""

from __future__ import annotations

from th_memory_core.history import interactions, sessions, turns
from th_memory_core.schema import exchange_rows, suppressions, vacuum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

_IDS = "(SELECT value FROM json_each(?1))"


def seal(store: Store, session_id: str, prompt: Interaction | None) -> None:
    """`prompt` began the turn, if the log has it."""
    sessions.seal_turn(store, session_id)
    if prompt:
        suppressions.mark(store, "turn", _name(prompt))


def erase_request(store: Store, session_id: str, prompt: Interaction | None) -> None:
    """This turn asked for the forget, in whatever words."""
    seal(store, session_id, prompt)
    if prompt:
        note_erased(store, prompt)
        delete(store, [prompt.id])
        vacuum.mark_pending(store)


def delete(store: Store, ids: list[int]) -> list[int]:
    """Delete interactions and exchanges. A prompt and its exchange go together. Return the exchanges' ids."""
    turns_ = store.rows(
        f"""SELECT id, interaction_id, session_id,
            id = (SELECT id FROM exchanges WHERE session_id = e.session_id ORDER BY at DESC, id DESC)
        FROM exchanges e WHERE id IN {_IDS} OR interaction_id IN {_IDS}""",
        (ids,),
    )
    # An answer that is still to come would be taken for that of the turn before.
    sessions.seal_if_known(store, [session_id for _, _, session_id, is_last in turns_ if is_last])
    interactions.delete(store, [*ids, *(prompt_id for _, prompt_id, _, _ in turns_ if prompt_id)])
    exchange_rows.delete(store, deleted := [row[0] for row in turns_])
    return deleted


def note_forget_call(store: Store, session_id: str) -> bool:
    """A hook saw the session's agent call `forget`. Return whether that erased a prompt which the call had missed."""
    turn = turns.latest(store, session_id)
    if not (turn and suppressions.any_between(store, turn.prompted_at, store.now())):
        return False
    erase_request(store, session_id, prompt := turns.prompt_of(store, turn))
    return prompt is not None


def note_erased(store: Store, interaction: Interaction) -> None:
    suppressions.mark(store, "interaction", _name(interaction))


def was_erased(store: Store, interaction: Interaction) -> bool:
    """Whether it was forgotten by itself, or with its conversation or its project."""
    names = {"interaction": _name(interaction), "conversation": interaction.session_id}
    names["project"] = interaction.project_id
    return any(name and suppressions.is_marked(store, kind, name, interaction.at) for kind, name in names.items())


def is_sealed(store: Store, prompt: Interaction) -> bool:
    """Whether something was forgotten in the past turn that this `sanitized` prompt began."""
    return suppressions.is_marked(store, "turn", _name(prompt), prompt.at)


def _name(interaction: Interaction) -> str:
    """The same in a backup and in a transcript, unlike its id or its time."""
    return " ".join([interaction.session_id or "", *interaction.content.split()])

"""Finding the fixes in past sessions, whose tool calls never enter the log."""

from __future__ import annotations

from collections import defaultdict

from th_memory_core.distill.fixes import lessons
from th_memory_core.history import interactions
from th_memory_core.history.interactions import Interaction
from th_memory_core.redaction import has_private
from th_memory_core.text.causes import cause_of


class Replay:
    """Takes each session's events in their order, and holds of them only what the hook would."""

    def __init__(self) -> None:
        self.lessons: list[lessons.Lesson] = []
        self._open: defaultdict[str | None, list[lessons.Failure]] = defaultdict(list)
        self._private_turns: set[str | None] = set()

    def prompt(self, session_id: str, text: str) -> None:
        if has_private(text):
            self._private_turns.add(session_id)
        else:
            self._private_turns.discard(session_id)

    def call(self, call: Interaction, error: str | None, *, edits: bool) -> None:
        """`call` is not yet masked. Masking all of them would take far longer than reading them."""
        session_id, is_private = call.session_id, call.session_id in self._private_turns
        if has_private(call.command or ""):
            return
        if error is None:
            if self._open[session_id] and (success := interactions.sanitized(call)):
                learned, self._open[session_id] = lessons.review(self._open[session_id], success, edits=edits)
                self.lessons += [] if is_private else learned
        elif call.command and not is_private and (cause := cause_of(interactions.public_part(error))):
            failure = lessons.Failure(call=interactions.sanitized(call) or call, cause=cause)
            self._open[session_id] = [*self._open[session_id], failure][-lessons.MAX_OPEN :]

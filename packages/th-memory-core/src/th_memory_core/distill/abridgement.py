"""Cutting a prompt that is too long for the log. People paste a log first and say what they want after it."""

from __future__ import annotations

from th_memory_core.distill.extraction import own_prose
from th_memory_core.history import interactions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction

_LIMIT = interactions.MAX_CHARACTERS["prompt"]
_OWN_WORDS = 1000
# The cut may fall inside a fenced block.
_GAPS = ("\n[…]\n", "\n[…]\n```\n")


def abridged(prompt: Interaction) -> Interaction:
    """Shorten the paste rather than lose the user's few words after it. Any other prompt is left to be cut."""
    # Only so much is masked, and the end of that may be half of a secret.
    if not _LIMIT < len(prompt.content) <= _LIMIT + interactions.MASKED_BEYOND_CUT:
        return prompt
    text = interactions.masked_part(prompt)
    head = text[: _LIMIT - _OWN_WORDS - len(_GAPS[-1])].rpartition("\n")[0]
    own, opening = own_prose(text), own_prose(head)
    rest = own.removeprefix(opening).strip("\n")
    if len(rest) > _OWN_WORDS or own == own_prose(text[:_LIMIT]):
        return prompt
    shortened = (f"{head}{gap}{rest}" for gap in _GAPS)
    return next((prompt.replace(content=content) for content in shortened if own_prose(content) == own), prompt)

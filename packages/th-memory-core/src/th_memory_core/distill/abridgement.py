"""Cutting a prompt that is too long for the log. People paste a log first and say what they want after it."""

from __future__ import annotations

from th_memory_core.distill.extraction import own_prose
from th_memory_core.history import interactions
from th_memory_core.patterns import compiled
from th_memory_core.text.cleaning import cut, sanitize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.history.interactions import Interaction

_LIMIT = interactions.MAX_CHARACTERS["prompt"]
_OWN_WORDS = 1000
_ERRORS = 1000
_ERROR_LINE = 200
_CHARACTERS_READ = 200_000
_TROUBLE = r"error|exception|fatal|panic|failed|错误|失败|异常"
# The cut may fall inside a fenced block.
_GAPS = ("\n[…]\n", "\n[…]\n```\n")


def abridged(prompt: Interaction) -> Interaction:
    """Shorten the paste rather than lose its errors, or the user's few words after it."""
    if len(prompt.content) <= _LIMIT:
        return prompt
    text = interactions.masked_part(prompt)
    if len(text) <= _LIMIT:
        return prompt
    head = text[: _LIMIT - _OWN_WORDS - _ERRORS - 30].rpartition("\n")[0]
    # Only so much is masked, and the end of that may be half of a secret.
    is_whole = len(prompt.content) <= _LIMIT + interactions.MASKED_BEYOND_CUT
    own = own_prose(text if is_whole else text[:_LIMIT])
    rest = own.removeprefix(own_prose(head)).strip("\n")
    errors = _errors_in(interactions.public_part(prompt.content)[len(head) : _CHARACTERS_READ])
    if len(rest) <= _OWN_WORDS and (errors or own != own_prose(text[:_LIMIT])):
        for gap in _GAPS:
            if own_prose(content := f"{head}{gap}{errors}{rest}") == own:
                return prompt.replace(content=content)
    # It is masked already, unless a private gap in it is still to be noticed.
    return prompt if "<" in prompt.content else prompt.replace(content=cut(text, _LIMIT))


def _errors_in(paste: str) -> str:
    """Return its first few different errors, indented so that they are not taken for the user's words."""
    lines: dict[str, str] = {}
    lower, room, end = paste.lower(), _ERRORS, paste.find("\n")
    while len(lower) == len(paste) and end >= 0 and (found := compiled(_TROUBLE).search(lower, end)):
        start, end = paste.rfind("\n", 0, found.start()) + 1, paste.find("\n", found.end())
        line = paste[start : max(end, 0)].strip()
        kind = compiled(r"[\d\W]+").sub("", line[:_ERROR_LINE])
        if line and kind not in lines and not line.startswith("at "):
            shown = f"    {cut(sanitize(line[: interactions.MASKED_BEYOND_CUT]), _ERROR_LINE)}\n"
            if (room := room - len(shown)) < 0:
                break
            lines[kind] = shown
    return "".join(lines.values())

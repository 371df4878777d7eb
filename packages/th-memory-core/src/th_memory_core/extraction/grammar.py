"""What a language file declares, and how its patterns are matched."""

from __future__ import annotations

import re
from functools import cache

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Grammar(Struct):
    """One language's patterns: lower-case regular expressions, whose alternatives are separated by `|` or a new line.

    They see one clause at a time, without its filler, and with the inside of quotes and inline code blanked out.
    """

    spaced: bool
    """Whether patterns match whole words only."""

    boundary: str
    """What separates clauses, besides punctuation."""
    filler: str
    """An opening word that carries nothing."""
    closing: str
    """A polite ending that carries nothing."""
    new_topic: str
    """Filler that cuts a clause off from the one before."""
    frame: str
    """A condition or setting, which is incomplete without the next clause."""
    sequel: str
    """A sentence that completes the one before it."""
    pointer: str
    """A clause whose subject matter is in the one before it."""

    request: str
    """A lead-in that asks for what follows to be remembered."""
    afterthought: str
    """A request to remember what was just said."""
    henceforth: str
    """An adverbial that makes any clause last."""
    firm: str
    """A statement that lasts wherever it stands."""
    weak: str
    """A statement that lasts, unless it is a detail of the task at hand."""
    aside: str
    """A lead-in that offers background or a correction, and counts as a weak cue."""

    question: str
    rhetorical: str
    """A request or a rule in the form of a question."""
    unowned: str
    """Marks the rest of the sentence as supposed, or as somebody else's words."""
    pasted: str
    """Marks what follows a colon as material to work on."""
    temporary: str
    symptom: str
    """A report of how something behaves, which "always" and "never" do not turn into a rule."""
    particular: str
    """A reference to something that only this conversation can identify."""
    order: str
    """A command, whether for once or for good."""
    errand: str
    """A command that is plainly for once."""

    personal: str
    shared: str
    """Ties a statement to the code base or the team."""
    types: dict[str, str]
    """Evidence for each type of memory."""


def matches(patterns: str, text: str, *, spaced: bool) -> Iterator[re.Match[str]]:
    """Yield the matches of each alternative in turn.

    Compiling a whole language would take the hook several times its budget, so an alternative is compiled only once
    the text is known to hold its longest literal part.
    """
    for literal, alternative in _alternatives(patterns):
        if literal in text:
            yield from _compiled(alternative, spaced).finditer(text)


@cache
def _compiled(alternative: str, spaced: bool) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9_])(?:{alternative})(?![a-z0-9_])" if spaced else alternative)


@cache
def _alternatives(patterns: str) -> list[tuple[str, str]]:
    found = []
    for line in filter(None, map(str.strip, patterns.splitlines())):
        start = 0
        for outline in _outline(line).split("|"):
            found.append((max(outline.split("\0"), key=len), line[start : start + len(outline)]))
            start += len(outline) + 1
    return found


def _outline(pattern: str) -> str:
    """Replace with NUL all but the top-level bars and the letters that a match must contain."""
    outline: list[str] = []
    depth, escaped = 0, False
    for letter in pattern:
        if not escaped:
            if letter in "?*{" and outline:
                outline[-1] = "\0"
            depth += (letter in "([{") - (letter in ")]}")
        outline.append("\0" if escaped or depth or letter in "\\)]}?*+.^$" else letter)
        escaped = letter == "\\" and not escaped
    return "".join(outline)

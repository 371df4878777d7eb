"""What a language file declares, and how its patterns are matched."""

from __future__ import annotations

import re
from functools import cache

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Whatever in a pattern is not literal text. A closing bracket takes its quantifier along.
_SYNTAX = r"(\\.|\[[^]]*]|\)?(?:[?*+]|\{[0-9,]+})|[().^$])"


class Grammar(Struct):
    """One language's patterns: lower-case regular expressions, whose alternatives are separated by `|` or a new line.

    They see one clause at a time, without its filler, and with the inside of quotes and inline code blanked out.
    A new line stands for `|` inside a group too. None may hold a literal bar or round bracket, or an empty alternative.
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
    setting: str
    """Sets a plain description in the code base, and counts as a weak cue."""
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

    Compiling a whole language would take the hook many times its budget, so an alternative is compiled only once the
    text is known to hold the words that it needs.
    """
    for alternative in _alternatives(patterns):
        if _could_match(alternative, text):
            yield from _compiled(alternative, spaced).finditer(text)


@cache
def _compiled(alternative: str, spaced: bool) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9_])(?:{alternative})(?![a-z0-9_])" if spaced else alternative)


def _could_match(alternative: str, text: str) -> bool:
    literals, groups = _needs(alternative)
    return all(map(text.__contains__, literals)) and all(
        any(_could_match(each, text) for each in _alternatives(group)) for group in groups
    )


@cache
def _alternatives(patterns: str) -> list[str]:
    found, pending = [], ""
    for line in patterns.splitlines():
        for piece in (line.strip() if "\n" in patterns else line).split("|"):
            pending += piece
            if pending.count("(") > pending.count(")"):
                pending += "|"
            elif pending:
                found.append(pending)
                pending = ""
    return found


@cache
def _needs(alternative: str) -> tuple[list[str], list[str]]:
    """Return the literal text and the `(?:...)` groups that every match must contain."""
    literals, groups, depth, group = [], [], 0, ""
    parts = [*re.split(_SYNTAX, alternative), ""]
    for literal, syntax in zip(parts[::2], parts[1::2], strict=True):
        optional = syntax.endswith(("?", "*")) or "{0" in syntax
        if depth:
            group += literal + syntax
        else:
            literals.append(literal[:-1] if syntax[:1] in ("?", "*", "{") else literal)
            group = syntax
        depth += syntax.startswith("(") - syntax.startswith(")")
        if not depth and group.startswith("(?:") and not optional:
            groups.append(group[3 : group.rindex(")")])
    return literals, groups

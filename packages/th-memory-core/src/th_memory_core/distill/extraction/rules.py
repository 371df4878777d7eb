"""What a rule is. Each rule detects one of these signs:

Cues       request, backward (a request that points at earlier words), reminder (often a figure of speech), henceforth,
           standing (a statement that lasts), habit, hint (may last), heading (announces rules), forget
Content    order, ban, practice (how work is done), change, ending (a change that names only what is over), contrast
Structure  boundary, filler, joint ("and"), aside ("by the way"), closing, frame (needs the next clause), sequel
Vetoes     question, rhetorical, unowned, once (limited to the task at hand), temporary, pointer, vacuous (says nothing,
           whatever stands beside it), dangling (an occasion, with no statement), interface, remark, task
Material   program (no person wrote this), handover (pasted text follows), preamble (the same, unless a list does)
Reach      personal, local, shared, place (a path that follows limits the rule), and the types of memory
The check  signal, plea (a signal even in a question), trace (counts only with another), news (only beside a memory)
"""

from __future__ import annotations

from th_memory_core.patterns import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_IN_WORDS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")


class Rule:
    """Matches a lower-case clause that holds one of `keywords`, which are plain text and separated by bars.

    A keyword is tied to the start of the clause by `^` and to its end by `$`. `pattern` must then be found too, where
    `§` stands for the keyword. It is compiled only after a keyword was found, so most prompts compile next to nothing.
    """

    def __init__(self, sign: str, name: str, example: str, keywords: str, pattern: str = "") -> None:
        self.sign, self.name, self.example, self.keywords, self.pattern = sign, name, example, keywords, pattern
        self._spelt: list[tuple[str, str]] = []

    def keywords_in(self, text: str) -> list[str]:
        if not self._spelt:
            spelt = self.keywords.split("|")
            if "n't" in self.keywords:
                spelt += [keyword.replace("n't", "nt") for keyword in spelt if "n't" in keyword]
            self._spelt = [(keyword, keyword.strip("^$")) for keyword in spelt]
        return [keyword for keyword, words in self._spelt if words in text and any(_places(words, text))]

    def spans(self, keyword: str, clause: str) -> list[tuple[int, int]]:
        if (words := keyword.strip("^$")) not in clause:
            return []
        return [
            (start, end)
            for start, end in _places(words, clause)
            if not (keyword[0] == "^" and start > 0)
            and not (keyword[-1] == "$" and end < len(clause))
            and (not self.pattern or compiled(self.pattern).search(f"{clause[:start]}§{clause[end:]}"))
        ]


def _places(words: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield where the words stand, unless as part of a longer English word."""
    start = -1
    while (start := text.find(words, start + 1)) >= 0:
        end = start + len(words)
        if not _is_one_word(text[start - 1 : start], words[0]) and not _is_one_word(words[-1], text[end : end + 1]):
            yield start, end


def _is_one_word(left: str, right: str) -> bool:
    return left in _IN_WORDS and right in _IN_WORDS

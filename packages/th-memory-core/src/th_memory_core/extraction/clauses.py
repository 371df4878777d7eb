"""Cutting a line into sentences and clauses, in whichever languages it mixes."""

from __future__ import annotations

import re

from th_memory_core.extraction.grammar import Grammar, matches
from th_memory_core.extraction.prose import masked
from th_memory_core.struct import Struct

_SENTENCE_END = r"(?<!e\.g)(?<!i\.e)(?<! vs)(?<! )[.!?]{1,9}(?: |$)|[。！？]| \?(?: |$)"
_PUNCTUATION = r"[,;:](?: |$)| (?:--?|–) |[—，；：]"
PADDING = " ,;:.!?-–—，；：。！？"


class Languages:
    """The grammars of the scripts that occur in a text, consulted as one."""

    def __init__(self, text: str) -> None:
        from th_memory_core.extraction.english import ENGLISH

        self.grammars: list[Grammar] = [ENGLISH]
        self._spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
        if text.isascii():
            return
        if any("ก" <= letter <= "ฮ" for letter in text):
            from th_memory_core.extraction.thai import THAI

            self.grammars.append(THAI)
        if any("\u4e00" <= letter <= "\u9fff" for letter in text):
            from th_memory_core.extraction.chinese import CHINESE

            self.grammars.append(CHINESE)

    def has(self, kind: str, text: str) -> bool:
        """Say whether the text matches the field of `Grammar` that is named `kind`."""
        return bool(self.spans(kind, text))

    def spans(self, kind: str, text: str) -> list[tuple[int, int]]:
        if (kind, text) not in self._spans:
            found = (matches(getattr(each, kind), text, spaced=each.spaced) for each in self.grammars)
            self._spans[kind, text] = [match.span() for some in found for match in some]
        return self._spans[kind, text]

    def after(self, kind: str, text: str) -> str:
        """Return the text without the longest match at its start."""
        length = max((end for start, end in self.spans(kind, text) if start == 0), default=0)
        return text[length:].lstrip(PADDING) if length else text

    def before(self, kind: str, text: str) -> str:
        """Return the text without the longest match at its end."""
        length = min((start for start, end in self.spans(kind, text) if end == len(text)), default=len(text))
        return text[:length].rstrip(PADDING)


class Clause(Struct):
    words: str
    """Masked, and without filler or lead-in. Empty if the clause held nothing else."""
    start: int
    end: int
    """Where `words` lies in the line."""
    sentence: int
    joint: str
    """What separates it from the clause before."""
    new_topic: bool
    lead_in: str
    """The kind of lead-in that it had: "request", "aside" or none."""
    asks: bool


def clauses_of(line: str, languages: Languages) -> list[Clause]:
    text = masked(line)
    ends = [match.end() for match in re.finditer(_SENTENCE_END, text)]
    clauses: list[Clause] = []
    for number, (start, end) in enumerate(zip([0, *ends], [*ends, len(text)], strict=True)):
        sentence = text[start:end].rstrip()
        found = [
            _clause(piece, start + at, number, joint, languages) for at, piece, joint in _pieces(sentence, languages)
        ]
        if languages.has("rhetorical", sentence):
            found = [clause.replace(asks=False) for clause in found]
        elif sentence.endswith(("?", "？")):
            # Without a question word of its own, the question mark hangs over the whole sentence.
            first = next((at for at, clause in enumerate(found) if clause.asks), 0)
            found[first:] = [clause.replace(asks=True) for clause in found[first:]]
        clauses += found
    return clauses


def _pieces(sentence: str, languages: Languages) -> list[tuple[int, str, str]]:
    cuts = [match.span() for match in re.finditer(_PUNCTUATION, sentence)]
    for grammar in languages.grammars:
        cuts += [match.span() for match in matches(grammar.boundary, sentence, spaced=False)]
    pieces, at, joint = [], 0, ""
    for start, end in [*sorted(cuts), (len(sentence), len(sentence))]:
        if sentence[at:start].strip(PADDING):
            pieces.append((at, sentence[at:start], joint))
            joint = ""
        joint += sentence[start:end].strip()
        at = max(at, end)
    return pieces


def _clause(piece: str, start: int, sentence: int, joint: str, languages: Languages) -> Clause:
    piece = piece.rstrip(PADDING)
    words, lead_in = piece.lstrip(), ""
    new_topic = languages.has("new_topic", words)
    # Lead-ins and fillers pile up in any order ("oh and also please remember that"), but not without end.
    for _ in range(6):
        for kind in ("request", "aside", "filler"):
            if (rest := languages.after(kind, words)) != words:
                words = rest
                if kind != "filler" and lead_in != "request":
                    lead_in = kind
                break
        else:
            break
    end = start + len(piece)
    return Clause(
        words=words,
        start=end - len(words),
        end=end,
        sentence=sentence,
        joint=joint,
        new_topic=new_topic,
        lead_in=lead_in,
        asks=languages.has("question", words),
    )

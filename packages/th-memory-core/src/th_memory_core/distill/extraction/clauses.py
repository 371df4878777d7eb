"""Cutting the user's prose into sentences and clauses, in whichever languages it mixes."""

from __future__ import annotations

from th_memory_core.distill.extraction.prose import COLONS
from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct
from th_memory_core.text.quotes import blank_quotes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.distill.extraction.matcher import Rules

_SENTENCE_END = r"(?<!e\.g)(?<!i\.e)(?<! vs)(?<!\.[ก-ฮ])[.!?]+(?: |$)|[。！？]+| \d[.)、](?=[^ -~])"
_PUNCTUATION = r"[,;:](?: |$)| (?:--?|–) |[—，；：]|(?<=[^ -~])[,;:]"
_PADDING = " ,;:.!?-–—，；：。！？"
_LEAD_INS = ("request", "backward", "reminder", "aside", "joint", "filler")
# Nobody types a paragraph of this many clauses.
_MAX_CLAUSES = 60


class Clause(Struct):
    words: str
    """With quotes blanked, and without filler, lead-in or polite ending. Empty if the clause held nothing else."""
    start: int
    """Where `words` starts in the line."""
    sentence: int
    lead_ins: frozenset[str]
    """The signs that were taken off its start."""
    asks: bool


def clauses_of(line: str, rules: Rules) -> list[Clause]:
    text = blank_quotes(line)
    ends = [match.span() for match in compiled(_SENTENCE_END).finditer(text)]
    clauses: list[Clause] = []
    start = 0
    for number, (end, following) in enumerate([*ends, (len(text), 0)][:_MAX_CLAUSES]):
        sentence = text[start:end]
        found = [_clause(text, start + at, piece, number, rules) for at, piece in _pieces(sentence, rules)]
        if rules.has("rhetorical", sentence):
            found = [clause.replace(asks=False) for clause in found]
        elif "?" in text[end:following] or "？" in text[end:following]:
            # Without a question word of its own, the question mark hangs over the whole sentence.
            first = next((at for at, clause in enumerate(found) if clause.asks), 0)
            found[first:] = [clause.replace(asks=True) for clause in found[first:]]
        clauses += found
        start = following
    return clauses[:_MAX_CLAUSES]


def _pieces(sentence: str, rules: Rules) -> list[tuple[int, str]]:
    cuts = [match.span() for match in compiled(_PUNCTUATION).finditer(sentence)]
    cuts += [(start, start) for start, _ in rules.spans("boundary", sentence)]
    pieces, at = [], 0
    for start, end in [*sorted(cuts), (len(sentence), len(sentence))]:
        if sentence[at:start].strip(_PADDING):
            pieces.append((at, sentence[at:start].rstrip(_PADDING)))
        at = max(at, end)
    return pieces[:_MAX_CLAUSES]


def _clause(text: str, start: int, piece: str, sentence: int, rules: Rules) -> Clause:
    words, lead_ins = piece.lstrip(), set()
    # Lead-ins pile up in any order, as in "oh and also please remember that", but not without end.
    for _ in range(8):
        if not (openings := [(end, sign) for sign in _LEAD_INS for at, end in rules.spans(sign, words) if at == 0]):
            break
        length, sign = max(openings, key=lambda opening: (opening[1] == "backward", opening[0]))
        words = words[length:].lstrip(_PADDING)
        lead_ins.add(sign)
    if "backward" in lead_ins or ("request" in lead_ins and rules.has("vacuous", words)):
        words, lead_ins = "", lead_ins | {"request", "backward"}
    start += len(piece) - len(words)
    if not words and text[start : start + 1] in COLONS:
        lead_ins.discard("backward")
        if piece.endswith("remember"):
            lead_ins.add("request")  # "Remember: ..." is meant literally, where "Remember, ..." seldom is.
    asks = rules.has("question", words)
    for _ in range(3):
        words = words[: min((at for at, _ in rules.spans("closing", words)), default=len(words))].rstrip(_PADDING)
    return Clause(words=words, start=start, sentence=sentence, lead_ins=frozenset(lead_ins), asks=asks)

"""The user's own words: told from the code, logs and quotations around them, and cut into sentences and clauses."""

from __future__ import annotations

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.patterns import compiled
from th_memory_core.struct import Struct

# Enough to reach the words that follow a long log.
_MAX_PROMPT_LENGTH = 20_000
# Nobody types a longer line, and matching one takes time that grows with its square.
_MAX_LINE_LENGTH = 2000
_BULLET = r"\s*(?:[-*•]\s+|\d{1,2}(?:[.)](?!\d)|、)\s*)"
_TAG = r"<([A-Za-z][\w-]*)(?:\s[^<>]{0,300})?>"
_CODE_STARTS = (*">#+|{}[<\t", "$ ", "//", "/*", "-- ", "@@", "  at ", "    ", "Traceback")
_DOCUMENT_STARTS = ("# ", "## ", "### ", "#### ", "---", "===", "**", "⏺", "●")
_LOG_LINE = (
    r"\d[\d/-]{7,9}[ T]\d\d:|\d\d:\d\d:\d\d|(?:npm )?(?:ERR|WARN|INFO|DEBUG|FATAL|FAIL|PANIC|E  )"
    r"|(?i:[\w.]*(?:error|warning|exception)|fatal|hint|remote|panic|help)(?:\[\w+\])?:|[!-~]+:\d+[: ]"
)
COLONS = (":", "：")
# A hook asks for the lines of its prompt up to four times.
_last_read: tuple[str, list[tuple[str, bool]]] = ("", [])


_SENTENCE_END = r"(?<!e\.g)(?<!i\.e)(?<! vs)(?<!\.[ก-ฮ])[.!?]+(?: |$)|[。！？]+| \d[.)、](?=[^ -~])"
_PUNCTUATION = r"[,;:](?: |$)| (?:--?|–) |[—，；：]|(?<=[^ -~])[,;:]"
_PADDING = " ,;:.!?-–—，；：。！？"
_LEAD_INS = ("request", "backward", "reminder", "aside", "joint", "filler")
# Nobody types a paragraph of this many clauses.
_MAX_CLAUSES = 60


_QUOTES = {'"': '"', "`": "`", "“": "”", "'": "'", "‘": "’", "「": "」", "『": "』", "《": "》"}


def own_prose(prompt: str) -> str:
    """Return the user's own words, without what they pasted or quoted at length, or what a program wrote."""
    text = "\n".join(line for line, _ in own_lines(prompt))
    return compiled(r'"[^"\n]{40,}"(?!\w)|“[^“”\n]{20,}”').sub("…", text) if '"' in text or "“" in text else text


def own_lines(prompt: str) -> list[tuple[str, bool]]:
    """Return each line that the user wrote, and whether it is an item of a list."""
    global _last_read
    if (read := _last_read)[0] != prompt:
        read = _last_read = prompt, _own_lines(prompt.replace("\xa0", " "))
    return list(read[1])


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
    # Many prompts are one plain sentence, and spare the hook the two milliseconds that its first pattern takes.
    body = text.rstrip(".!?")
    if any(mark in body for mark in ".!?。！？、)"):
        ends = [match.span() for match in compiled(_SENTENCE_END).finditer(text)]
    else:
        ends = [(len(body), len(text))] if body != text else []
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


def blank_quotes(text: str) -> str:
    """Lower the case and blank out whatever is quoted, keeping every letter's position."""
    letters = [letter.lower()[0] for letter in text]
    at = 0
    while at < len(text):
        if text[at] in _QUOTES and (end := _end_of_quote(text, at)):
            letters[at : end + 1] = "_" * (end + 1 - at)
            at = end
        at += 1
    return "".join(letters).replace("’", "'").replace("§", "_")


def _own_lines(prompt: str) -> list[tuple[str, bool]]:
    # Codex puts the editor's state before the prompt, and Claude Code keeps the backslash that starts a new line.
    prompt = prompt[:_MAX_PROMPT_LENGTH].rpartition("## My request for Codex:")[2].lstrip("\ufeff")
    text = _without_blocks(prompt.replace("\r\n", "\n").replace("\\\n", "\n")).strip("\n")
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    rules = Rules(text)
    own: list[tuple[str, bool]] = []
    for at, line in enumerate(lines):
        words = _without_bullet(line)
        if rules.has("program", words[:200].lower().lstrip()):
            return own
        if line.startswith(_DOCUMENT_STARTS) and len(lines) > 1:
            return own + _closing_question(lines[at + 1 :])
        if words.strip() and not _is_code(words):
            own.append((words.strip(), words != line))
            if at + 1 < len(lines) and words == line and _hands_over(blank_quotes(line.strip()), lines[at + 1], rules):
                return own + _closing_question(lines[at + 1 :])
    return own


def _without_bullet(line: str) -> str:
    bullet = None if line[0].isalpha() else compiled(_BULLET).match(line)
    return line[bullet.end() :] if bullet else line


def _hands_over(line: str, following: str, rules: Rules) -> bool:
    signs = "handover preamble" if _without_bullet(following) == following else "handover"
    words = line.rstrip(" .?!:。？！：")
    return rules.has(signs, words) and not rules.has("request henceforth heading", words)


def _closing_question(lines: list[str]) -> list[tuple[str, bool]]:
    """Where a paste ends cannot be seen, but a question after it is most likely the user's."""
    return [(line, False) for line in lines[-1:] if line.endswith(("?", "？")) and not _is_code(line)]


def _without_blocks(prompt: str) -> str:
    for fence in ("```", "~~~", '"""'):
        prompt = "\n".join(prompt.split(fence)[::2])
    if "[Image" in prompt or "[Pasted" in prompt:
        prompt = compiled(r"\[(?:Image|Pasted)[^][]{0,60}] ?").sub("", prompt)
    if "<!--" in prompt:
        prompt = compiled(r"(?s)<!--.*?(?:-->|\Z)").sub("\n", prompt)
    at = 0
    while "<" in prompt and (tag := compiled(_TAG).search(prompt, at)):
        closer = f"</{tag[1]}>"
        end = prompt.find(closer, tag.end())
        if end >= 0:
            prompt, at = f"{prompt[: tag.start()]}\n{prompt[end + len(closer) :]}", tag.start()
        elif prompt[: tag.start()].rpartition("\n")[2].strip():
            at = tag.end()  # A placeholder or an element's name, inside a sentence.
        else:
            return prompt[: tag.start()]  # A notice whose end was cut off.
    return prompt


def _is_code(line: str) -> bool:
    return (
        len(line) > _MAX_LINE_LENGTH
        or line.startswith(_CODE_STARTS)
        or line.endswith(("{", "}", ");"))
        or line.partition(" ")[2].startswith(("= ", ":= "))
        or (
            (":" in line or line[:2].isupper() or line[:2] == "E ")
            and compiled(_LOG_LINE).match(line.lstrip()) is not None
        )
    )


def _pieces(sentence: str, rules: Rules) -> list[tuple[int, str]]:
    has_marks = " -" in sentence or any(mark in sentence for mark in ",;:–—，；：")
    cuts = [match.span() for match in compiled(_PUNCTUATION).finditer(sentence)] if has_marks else []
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


def _end_of_quote(text: str, start: int) -> int | None:
    closer = _QUOTES[text[start]]
    if closer in "'’" and _is_latin(text[start - 1 : start]):
        return None
    end = text.find(closer, start + 1)
    while closer in "'’" and end > 0 and _is_latin(text[end + 1 : end + 2]):
        end = text.find(closer, end + 1)
    return end if end > 0 else None


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalnum()

"""Cutting a prompt into clauses, and the signatures by which they are compared. Nothing here needs `re`."""

from __future__ import annotations

from zlib import crc32

from th_memory_core.distill.extraction.prose import own_prose
from th_memory_core.text.stopwords import THAI_STOPWORDS
from th_memory_core.text.terms import Tokens, grams, may_be_word, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

MAX_CHARACTERS = 200
# Both of a clause, and of what two have in common. With three, short habits were missed.
MIN_WORDS = 2
# Dice's coefficient. From 0.35 to 0.5 the same repeats were found, and at 0.6 fewer.
MIN_LIKENESS = 0.45
# A habit opens or closes a prompt. Reading 30 clauses found no more.
_CLAUSES_AT_EACH_END = 6
_MAX_ADDRESSES = 2

# A signature has a hashed letter for each term, so that one `find` looks for a term in thousands of clauses. The
# letter's Unicode plane says what kind of term it is. Two words of any script weigh about 2.
_WORD, _HAN_PAIR, _THAI_TRIGRAM = range(3)
_WEIGHTS = (1.0, 0.7, 0.5)

_BRACKETS_AND_WIDE_STOPS = str.maketrans(dict.fromkeys("。！？，；：（）()", "\n"))
_SENTENCE_ENDS = frozenset(".!?。！？")
_JOINTS = frozenset(("and", "but", "then", "so", "because", "that", "which", "-", "--", "–"))
_LEAD_INS = ("can you ", "could you ", "please ", "let's ", "lets ", "also ", "now ", "ok ", "okay ", "yes ", "just ")
BANS = ("do not ", "don't ", "dont ", "never ", "avoid ")
# These are no terms, but "be brief" and "no emojis" have only one other.
SHORT_ORDERS = ("be", "no", "only", "ใช้", "ให้ใช้", "用")
_NEGATIONS = frozenset(("no", "not", "never", "avoid", "don", "dont", "without", "stop"))
_UNSPACED_NEGATIONS = ("ไม่", "ห้าม", "อย่า", "不", "别", "禁止")
_OPENING_BANS = (*BANS, "no ", "stop ", "ห้าม", "อย่า", "ไม่ต้อง", "不要", "不用", "不许", "别", "禁止")
_SECOND_NEGATIONS = ("forget", "without", "until", "unless", "ลืม", "โดยไม่", "ถ้ายังไม่", "忘")
_CONDITIONS = ("if ", "when ", "whenever ", "unless ", "before ", "after ", "ถ้า", "เวลา", "ก่อน", "如果", "每次")
_RELATIVES = ("that", "which")
# After a word in Latin letters, a space alone ends no Thai clause.
_THAI_OPENINGS = ("ช่วย", "แก้", "เพิ่ม", "สร้าง", "ห้าม", "อย่าลืม", "ตอบ", "แล้ว", "และ", "แต่")
_CHINESE_FILLERS = ("然后", "最后", "记得", "别忘", "一下", "之", "要", "先")
_PARTICLES = str.maketrans(dict.fromkeys("的了是在和与或我你他它们这那个一把被就都也还很吗呢吧啊请帮给让", " "))


def signatures_in(prompt: str) -> dict[str, str]:
    """Return each clause of the user's own words, with its signature."""
    texts = [text for line in _lines(prompt) for text in _pieces(line) if len(text) <= MAX_CHARACTERS]
    texts = [text for text in texts if text[0] not in '"“']
    del texts[_CLAUSES_AT_EACH_END:-_CLAUSES_AT_EACH_END]
    # A server or a folder is a fact that comes up in sentences which have nothing else in common.
    addresses = [found for text in texts for word in text.split() if (found := address_in(word.strip("`'@")))]
    signatures = {text: signature_of(text) for text in texts + addresses[:_MAX_ADDRESSES]}
    return {text: signature for text, signature in signatures.items() if words_in(signature) >= MIN_WORDS}


def signature_of(text: str) -> str:
    if address_in(text) == text:
        return _letter(text) + _letter(f"{text} ")  # All or nothing: another port is another address.
    tokens = Tokens(" ".join(word for word in text.split() if word[0] != "@"))
    words = [stem(word) for word in tokens.words if not word.isdigit()]
    if words and "me" in tokens.all_words:
        words.append("me")
    if words and any(ban in text.lower() for ban in BANS):
        words.append("not")
    if len(words) == 1 and (opening := text.lower().partition(" ")[0]) in SHORT_ORDERS:
        words.append(opening)
    letters = [_letter(word) for word in words]
    for run in tokens.ideographic:
        letters += (_letter(pair, _HAN_PAIR) for pair in _pairs(run))
    for run in tokens.thai:
        letters += (_letter(trigram, _THAI_TRIGRAM) for trigram in _trigrams(run))
    return "".join(dict.fromkeys(letters))


def weight_of(letter: str) -> float:
    return _WEIGHTS[ord(letter) >> 16]


def words_in(letters: Iterable[str]) -> float:
    return sum([_WEIGHTS[ord(letter) >> 16] for letter in letters])


def shared_words(signature: str, other: str) -> float:
    return words_in(set(signature).intersection(other))


def address_in(word: str) -> str:
    """Return the server or the absolute path that a word names, or nothing."""
    if not word.isascii() or " " in word:
        return ""
    if "://" in word or word.startswith("localhost:"):
        return "/".join(word.split("/")[: 3 if "://" in word else 1])
    return word if word.startswith(("/", "~/")) and word.count("/") > 1 else ""


def may_differ(text: str, other: str) -> bool:
    """Whether two like clauses may say different things: one is a ban, or each has a word that the other lacks."""
    first, second = ({*signature_of(one), *filter(str.isdigit, Tokens(one).words)} for one in (text, other))
    return _has_negation(text) != _has_negation(other) or bool(first - second and second - first)


def is_ban(text: str) -> bool:
    """Whether it forbids what its other words say. "Don't forget to…" and "never … without asking" do not."""
    text = text.lower()
    return text.startswith(_OPENING_BANS) and not any(word in text for word in _SECOND_NEGATIONS)


def _has_negation(text: str) -> bool:
    words = text.lower().replace("'", " ").split()
    return not _NEGATIONS.isdisjoint(words) or any(word in text for word in _UNSPACED_NEGATIONS)


def in_full(text: str, prompt: str, other_prompts: Sequence[str]) -> str:
    """Widen a clause to as much of its sentence as belongs to it: "never edit files" goes on "that are generated".

    That is its conditions, and the clauses beside it which the other prompts have too.
    """
    said = [signature_of(" ".join(_lines(other))) for other in other_prompts]

    def recurs(piece: str) -> bool:
        signature = signature_of(piece)
        return bool(signature) and all(2 * shared_words(signature, each) > words_in(signature) for each in said)

    for line in _lines(prompt):
        spans = list(_spans(line))
        for number, (start, end) in enumerate(spans):
            if text not in line[start:end] or not (text == line[start:end] or recurs(line[start:end])):
                continue
            for before, gap_start in reversed(spans[:number]):
                piece, gap = line[before:gap_start], line[gap_start:start]
                if end - before > MAX_CHARACTERS or not _belongs(piece, gap, recurs(piece)):
                    break
                start = before
            for gap_end, after in spans[number + 1 :]:
                piece, gap = line[gap_end:after], line[end:gap_end]
                if after - start > MAX_CHARACTERS or not _belongs(piece, gap, recurs(piece)):
                    break
                end = after
            is_open = line.count("(", start, end) > line.count(")", start, end) and line.startswith(")", end)
            return line[start : end + is_open][:MAX_CHARACTERS]
    return text


def _belongs(piece: str, gap: str, recurs: bool) -> bool:
    is_tied = gap.strip() in _RELATIVES or piece.lower().startswith(_CONDITIONS)
    return _SENTENCE_ENDS.isdisjoint(gap) and (recurs or is_tied)


def _lines(prompt: str) -> list[str]:
    prose = own_prose(prompt).replace("’", "'")
    lines = [" ".join(line.split()) for line in prose.splitlines()]
    if not prose.isascii() and ((tokens := Tokens(prose)).thai or tokens.ideographic):
        # In a Thai or Chinese prompt, a sentence in English was pasted.
        return [line for line in lines if not (line.isascii() and line.count(" ") > 2)]
    return lines


def _pieces(line: str) -> Iterator[str]:
    """Cut at punctuation and at joints. The word rules' own clauses found fewer repeats."""
    stops = line.translate(_BRACKETS_AND_WIDE_STOPS)
    for part in (stops if line.isascii() else stops.replace(",", "\n")).splitlines():
        words: list[str] = []
        for word in [*part.split(), "-"]:
            is_joint = word.lower() in _JOINTS
            if words and (is_joint or _is_break(words[-1], word)):
                if piece := _without_lead_ins(" ".join(words).rstrip(".,;:!? ")):
                    yield piece
                words = []
            if not is_joint:
                words.append(word)


def _is_break(word: str, following: str) -> bool:
    """Thai and Chinese also end a clause with a space."""
    return word[-1] in ".,;:!?" or min(word[-1], following[0]) >= "ก" or following.startswith(_THAI_OPENINGS)


def _spans(line: str) -> Iterator[tuple[int, int]]:
    end = 0
    for piece in _pieces(line):
        start = line.index(piece, end)
        yield start, (end := start + len(piece))


def _without_lead_ins(text: str) -> str:
    while text.lower().startswith(_LEAD_INS):
        text = text[next(len(each) for each in _LEAD_INS if text.lower().startswith(each)) :]
    return text


def _pairs(han: str) -> Iterator[str]:
    for filler in _CHINESE_FILLERS:
        han = han.replace(filler, "")
    for part in han.translate(_PARTICLES).split():
        yield from grams(part, 2)


def _trigrams(thai: str) -> Iterator[str]:
    for word in THAI_STOPWORDS:
        thai = thai.replace(word, " ")
    for part in toneless(thai).split():
        yield from (part[at : at + 3] for at in range(len(part) - 2) if may_be_word(part, at, at))


def _letter(term: str, kind: int = _WORD) -> str:
    """It stays clear of ASCII, in which the window has its ids, and of the surrogates."""
    return chr((kind << 16) + 0x100 + crc32(term.encode()) % 0xD700)

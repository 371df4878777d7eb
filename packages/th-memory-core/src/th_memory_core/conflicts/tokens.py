"""Reading a statement as a list of comparable words."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from th_memory_core.conflicts import segments
from th_memory_core.conflicts.vocabulary import NAMED_WORDS, PERIODS, READINGS, SOFT
from th_memory_core.text.canonical import compose, is_unspaced

# Thai abbreviations and runs, Chinese runs, numbers, words with their inner signs, then any other sign.
_PIECE = r"""(?x)
    [ก-๏]\.[ก-๏]\. | [ก-ๅ็-๏]+ | [\u3400-\u9fff]+
  | (?<![\w.])-?\d+(?:[.:,]\d+)*(?=[A-Za-z]{0,3}(?![\w/-]))
  | (?:(?<![\w.])(?:--?|[.~/@!]+))?\w+(?:(?:[-./@:=]+|')\w+)*(?:\+\+|\#|/|\(\))?
  | \s[.,;:'"`]+(?!\S) | [<>!=-]?[=>] | \S
"""
_SILENT = frozenset("\"'`“”‘-–—!\u200b")
_RESPELLINGS = (
    *(("’", "'"), ("\n", "; "), ("an't", "annot"), ("on't", "o not"), ("n't", " not")),
    *(("'re ", " are "), ("'ve ", " have ")),
)
_NOT_INFLECTED = ("ss", "us", "is", "os", "js", "https", "ftps", "windows", "news", "staging", "string", "thing", "eed")
_AFTER_A_SWITCH = ("", ".", ",", ";", "for", "in", "on", "at", "by", "during", "now")
_SHORT_PERIODS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
_THAI_DIGITS = str.maketrans("๐๑๒๓๔๕๖๗๘๙", "0123456789")
_CACHED_WORDS = 4096


def tokenize(text: str) -> list[str]:
    """The words of the text as the vocabulary reads them, with "," and ";" for its pauses."""
    text = compose(text).translate(_THAI_DIGITS).replace("won't", "will not")
    for written, read in _RESPELLINGS:
        text = text.replace(written, read)
    pieces: list[str] = []
    for piece in _pattern().findall(text):
        if is_unspaced(piece[0]) and "." not in piece:
            pieces += segments.segment(piece, _readings())
        elif piece not in _SILENT:
            pieces.append(_fold(piece, opens_sentence=not pieces or pieces[-1] in ".;:"))
    return _read(pieces)


def align(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Cut the words of two statements alike, where one joins what the other writes apart."""
    return segments.align(_unhyphenated(first, second), _unhyphenated(second, first), _readings())


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_PIECE, re.ASCII)


@cache
def _readings() -> dict[str, tuple[str, ...]]:
    spelled: dict[str, tuple[str, ...]] = {}
    for line in READINGS.strip().splitlines():
        reading, *spellings = line.split()
        meaning = () if reading == "-" else tuple(reading.split("+"))
        spelled.update((spelling.replace("_", " "), meaning) for spelling in spellings)
    named = sorted(NAMED_WORDS.union(*spelled.values()))
    # A past tense stands only for itself: "moved" reports a change, where "move" asks for one.
    inflected = {_stem(word): (word,) for word in named if not word.endswith("ed")}
    return inflected | {word: (word,) for word in named} | spelled


@cache
def _longest_phrases() -> dict[str, int]:
    """For each word that starts a phrase of the vocabulary, the most words that such a phrase has."""
    phrases = sorted((spelling.split(" ") for spelling in _readings()), key=len)
    return {words[0]: len(words) for words in phrases if len(words) > 1}


def _fold(piece: str, *, opens_sentence: bool) -> str:
    """Lower the case, except where it is all that tells -D from -d, or GET, IT and "plan A" from words of no weight."""
    folded = piece.casefold().removesuffix("'s")
    if piece.islower():
        return folded
    is_name = (piece.isupper() and piece != "I" and not (opens_sentence and piece == "A")) or piece == "May"
    is_light = SOFT.issuperset(_readings().get(folded, (folded,))) or folded == "may"
    return piece if (is_name and is_light) or (piece[0] == "-" and piece[1] != "-") else folded


def _read(pieces: list[str]) -> list[str]:
    readings, longest = _readings(), _longest_phrases()
    words: list[str] = []
    start = 0
    while start < len(pieces):
        for end in range(min(len(pieces), start + longest.get(pieces[start], 0)), start + 1, -1):
            if (reading := readings.get(" ".join(pieces[start:end]))) is not None:
                break
        else:
            end = start + 1
            reading = _read_word(pieces[start], words, pieces[end] if end < len(pieces) else "")
        words += reading
        start = end
    return words


def _read_word(piece: str, before: list[str], following: str) -> tuple[str, ...]:
    previous = before[-1] if before else ""
    if piece in ("on", "off") and following in _AFTER_A_SWITCH and previous != "%":
        return ("enable",) if piece == "on" else ("disable",)
    if piece in _SHORT_PERIODS and previous.isdigit():
        return (_SHORT_PERIODS[piece],)
    if piece[0].isdigit():
        head, *groups = piece.split(",")
        return ("".join([head, *groups]) if all(len(group) == 3 for group in groups) else piece,)
    readings = _readings()
    reading = readings.get(piece)
    if reading is None:
        root = _stem(piece)
        reading = readings.get(root) or (root,)
    if previous == "all" and PERIODS.intersection(reading):
        return ("1", *reading)
    is_past = previous == "we" and piece.endswith("ed") and piece != "need" and "switched" not in reading
    return ("was", *reading) if is_past else reading


@lru_cache(maxsize=_CACHED_WORDS)
def _stem(word: str) -> str:
    """Drop English inflection only: a full stemmer would make "production" a repeat of "product"."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()) or word.endswith(_NOT_INFLECTED):
        return word
    if word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    word = word.removesuffix("s")
    for ending in ("ing", "ed", "e"):
        root = word.removesuffix(ending)
        if root != word and len(root) > 2 and not word.endswith(_NOT_INFLECTED):
            if _has_silent_e(root):
                return root + "e"
            return root[:-1] if root[-1] == root[-2] and root[-1] in "bgmnpt" else root
    return word


def _has_silent_e(root: str) -> bool:
    """One vowel, then one consonant: "noted" and "stripe" are not "not" and "strip"."""
    return root[-2] in "aeiouy" and root[-1] not in "aeiouwxy" and not any(letter in "aeiou" for letter in root[:-2])


def _unhyphenated(words: list[str], others: list[str]) -> list[str]:
    if "-" not in "".join(words):
        return words
    result: list[str] = []
    for word in words:
        parts = word.split("-")
        apart = _read(parts) if len(parts) > 1 and all(map(str.isalpha, parts)) and word not in others else []
        result += apart if len(apart) == len(parts) and all(part in others for part in apart) else [word]
    return result

"""Reading a statement as a list of comparable words."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from itertools import pairwise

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
    *(("won't", "will not"), ("’", "'"), ("\n", "; "), ("an't", "annot"), ("on't", "o not"), ("n't", " not")),
    *(("'re ", " are "), ("'ve ", " have ")),
)
_NOT_INFLECTED = ("ss", "us", "is", "os", "js", "https", "ftps", "windows", "news", "staging", "string", "thing", "eed")
_AFTER_A_SWITCH = ("", ".", ",", ";", "for", "in", "on", "at", "by", "during", "now")
_SHORT_PERIODS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
_AMBIGUOUS = frozenset(("on", "off", *_SHORT_PERIODS))
_THAI_DIGITS = str.maketrans("๐๑๒๓๔๕๖๗๘๙", "0123456789")
_CACHED_WORDS = 4096


def tokenize(text: str) -> list[str]:
    """The words of the text as the vocabulary reads them, with "," and ";" for its pauses."""
    if not text.isascii():
        text = compose(text).translate(_THAI_DIGITS)
    for written, read in _RESPELLINGS:
        text = text.replace(written, read)
    pieces: list[str] = []
    for piece in _pattern().findall(text):
        pieces += ("a",) if piece == "A" and (not pieces or pieces[-1] in ".;:") else _split(piece)
    return _read(pieces)


def align(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Cut the words of two statements alike, where one joins what the other writes apart."""
    letters = "".join(first + second)
    if "-" in letters:
        first, second = _unhyphenated(first, second), _unhyphenated(second, first)
    return (first, second) if letters.isascii() else segments.align(first, second, _readings())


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
def _longest_phrases() -> dict[tuple[str, str], int]:
    """For each two words that start a phrase of the vocabulary, the most words that such a phrase has."""
    phrases = sorted((spelling.split(" ") for spelling in _readings()), key=len)
    return {(words[0], words[1]): len(words) for words in phrases if len(words) > 1}


@lru_cache(maxsize=_CACHED_WORDS)
def _split(piece: str) -> tuple[str, ...]:
    if is_unspaced(piece[0]) and "." not in piece:
        return tuple(segments.segment(piece, _readings()))
    return () if piece in _SILENT else (_fold(piece),)


def _fold(piece: str) -> str:
    """Lower the case, except where it is all that tells -D from -d, or GET, IT and "plan A" from words of no weight."""
    folded = piece.casefold().removesuffix("'s")
    if piece.islower():
        return folded
    is_name = (piece.isupper() and piece != "I") or piece == "May"
    is_light = SOFT.issuperset(_readings().get(folded, (folded,))) or folded == "may"
    return piece if (is_name and is_light) or (piece[0] == "-" and piece[1] != "-") else folded


def _read(pieces: list[str]) -> list[str]:
    readings, longest = _readings(), _longest_phrases()
    words, end = [""], 0
    for start, (piece, following) in enumerate(pairwise([*pieces, ""])):
        if start < end:
            continue
        if (piece, following) in longest:
            phrases = (pieces[start : start + length] for length in range(longest[piece, following], 1, -1))
            if phrase := next((phrase for phrase in phrases if " ".join(phrase) in readings), None):
                words += readings[" ".join(phrase)]
                end = start + len(phrase)
                continue
        if piece in _AMBIGUOUS or words[-1] in ("all", "we"):
            words += _read_in_place(piece, words[-1], following)
        else:
            words += _read_word(piece)
    return words[1:]


def _read_in_place(piece: str, previous: str, following: str) -> tuple[str, ...]:
    if piece in ("on", "off") and following in _AFTER_A_SWITCH and previous != "%":
        return ("enable",) if piece == "on" else ("disable",)
    if piece in _SHORT_PERIODS and previous.isdigit():
        return (_SHORT_PERIODS[piece],)
    reading = _read_word(piece)
    if piece[0].isdigit():
        return reading
    if previous == "all" and PERIODS.intersection(reading):
        return ("1", *reading)
    is_past = previous == "we" and piece.endswith("ed") and piece != "need" and "switched" not in reading
    return ("was", *reading) if is_past else reading


@lru_cache(maxsize=_CACHED_WORDS)
def _read_word(piece: str) -> tuple[str, ...]:
    if piece[0].isdigit():
        head, *groups = piece.split(",")
        return ("".join([head, *groups]) if all(len(group) == 3 for group in groups) else piece,)
    if (reading := _readings().get(piece)) is not None:
        return reading
    root = _stem(piece)
    return _readings().get(root) or (root,)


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
    result: list[str] = []
    for word in words:
        if "-" in word and word not in others and all(map(str.isalpha, parts := word.split("-"))):
            apart = _read(parts)
            result += apart if len(apart) == len(parts) and all(part in others for part in apart) else [word]
        else:
            result.append(word)
    return result

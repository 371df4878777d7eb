"""Cutting text into search terms, with no dictionary to load.

Words are stemmed. Thai has no spaces, so it becomes letter trigrams without tone marks, which finds as much as
dictionary segmentation does and survives typos. Han, kana and Hangul become single characters and pairs.
Changing anything here changes the index: raise `postings.VERSION`.
"""

from __future__ import annotations

import unicodedata
from functools import cache, lru_cache
from operator import itemgetter

from th_memory_core.text.canonical import compose
from th_memory_core.text.stemming import BASE_FORMS, stem_word
from th_memory_core.text.stopwords import ENGLISH_STOPWORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Unspaced letters as written, the same without tone marks, and the group that starts at each but the last of those.
    Run = tuple[str, str, list[str]]

TONE_MARKS = "\u0e48\u0e49\u0e4a\u0e4b"
# Ends a Thai run, so that its last two letters start a trigram too and a two-letter word is found by prefix.
RUN_END = "_"
_LEADING_VOWELS = "เแโใไ"
_FOLLOWING_MARKS = "\u0e30\u0e31\u0e32\u0e33\u0e34\u0e35\u0e36\u0e37\u0e38\u0e39\u0e47\u0e4c"
_MAX_WORD_LENGTH = 64
_IDEOGRAPHIC = (range(0x3040, 0x3100), range(0x3400, 0xA000), range(0xAC00, 0xD7B0), range(0x20000, 0x32400))
_JOINERS = "._/:-\\"
_SIGNS = "+#"
# Enough for all but the rarest words of a large store, in a few MB.
CACHED_WORDS = 20_000
# Few texts are longer. The cutters up to here take 2 MB at most.
_MAX_CUT = 500
_slice = cache(slice)


def _kind(letter: str) -> str:
    """t: Thai, h: ideographic, a/A/0: part of a word, `.`: joins code words, `+`: ends one, space: separates."""
    category = unicodedata.category(letter)
    if category[0] not in "LMN" or letter in "ๆฯ\ufe0f":
        return "." if letter in _JOINERS else "+" if letter in _SIGNS else " "
    if category == "Nd":
        return "0"
    if "\u0e00" <= letter < "\u0e80":
        return "t"
    if any(ord(letter) in block for block in _IDEOGRAPHIC):
        return "h"
    return "A" if category == "Lu" else "a"


class _Translation(dict[int, str]):
    """A table for `str.translate` that fills itself. Patterns would do, but importing `re` is slow for a hook."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        found = self[code] = self._rule(chr(code))
        return found


def _keeping(kinds: str) -> _Translation:
    return _Translation(lambda letter: letter if _kind(letter) in kinds else " ")


_KINDS, _ONLY_THAI, _ONLY_IDEOGRAPHIC, _ONLY_WORDS = _Translation(_kind), *map(_keeping, ("t", "h", "aA0.+"))


class Tokens:
    """A text split by script. Each list is in reading order."""

    __slots__ = ("_runs", "all_words", "compounds", "ideographic", "thai", "words")

    def __init__(self, text: str) -> None:
        text = compose(text).replace("won't", "will not")
        self.thai = [] if text.isascii() else text.translate(_ONLY_THAI).split()
        if self.thai and len(text.encode("ascii", "ignore")) + sum(map(len, self.thai)) == len(text):
            # The rest is ASCII, which `translate` reads several times faster.
            text = text.encode("ascii", "replace").decode()
        self.ideographic = [] if text.isascii() else text.translate(_ONLY_IDEOGRAPHIC).split()
        self.all_words: list[str] = []
        """Lower-case and unstemmed, with code words taken apart."""
        self.compounds: list[str] = []
        """Code words as a whole, so that `getUserById` and `get_user_by_id` are both `getuserbyid`."""
        self._runs: list[Run] | None = None
        for token in text.translate(_ONLY_WORDS).split():
            parts, compound = _cached_words(token) if len(token) <= _MAX_WORD_LENGTH else _words(token)
            self.all_words += parts
            if compound is not None:
                self.compounds.append(compound)
        self.words = [word for word in self.all_words if word and word not in ENGLISH_STOPWORDS]

    @property
    def runs(self) -> list[Run]:
        """The Thai runs and then the ideographic ones."""
        if self._runs is None:
            self._runs = [(run, (letters := toneless(run)), grams(letters + RUN_END, 3)) for run in self.thai]
            self._runs += [(run, run, grams(run, 2)) for run in self.ideographic]
        return self._runs


def _words(token: str) -> tuple[tuple[str, ...], str | None]:
    """Return a token's words and, if there are several, their compound."""
    token = token.lstrip(_JOINERS + _SIGNS).rstrip(_JOINERS)
    if token.isalpha() and token[1:].islower():
        return (_plain(token),), None
    model = token.translate(_KINDS) + "."
    parts, start = [], 0
    for at, kind in enumerate(model):
        # Signs that end a part belong to it, as in C++ and C#.
        if kind == "." or (kind == "+" and not (at > start and model.startswith(("+.", "++."), at))):
            parts.append(token[start:at])
            start = at + 1
        elif kind == "A" and at > start and (model[at - 1] != "A" or model.startswith("Aaa", at)):
            parts.append(token[start:at])
            start = at
    parts = [part for part in parts if part]
    # Versions and addresses keep their dots: 1.12 is not 11.2.
    compound = _plain(token if "0.0" in model else "".join(parts)) if len(parts) > 1 else None
    return tuple(map(_plain, parts)), compound


_cached_words = lru_cache(CACHED_WORDS)(_words)


def _plain(piece: str) -> str:
    """Fold case, accents and other scripts' digits. Marks that spell a word, as in Indic scripts, stay."""
    word = piece[:_MAX_WORD_LENGTH].casefold()
    if word.isascii():
        return word
    letters = (letter for letter in unicodedata.normalize("NFD", word) if not "\u0300" <= letter <= "\u036f")
    return "".join(str(unicodedata.decimal(letter, letter)) for letter in letters)


@lru_cache(CACHED_WORDS)
def stem(word: str) -> str:
    stemmed: str = stem_word(BASE_FORMS.get(word, word))
    return stemmed


def toneless(thai: str) -> str:
    for mark in TONE_MARKS:
        thai = thai.replace(mark, "")
    return thai


def may_be_word(run: str, start: int, end: int) -> bool:
    """False if `run[start:end]` would split a Thai syllable: some vowels lead their consonant and some follow it."""
    return not ((start and run[start - 1] in _LEADING_VOWELS) or (end < len(run) and run[end] in _FOLLOWING_MARKS))


def grams(run: str, size: int) -> list[str]:
    if size < len(run) <= _MAX_CUT:
        return list(_cutter(len(run), size)(run))
    return [run[start : start + size] for start in range(len(run) - size + 1)]


@cache
def _cutter(length: int, size: int) -> Callable[[str], tuple[str, ...]]:
    """It takes half as long as a loop."""
    return itemgetter(*[_slice(start, start + size) for start in range(length - size + 1)])


def toned_grams(thai: str) -> list[str]:
    """Each tone mark with the consonant and any vowel that it sits on: what tells ข้าว from ข่าว."""
    marks = []
    for mark in TONE_MARKS:
        at = 0
        while (at := thai.find(mark, at + 1)) > 0:
            marks.append(at)
    return [thai[max(at - 1 - (thai[at - 1] in _FOLLOWING_MARKS), 0) : at + 1] for at in sorted(marks)]


def terms_of(tokens: Tokens) -> set[str]:
    terms = set(map(stem, tokens.words + tokens.compounds))
    terms.update(*[groups for _, _, groups in tokens.runs], *map(toned_grams, tokens.thai), *tokens.ideographic)
    return terms


def terms_of_word(word: str) -> tuple[str, ...]:
    """Like `terms_of`, and several times faster for a plain English word or a number."""
    if (
        word.isascii()
        and word.isalnum()
        and (word.isdigit() or word[1:].islower() or (word.isupper() and word.isalpha()))
    ):
        word = _plain(word)
        return () if word in ENGLISH_STOPWORDS else (stem(word),)
    return tuple(terms_of(Tokens(word)))


def length_of(tokens: Tokens) -> float:
    """Count in words, so that lengths compare across scripts."""
    return len(tokens.words) + sum(map(len, tokens.thai)) / 6 + sum(map(len, tokens.ideographic)) / 2

"""The fuzzy channel: a text's letter trigrams, hashed by FNV-1a into 512 dimensions of one bit each.

It ranks near-ties and proposes look-alikes. It never decides that two texts say the same: a changed digit or a negation
barely moves it.
"""

from __future__ import annotations

from functools import lru_cache, reduce
from operator import or_

from th_memory_core.text.terms import CACHED_WORDS, grams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.text.terms import Tokens

DIMENSIONS = 512
# More text would set most bits, and so resemble everything.
_LETTERS_READ = 400
_CACHED_TRIGRAMS = 50_000


class _Bits(dict[str, int]):
    def __missing__(self, trigram: str) -> int:
        if len(self) >= _CACHED_TRIGRAMS:
            self.clear()
        hashed = 0x811C9DC5
        for byte in trigram.encode():
            hashed = (hashed ^ byte) * 0x01000193 & 0xFFFFFFFF
        # FNV's low bits mix poorly, so the high ones are folded in.
        bit = self[trigram] = 1 << (hashed ^ hashed >> 16) % DIMENSIONS
        return bit


_BITS = _Bits()


def signature(tokens: Tokens) -> int:
    """Function words are left out, or every question would resemble every other."""
    text = " ".join(tokens.words + tokens.thai + tokens.ideographic)[:_LETTERS_READ]
    if not text.isascii() or text.endswith(" "):
        return _bits_of(f" {text} ")
    # Words come again far more often than runs of Thai. Each adds its own trigrams, and the one across its start.
    bits, last_letter = 0, ""
    for word in text.split():
        bits |= _bits_of_word(word) | (_BITS[f"{last_letter} {word[0]}"] if last_letter else 0)
        last_letter = word[-1]
    return bits


def _bits_of(text: str) -> int:
    return reduce(or_, map(_BITS.__getitem__, grams(text, 3)), 0)


@lru_cache(CACHED_WORDS)
def _bits_of_word(word: str) -> int:
    return _bits_of(f" {word} ")


def similarity(first: int, second: int) -> float:
    """The cosine of the centred vectors: 1 for the same trigrams, about 0 for the overlap that chance gives."""
    ones, other_ones = first.bit_count(), second.bit_count()
    spread: float = (ones * (DIMENSIONS - ones) * other_ones * (DIMENSIONS - other_ones)) ** 0.5
    return ((first & second).bit_count() * DIMENSIONS - ones * other_ones) / spread if spread else 0.0


def moments(bits: int) -> tuple[float, float]:
    """Return a mean and a spread, scaled so that similarity is (shared bits - mean * mean) / (spread * spread)."""
    ones = bits.bit_count()
    return ones / DIMENSIONS**0.5, (ones * (DIMENSIONS - ones) / DIMENSIONS) ** 0.5


def to_blob(bits: int) -> bytes:
    return bits.to_bytes(DIMENSIONS // 8, "little")


def from_blob(blob: bytes) -> int:
    return int.from_bytes(blob, "little")

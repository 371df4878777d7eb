"""Large stores from small suites: distinct memories, each spliced from the halves of two sentences."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from suites import SHIPPED, BenchmarkError, Memory, Store, Suites

_THAI_SHARE = 0.3  # as in the coding suite
_QUERIES = 300  # leaves 15 samples above the 95th percentile
_ATTEMPTS_PER_MEMORY = 50
_SHARED_RUN_WORDS = 6  # shorter runs are stock phrases, which filler should have
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass(frozen=True)
class _Source:
    sentences: list[list[str]]
    add_names: bool

    def splice(self, rng: random.Random) -> str:
        first, second = rng.sample(self.sentences, 2)
        name = [_invented_name(rng)] if self.add_names else []
        return " ".join(first[: len(first) // 2 + 1] + name + second[len(second) // 2 :])


def _invented_name(rng: random.Random) -> str:
    """Draw from 343,000 words by Zipf's law, to give a small vocabulary the long tail of a real one."""
    base = len(_SYLLABLES)
    rank = int(base ** (3 * rng.random()))
    return "".join(_SYLLABLES[rank // base**place % base] for place in range(3))


def _is_thai(text: str) -> bool:
    return any("\u0e01" <= letter <= "\u0e5b" for letter in text)


def _shipped_sentences() -> list[str]:
    return [
        *(memory["text"] for store in SHIPPED.stores("coding") for memory in store["memories"]),
        *(pair[side] for pair in SHIPPED.read("pairs") for side in ("old", "new")),
        *(lesson[part] for lesson in SHIPPED.read("failures")["lessons"] for part in ("mistake", "correction")),
    ]


def _source(stores: list[Store], *, thai: bool) -> _Source:
    given = [memory["text"] for store in stores for memory in store["memories"]]
    texts = given or [text for text in _shipped_sentences() if _is_thai(text) == thai]
    return _Source([text.split() for text in texts], add_names=not given)


def _word_runs(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return zip(*(words[start:] for start in range(_SHARED_RUN_WORDS)), strict=False)


def memories(suites: Suites, size: int, *, apart_from: Store | None = None) -> list[Memory]:
    """Make `size` memories, the same on every run.

    With `apart_from`, no store of that name is drawn on, in any suite, and a splice that still
    equals one of its memories or shares a run of words with one is thrown away.
    """
    barred_name = apart_from["name"] if apart_from else None
    barred_texts = {memory["text"] for memory in apart_from["memories"]} if apart_from else set()
    barred_runs = {run for text in barred_texts for run in _word_runs(text)}
    english = _source([s for s in suites.stores("facts", "dialogue") if s["name"] != barred_name], thai=False)
    thai = _source([s for s in suites.stores("thai") if s["name"] != barred_name], thai=True)

    rng = random.Random(size)
    made: dict[str, None] = {}
    for _ in range(_ATTEMPTS_PER_MEMORY * size):
        text = (thai if rng.random() < _THAI_SHARE else english).splice(rng)
        if not apart_from or (text not in barred_texts and barred_runs.isdisjoint(_word_runs(text))):
            made[text] = None
        if len(made) == size:
            return [Memory(id=f"filler-{n}", text=text) for n, text in enumerate(made)]
    raise BenchmarkError(f"the suites have too few sentences to make {size:,} distinct memories")


def queries(suites: Suites) -> list[str]:
    """Pick questions about the text that `memories` draws on, in the same mix of languages."""
    rng = random.Random(0)
    coding = [query["text"] for store in SHIPPED.stores("coding") for query in store["queries"]]
    picked: list[str] = []
    for name, share in (("facts", 1 - _THAI_SHARE), ("thai", _THAI_SHARE)):
        given = [query["text"] for store in suites.stores(name) for query in store["queries"]]
        texts = given or [text for text in coding if _is_thai(text) == (name == "thai")]
        picked += rng.sample(texts, min(len(texts), round(share * _QUERIES)))
    rng.shuffle(picked)
    return picked


def new_memories() -> list[str]:
    """The texts whose writing is timed."""
    return [memory["text"] for store in SHIPPED.stores("coding") for memory in store["memories"]]


def ordinary_prompts() -> list[str]:
    return [item["prompt"] for item in SHIPPED.read("talk") if item["ordinary"]]


def description(suites: Suites) -> str:
    generated = "the shipped suites and invented names"
    english = " and ".join(f"`{name}`" for name in ("facts", "dialogue") if name in suites) or generated
    return f"Filler: English spliced from {english}; Thai from {'`thai`' if 'thai' in suites else generated}."

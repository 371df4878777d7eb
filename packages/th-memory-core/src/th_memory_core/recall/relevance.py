"""Which memories a prompt is about. Nobody asked, so a memory must match clearly, on words that tell something."""

from __future__ import annotations

import math

from th_memory_core.retrieval import search
from th_memory_core.text.terms import toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.scopes import ReadFilter
    from th_memory_core.retrieval.query_parsing import QueryClause
    from th_memory_core.retrieval.search import Candidate, Ranking
    from th_memory_core.schema.store import Store

_PER_PROMPT = 3
_PROMPT_READ = 1000

# A memory must match this share of the prompt, and more than one rare word's worth. Chance matches of several common
# words multiply as a store grows, so past a few hundred memories the bar rises. Tuned on the injection benchmark.
_MIN_SHARE = 0.1
_MIN_RARE_WORDS = 1.1
_RISE_FROM_MEMORIES = 200
_RISE_PER_E_FOLD = 0.06
_SHARE_OF_BEST = 0.5
# A change of mind may share a single word with the rule that it ends, and the agent judges what it is shown.
_MIN_RARE_WORDS_FOR_CHECK = 0.6

# A word in more than this share of the user's prompts is how they talk, and not what this prompt is about.
_HABIT_SHARE = 0.05
_MIN_HABIT_PROMPTS = 5
_HABIT_PROMPTS = 200
_HABIT_INTERACTIONS = 3000
# A pair of Han characters with one of these is grammar, or straddles two words.
_HAN_FUNCTION_CHARACTERS = frozenset("的了是在和与或我你他它们这那个一不要把被就都也还很吗呢吧啊请帮给让没有")


def relevant(store: Store, read_filter: ReadFilter, prose: str, among: int) -> list[int]:
    """The best three, shown before or not: a weaker match is no better for the stronger ones being known."""
    ranking = _rank(store, read_filter, prose, among, siblings=False)
    rare_words = _MIN_RARE_WORDS + _RISE_PER_E_FOLD * math.log(max(ranking.memories / _RISE_FROM_MEMORIES, 1))
    return _passing(store, ranking, max(_MIN_SHARE * ranking.query.weight, rare_words * ranking.query.rare_word))


def concerned(store: Store, read_filter: ReadFilter, prose: str, among: int) -> list[int]:
    """Return the memories that a statement may repeat, change or ask to forget. "Use bun" concerns "use yarn"."""
    ranking = _rank(store, read_filter, prose, among, siblings=True)
    return _passing(store, ranking, _MIN_RARE_WORDS_FOR_CHECK * ranking.query.rare_word, siblings=True)


def _rank(store: Store, read_filter: ReadFilter, prose: str, among: int, *, siblings: bool) -> Ranking:
    text = " ".join(map(_telling_part, prose[:_PROMPT_READ].split()))
    return search.rank(store, text, read_filter, _PER_PROMPT, among=among, typos=False, siblings=siblings)


def _telling_part(word: str) -> str:
    """Drop an address, and the folders of a path, which every prompt in the project repeats."""
    if not word.isascii():
        return word
    return "" if "://" in word else word.rpartition("/")[2] if word.count("/") > 1 else word


def _passing(store: Store, ranking: Ranking, bar: float, *, siblings: bool = False) -> list[int]:
    candidates = [
        candidate
        for candidate in ranking.candidates[: 2 * _PER_PROMPT]
        if candidate.score >= _SHARE_OF_BEST * ranking.candidates[0].score and _evidence(candidate, [], siblings) >= bar
    ]
    # Read from the log each time, so that there are no word counts for `forget` to miss.
    prompts = _recent_prompts(store) if candidates else []
    return [found.id for found in candidates if _evidence(found, prompts, siblings) >= bar][:_PER_PROMPT]


def _evidence(candidate: Candidate, prompts: list[str], siblings: bool) -> float:
    clauses = [clause for clause in candidate.match.clauses if clause.kind != "character"]
    pairs = [
        clause for clause in clauses if clause.kind == "pair" and _HAN_FUNCTION_CHARACTERS.isdisjoint(clause.label)
    ]
    clauses = [clause for clause in clauses if clause.kind != "pair"]
    weight = sum(
        clause.weight * _novelty(clause, prompts) * (2 if siblings and clause.kind == "sibling" else 1)
        for clause in clauses
    )
    return weight + _PAIR_WORTH * sum(clause.weight * _novelty(clause, prompts) for clause in pairs)


_PAIR_WORTH = 2.0


def _novelty(clause: QueryClause, prompts: list[str]) -> float:
    """1 for a word that the user seldom types, and less the more of their prompts have it."""
    usual = max(_HABIT_SHARE * len(prompts), _MIN_HABIT_PROMPTS)
    typed = clause.typed or clause.label
    return usual / max(sum([typed in prompt for prompt in prompts]), usual)


def _recent_prompts(store: Store) -> list[str]:
    prompts = store.column(
        """SELECT DISTINCT lower(substr(content, 1, ?)) FROM interactions
        WHERE kind = 'prompt' AND id > (SELECT max(id) FROM interactions) - ? ORDER BY id DESC LIMIT ?""",
        (_PROMPT_READ, _HABIT_INTERACTIONS, _HABIT_PROMPTS),
    )
    return [prompt if prompt.isascii() else toneless(prompt) for prompt in prompts]

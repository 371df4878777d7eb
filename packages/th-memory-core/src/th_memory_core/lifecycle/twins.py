"""Finding the captured memory that an agent is saving again in its own words, so that one statement is one memory."""

from __future__ import annotations

from th_memory_core import conflicts
from th_memory_core.domain import records
from th_memory_core.retrieval import concepts
from th_memory_core.text import templates
from th_memory_core.text.terms import Tokens, length_of, stem, terms_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.domain.interactions import Interaction
    from th_memory_core.domain.records import Record
    from th_memory_core.schema.store import Store

# The words with which any rule is stated, which therefore tell no two apart.
_CUES = frozenset(
    map(stem, "always never use prefer remember user want like please avoid now must don rule instead".split())
)
# A word is about this many Thai trigrams or Chinese pairs.
_GRAMS_PER_WORD = 3
# "From now on", "remember that" and their kin.
_CUE_WORDS = 4


def twin_of(store: Store, draft: Record, prompts: Sequence[Interaction]) -> Record | None:
    """Return what the rules captured from the statement in `prompts` that `draft` words, if they did."""
    captured = records.select(
        store,
        """WHERE id IN (
            SELECT memory_id FROM sources WHERE interaction_id IN (SELECT value FROM json_each(?)))
        AND source = 'captured' AND NOT reviewed AND status IN ('active', 'stale') ORDER BY id""",
        ([prompt.id for prompt in prompts],),
    )
    if not captured:
        return None
    rest = "\n".join(dict.fromkeys(prompt.content for prompt in prompts))
    for record in captured:
        rest = rest.replace(record.content, "\n")
    saved, elsewhere = _meaning(store, _text(draft)), _meaning(store, rest)
    meanings = {record.id: _meaning(store, record.content) for record in captured}

    def closeness(record: Record) -> float:
        return _weight(saved & meanings[record.id])

    best = max(captured, key=closeness)
    if closeness(best) >= 1:
        # One word in common may be chance, unless the statement has few others.
        is_enough = closeness(best) >= min(2, _weight(meanings[best.id]) / 3)
        says_the_rest = _weight(saved & elsewhere - meanings[best.id]) > closeness(best)
        is_rival = (
            conflicts.classify(best.content, draft.content) == "conflict" and saved & elsewhere - meanings[best.id]
        )
        return best if is_enough and not says_the_rest and not is_rival else None
    is_all_that_was_said = len(captured) == 1 and length_of(Tokens(rest)) <= _CUE_WORDS
    return best if is_all_that_was_said and _may_paraphrase(draft, best) else None


def in_place_of(twin: Record, draft: Record) -> Record:
    """Return the draft with the twin's id, and with what it leaves unsaid taken from the twin."""
    return draft.replace(
        id=twin.id,
        type=twin.type if draft.type == records.Record.type else draft.type,
        importance=twin.importance if draft.importance == records.Record.importance else draft.importance,
        paths=draft.paths or twin.paths,
        origin=draft.origin or twin.origin,
    )


def overlap(store: Store, draft: Record, prompt: Interaction) -> float:
    """About how many words a memory and a prompt have in common, in any language."""
    return _weight(_meaning(store, _text(draft)) & _meaning(store, prompt.content))


def _may_paraphrase(draft: Record, captured: Record) -> bool:
    """With no word in common: names and numbers survive any wording, and a rule is not reworded as a fact."""
    texts = templates.without_labels(draft.content), captured.content
    if draft.type == "LESSON" or any(letter.isdigit() or letter in "`/" for text in texts for letter in text):
        return False
    saved, said = map(Tokens, texts)
    if said.words and (said.thai or said.ideographic):
        return False
    is_translation = bool(saved.thai or saved.ideographic) != bool(said.thai or said.ideographic)
    is_fact = draft.type == "FACT" and not {"is", "are", "has", "was"}.isdisjoint(saved.all_words)
    return (is_translation and captured.type == "FACT") or not is_fact


def _text(draft: Record) -> str:
    return f"{templates.without_labels(draft.content)}\n{draft.cues or ''}"


def _meaning(store: Store, text: str) -> set[str]:
    tokens = Tokens(text)
    found = concepts.mentions(tokens, concepts.phrases_for(store, [tokens]))
    return (terms_of(tokens) - _CUES) | {mention.term for mention in found if not mention.is_example}


def _weight(terms: set[str]) -> float:
    words = sum(term.isascii() and term[0] != "#" for term in terms)
    named = sum(term[0] == "#" for term in terms)
    grams = sum(not term.isascii() and len(term) > 1 and term[0] != "#" for term in terms)
    # A word that is in the glossary is there twice.
    return max(named, words + grams / _GRAMS_PER_WORD)

"""Finding the captured memory that an agent is saving again in its own words, so that one statement is one memory.

A wrong match costs the user a rule and a missed one only doubles it, so doubt counts against a match.
"""

from __future__ import annotations

import re

from th_memory_core import conflicts
from th_memory_core.domain.record import Record
from th_memory_core.retrieval import concepts
from th_memory_core.schema import records
from th_memory_core.text import templates
from th_memory_core.text.terms import Tokens, grams, length_of, stem, toneless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.store import Store

# The words with which any rule is stated, which therefore tell no two apart.
_FRAMING = r"""(?ix)
    \b(?: always | never | us(?:e|es|ing) | prefers? | remember | user | wants? | like | please | avoid | now | must
        | don'?t | instead | going | forward | switched | moved | migrated | actually )\b
  | ต่อไปนี้ | ต่อไป | จากนี้ไป | จำไว้ว่า | เสมอ | ทุกครั้ง | เด็ดขาด | ห้าม | อย่า(?!ง) | ต้อง | ให้ | ผู้ใช้ | ใช้ | ชอบ | ครับ | ค่ะ
  | 以后 | 总是 | 一律 | 记住 | 不要 | 使用
"""
# What a change of mind turns down, which the agent's wording may well leave out.
_REJECTED = r"(?i)(?<=ed )from \S+(?= to )|(?:instead of|, not) \S+$"
# Beside its statements, a prompt with no task has no more words than this.
_SPARE_WORDS = 2
_FROM_PROMPTS = "id IN (SELECT memory_id FROM sources WHERE interaction_id IN (SELECT value FROM json_each(?)))"


class _Meaning:
    """What a text speaks of, in terms that hold across languages where there are any."""

    def __init__(self, store: Store, text: str) -> None:
        tokens = Tokens(re.sub(_FRAMING, " ", text))
        mentions = list(concepts.mentions(tokens, concepts.phrases_for(store, [tokens])))
        self.concepts = {mention.term for mention in mentions if not mention.is_example}
        self.kinds = {mention.term for mention in mentions if mention.is_example}
        self.stems = set(map(stem, tokens.words))
        self.runs = [toneless(run) for run in tokens.thai + tokens.ideographic]
        self.length = length_of(tokens)
        # For each word, the terms of which another text needs one to have it too.
        self.words = {word: {word} for word in self.stems}
        for mention in mentions:
            for word in mention.words.split() if not mention.is_example else ():
                if word in self.words or not word.isascii():
                    self.words.setdefault(word, set()).add(mention.term)

    def shared_with(self, other: _Meaning) -> tuple[float, float]:
        """Return about how many of these words the other text has, and how many it could have."""
        terms = other.stems | other.concepts
        found = {word: not terms.isdisjoint(spellings) for word, spellings in self.words.items()}
        if not (self.runs and other.runs):
            return sum(found.values()), len(found)
        # In one unspaced script, letters say more than the few words that the glossary knows.
        spaced = [has for word, has in found.items() if word.isascii()]
        pairs = [pair for run in self.runs for pair in grams(run, 3 if run < "\u3000" else 2)]
        theirs = " ".join(other.runs)
        return sum(spaced) + sum(pair in theirs for pair in pairs) / 3, len(spaced) + len(pairs) / 3


def captured_from(store: Store, prompts: Sequence[Interaction]) -> list[Record]:
    """Return what the rules made of the prompts, if nobody has touched it since."""
    return records.select(
        store,
        f"""WHERE {_FROM_PROMPTS} AND source = 'captured' AND NOT reviewed AND metadata IS NULL
        AND status IN ('active', 'stale') ORDER BY id""",
        (_ids(prompts),),
    )


def twin_of(store: Store, draft: Record, prompts: Sequence[Interaction]) -> Record | None:
    """Return what the rules captured from the statement in `prompts` that `draft` words, if they did."""
    return _match(store, draft, prompts, captured_from(store, prompts))


def ended_twin_of(store: Store, draft: Record, prompts: Sequence[Interaction]) -> Record | None:
    """Return the memory that the same statement gave, if it has been replaced or archived since."""
    ended = records.select(store, f"WHERE {_FROM_PROMPTS} AND status IN ('superseded', 'archived')", (_ids(prompts),))
    # One that ended before the last of the prompts has been said again.
    latest = max(prompt.at for prompt in prompts)
    return _match(store, draft, prompts, [old for old in ended if (old.valid_until or latest) >= latest])


def rewords(store: Store, memory: Record, said: Record, prompt: Interaction) -> bool:
    """Whether `memory`, which was saved from `prompt`, words the statement `said` of that prompt."""
    return _match(store, memory, [prompt], [said]) is not None


def _ids(prompts: Sequence[Interaction]) -> list[int]:
    return [prompt.id for prompt in prompts]


def _match(store: Store, draft: Record, prompts: Sequence[Interaction], captured: list[Record]) -> Record | None:
    if not captured:
        return None
    rest = prompts[-1].content
    for record in captured:
        rest = rest.replace(record.content, "\n")
    had_task = _Meaning(store, rest).length > _SPARE_WORDS
    saved, cued = _Meaning(store, templates.without_labels(draft.content)), _Meaning(store, _with_cues(draft))
    matches = {}
    for record in captured:
        said = _Meaning(store, re.sub(_REJECTED, "", record.content))
        shared, size = said.shared_with(cued)
        share = shared / size if size else 0
        if share < 1 and conflicts.classify(record.content, draft.content) in ("conflict", "change"):
            continue
        if shared < 2 and _reports_a_fact(draft) and record.type != "FACT" and not said.kinds & saved.concepts:
            continue
        # With a task to do, the agent may have found out something else on the same subject.
        # Without one, it may have left out the user's reasons.
        signs = (share >= 0.5, _mostly(saved, said))
        if share > (0.7 if had_task else 0.5) or (shared >= 2 and (all(signs) if had_task else any(signs))):
            matches[record.id] = share, shared
        elif not had_task and len(captured) == 1 and _may_translate(said, saved, record.content + draft.content):
            matches[record.id] = 0, 0
    return max((record for record in captured if record.id in matches), key=lambda one: matches[one.id], default=None)


def in_place_of(twin: Record, draft: Record) -> Record:
    """Return the draft with the twin's id, and with what it leaves unsaid taken from the twin."""
    return draft.replace(
        id=twin.id,
        type=twin.type if draft.type == Record.type else draft.type,
        importance=twin.importance if draft.importance == Record.importance else draft.importance,
        paths=draft.paths or twin.paths,
        origin=draft.origin or twin.origin,
    )


def overlap(store: Store, draft: Record, prompt: Interaction) -> float:
    """About how many of a memory's words a prompt has, in any language."""
    return _Meaning(store, templates.without_labels(draft.content)).shared_with(_Meaning(store, prompt.content))[0]


def _mostly(one: _Meaning, other: _Meaning) -> bool:
    shared, size = one.shared_with(other)
    return 2 * shared > size


def _may_translate(said: _Meaning, saved: _Meaning, both: str) -> bool:
    """Across scripts, unless something speaks against it: names and numbers survive translation, and so do topics."""
    if bool(said.runs) == bool(saved.runs) or any(letter.isdigit() or letter in "`/" for letter in both):
        return False
    unspaced, spaced = (said, saved) if said.runs else (saved, said)
    # The glossary knows few of the words, and no Chinese ones.
    has_one_topic = 2 * len(said.concepts & saved.concepts) >= len(said.concepts) or not saved.concepts
    tools = spaced.kinds - {"#language"}
    return has_one_topic and unspaced.stems <= spaced.stems and tools <= unspaced.kinds | unspaced.concepts


def _reports_a_fact(draft: Record) -> bool:
    return draft.type == "FACT" and bool(re.search(r"\b(?:is|are|has|was)\b", draft.content))


def _with_cues(draft: Record) -> str:
    return f"{templates.without_labels(draft.content)}\n{draft.cues or ''}"

"""Finding a memory's words elsewhere in the store. An agent often saves what the user just typed, with no link."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from th_memory_core import times
from th_memory_core.distill.extraction import check_reason, findings_in, own_prose
from th_memory_core.domain.record import Record
from th_memory_core.erasure import exchange_copies
from th_memory_core.erasure.matcher import TextMatcher, has_any
from th_memory_core.history import interactions
from th_memory_core.history.interactions import Interaction
from th_memory_core.retrieval import bitslices, concepts, facets, postings
from th_memory_core.schema import sources
from th_memory_core.schema.scopes import former_projects
from th_memory_core.schema.store import Store
from th_memory_core.text.stopwords import EVERYDAY_WORDS
from th_memory_core.text.terms import Tokens, stem, toneless

# A word or two that the log has this often is everyday language, not a copy of the memory.
_MAX_QUOTES_OF_FEW_WORDS = 10
# An agent's turn rarely lasts longer, so an older prompt is not what it was answering.
_TURN_S = 1800
# Indexing the log costs about as much as scanning it this many times.
_SCANS_PER_INDEX = 4
_MAX_NAMES, _MAX_WITH_A_NAME = 8, 3
# Looser than the word rules, since it is asked only of a prompt that something else ties to a forget.
_FORGETTING = re.compile(
    r"(?i)(?<!n['’]t )(?<!dont )(?<!not )(?<!never )\b(forget|erase)\b|(?<!อย่า)ลืม|(?<![别別要能])忘[记記掉了]"
)


class LogWords:
    """An index of the log's words, in memory, for a job that would otherwise scan the log for each of many texts."""

    @classmethod
    def if_worth_it(cls, store: Store, texts: int) -> LogWords | None:
        return cls(store) if texts > _SCANS_PER_INDEX else None

    def __init__(self, store: Store) -> None:
        logged = store.rows("SELECT id, concat_ws(' ', content, command, paths) FROM interactions ORDER BY id")
        self.last_id: int = logged[-1][0] if logged else 0
        """Later interactions are not indexed."""
        self._ids: dict[str, list[int]] = defaultdict(list)
        for logged_id, text in logged:
            for word in set(_words(text)):
                self._ids[word].append(logged_id)
        self._vocabulary = "\n".join(self._ids) + "\n"

    def may_hold(self, texts: Iterable[str]) -> list[int]:
        """Return at least the interactions that hold one of the texts, even inside a word."""
        found: set[int] = set()
        for text in texts:
            part, end = max(_words(text), key=len, default=""), 0
            while (start := self._vocabulary.find(part, end, -1)) >= 0:
                end = self._vocabulary.index("\n", start) + 1
                found.update(self._ids[self._vocabulary[self._vocabulary.rfind("\n", 0, start) + 1 : end - 1]])
        return list(found)


def _words(text: str) -> list[str]:
    return toneless(text).casefold().split()


def in_log(
    store: Store, record: Record, index: LogWords | None, leaving: Iterable[int]
) -> tuple[list[Interaction], list[Interaction]]:
    """Return the interactions that are copies of the memory, and those that only resemble it."""
    matcher = TextMatcher(record.content)
    projects = {None, record.project_id}
    prompt_id = _prompt_before(store, record)
    copies, similar = [], []
    leaving = {record.id, *leaving}
    names = names_in(store, matcher, leaving - {record.id})
    for found in _candidates(store, matcher, names, index):
        in_scope = (
            record.project_id is None
            or found.project_id in projects
            or record.project_id in former_projects(store, found.project_id or "")
        )
        share = matcher.share_in(found.content)
        quoted = any(map(matcher.is_quoted_in, (found.content, found.command or "", *found.paths)))
        # A word or two are often part of another rule, even of the opposite one.
        if quoted and matcher.is_short and not leaving.issuperset(sources.ids_said_in(store, found.id)):
            similar.append(found)
        elif (
            (quoted and (in_scope or not matcher.is_short))
            or (in_scope and matcher.is_restated_in(found.content))
            or (in_scope and found.id == prompt_id and share > 0.5)
            or (in_scope and found.at <= record.updated_at and _asks_to_keep(found, names, record))
        ):
            copies.append(found)
        elif quoted or share >= 0.5 or has_any(found.content, names):
            similar.append(found)
    if matcher.is_short and len(copies) > _MAX_QUOTES_OF_FEW_WORDS:
        source = [found for found in copies if found.id == prompt_id]
        return source, [found for found in copies + similar if found.id != prompt_id]
    return copies, similar


def repeats_of(store: Store, interaction: Interaction) -> list[Interaction]:
    matcher = TextMatcher(interaction.content)
    return [found for found in _candidates(store, matcher, set()) if matcher.is_quoted_in(found.content)]


def in_turn_of(store: Store, prompt: Interaction, logged: list[Interaction]) -> list[Interaction]:
    """Return those of `logged` that followed the prompt, before its conversation's next."""
    sql = "SELECT min(id) FROM interactions WHERE session_id = ? AND kind = 'prompt' AND id > ?"
    end = store.value(sql, (prompt.session_id, prompt.id)) or math.inf
    return [found for found in logged if found.session_id == prompt.session_id and prompt.id < found.id < end]


def saved_during(store: Store, logged: list[Interaction]) -> list[int]:
    """Return the memories with no origin that were saved within a turn of one of these prompts."""
    return store.column(
        f"""SELECT id FROM memories WHERE origin IS NULL AND source != 'imported' AND created_at >= :first AND EXISTS (
            SELECT 1 FROM json_each(:times)
            WHERE created_at >= value AND unixepoch(created_at) <= unixepoch(value) + {_TURN_S})""",
        {
            "times": [found.at for found in logged if found.kind == "prompt"],
            "first": min((found.at for found in logged), default=None),
        },
    )


def in_memories(store: Store, matcher: TextMatcher, limit: int) -> list[int]:
    """Return the memories with all of the words in their text or cues, and those whose metadata quotes them."""
    terms = matcher.terms
    sets = postings.bitmaps(store, {*terms, *(facets.CUE + term for term in terms)})
    having_all = -1 if terms else 0
    for term in terms:
        having_all &= sets.get(term, 0) | sets.get(facets.CUE + term, 0)
    texts = store.rows(
        """SELECT m.id, atom FROM memories m, json_tree(metadata) part
        WHERE metadata IS NOT NULL AND part.type = 'text' AND instr(lower(atom), lower(?))""",
        (matcher.text,),
    )
    quoting = [memory_id for memory_id, text in texts if matcher.is_quoted_in(text)]
    return [*bitslices.highest(having_all, limit), *quoting[:limit]]


def archived_with(store: Store, names: set[str]) -> list[int]:
    """Return the archived memories that have one of these rare words, as an edit that was undone may."""
    having = postings.bitmaps(store, map(stem, names)).values()
    ids = [memory_id for members in having for memory_id in bitslices.highest(members, _MAX_WITH_A_NAME)]
    sql = "SELECT id FROM memories WHERE status = 'archived' AND id IN (SELECT value FROM json_each(?))"
    return store.column(sql, (ids,))


def requests_among(store: Store, logged: list[Interaction]) -> list[Interaction]:
    """Return the prompts that ask to forget. One from another day was about something else."""
    since = times.stamp(store.clock() - times.DAY_S)
    return list(filter(asks_to_forget, {found.id: found for found in logged if found.at >= since}.values()))


def asks_to_forget(found: Interaction) -> bool:
    return found.kind == "prompt" and (
        check_reason(found.content) == "forget" or bool(_FORGETTING.search(own_prose(found.content)))
    )


def names_in(store: Store, matcher: TextMatcher, leaving: Collection[int] = ()) -> set[str]:
    """Return the words that set the memory apart: no everyday or glossary word, and few other memories have them.

    Those that are `leaving` with it do not count. In a backup, which has no index, every word would seem rare.
    """
    if not postings.version(store):
        return set()
    tokens = Tokens(matcher.text)
    mentions = concepts.mentions(tokens, concepts.phrases_for(store, [tokens]))
    known = {stemmed for found in mentions if not found.is_example for stemmed in found.words.split()}
    words = {word for word in tokens.words if len(word) > 3 and word not in EVERYDAY_WORDS and stem(word) not in known}
    counts = postings.counts(store, map(stem, words))
    if leaving:
        # Only these can turn out rare, and they are quick to read.
        few = [term for term, count in counts.items() if _MAX_WITH_A_NAME < count <= _MAX_WITH_A_NAME + len(leaving)]
        for term, members in postings.bitmaps(store, few).items():
            counts[term] -= sum(memory_id in leaving for memory_id in bitslices.highest(members, counts[term]))
    rare = [word for word in sorted(words, key=len, reverse=True) if counts.get(stem(word), 0) <= _MAX_WITH_A_NAME]
    return set(rare[:_MAX_NAMES])


def _asks_to_keep(prompt: Interaction, names: set[str], record: Record) -> bool:
    """The agent may have saved the user's statement in other words or another language, but names survive that."""
    if prompt.kind != "prompt" or prompt.at < times.stamp(times.epoch_s(record.created_at) - _TURN_S):
        return False
    return any(has_any(stated.text, names) for stated in findings_in(prompt.content))


def _prompt_before(store: Store, record: Record) -> int | None:
    found: int | None = store.value(
        f"""SELECT id FROM interactions WHERE kind = 'prompt' AND at <= ?1
            AND unixepoch(at) >= unixepoch(?1) - {_TURN_S} AND coalesce(project_id = ?2, true)
        ORDER BY at DESC, id DESC LIMIT 1""",
        (record.created_at, record.project_id),
    )
    return found


def _candidates(
    store: Store, matcher: TextMatcher, names: set[str], index: LogWords | None = None
) -> list[Interaction]:
    """SQL narrows the log by the names and the longest term, less the letter that a stemmer may have changed."""
    longest = max(sorted(matcher.terms), key=len, default=matcher.text)
    needle = longest[:-1] if longest.isascii() and len(longest) > 3 else longest
    return exchange_copies.pruned_prompts(store, matcher, names) + interactions.select(
        store,
        """WHERE id IN (SELECT value FROM json_each(:indexed) UNION ALL SELECT id FROM interactions WHERE id > :last)
        AND (instr(lower(content), lower(:words)) OR instr(lower(content), :needle)
            OR instr(lower(concat_ws(' ', command, paths)), :needle)
            OR EXISTS (SELECT 1 FROM json_each(:names) WHERE instr(lower(content), value))
            OR instr(replace(replace(replace(replace(content,
                char(0xE48), ''), char(0xE49), ''), char(0xE4A), ''), char(0xE4B), ''), :needle))""",
        {
            "words": matcher.text,
            "needle": needle,
            "names": list(names),
            "indexed": index.may_hold((matcher.text, needle, *names)) if index else [],
            "last": index.last_id if index else 0,
        },
    )

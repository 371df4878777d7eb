"""Comparing two memories: statements, keyed preferences or lessons."""

from __future__ import annotations

import re
from functools import lru_cache

from th_memory_core.conflicts.changes import may_announce, overturns, reverses, switches_to
from th_memory_core.conflicts.claims import claims_of
from th_memory_core.conflicts.contradictions import contradicts
from th_memory_core.conflicts.families import has_family
from th_memory_core.conflicts.repeats import is_repeat, keeps_literals
from th_memory_core.conflicts.tokens import align, tokenize
from th_memory_core.conflicts.vocabulary import SETTINGS
from th_memory_core.text import templates
from th_memory_core.text.canonical import canonical_form

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Verdict = Literal["repeat", "conflict", "change", "distinct"]

# Rules about one sentence say little about a page, and aligning Thai is quadratic. Longer texts only repeat exactly.
_MAX_STATEMENT_LENGTH = 600
# A write is compared with about ten memories, and neighbouring writes with many of the same.
_CACHED_TEXTS = 512

_REPLY = frozenset(("answer", "answers", "chat", "replies", "reply", "response", "responses"))
_SWITCH_SPELLINGS = (
    # After "from", มา is "to". Elsewhere it is the opposite of ไป.
    (r"(จาก.+?)มา(?= |ใช้|เป็น)", r"\1ไป"),
    # Chinese needs no "from" before a name that is swapped for another.
    (r"^([^从]*?)([!-~]+) *(?:已经)?[替切]?换[成为]", r"\1从 \2 换成"),
    # Thai ends a clause with a space.
    ("(?<=[ก-๏]) +(?=[ก-๏])", ", "),
)

_canonical = lru_cache(maxsize=_CACHED_TEXTS)(canonical_form)
_tokens = lru_cache(maxsize=_CACHED_TEXTS)(tokenize)


def classify(old: str, new: str, *, is_change: bool = False) -> Verdict:
    """Say how `new` relates to `old`. With `is_change`, the prompt around `new` shows it to be a change of mind.

    "repeat" (new adds nothing) and "change" (new switches from what old says, by name) cost the caller a text, so they
    are given only when plain. A doubtful case is a "conflict" or "distinct", which keep both.
    """
    verdict = _classify(old, new)
    if verdict == "repeat" or not _are_statements(old, new):
        return verdict
    clauses = _clauses(new)
    if not (is_change or may_announce(clauses)):
        return verdict
    return "change" if any(overturns(*align(rule, clauses), is_change=is_change) for rule in _rules(old)) else verdict


def lifts(old: str, new: str, guard: str) -> bool:
    """Whether `new`, in the place of the rule `old`, plainly reverses or drops it, or switches to the `guard`.

    In doubt it says no, as the guard then stays.
    """
    if not _are_statements(old, new):
        return False
    clauses = _clauses(new)
    if any(reverses(*align(rule, clauses)) for rule in _rules(old)):
        return True
    return classify(old, new) == "change" and switches_to(clauses, _tokens(guard))


def _are_statements(old: str, new: str) -> bool:
    is_templated = templates.lesson_parts(old) or templates.lesson_parts(new) or templates.preference_parts(new)
    return not is_templated and max(len(old), len(new)) <= _MAX_STATEMENT_LENGTH


@lru_cache(maxsize=_CACHED_TEXTS)
def _clauses(text: str) -> list[str]:
    if not text.isascii():
        for written, read in _SWITCH_SPELLINGS:
            text = re.sub(written, read, text)
    return _tokens(text)


def _rules(text: str) -> list[list[str]]:
    """What follows a polite particle is a remark."""
    remark = "(?:นะ|ครับ|ค่ะ) (?![ก-๏]*(?:ใช้|ต้อง|ห้าม|อย่า|ให้)).*"
    return [_tokens(rule if rule.isascii() else re.sub(remark, "", rule)) for rule in _sentences(text)]


def _classify(old: str, new: str) -> Verdict:
    if _canonical(old) == _canonical(new):
        return "repeat"
    old_lesson, new_lesson = templates.lesson_parts(old), templates.lesson_parts(new)
    if old_lesson or new_lesson:
        return _judge_lessons(old_lesson, new_lesson) if old_lesson and new_lesson else "distinct"
    old_preference, new_preference = templates.preference_parts(old), templates.preference_parts(new)
    if old_preference and new_preference:
        return _judge_preferences(old_preference, new_preference)
    if old_preference or new_preference:
        verdicts = {_judge_statements(first, second) for first in _sentences(old) for second in _sentences(new)}
        return "conflict" if "conflict" in verdicts else "distinct"
    return _judge_statements(old, new)


def _judge_statements(old: str, new: str) -> Verdict:
    if max(len(old), len(new)) > _MAX_STATEMENT_LENGTH:
        return "repeat" if _canonical(old) == _canonical(new) else "distinct"
    old_words, new_words = align(_tokens(old), _tokens(new))
    if is_repeat(old_words, new_words):
        return "repeat" if keeps_literals(old, new) else "distinct"
    old_claims, new_claims = claims_of(tuple(old_words)), claims_of(tuple(new_words))
    if not old_claims or not new_claims:
        return "distinct"
    if contradicts(old_claims[0], new_claims[0]):
        return "conflict"
    # A later clause leans on the first for its subject, so it is only held against a text that is a single claim.
    if min(len(old_claims), len(new_claims)) == 1 and SETTINGS & {*old_words} == SETTINGS & {*new_words}:
        pairs = [(first, second) for first in old_claims for second in new_claims][1:]
        if any(len(first.content & second.content) > 1 and contradicts(first, second) for first, second in pairs):
            return "conflict"
    return "distinct"


def restates(text: str, preference: str) -> bool:
    """Whether free text says no more than a keyed preference does, as "I prefer npm" and `package_manager = npm`."""
    return any(_judge_statements(sentence, text) == "repeat" for sentence in _sentences(preference))


def _sentences(text: str) -> list[str]:
    """Return the ways in which people say a keyed preference. Other text is its own sentence."""
    if not (parts := templates.preference_parts(text)):
        return [text]
    category, key, value = parts[0], " ".join(templates.key_words(parts[1])), parts[2]
    sentences = [f"{key} is {value}", f"use {value} for {key}"]
    # Without its key, only the name of a tool or a language still says what the preference is about.
    if len(value.split()) == 1 and has_family({*_tokens(value)}):
        if not _REPLY.isdisjoint(key.split()):
            sentences += [f"answer in {value}", f"ตอบเป็นภาษา {value}"]
        elif category != "language":
            sentences += [f"{lead_in} {value}" for lead_in in ("use", "we use", "I prefer")]
    return sentences


def _judge_preferences(old: tuple[str, str, str], new: tuple[str, str, str]) -> Verdict:
    """Agents file one key under several categories, so only the key counts."""
    if templates.key_words(old[1]) != templates.key_words(new[1]):
        return "distinct"
    return (
        "conflict" if canonical_form(old[2]) != canonical_form(new[2]) else "repeat" if old[0] == new[0] else "distinct"
    )


def _judge_lessons(old: tuple[str, str, str], new: tuple[str, str, str]) -> Verdict:
    def same(first: str, second: str) -> bool:
        return canonical_form(first) == canonical_form(second) or _judge_statements(first, second) == "repeat"

    if not same(old[0], new[0]):
        return "distinct"
    if same(old[2], new[2]):
        return "repeat" if same(old[1], new[1]) else "distinct"
    # Two remedies for one situation can both be right, unless one forbids the other or calls it the mistake.
    is_suppressed = ("not" in _tokens(old[2])) != ("not" in _tokens(new[2])) and _judge_statements(
        old[2], new[2]
    ) != "distinct"
    return "conflict" if is_suppressed or same(old[2], new[1]) or same(old[1], new[2]) else "distinct"

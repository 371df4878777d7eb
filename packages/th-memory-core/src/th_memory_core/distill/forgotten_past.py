"""Keeping what was forgotten from coming back out of a transcript, which still has it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from th_memory_core import times
from th_memory_core.distill.extraction import check_reason, findings_in
from th_memory_core.history import sealed_turns, sessions, turns
from th_memory_core.history.exchanges import Exchange
from th_memory_core.history.interactions import Interaction
from th_memory_core.schema import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text import fingerprints
from th_memory_core.text.canonical import canonical_form

# Where a statement may begin or end in a line of an answer.
_BREAKS = re.compile(r"""(?<=[.!?:;]) +|[。！？："“”]|\*\*|^\W+""")
_CLAUSE_END = re.compile(r"[,)](?= |$)| (?=[(–—-]|(?:and|but|so|because) )|[?:;]?$")
_MIN_WORDS, _MAX_WORDS = 3, 20


def was_forgotten(store: Store, prompt: Interaction) -> bool:
    """Whether it was forgotten since, states what was, or began a turn that forgot. Nothing of its turn may be kept."""
    if not suppressions.any_since(store, prompt.at):
        return False
    if sealed_turns.is_sealed(store, prompt) or sealed_turns.was_erased(store, prompt):
        return True
    if suppressions.is_marked(store, "prompt", canonical_form(prompt.content), prompt.at):
        return True
    # No hook may have seen that turn.
    turn_end = times.stamp(times.epoch_s(prompt.at) + turns.TURN_S)
    if check_reason(prompt.content) == "forget" and suppressions.any_between(store, prompt.at, turn_end):
        return True
    if _unstated(store, prompt.content, prompt.at, prompt.project_id) != prompt.content:
        return True
    texts = (prompt.content, *(statement.text for statement in findings_in(prompt.content)))
    return any(suppressions.is_suppressed(store, text, prompt.at, prompt.project_id) for text in texts)


def without_forgotten(store: Store, past: Exchange) -> Exchange:
    """Drop the fixes and the answer's lines that state what was forgotten since, or just before in its conversation."""
    texts = {fix: f"{fix.error}\n{fix.failed}\n{fix.worked}" for fix in past.fixes}
    fixes = tuple(fix for fix, text in texts.items() if _kept(store, past, text) == text)
    answer = past.answer and _kept(store, past, past.answer)
    if (answer, fixes) == (past.answer, past.fixes):
        return past
    return past.replace(answer=(answer or "").strip() or None, fixes=fixes, sealed=True)


def _kept(store: Store, past: Exchange, text: str) -> str:
    text = fingerprints.without_echoes(text, sessions.secrets_of(store, past.session_id or "")[1])
    if suppressions.any_since(store, since := times.stamp(times.epoch_s(past.at) - times.DAY_S)):
        text = _unstated(store, text, since, past.project_id)
    return text


def _unstated(store: Store, text: str, since: str, project_id: str | None) -> str:
    lines = {line: set(_statements(line)) for line in text.split("\n")}
    stated = suppressions.among(store, set().union(*lines.values()), since, project_id)
    return "\n".join(line for line in text.split("\n") if stated.isdisjoint(lines[line]))


def _statements(line: str) -> Iterator[str]:
    """Only a hash of what was forgotten is left, so try each sentence, and each run of words that ends a clause."""
    yield canonical_form(line)
    for sentence in filter(None, _BREAKS.split(line)):
        yield (form := canonical_form(sentence))
        for end in _CLAUSE_END.finditer(form):
            words = form[: end.start()].rsplit(" ", _MAX_WORDS)
            yield from (" ".join(words[at:]) for at in range(len(words) - _MIN_WORDS + 1))

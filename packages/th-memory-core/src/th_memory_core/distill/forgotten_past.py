"""Keeping what was forgotten from coming back out of a transcript, which still has it."""

from __future__ import annotations

import re

from th_memory_core import times
from th_memory_core.distill.extraction import check_reason, findings_in
from th_memory_core.history import sealed_turns, sessions, turns
from th_memory_core.history.exchanges import Exchange
from th_memory_core.history.interactions import Interaction
from th_memory_core.schema import suppressions
from th_memory_core.schema.store import Store
from th_memory_core.text import fingerprints

# Where a statement may begin or end in a line of an answer.
_BREAKS = re.compile(r"""(?<=[.!?:;]) +|[。！？："“”]|\*\*|^\W+""")


def was_forgotten(store: Store, prompt: Interaction) -> bool:
    """Whether it was forgotten since, states what was, or began a turn that forgot. Nothing of its turn may be kept."""
    if not suppressions.any_since(store, prompt.at):
        return False
    if sealed_turns.is_sealed(store, prompt) or sealed_turns.was_erased(store, prompt):
        return True
    # No hook may have seen that turn.
    turn_end = times.stamp(times.epoch_s(prompt.at) + turns.TURN_S)
    if check_reason(prompt.content) == "forget" and suppressions.any_between(store, prompt.at, turn_end):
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
        lines = {line: [line, *filter(None, _BREAKS.split(line))] for line in text.split("\n")}
        stated = suppressions.among(store, {part for parts in lines.values() for part in parts}, since, past.project_id)
        text = "\n".join(line for line in text.split("\n") if stated.isdisjoint(lines[line]))
    return text

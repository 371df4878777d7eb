"""Whether a prompt deserves a second look from the agent, which reads far better than rules do.

A false alarm costs a few tokens and stores nothing, so this errs the other way from `statements`.
"""

from __future__ import annotations

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.distill.extraction.prose import clauses_of, own_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

_REQUESTS = frozenset(("request", "reminder"))
_SIGNALS = "henceforth habit hint heading signal"
# Further into a prompt lie specifications, where every other sentence has a "must".
_MAX_LINES = 20
# Traces count together only within this many clauses, or every long prompt would have enough.
_TRACE_SPAN = 2


def check_reason(prompt: str) -> Literal["statement", "change", "forget", "news"] | None:
    """Say what a prompt may hold. "news" is too common to ask about, unless it bears on a memory."""
    lines = [line for line, _ in own_lines(prompt)][:_MAX_LINES]
    rules = Rules("\n".join(lines))
    if not rules.may_have(f"{_SIGNALS} request backward reminder standing forget change plea trace news"):
        return None
    clauses = [clause for line in lines for clause in clauses_of(line, rules)]
    if rules.has("forget", *(clause.words for clause in clauses)):
        return "forget"
    told = [each.words for each in clauses if not each.asks and not rules.has("once temporary interface", each.words)]
    if rules.has("change", *told):
        return "change"
    requested = any(each.lead_ins & _REQUESTS or rules.has("plea standing", each.words) for each in clauses)
    general = [words for words in told if not rules.has("task remark pointer", words)]
    neighbours = (general[at : at + _TRACE_SPAN] for at in range(len(general)))
    likely = requested or rules.has(_SIGNALS, *told) or any(_traces(rules, some) > 1 for some in neighbours)
    return "statement" if likely else "news" if rules.has("news", *general) else None


def _traces(rules: Rules, clauses: list[str]) -> int:
    """Count the kinds of weak evidence. A practice counts as one, but only beside another."""
    kinds = {rule.name for rule, keyword in rules.present("trace") for words in clauses if rule.spans(keyword, words)}
    return len(kinds) + rules.has("practice", *clauses) if kinds else 0

"""Whether a prompt deserves a second look from the agent, which reads far better than rules do.

A false alarm costs a few tokens and stores nothing, so this errs the other way from `statements`.
"""

from __future__ import annotations

from th_memory_core.extraction.clauses import clauses_of
from th_memory_core.extraction.prose import own_lines
from th_memory_core.extraction.rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

_SIGNALS = "henceforth standing habit hint heading signal"
# Further into a prompt lie specifications, where every other sentence has a "must".
_MAX_LINES = 20


def check_reason(prompt: str) -> Literal["statement", "change", "forget"] | None:
    """Say whether a prompt may hold a lasting statement, a change of mind or a request to forget."""
    lines = [line for line, _ in own_lines(prompt)][:_MAX_LINES]
    rules = Rules("\n".join(lines))
    if not rules.may_have(f"{_SIGNALS} request reminder forget change plea trace"):
        return None
    clauses = [clause for line in lines for clause in clauses_of(line, rules)]
    if rules.has("forget", *(clause.words for clause in clauses)):
        return "forget"
    told = [each.words for each in clauses if not each.asks and not rules.has("temporary interface", each.words)]
    if rules.has("change", *told):
        return "change"
    requested = any(clause.lead_ins & {"request", "reminder"} or rules.has("plea", clause.words) for clause in clauses)
    likely = requested or rules.has(_SIGNALS, *told) or any(_traces(rules, words) > 1 for words in told)
    return "statement" if likely else None


def _traces(rules: Rules, clause: str) -> int:
    """Count the kinds of weak evidence. They count only within a clause, or every long prompt would have enough."""
    kinds = {rule.name for rule, keyword in rules.present("trace") if rule.spans(keyword, clause)}
    return len(kinds) + rules.has("practice", clause) if kinds else 0

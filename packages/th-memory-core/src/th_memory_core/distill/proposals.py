"""What the word rules may write.

A typed request to remember, and a typed switch from a stored value, are firm at once. All else that they find is a
proposal: it waits for the end of its turn, and becomes a tentative memory only if the agent has saved nothing by then.
"""

from __future__ import annotations

import time

from th_memory_core.domain.record import Record
from th_memory_core.history import interactions
from th_memory_core.lifecycle.statement import Statement
from th_memory_core.schema import scopes, sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from th_memory_core.distill.extraction import Finding
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.lifecycle.written import Written
    from th_memory_core.schema.store import Store

    Step = Callable[[Store, Interaction, Sequence[Finding]], list[Written]]

_REQUESTED_IMPORTANCE = 0.7
# One transaction each: what a kill can cost, and how long other writers wait.
_PROMPTS_PER_BATCH = 50
_FINDINGS_PER_BATCH = 10


def learn_prompt(store: Store, prompt: Interaction) -> list[Written]:
    """Write what is firm in a stored prompt. Call it outside a transaction: it reads before it takes the lock."""
    findings = findings_in(prompt)
    with store.writing():
        return _write_firm(store, prompt, findings)


def learn_backlog(store: Store, budget_s: float | None = None) -> list[Written]:
    """Do the same for the prompts that no hook got to, oldest first, until the time is up."""
    clauses = f"WHERE NOT learned ORDER BY at, id LIMIT {_PROMPTS_PER_BATCH}"
    return _work_off(store, lambda: interactions.select(store, clauses), _write_firm, budget_s)


def propose(
    store: Store, budget_s: float | None = None, *, session_id: str | None = None, except_id: int = 0
) -> list[Written]:
    """Write the proposals of turns that are over: a session's, or else all. Call it outside a transaction."""
    return _work_off(
        store,
        lambda: interactions.with_proposals(store, _PROMPTS_PER_BATCH, session_id, except_id),
        _write_tentative,
        budget_s,
    )


def learn(store: Store, prompts: Iterable[Interaction], user_id: str | None = None) -> list[Written]:
    """Write all that stored prompts still hold, in the order in which they were typed, in the caller's transaction."""
    written: list[Written] = []
    for prompt in sorted(prompts, key=lambda prompt: (prompt.at, prompt.id)):
        findings = findings_in(prompt)
        written += _write_firm(store, prompt, findings, user_id) + _write_tentative(store, prompt, findings, user_id)
    return written


def findings_in(prompt: Interaction) -> list[Finding]:
    """A program's prompt teaches nothing, and one that may be a program's nothing firm."""
    if prompt.author == "program" or prompt.kind != "prompt":
        return []
    from th_memory_core.distill import extraction

    found = extraction.findings_in(prompt.content)
    return found if prompt.author == "user" else [one.replace(requested=False, switch=False) for one in found]


def admit(store: Store, statement: Statement) -> Written | None:
    """Write what was read from the log, as its project sees the store."""
    from th_memory_core.lifecycle import admission  # Most prompts state nothing.

    seen_from = scopes.ScopeKey(project_id=statement.said_in[-1].project_id, user_id=statement.draft.user_id)
    return admission.admit(store, statement, scopes.filter_for(store, seen_from))


def captured(said: Interaction, content: str) -> Record:
    """Start a draft of what was read from the log: tentative, in the project and as of the moment of `said`."""
    return Record(
        content=content,
        source="captured",
        reviewed=False,
        tentative=True,
        project_id=said.project_id,
        valid_from=said.at,
        created_at=said.at,
        updated_at=said.at,
    )


def created(written: Iterable[Written]) -> list[Record]:
    return list({result.memory.id: result.memory for result in written if result.outcome == "remembered"}.values())


def _work_off(
    store: Store, waiting: Callable[[], list[Interaction]], step: Step, budget_s: float | None
) -> list[Written]:
    deadline = time.monotonic() + (float("inf") if budget_s is None else budget_s)
    written: list[Written] = []
    while True:
        with store.reading():
            prompts = waiting()
        batch: list[tuple[Interaction, list[Finding]]] = []
        for prompt in prompts:
            batch.append((prompt, findings_in(prompt)))
            if time.monotonic() >= deadline or sum(len(found) for _, found in batch) >= _FINDINGS_PER_BATCH:
                break
        if batch:
            with store.writing():
                written += [one for prompt, findings in batch for one in step(store, prompt, findings)]
        if len(batch) == len(prompts) < _PROMPTS_PER_BATCH or time.monotonic() >= deadline:
            return written
        store.yield_write_lock()


def _write_firm(
    store: Store, prompt: Interaction, findings: Sequence[Finding], user_id: str | None = None
) -> list[Written]:
    if not interactions.note_learned(store, prompt.id, proposals_due=not all(one.requested for one in findings)):
        return []
    firm = (_statement(one, prompt, user_id, tentative=False) for one in findings if one.requested or one.switch)
    return [written for statement in firm if (written := admit(store, statement))]


def _write_tentative(
    store: Store, prompt: Interaction, findings: Sequence[Finding], user_id: str | None = None
) -> list[Written]:
    if not interactions.note_proposed(store, prompt.id):
        return []
    switches = {record.content for record in sources.said_in(store, [prompt.id])}
    rest = [one for one in findings if not one.requested and one.text not in switches]
    return [written for one in rest if (written := admit(store, _statement(one, prompt, user_id, tentative=True)))]


def _statement(finding: Finding, prompt: Interaction, user_id: str | None, *, tentative: bool) -> Statement:
    from th_memory_core.lifecycle.comparison import as_here

    is_local = finding.local or as_here(finding.text, prompt.project_id) != finding.text
    draft = captured(prompt, finding.text).replace(
        type=finding.type,
        tentative=tentative,
        importance=_REQUESTED_IMPORTANCE if finding.requested else Record.importance,
        paths=finding.paths,
        project_id=None if finding.personal and not is_local else prompt.project_id,
        user_id=user_id,
    )
    return Statement(
        draft=draft,
        route="rules",
        said_in=[prompt],
        keeps_scope=is_local,
        is_change=finding.switch and not tentative,
        only_as_switch=not (tentative or finding.requested),
    )

"""Which group, if any, the prompt hook quotes to the agent."""

from __future__ import annotations

from th_memory_core.distill.repeats import groups, window
from th_memory_core.distill.repeats.window import Clause, Window

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.distill.repeats.groups import Group
    from th_memory_core.history.interactions import Interaction
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

# The merit that a quote needs, by how many the latest prompts have had. A plain fact has 1.5 and an instruction 2.5,
# so while the hook is quiet even a fact that reads like a complaint gets through. Higher first bars missed such facts,
# and lower last ones spent the quotes on noise. Twelve in 210 leave 94% of the prompts alone.
BARS = (0.4, 0.65, 0.9, 1.15, 1.4, 1.65, 1.9, 2.1, 2.2, 2.3, 2.4, 2.5)
_AMONG_PROMPTS = 210
# The prompts that waited in the spool are among the last few.
_MISSED_AMONG = 8


def for_prompt(store: Store, read_filter: ReadFilter, prompt: Interaction) -> str:
    """Keep the clauses of a person's prompt, and return what to quote, if anything. Needs the write lock."""
    if not (exchange_id := store.value("SELECT id FROM exchanges WHERE interaction_id = ?", (prompt.id,))):
        return ""
    window.read(store, exchange_id, prompt.content)
    window.read_missed(store, prompt.project_id, _MISSED_AMONG)
    if not (own := window.of_exchanges(store, [exchange_id])):
        return ""
    latest = Window(store, read_filter.projects or ())
    due = [group for clause in own if (group := _due(latest, clause))]
    if not due or (quotes := latest.quotes_among(_AMONG_PROMPTS)) >= len(BARS):
        return ""
    for group in sorted(due, key=lambda group: -group.merit):
        if group.merit < BARS[quotes]:
            break
        from th_memory_core.distill.repeats import verdicts  # Few prompts get this far.

        if not verdicts.is_settled(store, read_filter, group):
            # Clauses that always came together are one template, and the agent has all of it in the prompt.
            along = [other.members[0] for other in due if _exchanges(other) == _exchanges(group)]
            window.mark(store, along, window.ALONG)
            window.mark(store, group.members[:1], window.QUOTED)
            return groups.wording(store, group, group.typical)
    return ""


def _due(latest: Window, clause: Clause) -> Group | None:
    """Once a group is raised, only the conversations since then count."""
    matches = latest.like(clause.signature)
    told = {match.clause.session_id for match in matches if match.clause.raised}
    if clause.session_id in told:
        return None
    since = matches[: next((at for at, match in enumerate(matches) if match.clause.raised), len(matches))]
    return groups.gather(latest, clause, matches, [match for match in since if match.clause.session_id not in told])


def _exchanges(group: Group) -> set[int]:
    return {member.exchange_id for member in group.members}

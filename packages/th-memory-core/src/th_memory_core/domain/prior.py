"""How much a memory counts apart from any query, and how that fades."""

from __future__ import annotations

# The rates and weights are the Node version's. A fact keeps half of its freshness for 139 days, a preference for 693.
DECAY_PER_DAY = {
    "PROFILE": 0.0,
    "CONSTRAINT": 0.0005,
    "DECISION": 0.001,
    "LESSON": 0.001,
    "PREFERENCE": 0.001,
    "DERIVED": 0.002,
    "FACT": 0.005,
    "PROCEDURE": 0.005,
    "RELATION": 0.005,
    "GOAL": 0.01,
    "EPISODE": 0.01,
}
PINNED_IMPORTANCE = 0.8
SOURCE_WEIGHT = {
    "explicit": 1.0,
    "corrected": 0.95,
    "system": 0.8,
    "consolidated": 0.75,
    "imported": 0.7,
    "inferred": 0.5,
    "captured": 0.3,
}


def _lookup(column: str, table: dict[str, float]) -> str:
    return f"CASE {column} {' '.join(f'WHEN {name!r} THEN {value}' for name, value in table.items())} END"


# SQL on a memory `m` at the moment :now. Both run from 0 to 1.
FRESHNESS = f"""exp({_lookup("m.type", DECAY_PER_DAY)}
    * min(julianday(max(m.updated_at, coalesce(m.used_at, ''))) - julianday(:now), 0))"""
PRIOR = f"""((0.35 * m.importance + 0.2 * m.confidence + 0.15 * m.salience
    + 0.2 * {_lookup("m.source", SOURCE_WEIGHT)} + 0.1 * {FRESHNESS})
    * iif(m.status = 'active' AND m.trusted, 1, 0.5))"""

"""Exchanges that come from a transcript or an export, which the store may have already, whole or in part."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from th_memory_core import times
from th_memory_core.history import exchanges
from th_memory_core.history.exchanges import Exchange
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import Store

# Releases mask and cut a long prompt differently, but agree on how it starts.
_OPENING = 200


def opening(prompt: str) -> str:
    return " ".join(prompt[: 2 * _OPENING].split())[:_OPENING]


def stored_ids(store: Store, past: Sequence[Exchange], taken: dict[int, str]) -> tuple[list[int | None], set[str]]:
    """For each exchange of one conversation, return the stored one that it is. Also return all the stored openings.

    A hook and a transcript disagree on the time, and people type "go on" many times, so the nearest in time are paired.
    `taken` has the times of those that earlier parts of the conversation were paired with.
    """
    stored = defaultdict(list)
    sql = f"SELECT id, at, substr(prompt, 1, {2 * _OPENING}) FROM exchanges WHERE session_id IS ?"
    for stored_id, at, prompt in store.rows(sql, (past[0].session_id,)):
        stored[opening(prompt)].append((stored_id, times.epoch_s(at)))
    pairs = sorted(
        (abs(times.epoch_s(one.at) - at_s), number, stored_id)
        for number, one in enumerate(past)
        for stored_id, at_s in stored.get(opening(one.prompt), ())
        if taken.get(stored_id, one.at) == one.at
    )
    ids: list[int | None] = [None] * len(past)
    paired = set()
    for _, number, stored_id in pairs:
        if ids[number] is None and stored_id not in paired:
            ids[number] = stored_id
            paired.add(stored_id)
    return ids, set(stored)


def complete(store: Store, stored_id: int, past: Exchange) -> bool:
    """Add what the stored one lacks. A hook gets only the agent's last words. Return whether its answer grew."""
    stored = exchanges.by_id(store, [stored_id])[stored_id]
    if stored.sealed:
        return False
    if files := [path for path in past.files if path not in stored.files]:
        exchange_rows.add_files(store, stored_id, files)
    exchange_rows.add_fixes(store, stored_id, map(vars, past.fixes))
    fields: dict[str, object] = {
        name: value for name in ("checkout", "branch") if not getattr(stored, name) and (value := getattr(past, name))
    }
    fields |= {name: True for name in ("headless", "sealed") if getattr(past, name) > getattr(stored, name)}
    if has_grown := len(past.answer or "") > len(stored.answer or ""):
        fields.update(answer=past.answer, updated_at=max(past.updated_at, stored.updated_at))
    if fields:
        exchange_rows.update(store, stored_id, **fields)
    return has_grown

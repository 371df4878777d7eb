"""Pruning the log and the exchanges, and the table `tallies`, which keeps the totals of what was pruned."""

from collections.abc import Iterable

from th_memory_core import settings, times
from th_memory_core.history import interactions, sessions, turns
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import Store

_PRUNED_PER_BATCH = 5000
_EXCHANGES_PER_BATCH = 500
# Reflection gets as long to read a backfilled prompt as one that was typed that day.
_EXPIRED = f"""SELECT id FROM interactions
    WHERE at < :cutoff AND (id IN (SELECT value FROM json_each(:unread))
        OR learned AND (reflected OR coalesce(backfilled_at, at) < :cutoff))
    ORDER BY at LIMIT {_PRUNED_PER_BATCH}"""


def prune(store: Store, even_if_unread: Iterable[int] = ()) -> int:
    """Move interactions older than RETENTION_DAYS into the tallies."""
    cutoff = times.stamp(store.clock() - settings.retention_days() * times.DAY_S)
    pruned, unread = 0, list(even_if_unread)
    while True:
        with store.writing():
            ids = store.column(_EXPIRED, {"cutoff": cutoff, "unread": unread})
            store.run(
                f"""INSERT INTO tallies (project_id, kind, name, count)
                {_counts("id IN (SELECT value FROM json_each(:ids))")}
                ON CONFLICT DO UPDATE SET count = count + excluded.count""",
                {"ids": ids},
            )
            sessions.delete_before(store, cutoff)
            sessions.drop_private_words_before(store, times.stamp(store.clock() - turns.TURN_S))
            interactions.delete(store, ids)
        pruned += len(ids)
        if len(ids) < _PRUNED_PER_BATCH:
            return pruned
        store.yield_write_lock()


def prune_exchanges(store: Store) -> int:
    """Delete those older than MEMORY_HISTORY_DAYS."""
    sql = f"SELECT id FROM exchanges INDEXED BY exchanges_by_session WHERE at < ? LIMIT {_EXCHANGES_PER_BATCH}"
    cutoff, pruned = oldest_exchange(store), 0
    while True:
        with store.writing():
            pruned += (count := exchange_rows.delete(store, store.column(sql, (cutoff,))))
            if count < _EXCHANGES_PER_BATCH:
                if pruned:
                    exchange_rows.purge_index(store)
                return pruned
        store.yield_write_lock()


def oldest_exchange(store: Store) -> str:
    """Return the time from which on exchanges are kept."""
    return times.stamp(store.clock() - settings.history_days() * times.DAY_S)


def pruned_without_exchange(store: Store, project_id: str | None, day: str) -> int:
    """Count the prompts of a day of which only the tally is left."""
    count: int = store.value(
        """SELECT (SELECT total(count) FROM tallies WHERE (project_id, kind, name) = (coalesce(?1, ''), 'day', ?2))
            - (SELECT count(*) FROM exchanges WHERE project_id IS ?1 AND updated_at >= ?2 AND at GLOB ?2 || '*'
                AND interaction_id NOTNULL AND NOT EXISTS (SELECT 1 FROM interactions WHERE id = interaction_id))""",
        (project_id, day),
    )
    return count


def totals(store: Store) -> list[tuple[str, str, str, int]]:
    """Return (project_id, kind, name, count) for the tallies and for the log. One name may come twice."""
    return store.rows(f"SELECT project_id, kind, name, count FROM tallies UNION ALL {_counts('true')}")


def raise_tally(store: Store, project_id: str, kind: str, name: str, count: int) -> None:
    """Take another store's total if it is the higher one, so that importing it twice adds nothing."""
    store.run(
        """INSERT INTO tallies (project_id, kind, name, count) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET count = excluded.count WHERE excluded.count > count""",
        (project_id, kind, name, count),
    )


def delete_of_projects(store: Store, ids: list[str]) -> int:
    return store.run("DELETE FROM tallies WHERE project_id IN (SELECT value FROM json_each(?))", (ids,))


def _counts(condition: str) -> str:
    """SQL for the (project_id, kind, name, count) rows that the matching interactions add to the tallies."""
    return " UNION ALL ".join(
        f"""SELECT coalesce(project_id, ''), '{kind}', {name}, count(*) FROM interactions
        WHERE {condition} AND {only} GROUP BY 1, 3"""
        for kind, name, only in (
            ("day", "substr(at, 1, 10)", "kind = 'prompt'"),
            ("directory", "directory", "directory IS NOT NULL"),
            ("tool", "tool", "tool IS NOT NULL"),
        )
    )

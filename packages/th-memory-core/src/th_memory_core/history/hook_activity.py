"""What the hooks did each UTC day, and when each host's last ran. No text is kept, so it outlives the log."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from th_memory_core.schema.store import Store


def add(store: Store, counts: Mapping[str, int]) -> None:
    """The names are the fields of `statistics.Effect`."""
    for name, count in counts.items():
        if count:
            store.run(
                """INSERT INTO daily_counts (day, name, count) VALUES (?, ?, ?)
                ON CONFLICT DO UPDATE SET count = count + excluded.count""",
                (store.now()[:10], name, count),
            )


def totals(store: Store, days: int) -> dict[str, int]:
    """Add up the last `days` days, today included."""
    sql = "SELECT name, sum(count) FROM daily_counts WHERE day > date(?1, ?2) AND day <= ?1 GROUP BY name"
    return dict(store.rows(sql, (store.now()[:10], f"-{days} days")))


def note_run(store: Store, host: str, *, wrote: bool) -> None:
    store.run(
        """INSERT INTO hook_runs (host, last_run, last_write) VALUES (:host, :now, iif(:wrote, :now, NULL))
        ON CONFLICT DO UPDATE SET last_run = :now, last_write = iif(:wrote, :now, last_write)""",
        {"host": host, "now": store.now(), "wrote": wrote},
    )

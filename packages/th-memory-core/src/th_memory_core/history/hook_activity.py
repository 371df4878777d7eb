"""What the hooks did each hour, and when each host's last ran. No text is kept, so it outlives the log."""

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
                (store.now()[:13], name, count),
            )


def totals(store: Store, since: str) -> dict[str, int]:
    """Add up the hours from that of the instant `since`. Release 0.2.0 counted whole days, which stand at noon."""
    sql = "SELECT name, sum(count) FROM daily_counts WHERE day || 'T12' >= ? AND day <= ? GROUP BY name"
    return dict(store.rows(sql, (since[:13], store.now())))


def note_run(store: Store, host: str, *, wrote: bool) -> None:
    store.run(
        """INSERT INTO hook_runs (host, last_run, last_write) VALUES (:host, :now, iif(:wrote, :now, NULL))
        ON CONFLICT DO UPDATE SET last_run = :now, last_write = iif(:wrote, :now, last_write)""",
        {"host": host, "now": store.now(), "wrote": wrote},
    )

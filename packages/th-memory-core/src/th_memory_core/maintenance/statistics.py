"""Counts of what the whole store holds."""

from __future__ import annotations

import os
from bisect import bisect_right
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from th_memory_core import times
from th_memory_core.distill.reflection import reports
from th_memory_core.history import exclusions, hook_activity
from th_memory_core.schema.scopes import current, own_former_projects
from th_memory_core.schema.store import Store
from th_memory_core.struct import Struct
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.plurals import counted


class Effect(Struct):
    """What the hooks did over some days."""

    reminders: int = 0
    """Memories injected because they matched a prompt or a file."""
    calls_stopped: int = 0
    lessons: int = 0
    tokens: int = 0
    """An estimate for all that was injected."""
    repeats: int = 0
    """Statements that the user typed though a firm memory said so already."""

    def __str__(self) -> str:
        return (
            f"{counted(self.reminders, 'reminder')}, {counted(self.calls_stopped, 'call')} stopped, "
            f"{counted(self.lessons, 'lesson')} delivered, about {counted(self.tokens, 'token')} injected, "
            f"{counted(self.repeats, 'instruction')} repeated by the user"
        )


class Stats(Struct):
    path: str
    size_bytes: int
    project_id: str | None
    """The current project."""
    statuses: dict[str, int]
    types: dict[str, int]
    """Of the memories that hold now."""
    projects: dict[str, int]
    """With history, by the id that each memory was stored under."""
    interactions: dict[str, int]
    oldest_interaction: str | None
    newest_interaction: str | None
    profile_sections: tuple[str, ...]
    profile_updated_at: str | None
    semantic: str
    """`off`, `on`, `loading`, `ready`, or why the model is not in use."""
    reflection: reports.ReflectionStatus = reports.ReflectionStatus()
    last_week: Effect = Effect()
    last_month: Effect = Effect()
    excluded_projects: tuple[str, ...] = ()
    exchanges: int = 0
    project_sizes: dict[str, int]
    """The memories that hold now, by the present id of each project that has memories or conversations."""

    def __str__(self) -> str:
        lines = {
            "memories": _total(self.statuses),
            "preferences": self.types.get("PREFERENCE", 0),
            "lessons": self.types.get("LESSON", 0),
            "interactions": _total({kind: self.interactions.get(kind, 0) for kind in ("prompt", "tool_call", "error")}),
            "oldest interaction": self.oldest_interaction,
            "newest interaction": self.newest_interaction,
            "exchanges": self.exchanges,
            "current project": self.project_id or "(none)",
            "projects kept out": ", ".join(self.excluded_projects) or None,
            "db file": f"{one_line(self.path, 260)} ({self.size_bytes} bytes)",
            "profile sections": ", ".join(self.profile_sections) or "(none)",
            "profile latest update": self.profile_updated_at,
            "semantic": self.semantic,
            "reflection": self.reflection,
            "last 7 days": self.last_week,
            "last 30 days": self.last_month,
        }
        return "\n".join(f"{name}: {one_line(str(value), 300)}" for name, value in lines.items() if value is not None)


class Day(Struct):
    date: str
    memories: int
    prompts: int


def stats(store: Store, project_id: str | None, semantic: str, zone: tzinfo | None) -> Stats:
    statuses: dict[str, int] = {}
    types: dict[str, int] = {}
    projects: dict[str, int] = {}
    sizes: dict[str, int] = {}
    present_ids = _present_ids(store)
    for status, memory_type, project, count, holding in store.rows(
        f"SELECT status, type, project_id, count(*), sum({current('m')}) FROM memories m GROUP BY 1, 2, 3",
        {"at": store.now()},
    ):
        for counts, name, amount in (
            (statuses, status, count),
            (types, memory_type, holding),
            (projects, project, count),
        ):
            if name and amount:
                counts[name] = counts.get(name, 0) + amount
        if project := present_ids.get(project, project):
            sizes[project] = sizes.get(project, 0) + holding
    for project in store.column("SELECT DISTINCT project_id FROM exchanges WHERE project_id NOT NULL"):
        sizes.setdefault(present_ids.get(project, project), 0)
    return Stats(
        path=store.path,
        size_bytes=os.path.getsize(store.path),
        project_id=project_id,
        statuses=statuses,
        types=types,
        projects=projects,
        project_sizes=sizes,
        interactions=dict(store.rows("SELECT kind, count(*) FROM interactions GROUP BY kind")),
        exchanges=store.value("SELECT count(*) FROM exchanges"),
        oldest_interaction=store.value("SELECT min(at) FROM interactions"),
        newest_interaction=store.value("SELECT max(at) FROM interactions"),
        profile_sections=tuple(store.column("SELECT DISTINCT section FROM profile ORDER BY section")),
        profile_updated_at=store.value("SELECT max(updated_at) FROM profile"),
        semantic=semantic,
        reflection=reports.status(store),
        excluded_projects=tuple(exclusions.projects(store)),
        last_week=_effect(store, 7, zone),
        last_month=_effect(store, 30, zone),
    )


def time_zone(name: str | None) -> tzinfo | None:
    """None stands for this machine's zone, the best guess where the system has no table of zones, as on Windows."""
    if not name:
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def activity(store: Store, days: int, zone: tzinfo | None) -> list[Day]:
    """Count new memories and prompts for each of the last days in `zone`, or else in this machine's.

    Of pruned prompts only the UTC day is known, and they count there.
    """
    today = datetime.fromtimestamp(store.clock(), zone).date()
    dates = [today - timedelta(days=ago) for ago in range(days - 1, -2, -1)]
    midnights = [_start_of(day, zone) for day in dates]

    def by_day(instants: str) -> list[int]:
        counts = [0] * days
        sql = f"SELECT substr(at, 1, 16), count(*) FROM ({instants}) WHERE at >= ? AND at < ? GROUP BY 1"
        for minute, count in store.rows(sql, (midnights[0], midnights[-1])):
            counts[bisect_right(midnights, f"{minute}:00.000Z") - 1] += count
        return counts

    memories = by_day("SELECT created_at AS at FROM memories")
    prompts = by_day("SELECT at FROM interactions WHERE kind = 'prompt'")
    pruned = dict(store.rows("SELECT name, sum(count) FROM tallies WHERE kind = 'day' GROUP BY name"))
    return [
        Day(date=str(day), memories=memories[index], prompts=prompts[index] + pruned.get(str(day), 0))
        for index, day in enumerate(dates[:-1])
    ]


def _start_of(day: date, zone: tzinfo | None) -> str:
    return times.parse(datetime.combine(day, time(), zone).isoformat())


def _effect(store: Store, days: int, zone: tzinfo | None) -> Effect:
    first = datetime.fromtimestamp(store.clock(), zone).date() - timedelta(days=days - 1)
    return Effect(**hook_activity.totals(store, _start_of(first, zone)))


def _present_ids(store: Store) -> dict[str, str]:
    """By former id. Sync also brings those of projects that have no checkout here."""
    renamed = store.column(
        """SELECT DISTINCT project_id FROM former_projects WHERE project_id IN (SELECT project_id FROM checkouts)
            OR project_id NOT IN (SELECT former_id FROM former_projects)"""
    )
    return {former: project for project in renamed for former in own_former_projects(store, project)}


def _total(counts: dict[str, int]) -> str:
    parts = ", ".join(f"{name}={count}" for name, count in counts.items())
    return f"{sum(counts.values())} total" + (f" ({parts})" if parts else "")

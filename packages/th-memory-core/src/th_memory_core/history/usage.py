"""Building the profile from interactions, and pruning them without losing their totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from th_memory_core import settings, times
from th_memory_core.history import profile_sections
from th_memory_core.redaction import MASK
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import Store
from th_memory_core.text.plurals import counted
from th_memory_core.text.stopwords import THAI_STOPWORDS
from th_memory_core.text.terms import Tokens

_TOPIC_PROMPTS = 1000
_TOPICS, _TOOLS, _DIRECTORIES = 15, 10, 5
_PRUNED_PER_BATCH = 5000
# Words of asking and agreeing, which every prompt has whatever its topic.
_CHATTER = frozenset(THAI_STOPWORDS) | frozenset(
    """add ahead continue get go good like look make need ok okay remember see thank thanks try use want yes
    ใช้ ทำ มี ไป มา นะ คะ เลย จำ ไว้ ผม ฉัน เรา มัน ขอ ดู อัน ยัง แบบ ต่อ ก่อน""".split()
)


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


def refresh(store: Store) -> int:
    """Rewrite each project's usage and topics, and return how many sections there are."""
    with store.reading():
        totals: dict[str, dict[str, Counter[str]]] = {}
        for project, kind, name, count in store.rows(
            f"SELECT project_id, kind, name, count FROM tallies UNION ALL {_counts('true')}"
        ):
            totals.setdefault(project, {}).setdefault(kind, Counter())[name] += count
    written = 0
    for project, counts in totals.items():
        owner = ScopeKey(project_id=project or None).owner
        # Topics are read under the lock that writes them, or a `forget` in between would be undone.
        with store.writing():
            profile_sections.write(store, owner, "usage_stats", _usage(counts), store.now())
            written += 1 + refresh_topics(store, project or None)
        store.yield_write_lock()
    return written


def refresh_topics(store: Store, project_id: str | None) -> bool:
    """Topics are words of the prompts still kept, so that a forgotten prompt leaves none behind."""
    owner = ScopeKey(project_id=project_id).owner
    prompts = store.column(
        "SELECT content FROM interactions WHERE kind = 'prompt' AND project_id IS ? ORDER BY at DESC LIMIT ?",
        (project_id, _TOPIC_PROMPTS),
    )
    counts = Counter(word for prompt in prompts for word in set(_topic_words(prompt[:500])))
    store.run("DELETE FROM profile WHERE owner = ? AND section = 'topics'", (owner,))
    if counts:
        topics = ", ".join(word for word, _ in _top(counts, _TOPICS))
        profile_sections.write(store, owner, "topics", f"frequent topics: {topics}", store.now())
    return bool(counts)


def prune(store: Store) -> int:
    """Move interactions older than RETENTION_DAYS into the tallies."""
    cutoff = times.stamp(store.clock() - settings.retention_days() * times.DAY_S)
    # Reflection gets as long to read a backfilled prompt as one that was typed that day.
    expired = "at < :cutoff AND learned AND (reflected OR coalesce(backfilled_at, at) < :cutoff)"
    batch = f"id IN (SELECT id FROM interactions WHERE {expired} ORDER BY at LIMIT {_PRUNED_PER_BATCH})"
    pruned = 0
    while True:
        with store.writing():
            store.run(
                f"""INSERT INTO tallies (project_id, kind, name, count) {_counts(batch)}
                ON CONFLICT DO UPDATE SET count = count + excluded.count""",
                {"cutoff": cutoff},
            )
            store.run("DELETE FROM sessions WHERE updated_at < ?", (cutoff,))
            store.run("DELETE FROM handoffs WHERE updated_at < ?", (cutoff,))
            removed = store.run(f"DELETE FROM interactions WHERE {batch}", {"cutoff": cutoff})
        pruned += removed
        if removed < _PRUNED_PER_BATCH:
            return pruned
        store.yield_write_lock()


def _usage(counts: dict[str, Counter[str]]) -> str:
    days = counts.get("day", Counter())
    lines = [f"prompts: {days.total()} across {counted(len(days), 'day')}"]
    for title, kind, limit in (("top tools", "tool", _TOOLS), ("top dirs", "directory", _DIRECTORIES)):
        if kind in counts:
            lines.append(f"{title}: " + ", ".join(f"{name}({count})" for name, count in _top(counts[kind], limit)))
    return "\n".join(lines)


def _top(counts: Counter[str], limit: int) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:limit]


def _topic_words(prompt: str) -> Iterator[str]:
    tokens = Tokens(prompt.replace(MASK, " "))
    found = list(tokens.words)
    if tokens.thai or tokens.ideographic:
        from icu4py.breakers import WordBreaker

        found += WordBreaker(" ".join(tokens.thai + tokens.ideographic), "th")
    return (word for word in found if len(word.strip()) > 1 and not word[0].isdigit() and word not in _CHATTER)

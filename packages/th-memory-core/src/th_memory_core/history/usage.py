"""Building the profile's sections on usage and topics from the log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from th_memory_core.history import profile_sections, retention
from th_memory_core.redaction import MASK
from th_memory_core.schema.scopes import ScopeKey
from th_memory_core.schema.store import Store
from th_memory_core.text.plurals import counted
from th_memory_core.text.stopwords import THAI_STOPWORDS
from th_memory_core.text.terms import Tokens

_TOPIC_PROMPTS = 1000
_TOPICS, _TOOLS, _DIRECTORIES = 15, 10, 5
# Words of asking and agreeing, which every prompt has whatever its topic.
_CHATTER = frozenset(THAI_STOPWORDS) | frozenset(
    """add ahead continue get go good like look make need ok okay remember see thank thanks try use want yes
    ใช้ ทำ มี ไป มา นะ คะ เลย จำ ไว้ ผม ฉัน เรา มัน ขอ ดู อัน ยัง แบบ ต่อ ก่อน""".split()
)


def refresh(store: Store) -> int:
    """Rewrite each project's usage and topics, and return how many sections there are."""
    with store.reading():
        totals: dict[str, dict[str, Counter[str]]] = {}
        for project, kind, name, count in retention.totals(store):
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
    profile_sections.delete(store, owner, "topics")
    if counts:
        topics = ", ".join(word for word, _ in _top(counts, _TOPICS))
        profile_sections.write(store, owner, "topics", f"frequent topics: {topics}", store.now())
    return bool(counts)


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

"""Memories and interactions laid out for a person at a terminal. A pipe gets core's own lines, which programs read."""

import shutil
from collections.abc import Sequence
from datetime import UTC, datetime

import click

from th_memory_core import Hit, Interaction, Passage, Record
from th_memory_core.api import PINNED_IMPORTANCE, outdated_mark
from th_memory_core.text.cleaning import one_line

_LISTED_CHARACTERS = 300


def memory_entry(memory: Record, *notes: str, limit: int | None = None, gone: Sequence[str] = ()) -> str:
    """The text, and below it what it is, where it holds and when it was stated."""
    facts = [memory.type.lower(), _scope(memory), _local(memory.created_at, "%Y-%m-%d"), *_states(memory)]
    facts += [f"for {', '.join(memory.paths)}"] if memory.paths else []
    facts += [f"blocks {', '.join(memory.blocks)}"] if memory.blocks else []
    return _entry(memory.id, one_line(memory.content, limit) + outdated_mark(gone), *facts, *notes)


def hit_entry(hit: Hit) -> str:
    rivals = [f"conflicts with #{rival}" for rival in hit.conflicts_with]
    return memory_entry(hit.memory, *rivals, limit=_LISTED_CHARACTERS, gone=hit.outdated)


def interaction_entry(found: Interaction) -> str:
    facts = [found.kind.replace("_", " "), found.project_id or "no project", _local(found.at, "%Y-%m-%d %H:%M")]
    return _entry(found.id, one_line(found.content, _LISTED_CHARACTERS), *facts, found.host or "")


def passage_entry(hit: Passage) -> str:
    found = hit.exchange
    facts = [_local(found.at, "%Y-%m-%d %H:%M"), found.host, found.project_id, found.branch]
    entry = _entry(found.id, hit.prompt, *filter(None, facts), f"conversation={found.session_id}")
    indent = " " * len(f"#{found.id} ")
    answer = click.wrap_text(hit.answer, min(shutil.get_terminal_size().columns, 120), indent, indent)
    return f"{entry}\n{answer}".rstrip()


def _entry(number: int, text: str, *facts: str) -> str:
    label = f"#{number}".ljust(5)
    below = one_line(" · ".join(filter(None, facts)))
    return f"{click.style(label, bold=True)} {text}\n{' ' * len(label)} {click.style(below, dim=True)}"


def _scope(memory: Record) -> str:
    owners = [
        memory.project_id,
        memory.session_id and f"conversation {memory.session_id}",
        memory.user_id and f"user {memory.user_id}",
    ]
    return ", ".join(filter(None, owners)) or "global"


def _states(memory: Record) -> list[str]:
    states = {
        memory.status: memory.status != "active",
        "pinned": memory.importance >= PINNED_IMPORTANCE,
        "tentative": memory.tentative,
        "untrusted import": not memory.trusted,
        "shared": memory.is_shared,
    }
    if memory.valid_until and memory.status != "superseded":
        has_ended = datetime.fromisoformat(memory.valid_until) <= datetime.now(UTC)
        states[f"{'expired' if has_ended else 'until'} {_local(memory.valid_until, '%Y-%m-%d')}"] = True
    return [state for state, applies in states.items() if applies]


def _local(stamp: str, pattern: str) -> str:
    moment = datetime.fromisoformat(stamp)
    # Windows knows local time for little more than these years.
    return (moment.astimezone() if 1971 < moment.year < 3000 else moment).strftime(pattern)

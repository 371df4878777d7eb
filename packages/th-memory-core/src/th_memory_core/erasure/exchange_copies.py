"""Finding a forgotten text in past conversations, and striking it from what the agent wrote there.

An exchange goes whole only with its prompt. An answer is mostly about other things, so it loses just the lines.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

from th_memory_core.erasure.matcher import TextMatcher, has_any
from th_memory_core.history import exchanges
from th_memory_core.history.exchanges import Exchange
from th_memory_core.history.fixes import as_step
from th_memory_core.history.interactions import Interaction
from th_memory_core.retrieval import exchange_index
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import IDS, Store
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.terms import stem

# SQL for an exchange whose prompt has left the log.
PRUNED = "NOT EXISTS (SELECT 1 FROM interactions WHERE id = interaction_id)"
# A word that more exchanges have is everyday language here, however rare it is among the memories.
_MAX_WITH_A_NAME = 50
_MOST_WORDS = 2 / 3
_COMMAND_START = 100


def pruned_prompts(store: Store, matcher: TextMatcher, names: set[str]) -> list[Interaction]:
    """Return at least those that hold the text or one of its names, of the prompts that the log no longer has."""
    return _prompts(store, f"id IN {IDS}", _candidates(store, matcher, _rare(store, names)))


def pruned_sources(store: Store, memory_ids: list[int]) -> list[Interaction]:
    return _prompts(
        store, f"id IN (SELECT exchange_id FROM exchange_memories WHERE traced AND memory_id IN {IDS})", memory_ids
    )


def saving(store: Store, memory_ids: list[int]) -> dict[int, str]:
    """Return the exchanges in which these were saved, each with its session. Their words may be quite different."""
    sql = f"SELECT id, session_id FROM exchange_memories JOIN exchanges ON id = exchange_id WHERE memory_id IN {IDS}"
    return dict(store.rows(sql, (memory_ids,)))


def strike(
    store: Store,
    matcher: TextMatcher,
    names: set[str],
    concerned: Collection[str | None],
    is_reached: Callable[[str | None], bool],
) -> tuple[list[int], list[int]]:
    """Return the exchanges that lost something, and those that still have one of the text's rare words.

    In the `concerned` conversations the text was said or saved, so a line there need only come close to it.
    """
    names = _rare(store, names)
    struck, similar = [], []
    for found in exchanges.select(store, f"WHERE id IN {IDS}", (_candidates(store, matcher, names),)):
        if not is_reached(found.project_id):
            continue
        is_concerned = found.session_id in concerned
        says_it = partial(_comes_close, matcher, names) if is_concerned else matcher.says_it
        # A word or two with nothing rare in them are said all the time.
        if (is_concerned or names or not matcher.is_short) and _strike(store, found, matcher, says_it):
            struck.append(found.id)
        elif has_any("\n".join((found.answer or "", *found.files)), names):
            similar.append(found.id)
    return struck, similar


def strike_quotes(store: Store, matcher: TextMatcher, session_id: str | None) -> tuple[list[int], list[int]]:
    """Like `strike`, for a prompt. Only in its own conversation is a line with its words a copy of it."""
    exchange_index.catch_up(store)
    struck, similar = [], []
    for found in exchanges.select(store, f"WHERE id IN {IDS}", (_candidates(store, matcher, set()),)):
        if matcher.is_short or found.session_id != session_id:
            similar += [found.id] if matcher.is_quoted_in(found.answer or "") else []
        elif _strike(store, found, matcher, matcher.says_it):
            struck.append(found.id)
    return struck, similar


def strike_calls(store: Store, calls: list[Interaction]) -> None:
    """Take erased tool calls' files and commands out of the exchanges in which they were made."""
    clauses = "WHERE session_id = ? AND at <= ? ORDER BY at DESC, id DESC LIMIT 1"
    sql = """SELECT id, signature, concat_ws(' ', failed, worked) FROM exchanges JOIN exchange_fixes ON exchange_id = id
        WHERE session_id = ?"""
    for call in calls:
        for found in exchanges.select(store, clauses, (call.session_id, call.at)):
            if not set(found.files).isdisjoint(call.paths):
                exchange_rows.update(store, found.id, sealed=True)
                exchange_rows.drop_files(store, found.id, list(call.paths))
        named = [one_line(call.command)[:_COMMAND_START], as_step(call.command)] if call.command else call.paths
        for exchange_id, signature, text in store.rows(sql, (call.session_id,)):  # A fix may end in a later turn.
            if any(name in one_line(text) for name in named):
                exchange_rows.update(store, exchange_id, sealed=True)
                exchange_rows.drop_fixes(store, exchange_id, [signature])


def _comes_close(matcher: TextMatcher, names: set[str], line: str) -> bool:
    return matcher.says_it(line) or matcher.share_in(line) >= _MOST_WORDS or has_any(line, names)


def _strike(store: Store, found: Exchange, matcher: TextMatcher, says_it: Callable[[str], bool]) -> bool:
    answer, branch = (matcher.without(text or "", says_it).strip() or None for text in (found.answer, found.branch))
    paths = list(filter(says_it, found.files))
    sql = "SELECT signature, concat_ws(char(10), error, failed, worked) FROM exchange_fixes WHERE exchange_id = ?"
    fixes = [signature for signature, text in store.rows(sql, (found.id,)) if matcher.without(text, says_it) != text]
    if (answer, branch) == (found.answer, found.branch) and not (paths or fixes):
        return False
    exchange_rows.update(store, found.id, answer=answer, branch=branch, sealed=True)
    exchange_rows.drop_files(store, found.id, paths)
    exchange_rows.drop_fixes(store, found.id, fixes)
    return True


def _prompts(store: Store, condition: str, ids: list[int]) -> list[Interaction]:
    return [exchanges.as_prompt(found) for found in exchanges.select(store, f"WHERE {condition} AND {PRUNED}", (ids,))]


def _rare(store: Store, names: set[str]) -> set[str]:
    exchange_index.catch_up(store)
    return {name for name in names if len(_with_name(store, name)) <= _MAX_WITH_A_NAME}


def _with_name(store: Store, name: str) -> list[int]:
    return exchange_index.having(store, (stem(name),), None, "", _MAX_WITH_A_NAME + 1)


def _candidates(store: Store, matcher: TextMatcher, names: set[str]) -> list[int]:
    with_all = exchange_index.having(store, sorted(matcher.terms), None, "", -1) if matcher.terms else []
    return [*with_all, *(found for name in names for found in _with_name(store, name))]

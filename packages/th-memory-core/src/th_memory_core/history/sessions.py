"""What each session has been shown, so that nothing is injected twice, and what its current turn is like."""

from __future__ import annotations

import zlib

import apsw

from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_MAX_SHOWN = 2000
_MAX_FORGOTTEN = 100
MAX_SCHEDULED = 100
# Claude Code reports the first 1,000 UTF-16 units of each.
COMPARED_CHARACTERS = 400
# A fingerprint is the checksum of a memory's statement, then this many bits for its scope.
OWNER_BITS = 24
# What stands in `Beliefs.memories` in place of a fingerprint.
ENDED, WITHDRAWN = -1, -2


class SessionState(Struct):
    briefed: bool = False
    shown: tuple[int, ...] = ()
    deferred: bool = False
    """The host could not inject at some moment, so the next event that can must make up for it."""
    unanswered_id: int | None = None
    """The prompt that came at that moment."""
    guided: bool = False
    """Its agent has been asked to save what lasts."""
    private_turn: bool = False
    """The last prompt had `<private>` text, or something has been forgotten in its turn. A prompt resets this."""
    fixes_shown: tuple[int, ...] = ()
    lessons_asked: tuple[int, ...] = ()
    """These two hold the signatures of errors."""
    told_stamp: int | None = None
    """The `stamp` at which its beliefs were last compared with the store."""
    told_until: str | None = None
    """The next moment after that at which a memory begins or ends by the clock."""


class Beliefs(Struct):
    """What a session's agent takes to hold. They are kept apart from its state, since few hooks read them."""

    memories: dict[int, int]
    """The fingerprint of each memory as it was shown, or a negative number for one that is known not to hold."""
    rules: int | None = None
    """The set of firm rules that are no news to it, shown or not."""
    last_id: int | None = None
    """The newest memory at the last comparison."""


def key_of(session_id: str, agent_id: str) -> str:
    """A subagent shares its session's id but not what that was shown, so its state has a row of its own."""
    return f"{session_id}\n{zlib.crc32(agent_id.encode(errors='replace'))}" if agent_id else session_id


def load(store: Store, session_id: str) -> SessionState:
    for briefed, shown, deferred, unanswered_id, guided, private_turn, errors, told_stamp, told_until in store.rows(
        """SELECT briefed, jsonb(shown), deferred, unanswered_id, guided, private_turn, jsonb(errors), told_stamp,
            told_until FROM sessions WHERE session_id = ?""",
        (session_id,),
    ):
        fixes_shown, lessons_asked = map(tuple, apsw.jsonb_decode(errors))
        return SessionState(
            briefed=bool(briefed),
            shown=tuple(apsw.jsonb_decode(shown)),
            deferred=bool(deferred),
            unanswered_id=unanswered_id,
            guided=bool(guided),
            private_turn=bool(private_turn),
            fixes_shown=fixes_shown,
            lessons_asked=lessons_asked,
            told_stamp=told_stamp,
            told_until=told_until,
        )
    return SessionState()


def save(store: Store, session_id: str, state: SessionState) -> None:
    _touch(store, session_id)
    shown, errors = state.shown[-_MAX_SHOWN:], (state.fixes_shown, state.lessons_asked)
    told = state.told_stamp, state.told_until
    store.run(
        """UPDATE sessions SET briefed = ?, shown = json(?), deferred = ?, unanswered_id = ?, guided = ?,
            errors = json(?), told_stamp = ?, told_until = ? WHERE session_id = ?""",
        (state.briefed, shown, state.deferred, state.unanswered_id, state.guided, errors, *told, session_id),
    )


def stamp(store: Store, read_filter: ReadFilter) -> int:
    """Return a number that changes with any memory or link, and with the scopes that are seen."""
    of_store: int = store.value("SELECT stamp FROM changes")
    return of_store ^ zlib.crc32(ascii((read_filter.owners, read_filter.hidden)).encode())


def is_current(store: Store, state: SessionState, read_filter: ReadFilter) -> bool:
    """Whether nothing can have changed since the session was last told."""
    return state.told_stamp == stamp(store, read_filter) and read_filter.now < (state.told_until or "~")


def fingerprints(store: Store, ids: Iterable[int]) -> dict[int, int]:
    """Return a number for each of these memories that exists. It changes with the statement and with the scope."""
    sql = """SELECT m.id, coalesce(checksum, 0), owner FROM json_each(?) wanted
        CROSS JOIN memories m ON m.id = wanted.value LEFT JOIN search_entries e ON e.id = m.id"""
    return {
        memory_id: checksum << OWNER_BITS | zlib.crc32(owner.encode()) % (1 << OWNER_BITS)
        for memory_id, checksum, owner in store.rows(sql, (list(ids),))
    }


def load_beliefs(store: Store, session_id: str) -> Beliefs:
    sql = "SELECT jsonb(memories), rules, last_id FROM beliefs WHERE session_id = ?"
    for memories, rules, last_id in store.rows(sql, (session_id,)):
        return Beliefs(
            memories={int(memory_id): value for memory_id, value in apsw.jsonb_decode(memories).items()},
            rules=rules and int.from_bytes(zlib.decompress(rules), "little"),
            last_id=last_id,
        )
    return Beliefs(memories={})


def add_beliefs(store: Store, session_id: str, new: Beliefs, *, afresh: bool = False) -> None:
    """Leave what `new` does not mention, unless `afresh`: another hook of the session may have added it just now."""
    rules = None if new.rules is None else zlib.compress(new.rules.to_bytes(new.rules.bit_length() // 8 + 1, "little"))
    store.run(
        """INSERT INTO beliefs SELECT session_id, ?2, ?3, json(?4) FROM sessions WHERE session_id = ?1
        ON CONFLICT DO UPDATE SET last_id = coalesce(?2, last_id), rules = coalesce(?3, rules),
            memories = iif(?5, json(?4), json_patch(memories, ?4))""",
        (session_id, new.last_id, rules, {str(memory_id): value for memory_id, value in new.memories.items()}, afresh),
    )


def watch_successors(store: Store, ids: list[int]) -> None:
    """Call it before these memories are erased with their links.

    A session that still believes one of them takes its successors for ended, and so is told of any that holds.
    """
    from th_memory_core.history import successors

    store.db.executemany(
        f"UPDATE beliefs SET memories = json_insert(memories, ?2, {ENDED}) WHERE memories ->> ?1 >= 0",
        [(f'$."{old_id}"', f'$."{new_id}"') for old_id, new_id in successors.of(store, ids)],
    )


def all_beliefs(store: Store) -> list[tuple[object, ...]]:
    """Return them in the form that `put_beliefs` takes."""
    return store.rows(
        """SELECT session_id, briefed, shown, guided, updated_at, last_id, rules, memories
        FROM sessions JOIN beliefs USING (session_id)"""
    )


def put_beliefs(store: Store, rows: list[tuple[object, ...]]) -> None:
    """A restore takes the memories back in time, but not what running agents have read."""
    for row in rows:
        store.run(
            """INSERT INTO sessions (session_id, briefed, shown, guided, updated_at, deferred)
            VALUES (?1, ?2, ?3, ?4, ?5, false)
            ON CONFLICT DO UPDATE SET (briefed, shown, guided, updated_at, told_stamp) = (?2, ?3, ?4, ?5, NULL)""",
            row[:5],
        )
        store.run("REPLACE INTO beliefs VALUES (?, ?, ?, ?)", (row[0], *row[5:]))


def begin_turn(store: Store, session_id: str, private_words: list[int] | None = None) -> None:
    """`private_words` are fingerprints, given if the prompt had `<private>` text."""
    _touch(store, session_id)
    store.run(
        """UPDATE sessions SET private_turn = ?1, had_private = had_private OR ?1, private_words = json(?2)
        WHERE session_id = ?3""",
        (private_words is not None, private_words, session_id),
    )


def private_words_since(store: Store, since: str) -> set[int]:
    """Return those of every turn that is under way. Few hosts tell the server which conversation is calling."""
    sql = "SELECT value FROM sessions, json_each(private_words) WHERE private_words IS NOT NULL AND updated_at > ?"
    return set(store.column(sql, (since,)))


def note_forgotten(store: Store, fingerprints: list[int], since: str) -> None:
    """Any agent that has been at work since then may have read the text."""
    store.run(
        f"""UPDATE sessions SET forgotten = json_insert(forgotten, '$[#]', json(?))
        WHERE updated_at > ? AND json_array_length(forgotten) < {_MAX_FORGOTTEN}""",
        (fingerprints, since),
    )


def drop_private_words_before(store: Store, cutoff: str) -> None:
    """Not every turn reports its end."""
    sql = "UPDATE sessions SET private_words = NULL WHERE private_words IS NOT NULL AND updated_at < ?"
    store.run(sql, (cutoff,))


def seal_turn(store: Store, session_id: str) -> None:
    """Keep the rest of this turn out, as if its prompt had been private."""
    _touch(store, session_id)
    store.run("UPDATE sessions SET private_turn = 1 WHERE session_id = ?", (session_id,))


def seal_if_known(store: Store, session_ids: list[str]) -> None:
    sql = "UPDATE sessions SET private_turn = 1 WHERE session_id IN (SELECT value FROM json_each(?))"
    store.run(sql, (session_ids,))


def secrets_of(store: Store, session_id: str) -> tuple[bool, list[list[int]]]:
    """Return whether nothing that its agent writes may be kept, and the fingerprints of what it must not repeat."""
    sql = "SELECT had_private OR private_turn, jsonb(forgotten) FROM sessions WHERE session_id = ?"
    for is_sealed, forgotten in store.rows(sql, (session_id,)):
        return bool(is_sealed), list(apsw.jsonb_decode(forgotten))
    return False, []


def end_turn(store: Store, session_id: str) -> None:
    store.run("UPDATE sessions SET in_turn = 0, private_words = NULL WHERE session_id = ?", (session_id,))


def note_place(store: Store, session_id: str, host: str, project_id: str | None, directory: str | None) -> None:
    """Say where the user has just typed. A server outside any project goes by this."""
    store.run(
        """UPDATE sessions SET host = ?, project_id = ?, directory = ?, prompted_at = ?, in_turn = 1
        WHERE session_id = ?""",
        (host, project_id, directory, store.now(), session_id),
    )


def last_directory(store: Store, project_id: str) -> str | None:
    sql = "SELECT directory FROM sessions WHERE project_id = ? ORDER BY updated_at DESC LIMIT 1"
    directory: str | None = store.value(sql, (project_id,))
    return directory


def delete(store: Store, session_id: str) -> int:
    store.run("DELETE FROM sessions WHERE substr(session_id, 1, length(?1)) = ?1", (f"{session_id}\n",))  # Subagents'.
    return store.run("DELETE FROM sessions WHERE session_id = ?", (session_id,))


def delete_of_projects(store: Store, ids: list[str]) -> int:
    return store.run("DELETE FROM sessions WHERE project_id IN (SELECT value FROM json_each(?))", (ids,))


def delete_before(store: Store, cutoff: str) -> None:
    store.run("DELETE FROM sessions WHERE updated_at < ?", (cutoff,))


def note_scheduled(store: Store, session_id: str, prompts: Sequence[str]) -> None:
    """Keep checksums of all the prompts that the agent has scheduled, which its host may pass off as the user's.

    Call it outside a transaction: it takes the lock only for a change.
    """
    checksums = [scheduled_checksum(prompt) for prompt in prompts[:MAX_SCHEDULED]]
    with store.reading():
        is_known = checksums == _scheduled(store, session_id)
    if not is_known:
        with store.writing():
            store.run(
                """INSERT INTO sessions (session_id, briefed, shown, deferred, updated_at, scheduled)
                VALUES (?1, false, '[]', false, ?2, json(?3)) ON CONFLICT DO UPDATE SET scheduled = json(?3)""",
                (session_id, store.now(), tuple(checksums)),
            )


def is_scheduled(store: Store, session_id: str, prompt: str) -> bool:
    return scheduled_checksum(prompt) in _scheduled(store, session_id)


def scheduled_checksum(prompt: str) -> int:
    return zlib.crc32(prompt.strip()[:COMPARED_CHARACTERS].encode(errors="replace"))


def _touch(store: Store, session_id: str) -> None:
    store.run(
        """INSERT INTO sessions (session_id, briefed, shown, deferred, updated_at) VALUES (?1, false, '[]', false, ?2)
        ON CONFLICT DO UPDATE SET updated_at = ?2""",
        (session_id, store.now()),
    )


def _scheduled(store: Store, session_id: str) -> list[int]:
    stored = store.value("SELECT jsonb(scheduled) FROM sessions WHERE session_id = ?", (session_id,))
    return list(apsw.jsonb_decode(stored)) if stored else []

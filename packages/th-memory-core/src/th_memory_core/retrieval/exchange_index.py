"""The index of exchanges: an FTS5 table that holds no text, only which exchange has which term, and how prominently.

A term is stored with a last digit, its level, which stands for BM25's term frequency. A search then reads a bounded
number of rows for each level, and never scores a whole posting list as FTS5's own ranking would. Hooks only write
exchanges; a search or `distill` indexes them, and triggers take out what changes or is deleted.
"""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import apsw

from th_memory_core.progress import Stage
from th_memory_core.schema import exchange_rows
from th_memory_core.schema.store import Store
from th_memory_core.text.terms import terms_of_word

# Each level stands for twice the frequency of the one below.
LEVELS = range(7)
_LEVEL_OF_ONE = 2
# BM25F. Values near these answered as many questions about real conversations.
_SATURATION = 2.5
_LENGTH_WEIGHT = 0.8
_PROMPT_WORTH = 1.5
_USUAL_PROMPT_TERMS = 40
_USUAL_ANSWER_TERMS = 250

_PER_BATCH = 200
_CACHED_WORDS = 100_000
# ASCII signs that are part of no term.
_BREAKS = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "._/:-\\+#" else 32 for code in range(256))


class _TermsOfWord(dict[bytes, tuple[str, ...]]):
    """Most words recur, and looking one up is fifty times as fast as stemming it."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        terms = self[word] = terms_of_word(word.decode(errors="ignore").rstrip(".:"))
        return terms


_TERMS_OF_WORD = _TermsOfWord()


def terms_in(text: str) -> Iterable[str]:
    """Yield each term as often as it occurs."""
    return chain.from_iterable(map(_TERMS_OF_WORD.__getitem__, text.encode().translate(_BREAKS).split()))


def impact(level: int) -> float:
    """Return what a term of this level adds to a score, between 0 and 1."""
    frequency = 2.0 ** (level - _LEVEL_OF_ONE)
    return frequency / (frequency + _SATURATION)


def facet(kind: str, name: str | None) -> str:
    """Return the token that all the exchanges of a project or a session have. Two names may rarely share one."""
    return f"@{kind[0]}{zlib.crc32((name or '').encode(errors='replace')):x}"


def catch_up(store: Store, limit: float = math.inf) -> None:
    """Index what is new or has changed, the newest first, or about `limit` of it."""
    with store.reading():
        is_due = waiting = store.value("SELECT count(*) FROM exchanges WHERE NOT indexed")
    with Stage("Indexing past conversations", min(waiting, limit)) as stage:
        while is_due:
            with store.writing():
                stage.advance(count := _index_batch(store))
            if is_due := count == _PER_BATCH and stage.done < limit:
                store.yield_write_lock()


def having(store: Store, terms: Sequence[str], level: int | None, within: str, limit: int) -> list[int]:
    """Return the exchanges that have all the terms, at `level` or at any, the last stored first.

    `within` comes from `any_of` and `all_of`.
    """
    levels = LEVELS if level is None else (level,)
    query = all_of([*(any_of(f"{term}{each}" for each in levels) for term in terms), within])
    # As one value, the ids arrive several times faster than as rows.
    sql = """SELECT jsonb_group_array(rowid) FROM (
        SELECT rowid FROM exchange_terms WHERE exchange_terms MATCH ? ORDER BY rowid DESC LIMIT ?)"""
    return sorted(apsw.jsonb_decode(store.value(sql, (query, limit))), reverse=True)


def terms_starting(store: Store, prefix: str) -> set[str]:
    sql = "SELECT term FROM exchange_vocabulary WHERE term > ?1 AND term < ?1 || char(1114111)"
    return {token[:-1] for token in store.column(sql, (prefix,))}


def any_of(tokens: Iterable[str]) -> str:
    """No token has a quotation mark, so each stays text."""
    return "(" + " OR ".join(f'"{token}"' for token in tokens) + ")"


def all_of(queries: Iterable[str]) -> str:
    return " AND ".join(filter(None, queries))


def _index_batch(store: Store) -> int:
    rows = store.rows(
        f"""SELECT id, project_id, session_id, prompt, concat_ws(' ', answer,
            (SELECT group_concat(path, ' ') FROM exchange_files WHERE exchange_id = e.id),
            (SELECT group_concat(concat_ws(' ', error, failed, worked), ' ') FROM exchange_fixes
                WHERE exchange_id = e.id))
        FROM exchanges e WHERE NOT indexed ORDER BY id DESC LIMIT {_PER_BATCH}"""
    )
    # FTS5 writes a segment whenever an id is lower than the last.
    exchange_rows.note_indexed(
        store,
        (
            (exchange_id, " ".join((facet("project", project), facet("session", session), *_tokens(prompt, answer))))
            for exchange_id, project, session, prompt, answer in reversed(rows)
        ),
    )
    return len(rows)


def _tokens(prompt: str, answer: str) -> list[str]:
    asked, answered = Counter(terms_in(prompt)), Counter(terms_in(answer))
    in_prompt = _PROMPT_WORTH / _length_factor(asked, _USUAL_PROMPT_TERMS)
    in_answer = 1 / _length_factor(answered, _USUAL_ANSWER_TERMS)
    tokens = [term + _level(count * in_prompt + answered.pop(term, 0) * in_answer) for term, count in asked.items()]
    levels = {count: _level(count * in_answer) for count in set(answered.values())}
    return tokens + [term + levels[count] for term, count in answered.items()]


def _length_factor(terms: Counter[str], usual: int) -> float:
    return 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * terms.total() / usual


def _level(frequency: float) -> str:
    return str(min(max(round(math.log2(frequency)) + _LEVEL_OF_ONE, LEVELS[0]), LEVELS[-1]))

"""Loading the glossary files into the store: the built-in one, and the user's `glossary.txt` beside the store.

Kept in the store, the phrases cost a hook one look-up instead of a parse, and always agree with the index.
"""

from __future__ import annotations

import os
import zlib

from th_memory_core.retrieval.concepts import spelling
from th_memory_core.text.canonical import fold
from th_memory_core.text.decoding import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from th_memory_core.schema.store import Store

    # head, phrase, concept, is_example
    Entry = tuple[str, str, str, bool]

_BUILT_IN = os.path.join(os.path.dirname(os.path.dirname(__file__)), "text", "glossary.txt")
_MAX_BYTES = 4 << 20
# What a Chinese keyboard types.
_WIDE_SIGNS = str.maketrans("，、＞＃", ",,>#")


def install(store: Store) -> None:
    users = _read(_users_path(store))
    store.run("DELETE FROM phrases")
    store.db.executemany(
        "INSERT OR IGNORE INTO phrases (head, phrase, concept, is_example) VALUES (?, ?, ?, ?)",
        _with_parts([*_entries(_read(_BUILT_IN)), *_entries(users)]),
    )
    store.set_option("glossary", _checksum(users))


def was_edited(store: Store) -> bool:
    return store.option("glossary") != _checksum(_read(_users_path(store)))


def notices(store: Store) -> list[str]:
    """Say why some of the user's glossary is not in effect, if so."""
    path = _users_path(store)
    source = _read(path)
    if len(source) == _MAX_BYTES:
        return [f"only the first {_MAX_BYTES >> 20} MiB of {path} are read; shorten it"]
    try:
        decode(source)
    except UnicodeDecodeError:
        return [f"{path} is not UTF-8, so some of its words are not found; save it as UTF-8"]
    return []


def _entries(source: bytes) -> Iterator[Entry]:
    """Read lines of `name, synonym, ...` and of `name > example, ...`."""
    for line in decode(source, errors="replace").translate(_WIDE_SIGNS).splitlines():
        if line.lstrip().startswith("#"):
            continue
        synonyms, _, examples = line.partition(">")
        name = fold(synonyms.partition(",")[0]).strip()
        for phrases, is_example in ((synonyms, False), (examples, True)):
            for phrase in phrases.split(","):
                if spelled := spelling(phrase):
                    yield *spelled, name, is_example


def _with_parts(entries: list[Entry]) -> list[Entry]:
    """Let an unspaced phrase name the concepts of its own words, which matching would take for accidents of spelling.

    English tells the two apart: ล้างแคช is "clear cache" and so holds แคช, "cache", while แคชเชียร์ is "cashier".
    """
    english: dict[str, set[str]] = {}
    unspaced: dict[str, list[str]] = {}
    named_by: dict[str, list[str]] = {}
    for _, phrase, concept, is_example in entries:
        if is_example:
            continue
        if phrase.isascii():
            english.setdefault(concept, set()).update(phrase.split())
            named_by.setdefault(phrase, []).append(concept)
        else:
            unspaced.setdefault(concept, []).append(phrase)
    return entries + [
        (head, phrase, part, False)
        for head, phrase, concept, is_example in entries
        if not (is_example or phrase.isascii())
        for word in english.get(concept, ())
        for part in named_by.get(word, ())
        if part != concept and any(inner in phrase for inner in unspaced.get(part, ()))
    ]


def _users_path(store: Store) -> str:
    return os.path.join(store.folder, "glossary.txt")


def _checksum(source: bytes) -> str:
    return str(zlib.crc32(source))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return b""

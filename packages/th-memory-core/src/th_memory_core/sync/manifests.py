"""Each machine's own account of itself: its name, when it last wrote, and the digests of its shards."""

import json
from dataclasses import dataclass

from th_memory_core import times
from th_memory_core.sync.encryption import DamagedError, Key
from th_memory_core.sync.layout import FILE_NAMES, MANIFEST
from th_memory_core.text.cleaning import one_line, well_formed


@dataclass(frozen=True)
class Manifest:
    name: str
    at: str
    serial: int
    shards: dict[str, str]


def seal(key: Key, manifest: Manifest) -> bytes:
    return key.seal(MANIFEST, json.dumps(vars(manifest)).encode())


def read(key: Key, sealed: bytes) -> Manifest:
    body = key.open(MANIFEST, sealed)
    try:
        given = json.loads(body)
        return Manifest(
            name=one_line(well_formed(given["name"][:200]), 60),
            at=times.parse(given["at"]),
            serial=int(given["serial"]),
            shards={name: str(digest) for name, digest in given["shards"].items() if name in FILE_NAMES},
        )
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise DamagedError from error

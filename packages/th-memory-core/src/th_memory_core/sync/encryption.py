"""The key, and the form of every file in the target: a header line and a compressed body, encrypted with age.

The public half of the key is written nowhere either, so a file that opens was written by someone who has the key.
"""

import hashlib
import re
import zlib
from importlib.util import find_spec

from th_memory_core.errors import InvalidInputError, SyncError

# Every use of sync starts here. pycrdt is slow to load, and a run with nothing to do never needs it.
if missing := next((name for name in ("pycrdt", "pyrage") if not find_spec(name)), None):
    raise SyncError(
        f"sync needs {missing}, which has no build for Windows on Arm; "
        "install th-memory with an x64 Python, and add pycrdt and pyrage to its environment"
    )

import pyrage

FORMAT = 1
MAX_FILE_BYTES = 32 << 20
_MAX_BODY_BYTES = 128 << 20
_HEADER = re.compile(rb"th-memory sync (\d{1,9}) (\S+)\n")
_KEY = re.compile(r"AGE-SECRET-KEY-1[A-Z\d]+", re.IGNORECASE)


class DamagedError(Exception):
    """The file is cut short, altered or not ours."""


class OtherKeyError(DamagedError):
    """The file was encrypted with another key, or its first lines are damaged."""


class NewerFormatError(Exception):
    """The file was written by a later release."""


class Key:
    def __init__(self, identity: pyrage.x25519.Identity) -> None:
        self._identity = identity
        self.fingerprint = digest(self.reveal().encode())

    @classmethod
    def generate(cls) -> "Key":
        return cls(pyrage.x25519.Identity.generate())

    @classmethod
    def parse(cls, text: str) -> "Key":
        """Find the key in a file's text, which may hold comments as those of `age-keygen` do."""
        try:
            (spelled,) = {found.upper() for found in _KEY.findall(text)}
            return cls(pyrage.x25519.Identity.from_str(spelled))
        except (ValueError, pyrage.IdentityError):
            raise InvalidInputError(
                "that is not one whole key; give all that `th-memory sync key` prints on a machine that syncs"
            ) from None

    def reveal(self) -> str:
        return str(self._identity)

    def seal(self, name: str, body: bytes) -> bytes:
        plain = f"th-memory sync {FORMAT} {name}\n".encode() + zlib.compress(body, 3)
        sealed: bytes = pyrage.encrypt(plain, [self._identity.to_public()])
        if len(body) > _MAX_BODY_BYTES or len(sealed) > MAX_FILE_BYTES:
            raise SyncError(f"the store is too large to sync: one of its parts is over {MAX_FILE_BYTES >> 20} MiB")
        return sealed

    def open(self, name: str, sealed: bytes) -> bytes:
        try:
            plain = pyrage.decrypt(sealed, [self._identity])
        except pyrage.DecryptError as error:
            raise (OtherKeyError if "matching key" in str(error) else DamagedError) from error
        header = _HEADER.match(plain)
        if header and int(header[1]) > FORMAT:
            raise NewerFormatError
        if not header or header[2] != name.encode():
            raise DamagedError
        inflater = zlib.decompressobj()
        try:
            body = inflater.decompress(plain[header.end() :], _MAX_BODY_BYTES)
        except zlib.error as error:
            raise DamagedError from error
        if not inflater.eof:
            raise DamagedError
        return body


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]

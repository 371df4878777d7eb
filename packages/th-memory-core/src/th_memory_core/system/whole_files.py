"""The one way to write a file so that a kill leaves the old one or the new one, and never half of one."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress

from th_memory_core.system import held_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from contextlib import AbstractContextManager
    from typing import BinaryIO


def writing(
    path: str, *, draft: str | None = None, mode: int | None = None, durable: bool = True
) -> AbstractContextManager[BinaryIO]:
    """Open a private draft that takes the place of `path` after the block. A symbolic link is replaced, not followed.

    A `draft` that is named suits a folder with one writer, where it clears away what a killed one left. The default is
    not hidden, so that `forget` can name such a leftover.
    """
    draft = draft or f"{path}.{os.urandom(4).hex()}.part"
    remove(draft)
    return placing(open(draft, "xb", opener=_private), path, mode=mode, durable=durable)


@contextmanager
def placing(draft: BinaryIO, path: str, *, mode: int | None = None, durable: bool = True) -> Iterator[BinaryIO]:
    """Like `writing`, for a draft that is open already. Unless it is `durable`, a power cut may lose the content."""
    try:
        with draft:
            yield draft
            if durable:
                draft.flush()
                os.fsync(draft.fileno())
        if mode is not None:
            os.chmod(draft.name, mode)
        held_files.retry(os.replace, draft.name, path)
    finally:
        remove(draft.name)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

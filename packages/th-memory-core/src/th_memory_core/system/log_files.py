"""Logs that many processes add to, a line of JSON at a time, and that stay small."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress


def append(path: str, fields: Mapping[str, object], max_bytes: int) -> None:
    """A full file becomes `PATH.1`, in place of the one before."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):
        if os.path.getsize(path) > max_bytes:
            os.replace(path, f"{path}.1")
    with open(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600), "a", encoding="utf-8") as file:
        file.write(json.dumps(fields, ensure_ascii=False) + "\n")

"""Writing a file so that a kill leaves the old one or the new one."""

import os


def write(path: str, data: bytes) -> None:
    """Only one process may write to the folder at a time."""
    part = os.path.join(os.path.dirname(path), ".part")
    if os.path.lexists(part):
        os.unlink(part)
    with open(part, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(part, path)

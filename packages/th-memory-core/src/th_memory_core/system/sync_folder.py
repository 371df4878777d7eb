"""The folder beside the store in which sync keeps its key and settings, out of reach of backups and exports."""

import os


def path(store_path: str, *names: str) -> str:
    # A database of the Node version and the store that stands in for it share one.
    return os.path.join(f"{os.path.splitext(store_path)[0].removesuffix('.th-memory')}.sync", *names)


def target_file(store_path: str) -> str:
    """Name the file that exists for as long as sync is on."""
    return path(store_path, "target.txt")


def is_on(store_path: str) -> bool:
    return os.path.exists(target_file(store_path))

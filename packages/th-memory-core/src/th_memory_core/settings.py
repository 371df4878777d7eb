"""The environment variables, read in one place so that server, CLI and hook agree."""

from __future__ import annotations

import os
import sys

from th_memory_core.errors import InvalidInputError

RETRIEVAL_MODES = ("rrf", "fts-only", "vector-only")
DEFAULT_RETENTION_DAYS = 30.0
DEFAULT_BRIEFING_CHARACTERS = 6000
# Below every host's cap on what a hook injects.
MAX_INJECTED_BYTES = 9000


def store_path(explicit: str | None = None) -> str:
    """Return the absolute path of the store: `explicit`, else MEMORY_DB_PATH, else the per-user default."""
    chosen = explicit or os.environ.get("MEMORY_DB_PATH") or os.path.join(_data_folder(), "th-memory", "memory.db")
    path = os.path.abspath(os.path.expanduser(chosen))
    # Users are told to delete the Node version's file once its memories have moved, and its name must still find them.
    return sibling_of(path) if not os.path.exists(path) and os.path.exists(sibling_of(path)) else path


def sibling_of(node_db_path: str) -> str:
    """Name the store that stands in for a database of the Node version."""
    return f"{os.path.splitext(node_db_path)[0]}.th-memory.db"


def upgrade_marker(store_path: str) -> str:
    """Name the file that exists while an upgrade which a hook started is under way."""
    return f"{store_path}-upgrading"


def _data_folder() -> str:
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    if sys.platform == "darwin":
        return "~/Library/Application Support"
    configured = os.environ.get("XDG_DATA_HOME", "")
    return configured if os.path.isabs(configured) else "~/.local/share"


def project_override() -> str | None:
    return os.environ.get("MEMORY_PROJECT", "").strip() or None


def capture_is_on() -> bool:
    return _is_unset_or_on("MEMORY_CAPTURE")


def check_is_on() -> bool:
    return _is_unset_or_on("MEMORY_CHECK")


def handoff_is_on() -> bool:
    return _is_unset_or_on("MEMORY_HANDOFF")


def backs_up_before_migrating() -> bool:
    return _switch("MEMORY_BACKUP_ON_MIGRATE", default=True)


def retrieval_mode() -> str:
    mode = os.environ.get("MEMORY_RETRIEVAL_MODE", "").strip().lower() or "rrf"
    if mode not in RETRIEVAL_MODES:
        raise InvalidInputError(f"MEMORY_RETRIEVAL_MODE must be one of {', '.join(RETRIEVAL_MODES)}, or unset")
    return mode


def retention_days() -> float:
    try:
        days = float(os.environ.get("RETENTION_DAYS", ""))
    except ValueError:
        return DEFAULT_RETENTION_DAYS
    return days if days > 0 else DEFAULT_RETENTION_DAYS


def briefing_characters() -> int:
    try:
        characters = int(os.environ.get("MEMORY_BRIEFING_CHARACTERS", "").replace(",", ""))
    except ValueError:
        return DEFAULT_BRIEFING_CHARACTERS
    return characters if characters >= 0 else DEFAULT_BRIEFING_CHARACTERS


def refuse_unsupported() -> None:
    """Fail rather than let someone believe that their store is protected."""
    for name, feature in (("MEMORY_AUTH", "authentication"), ("MEMORY_ENCRYPTION", "encryption")):
        if _switch(name, default=False):
            raise InvalidInputError(f"{name} is on, but th-memory has no {feature}; unset {name} to go on without it")


def _is_unset_or_on(name: str) -> bool:
    """Whoever sets a switch that is on by default to `disabled`, or misspells `off`, wants it off."""
    return os.environ.get(name, "").strip().lower() in ("", "1", "on", "true", "yes", "enabled")


def _switch(name: str, *, default: bool) -> bool:
    value = os.environ.get(name, "").strip().lower()
    return value not in ("0", "off", "false", "no") if value else default

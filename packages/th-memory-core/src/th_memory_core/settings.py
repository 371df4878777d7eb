"""The environment variables, read in one place so that server, CLI and hook agree."""

from __future__ import annotations

import os
import sys

from th_memory_core.errors import InvalidInputError

RETRIEVAL_MODES = ("rrf", "fts-only", "vector-only")
DEFAULT_RETENTION_DAYS = 30.0
DEFAULT_HISTORY_DAYS = 365.0
DEFAULT_BRIEFING_CHARACTERS = 6000
# Below every host's cap on what a hook injects.
MAX_INJECTED_BYTES = 9000
TEAM_FOLDER = ".th-memory"

# Fifty years, so that the oldest day to keep is one that every platform's clock can name.
_MAX_DAYS = 18_250
_DAYS_IN = {**dict.fromkeys(("", "d", "day", "days", "วัน", "天"), 1), **dict.fromkeys(("w", "week", "weeks"), 7)}
_CHARACTERS_IN = {"": 1, "chars": 1, "characters": 1, "k": 1000}
_ON = ("1", "on", "true", "yes", "y", "enable", "enabled")
_OFF = ("0", "n", "no", "none", "not", "never", "f", "off", "nil", "null", "skip", "unset", "inactive", "without")
_OFF_STARTS = ("false", "disab", "deactiv", "ปิด", "ไม่", "关", "否", "不", "禁用")
_FEATURES = {"MEMORY_AUTH": "authentication", "MEMORY_ENCRYPTION": "encryption"}


def store_path(explicit: str | None = None) -> str:
    """Return the absolute path of the store: `explicit`, else MEMORY_DB_PATH, else the per-user default."""
    named = os.environ.get("MEMORY_DB_PATH", "")
    chosen = explicit or (named if named.strip() else os.path.join(_data_folder(), "th-memory", "memory.db"))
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


def debug_is_on(*, unless_set: bool = False) -> bool:
    return _value("MEMORY_DEBUG") in _ON if _value("MEMORY_DEBUG") else unless_set


def backs_up_before_migrating() -> bool:
    return not _says_off(_value("MEMORY_BACKUP_ON_MIGRATE"))


def extra_opposites() -> list[str]:
    return os.environ.get("MEMORY_ANTONYMS_EXTRA", "").replace(",", " ").split()


def retrieval_mode() -> str:
    mode = _value("MEMORY_RETRIEVAL_MODE").replace("_", "-") or "rrf"
    if mode not in RETRIEVAL_MODES:
        raise InvalidInputError(f"MEMORY_RETRIEVAL_MODE must be one of {', '.join(RETRIEVAL_MODES)}, or unset")
    return mode


def retention_days() -> float:
    return _days("RETENTION_DAYS", DEFAULT_RETENTION_DAYS)


def history_days() -> float:
    """Whoever has shortened the log's life means that of their conversations too."""
    if _value("RETENTION_DAYS") and not _value("MEMORY_HISTORY_DAYS"):
        return retention_days()
    return _days("MEMORY_HISTORY_DAYS", DEFAULT_HISTORY_DAYS)


def briefing_characters() -> int:
    """A value that cannot be read gives the default, so that hooks still brief. `problems` names it."""
    characters = _briefing_characters()
    return DEFAULT_BRIEFING_CHARACTERS if characters is None else int(min(characters, sys.maxsize))


def refuse_unsupported() -> None:
    """Fail rather than let someone believe that their store is protected."""
    for name, feature in _FEATURES.items():
        if _value(name) and not _says_off(_value(name)):
            raise InvalidInputError(f"{name} is on, but th-memory has no {feature}; unset {name} to go on without it")


def problems() -> list[str]:
    """Name each variable whose value cannot be read, what it takes, and what happens meanwhile."""
    found = []
    for read in (retention_days, history_days, retrieval_mode):
        try:
            read()
        except InvalidInputError as error:
            found.append(str(error))
    if _briefing_characters() is None:
        found.append(f"MEMORY_BRIEFING_CHARACTERS must be a number; until it is, {DEFAULT_BRIEFING_CHARACTERS} is used")
    switches = {
        "MEMORY_CAPTURE": "off",
        "MEMORY_CHECK": "off",
        "MEMORY_HANDOFF": "off",
        "MEMORY_DEBUG": "off",
        "MEMORY_BACKUP_ON_MIGRATE": "on",
    }
    for name, meanwhile in switches.items():
        if not (_is_unset_or_on(name) or _says_off(_value(name))):
            found.append(f"{name} must be on or off; until it is, it counts as {meanwhile}")
    return list(dict.fromkeys(found))


def _days(name: str, default: float) -> float:
    """Raise rather than prune by a guess. Some mean "keep nothing" by 0, and others "keep everything"."""
    days = _amount(_value(name), _DAYS_IN, default)
    if not days:
        raise InvalidInputError(
            f"{name} must be a number of days above 0, such as 7 or 7d; nothing is pruned until it is. "
            "To log nothing, set MEMORY_CAPTURE=off"
        )
    return min(days, _MAX_DAYS)


def _briefing_characters() -> float | None:
    value = _value("MEMORY_BRIEFING_CHARACTERS").replace(",", "")
    return _amount(value, _CHARACTERS_IN, DEFAULT_BRIEFING_CHARACTERS)


def _amount(value: str, units: dict[str, int], default: float) -> float | None:
    """Read a number that is not negative, with one of the units after it."""
    for unit, size in units.items():
        try:
            amount = float(value.removesuffix(unit)) * size
        except ValueError:
            continue
        return amount if amount >= 0 else None
    return None if value else default


def _is_unset_or_on(name: str) -> bool:
    """Whoever misspells a value for a switch that is on by default wants it off."""
    return _value(name) in ("", *_ON)


def _says_off(value: str) -> bool:
    return value.replace("_", " ").replace("-", " ").partition(" ")[0] in _OFF or value.startswith(_OFF_STARTS)


def _value(name: str) -> str:
    """Windows' `set` and Docker's env files keep the quotes around a value."""
    return os.environ.get(name, "").strip().strip("\"'").lower()

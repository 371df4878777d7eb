"""Instants as fixed-width UTC text, `2026-03-01T06:30:00.000Z`, which sorts and compares like the time itself."""

from __future__ import annotations

import time

DAY_S = 86_400


def stamp(epoch_s: float) -> str:
    seconds, milliseconds = divmod(int(max(epoch_s, 0) * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def epoch_s(stamped: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(stamped).timestamp()


def start_of_day(epoch_s: float) -> str:
    """Return local midnight, which is what a date without a time means."""
    return parse(time.strftime("%Y-%m-%d", time.localtime(epoch_s)))


def parse(text: str) -> str:
    """Read an ISO 8601 date or date-time. Without a zone it is local time. Raises ValueError."""
    from datetime import UTC, datetime

    spelled = text.strip().upper().replace(" UTC", "Z")
    if spelled[4:5] == spelled[7:8] and spelled[4:5] in ("/", "."):
        spelled = spelled.replace(spelled[4], "-", 2)
    try:
        moment = datetime.fromisoformat(spelled).astimezone(UTC)
    except (OverflowError, OSError) as error:
        raise ValueError("the year is out of range") from error
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

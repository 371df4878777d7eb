"""Instants as fixed-width UTC text, `2026-03-01T06:30:00.000Z`, which sorts and compares like the time itself."""

from __future__ import annotations

import time
from functools import lru_cache

DAY_S = 86_400
# Thai years count from so much earlier.
BUDDHIST_ERA = 543
# Windows knows local time for little more than these. Both ends are leap years, so any day exists in them.
_LOCAL_YEARS = range(1972, 2997)
_STAMP = b"0000-00-00T00:00:00.000Z"
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def stamp(epoch_s: float) -> str:
    seconds, milliseconds = divmod(int(max(epoch_s, 0) * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{milliseconds:03}Z"


def epoch_s(stamped: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(stamped).timestamp()


def after(stamped: str, now: str) -> str:
    """Return `now`, or the next millisecond if a clock that ran ahead made `stamped`: an edit follows what it edits."""
    if now > stamped:
        return now
    from datetime import datetime, timedelta

    return (
        stamped
        if stamped >= "9999"
        else parse((datetime.fromisoformat(stamped) + timedelta(milliseconds=1)).isoformat())
    )


def start_of_day(epoch_s: float) -> str:
    """Return local midnight, which is what a date without a time means."""
    return parse(time.strftime("%Y-%m-%d", time.localtime(epoch_s)))


def parse(text: str) -> str:
    """Read an ISO 8601 date or date-time. Without a zone it is local time. Raises ValueError."""
    return text if len(text) == len(_STAMP) and _is_stamp(text) else _read(text)


@lru_cache(maxsize=16)
def _is_stamp(text: str) -> bool:
    """Cached, because a row mostly has one time in several of its fields. Raises ValueError."""
    from datetime import datetime

    has_form = text.encode(errors="replace").translate(_AS_ZEROS) == _STAMP and text[11:13] != "24"
    return has_form and bool(datetime.fromisoformat(text))


def _read(text: str) -> str:
    from datetime import UTC, datetime

    spelled = text.strip().upper().replace(" UTC", "Z")
    if spelled[4:5] == spelled[7:8] and spelled[4:5] in ("/", "."):
        spelled = spelled.replace(spelled[4], "-", 2)
    try:
        moment = datetime.fromisoformat(spelled)
        if moment.tzinfo is None and moment.year not in _LOCAL_YEARS:
            nearest = _LOCAL_YEARS[0] if moment.year < _LOCAL_YEARS[0] else _LOCAL_YEARS[-1]
            moment = moment.replace(tzinfo=moment.replace(year=nearest).astimezone().tzinfo)
        moment = moment.astimezone(UTC)
    except (OverflowError, OSError) as error:
        raise ValueError("the year is out of range") from error
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

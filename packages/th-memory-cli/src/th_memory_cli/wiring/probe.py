"""Running a hook's line as its host would, with an event that stores nothing."""

import json
import subprocess
from collections.abc import Sequence

from th_memory_core import __version__
from th_memory_hooks.dispatch import PROBE

# The hosts are told to wait this long.
TIMEOUT_S = 10
_ECHO = "ทดสอบ"


def fault_of(process: Sequence[str] | str) -> str | None:
    """Say what went wrong, if anything. A string is a line for the system's shell."""
    payload = json.dumps({"hook_event_name": PROBE, "echo": _ECHO}, ensure_ascii=False).encode()
    try:
        done = subprocess.run(
            process, shell=isinstance(process, str), input=payload, capture_output=True, timeout=TIMEOUT_S, check=False
        )
    except subprocess.TimeoutExpired:
        return f"it did not answer within {TIMEOUT_S} seconds"
    except (OSError, ValueError) as error:
        return f"it cannot be started: {getattr(error, 'strerror', None) or error}"
    try:
        reply = json.loads(done.stdout)
        version, echo = reply["version"], reply["echo"]
    except (ValueError, TypeError, KeyError):
        if done.stdout.strip() not in (b"", b"{}"):
            return "something prints before it, such as a shell profile, so the host cannot read its replies"
        complaint = done.stderr.decode(errors="replace").strip().splitlines()
        return (
            f"it said: {complaint[-1][:200]}"
            if complaint
            else "it gave no answer, so it may be an older installation's"
        )
    if version != __version__:
        return f"it belongs to version {version}, not {__version__}"
    return None if echo == _ECHO else "the shell garbles text that is not ASCII"

"""Having the command line's package, which wrote our entries in a host's settings, bring them up to date."""

from __future__ import annotations

import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_hooks.hosts import Host

# It usually takes a tenth of this. The OpenCode plugin stops a hook after five seconds.
TIMEOUT_S = 3


def run(host: Host, store_path: str) -> str:
    """Return what the user must be told."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    # -P: the project's files must not shadow our imports.
    argv = [sys.executable, "-P", "-m", "th_memory_cli.wiring.repair", host.name, store_path]
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_S, check=True, creationflags=flags
        )
    except (OSError, subprocess.SubprocessError):
        return f"th-memory could not check that its entries in {host.title} suit this version; run `th-memory doctor`"
    return done.stdout.decode(errors="replace")

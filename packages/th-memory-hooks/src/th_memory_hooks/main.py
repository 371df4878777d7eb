"""`th-memory-hook HOST [--db PATH]`: one event in on stdin, our reply out on stdout.

It exits 0 whatever happens, because hosts take other codes as an order to block the user's prompt.
"""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> "NoReturn":
    gc.disable()  # The process is too short to gain from collecting.
    try:
        from th_memory_hooks import dispatch

        dispatch.run(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception:  # A broken installation cannot even log. Hosts show this in their debug output.
        import traceback

        traceback.print_exc()
    finally:
        os._exit(0)  # Also skips the interpreter's clean-up, which takes longer than a typical event.

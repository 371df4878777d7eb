"""The `th-memory-mcp` executable."""

import argparse
import gc
import os
import signal
import sys
import threading

from th_memory_core import ThMemoryError, __version__, settings
from th_memory_mcp import recording
from th_memory_mcp.relay import Relay, take_standard_streams


def main() -> None:
    parser = argparse.ArgumentParser(prog="th-memory-mcp", description="Serve th-memory over MCP on stdin and stdout.")
    parser.add_argument(
        "--db", metavar="PATH", help="the store (default: MEMORY_DB_PATH, else the per-user data folder)"
    )
    parser.add_argument("--workspace", metavar="FOLDER", help="the project's folder (default: the current one)")
    parser.add_argument("-V", "--version", action="version", version=f"%(prog)s {__version__}")
    options = parser.parse_args()
    try:
        settings.refuse_unsupported()
    except ThMemoryError as error:
        # Hosts hide a server's stderr, so it goes on and every tool call repeats the refusal.
        print(f"error: {error}", file=sys.stderr)

    replies = recording.load()
    must_record = not replies and recording.can_save()
    relay = Relay(*take_standard_streams(), replies)
    # Until the hand-over nothing is open, and only `_exit` can end an import that is under way.
    on_unused = (lambda: None) if must_record else (lambda: os._exit(0))
    threading.Thread(target=relay.listen, args=(on_unused,), daemon=True).start()
    # Python would wait for the threads that read the input. The store survives an exit at any point.
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    _serve(relay, options.db, _folder(options.workspace), record=must_record)


def _folder(workspace: str | None) -> str | None:
    """With no folder open, a host passes nothing, or its variable unexpanded."""
    folder = os.path.expanduser(workspace or "")
    return folder if os.path.isdir(folder) else None


def _serve(relay: Relay, store_path: str | None, directory: str | None, *, record: bool) -> None:
    # Importing makes no garbage, and looking for some takes a seventh of its time.
    gc.disable()
    from th_memory_core import debug_log
    from th_memory_core.api import ServedMemory
    from th_memory_mcp.server import MemoryServer, is_cancelled

    gc.freeze()
    gc.enable()
    with ServedMemory(store_path, directory=directory, is_cancelled=is_cancelled) as memory:
        with debug_log.entry("server", memory.path, event="start"):
            server = MemoryServer(memory)
        if record:
            recording.save(server.record())
        relay.hand_over()
        memory.load_model_in_background()
        server.serve(relay)

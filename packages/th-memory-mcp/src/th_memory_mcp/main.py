"""The `th-memory-mcp` executable."""

import argparse
import sys

from th_memory_core import Memory, ThMemoryError, __version__, settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="th-memory-mcp", description="Serve th-memory over MCP on stdin and stdout.")
    parser.add_argument(
        "--db", metavar="PATH", help="the store (default: MEMORY_DB_PATH, else the per-user data folder)"
    )
    parser.add_argument("-V", "--version", action="version", version=f"%(prog)s {__version__}")
    options = parser.parse_args()
    try:
        settings.refuse_unsupported()
    except ThMemoryError as error:
        # Hosts hide a server's stderr, so it goes on and every tool call repeats the refusal.
        print(f"error: {error}", file=sys.stderr)

    from th_memory_mcp.server import MemoryServer

    with Memory(options.db) as memory:
        memory.load_model_in_background()
        try:
            MemoryServer(memory).run()
        except KeyboardInterrupt:
            sys.exit(130)

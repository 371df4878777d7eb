"""`th-memory-hook HOST [--db PATH]`: one event in on stdin, our reply out on stdout.

It exits 0 whatever happens, because hosts take other codes as an order to block the user's prompt.
"""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from typing import NoReturn
else:  # Importing `importlib` would cost most of what the finder saves.
    ModuleSpec, SourceFileLoader = type(__spec__), type(__loader__)


class _OwnModules:
    """Finds the hundred small modules that an event loads with one look each, which saves a millisecond."""

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        if not (path and name.startswith("th_memory_")):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for source, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.access(source, os.F_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
                spec.has_location, spec.submodule_search_locations = True, folders
                spec.cached = ""  # The loader works this out itself, and nothing reads `__cached__`.
                return spec
        return None


def main() -> "NoReturn":
    gc.disable()  # The process is too short to gain from collecting.
    sys.meta_path.insert(0, _OwnModules())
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

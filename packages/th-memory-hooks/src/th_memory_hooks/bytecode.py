"""Importing from core's cache. Python spends longer finding and opening each of the hook's modules than running it."""

import os
import sys

# `importlib.machinery` has the same classes, and is slow to import.
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType

    from th_memory_core.precompiled import Cache


def install(cache: "Cache") -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(cache))


class _Finder:
    """Serves a module only while its source is the same file, untouched, in a folder that Python would search."""

    def __init__(self, cache: "Cache") -> None:
        self._cache = cache

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> ModuleSpec | None:
        key = f"module {name}"
        if isinstance(kept := self._cache.get(key), tuple):
            source, stamp, folder, package_path, bytecode, code = kept
            if folder in (sys.path if path is None else path) and stamp == _stamp(source):
                spec = ModuleSpec(name, _Loader(name, source, code), origin=source)
                spec.has_location, spec.submodule_search_locations, spec.cached = True, package_path, bytecode
                return spec
        found = PathFinder.find_spec(name, path)
        # The stamp comes first, so that a file which changes while it is read is read again.
        if found and type(found.loader) is SourceFileLoader and (stamp := _stamp(source := found.loader.path)):
            package_path, code = found.submodule_search_locations, found.loader.get_code(name)
            folder = os.path.dirname(package_path[0] if package_path else source)
            self._cache.put(key, (source, stamp, folder, package_path, found.cached, code))
            found.loader = _Loader(name, source, code)
        return found


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: str, code: "CodeType | None") -> None:
        self.name, self.path, self._code = name, source, code

    def get_code(self, fullname: str) -> "CodeType | None":
        return self._code


def _stamp(source: str) -> tuple[int, int, int] | None:
    """Stricter than Python's own test, as an installer may set the time of modification."""
    try:
        status = os.stat(source)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns

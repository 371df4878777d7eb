"""Importing from core's cache. Python spends longer finding and opening each of the hook's modules than running it."""

import _collections_abc
import os
import sys

# `importlib.machinery` has the same classes, and is slow to import.
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import ExtensionFileLoader, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType, ModuleType

    from th_memory_core.shims.precompiled import Cache


def install(cache: "Cache") -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Recorder(cache))
    sys.meta_path.insert(0, _Finder(cache))


class _Finder:
    """Serves a module only while its source is the same file, untouched, in a folder that Python would search."""

    def __init__(self, cache: "Cache") -> None:
        self._cache = cache

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> ModuleSpec | None:
        if not isinstance(kept := self._cache.get(f"module {name}"), tuple):
            return None
        source, stamp, folder, package_path, bytecode, code = kept
        if folder not in (sys.path if path is None else path) or stamp != _stamp(source):
            return None
        spec = ModuleSpec(name, _Loader(name, source, code), origin=source)
        spec.has_location, spec.submodule_search_locations, spec.cached = True, package_path, bytecode
        return spec


class _Recorder:
    """Finds a module as Python does, and keeps it for the next hook."""

    def __init__(self, cache: "Cache") -> None:
        self._cache = cache

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> ModuleSpec | None:
        found = PathFinder.find_spec(name, path)
        # The stamp comes first, so that a file which changes while it is read is read again.
        if found and type(found.loader) is SourceFileLoader and (stamp := _stamp(source := found.loader.path)):
            package_path, code = found.submodule_search_locations, found.loader.get_code(name)
            folder = os.path.dirname(package_path[0] if package_path else source)
            self._cache.put(f"module {name}", (source, stamp, folder, package_path, found.cached, code))
            found.loader = _Loader(name, source, code)
        elif found and name == "apsw" and type(found.loader) is ExtensionFileLoader:
            found.loader = _ApswLoader(name, found.loader.path)
        return found


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: str, code: "CodeType | None") -> None:
        self.name, self.path, self._code = name, source, code

    def get_code(self, fullname: str) -> "CodeType | None":
        return self._code


class _ApswLoader(ExtensionFileLoader):
    """apsw wants only `collections.abc`, which is loaded already. All of `collections` is a twelfth of a tool hook."""

    def create_module(self, spec: ModuleSpec) -> "ModuleType":
        if "collections" not in sys.modules:
            sys.modules["collections"] = sys.modules["collections.abc"] = _collections_abc
            try:
                return super().create_module(spec)
            except (AttributeError, ImportError):
                pass  # This version wants more.
            finally:
                del sys.modules["collections"], sys.modules["collections.abc"]
        return super().create_module(spec)


def _stamp(source: str) -> tuple[int, int, int] | None:
    """Stricter than Python's own test, as an installer may set the time of modification."""
    try:
        status = os.stat(source)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns

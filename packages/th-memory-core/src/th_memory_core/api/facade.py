"""What all methods of `Memory` share: the open store, and the check of their arguments."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar, cast

from th_memory_core.calls import validation
from th_memory_core.calls.store_handle import StoreHandle

_F = TypeVar("_F", bound="Facade")
_P = ParamSpec("_P")
_R = TypeVar("_R")


class Facade:
    _handle: StoreHandle

    def close(self) -> None:
        """Release the file and the model. A later call opens them again."""
        with self._handle.lock:
            self._handle.close()

    @property
    def path(self) -> str:
        return self._handle.path_in_use

    def take_notices(self) -> list[str]:
        """Return, once, what the user should be told apart from any result."""
        with self._handle.lock:
            notices = self._handle.notices.copy()
            self._handle.notices.clear()
            return notices


def validated(method: Callable[Concatenate[_F, _P], _R]) -> Callable[Concatenate[_F, _P], _R]:
    """Check the arguments against the signature, and run one call at a time."""
    names = [parameter.name for parameter in validation.parameters(method) if parameter.kind != parameter.KEYWORD_ONLY]

    @functools.wraps(method)
    def call(self: _F, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        if len(args) > len(names) or kwargs.keys() & names[: len(args)]:
            raise TypeError(f"{method.__name__}() takes {len(names)} positional arguments, each once")
        arguments = validation.checked(method, {**dict(zip(names, args, strict=False)), **kwargs})
        with self._handle.lock:
            # Not where the id says what to erase.
            if arguments.get("project_id") and "project_id" not in names:
                arguments["project_id"] = self._handle.expand_project_id(arguments["project_id"])
            return cast(Callable[..., _R], method)(self, **arguments)

    return call

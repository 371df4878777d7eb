"""Typed records that cost nothing to import.

The hook starts a new interpreter for every event, and importing `dataclasses` or `typing` would take longer than its
real work. For the same reason, modules on its path set `TYPE_CHECKING = False` themselves. The library's results
are structs too, since making fifty dataclasses would add a fifth to every command.
"""

from __future__ import annotations

TYPE_CHECKING = False

__all__ = ["Struct"]

if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform

    @dataclass_transform(kw_only_default=True, frozen_default=True)
    class Struct:
        def replace(self, **changes: Any) -> Self: ...

else:
    _set = object.__setattr__

    class Struct:
        """Subclasses declare fields, and behave, like a frozen, keyword-only dataclass."""

        def __init_subclass__(cls):
            names, given = cls.__annotations__, vars(cls)
            cls._defaults = {name: given.get(name) for name in names}
            cls._required = names.keys() - given

        def __init__(self, **given):
            fields = self._defaults | given
            if len(fields) > len(self._defaults):
                unknown = ", ".join(name for name in given if name not in self._defaults)
                raise TypeError(f"{type(self).__name__} has no field {unknown}; use {', '.join(self._defaults)}")
            if not given.keys() >= self._required:
                raise TypeError(f"{type(self).__name__} needs {', '.join(sorted(self._required - given.keys()))}")
            _set(self, "__dict__", fields)

        def __setattr__(self, name, value):
            raise AttributeError(f"{type(self).__name__} is read-only; `replace` makes a changed copy")

        def __eq__(self, other):
            return vars(self) == vars(other) if type(self) is type(other) else NotImplemented

        def __hash__(self):
            return hash(tuple(vars(self).values()))

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

        def replace(self, **changes):
            """Return a copy with some fields changed."""
            fields = vars(self) | changes
            if len(fields) > len(self._defaults):
                return type(self)(**fields)  # Which names the unknown ones.
            copy = object.__new__(type(self))
            _set(copy, "__dict__", fields)
            return copy

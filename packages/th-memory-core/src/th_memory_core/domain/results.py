"""The base of the public types that the hook never loads."""

import dataclasses
from typing import Any, Self, dataclass_transform


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Result:
    """Makes each subclass a frozen, keyword-only dataclass with the `replace` that a `Struct` has."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, frozen=True, kw_only=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return type(self)(**{**vars(self), **changes})

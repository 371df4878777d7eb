"""Regular expressions for the hook's path, where importing `re` and compiling would take a fifth of a prompt's time."""

from __future__ import annotations

import _sre  # type: ignore[import-not-found]

from th_memory_core.shims import precompiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern
    from typing import Any

_patterns: dict[str, Pattern[str]] = {}


def compiled(pattern: str) -> Pattern[str]:
    """Compile on first use. A hook keeps the result on disk, so never build `pattern` from a user's text."""
    if pattern not in _patterns:
        _patterns[pattern] = _load(pattern)
    return _patterns[pattern]


def _load(pattern: str) -> Pattern[str]:
    cache, key = precompiled.active, f"pattern {pattern}"
    if cache and isinstance(program := cache.get(key), tuple):
        kept: Pattern[str] = _sre.compile(pattern, *program)
        return kept
    import re

    fresh = re.compile(pattern)
    if cache and cache.is_writable and (program := _program_of(fresh)):
        cache.put(key, program)
    return fresh


def _program_of(fresh: Pattern[str]) -> tuple[Any, ...] | None:
    """Return what `re` hands to its engine. That is private, so it is kept only if it gives an equal pattern."""
    names = {number: name for name, number in fresh.groupindex.items()}
    try:
        from re import _compiler, _parser  # type: ignore[attr-defined]

        code = [int(word) for word in _compiler._code(_parser.parse(fresh.pattern), 0)]
        program: tuple[Any, ...] = (
            fresh.flags,
            code,
            fresh.groups,
            dict(fresh.groupindex),
            tuple(map(names.get, range(fresh.groups + 1))),
        )
        return program if _sre.compile(fresh.pattern, *program) == fresh else None
    except Exception:
        return None

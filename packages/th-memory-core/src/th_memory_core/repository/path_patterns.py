"""gitignore-style patterns, matched without `re` or `fnmatch`, which would cost a tool hook more than its work.

Beyond gitignore, `{ts,tsx}` lists alternatives, as in hosts' rule files, and a backslash separates folders.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

_IGNORES_CASE = sys.platform in ("win32", "darwin")
_MAX_ALTERNATIVES = 64
_NAMED_CLASSES: dict[str, Callable[[str], bool]] = {
    "[:alnum:]": str.isalnum,
    "[:alpha:]": str.isalpha,
    "[:digit:]": str.isdigit,
    "[:lower:]": str.islower,
    "[:upper:]": str.isalpha if _IGNORES_CASE else str.isupper,
    "[:space:]": str.isspace,
    "[:xdigit:]": "0123456789abcdefABCDEF".__contains__,
    "[:punct:]": lambda letter: "!" <= letter <= "~" and not letter.isalnum(),
}


def matches(patterns: Iterable[str], path: str, *, is_folder: bool = False) -> bool:
    """Whether `path`, which is relative to the repository's root, or a folder around it, is one of `patterns`.

    The last pattern that matches decides, so a later `!pattern` makes an exception.
    """
    names = _names(path)
    matched = False
    for pattern in patterns if names else ():
        if any(_matches(alternative, names, is_folder) for alternative in _alternatives(pattern.removeprefix("!"))):
            matched = not pattern.startswith("!")
    return matched


def relative(path: str, root: str, directory: str | None = None) -> str | None:
    """Spell a tool's `path` from `root`, with forward slashes. None if it lies outside; "" for `root` itself.

    A relative `path` starts in `directory`, or else in `root`.
    """
    whole = path if _has_drive(path) else whole_path(directory or root, path)
    # A link is resolved only if need be: one inside the repository goes by the name that it has there.
    inside = _below(whole, root)
    if inside is None and os.path.isabs(whole):
        inside = _below(os.path.realpath(whole.replace("\0", "")), os.path.realpath(root))
    return inside


def is_within(path: str, folder: str) -> bool:
    """Whether an absolute path is the folder or lies below it, as it is spelled or once links are resolved."""
    return os.path.isabs(path) and os.path.isabs(folder) and relative(path, folder) is not None


def whole_path(directory: str | None, path: str) -> str:
    return os.path.join(directory or "", os.path.expanduser(path.replace("\\", "/").replace("\0", "")))


def _below(path: str, root: str) -> str | None:
    names, roots = _segments(path), _segments(root)
    fold = str.casefold if _IGNORES_CASE or _has_drive(root) else str
    return "/".join(names[len(roots) :]) if [*map(fold, names[: len(roots)])] == [*map(fold, roots)] else None


def _has_drive(path: str) -> bool:
    return path[:1].isalpha() and path[1:3] in (":\\", ":/")


def _segments(path: str) -> list[str]:
    segments: list[str] = []
    for segment in path.replace("\\", "/").removeprefix("//?/").split("/"):
        if segment == ".." and segments:
            segments.pop()
        elif segment not in ("", "."):
            segments.append(segment)
    return segments


def _names(path: str) -> list[str]:
    return _segments(path.casefold() if _IGNORES_CASE else path)


def _alternatives(pattern: str) -> list[str]:
    expanded, rest = [""], pattern
    while "}" in (inner := rest.partition("{")[2]):
        before = rest.partition("{")[0]
        options, _, rest = inner.partition("}")
        choices = options.split(",") if "," in options else [f"{{{options}}}"]
        expanded = [start + before + choice.strip() for start in expanded for choice in choices][:_MAX_ALTERNATIVES]
    return [start + rest for start in expanded]


def _matches(pattern: str, names: list[str], is_folder: bool) -> bool:
    pattern = pattern.strip().replace("\\", "/")
    parts = ["**" if part.startswith("**") and not part.strip("*") else part for part in _names(pattern)]
    if not parts:
        return False
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    if not is_folder:
        parts += ["*"] if parts[-1] == "**" else []
        names = names[:-1] if pattern.endswith("/") else names
    return _fits([*parts, "**"], names, "**", _name_fits)


def _name_fits(part: str, name: str) -> bool:
    # Equality first, for folders such as `[id]` that frameworks name with brackets.
    if part == name or not ("*" in part or "?" in part or "[" in part):
        return part == name
    return _fits(_symbols(part), name, "*", _letter_fits)


def _symbols(part: str) -> list[str]:
    """Split into single characters and whole `[a-z]` classes."""
    symbols, position = [], 0
    while position < len(part):
        end = _end_of_class(part, position) if part[position] == "[" else position
        symbols.append(part[position : end + 1])
        position = end + 1
    return symbols


def _end_of_class(part: str, start: int) -> int:
    """A `]` that comes first is a member. A class that is never closed is a plain `[`."""
    first = position = start + 1 + part.startswith(("!", "^"), start + 1)
    while position < len(part) and (part[position] != "]" or position == first):
        position += len(_named_class(part, position)) or 1
    return position if position < len(part) else start


def _named_class(text: str, position: int) -> str:
    return next((name for name in _NAMED_CLASSES if text.startswith(name, position)), "")


def _letter_fits(symbol: str, letter: str) -> bool:
    if len(symbol) == 1:
        return symbol in ("?", letter)
    negated = symbol[1] in "!^"
    members, position, low, found = symbol[1 + negated : -1], 0, "", False
    while position < len(members):
        if name := _named_class(members, position):
            found, low, position = found or _NAMED_CLASSES[name](letter), "", position + len(name)
        elif members[position] == "-" and low and position + 1 < len(members):
            found, low, position = found or low <= letter <= members[position + 1], "", position + 2
        else:
            found, low, position = found or members[position] == letter, members[position], position + 1
    return negated != found


def _fits(wanted: Sequence[str], given: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Match with a wildcard for any run of items. Going back to the last star only is enough, and never explodes."""
    want = give = 0
    retry: tuple[int, int] | None = None
    while give < len(given):
        if want < len(wanted) and wanted[want] == star:
            want += 1
            retry = want, give + 1
        elif want < len(wanted) and same(wanted[want], given[give]):
            want, give = want + 1, give + 1
        elif retry:
            want, give = retry
            retry = want, give + 1
        else:
            return False
    return all(item == star for item in wanted[want:])

"""When a rule file applies, as the hosts say it in its front matter and by where it lies."""

from th_memory_core.files.sources import MAX_PATTERNS
from th_memory_core.redaction import without_private
from th_memory_core.repository.rule_folders import folder_of
from th_memory_core.text.cleaning import one_line
from th_memory_core.text.front_matter import FrontMatter

_PATH_KEYS = ("paths", "globs", "applyto", "filematchpattern")
_KEYS = {*_PATH_KEYS, "alwaysapply", "trigger", "inclusion", "description", "name", "title", "type"}


def description(head: FrontMatter) -> str:
    return one_line(without_private(head.loose("description")))


def is_header(head: FrontMatter) -> bool:
    return not _KEYS.isdisjoint(head.keys)


def paths(head: FrontMatter, name: str) -> tuple[str, ...]:
    """Return the files that the rules concern, by the front matter and by where the file lies."""
    try:
        patterns = [] if _is_always(head) else _patterns(head)
    except ValueError as error:
        raise ValueError(f"in its front matter, {error}") from None
    if len(patterns) > MAX_PATTERNS:
        raise ValueError(f"it has over {MAX_PATTERNS} path patterns; join some with braces")
    folder, is_limited = folder_of(name)
    if not (folder and is_limited):
        return tuple(patterns)
    if not (patterns or is_on_demand(head, name)):
        return (f"{folder}/**",)
    return tuple(_below(folder, pattern) for pattern in patterns)


def is_on_demand(head: FrontMatter, name: str) -> bool:
    """Whether its host would use it only when asked to, unless it has paths."""
    is_manual = head.loose("trigger") in ("manual", "model_decision") or head.loose("inclusion") == "manual"
    is_opt_in = name.lower().endswith((".mdc", ".instructions.md", ".prompt.md", "/skill.md"))
    return (is_manual or is_opt_in or "alwaysapply" in head.keys) and not _is_always(head)


def _patterns(head: FrontMatter) -> list[str]:
    return [pattern for key in _PATH_KEYS for pattern in head.patterns(key)]


def _is_always(head: FrontMatter) -> bool:
    if head.loose("alwaysapply").lower() == "true" or head.loose("trigger") == "always_on":
        return True
    patterns = _patterns(head)
    return not ({"*", "**", "**/*"}.isdisjoint(patterns) or any(pattern.startswith("!") for pattern in patterns))


def _below(folder: str, pattern: str) -> str:
    """Its patterns start there, unless their author has spelled them from the top."""
    sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if rest.startswith(f"{folder}/"):
        return pattern
    return f"{sign}{folder}/{rest.removeprefix('./').lstrip('/') if '/' in rest.rstrip('/') else f'**/{rest}'}"

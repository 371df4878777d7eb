"""Finding the lesson that fixes a failure.

The command only says which tool was running, and most of an error is the same in every error. So a lesson must match
the symptom: what is left of the error without paths, boilerplate and the command's own words.
"""

from __future__ import annotations

from th_memory_core.context import lesson_checks
from th_memory_core.patterns import compiled
from th_memory_core.retrieval import search
from th_memory_core.text.terms import Tokens, stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from th_memory_core.domain.record import Record
    from th_memory_core.schema.scopes import ReadFilter
    from th_memory_core.schema.store import Store

_BOILERPLATE = frozenset(
    """cannot call code command err error exception exit expected fail failure fatal file get got help hint info last
    line main make message new note recent return run see set status traceback try unable use value warn
    warning""".split()
)
# Codes such as EADDRINUSE and TS2345 name one failure, and count twice.
_ERROR_CODE = r"\b(?:E[A-Z]{4,}|[A-Z]{1,4}\d{3,5})\b"
# In units of a word that only one memory has. Tuned on the benchmark's lesson suite.
_MIN_SYMPTOM = 1.0
_MIN_EVIDENCE = 2.1
_COMMAND_WORTH = 0.25
# A message such as "no such file or directory" has hardly a telling word, but quoting this much of it tells.
_QUOTED_WORDS = 4
_QUOTE_WORTH = 0.75


def lesson_for(store: Store, read_filter: ReadFilter, command: str, error: str, *, among: int) -> list[int]:
    """Return the one lesson of the set `among` that clearly fits, or none."""

    def matches(text: str, ignored: frozenset[str]) -> search.Ranking:
        return search.rank(store, text, read_filter, 10, types=("LESSON",), among=among, typos=False, ignored=ignored)

    fitting = _by_symptom(store, matches, command, error)
    if missing := lesson_checks.missing_names(error):
        # "python: command not found" has no symptom but the name, which is also the command's own.
        naming = search.hits(store, matches(" ".join(missing), frozenset()).candidates)
        fitting += [hit.memory for hit in naming if lesson_checks.misses_the_same(hit.memory, missing)]
    return [
        lesson.id
        for lesson in fitting
        if not (lesson_checks.was_followed(lesson, command) or lesson_checks.misses_another(lesson, missing))
    ][:1]


def _by_symptom(
    store: Store, matches: Callable[[str, frozenset[str]], search.Ranking], command: str, error: str
) -> list[Record]:
    """Return the lessons that fit, the best first."""
    boilerplate = frozenset(map(stem, _BOILERPLATE))
    typed, message = Tokens(command), _without_paths(error)
    symptom = matches(message, boilerplate.union(map(stem, typed.words)))
    if not symptom.candidates:
        return []
    tool = matches(_without_paths(command), boilerplate)
    same_tool = {candidate.id: candidate.match.weight for candidate in tool.candidates}
    codes = {code.lower() for code in compiled(_ERROR_CODE).findall(error)}
    named = set(typed.all_words)
    telling = {word for word in Tokens(error).words if word.isalpha() and stem(word) not in boilerplate}
    quotable = {phrase for phrase in _phrases(message) if named.isdisjoint(phrase) and telling.intersection(phrase)}
    fitting = []
    for found, hit in zip(symptom.candidates, search.hits(store, symptom.candidates), strict=True):
        weight = found.match.weight + sum(clause.weight for clause in found.match.clauses if clause.label in codes)
        signs = weight / symptom.query.rare_word + _QUOTE_WORTH * bool(quotable & _phrases(hit.memory.content))
        evidence = signs + _COMMAND_WORTH * same_tool.get(found.id, 0) / symptom.query.rare_word
        if signs >= _MIN_SYMPTOM and evidence >= _MIN_EVIDENCE:
            fitting.append((evidence, hit.memory))
    return [lesson for _, lesson in sorted(fitting, key=lambda pair: -pair[0])]


def _phrases(text: str) -> set[tuple[str, ...]]:
    found = Tokens(text).all_words
    return {tuple(found[start : start + _QUOTED_WORDS]) for start in range(len(found) - _QUOTED_WORDS + 1)}


def _without_paths(text: str) -> str:
    """Keep a file's name, but not the folders that every error in the project repeats."""
    return " ".join(token.rpartition("/")[2] if token.count("/") > 1 else token for token in text.split())

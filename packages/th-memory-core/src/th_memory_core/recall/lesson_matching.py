"""Finding the lesson that fixes a failure.

The command only says which tool was running, and most of an error is the same in every error. So a lesson must match
the symptom: what is left of the error without paths, boilerplate and the command's own words.
"""

from __future__ import annotations

import re

from th_memory_core.retrieval import search
from th_memory_core.text.terms import Tokens, stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.records import Record
    from th_memory_core.domain.scopes import ReadFilter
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
# A correction's command: the first one in backticks, or else its opening words.
_ADVISED = r"(?i)^[^`]*`([^`]+)`|^(?:(?:use|run|ใช้|รัน)\s+)?(.+?)(?:[;,]|\s(?:instead|rather|not|แทน)|$)"
_MISSING = (
    r"(?i)(?:no module named|(?:cannot|can't|could not) (?:find|resolve) (?:module|package|crate)|command not found:"
    r"|ModuleNotFoundError (?:for|on)|missing module|cannot load such file --)\s+['\"`‘]?([\w@./+-]*\w)"
    r"|(?:can't resolve|could not resolve|failed to resolve import) ['\"`]([\w@./+-]+)"
    r"|(?<![\w.+-])([\w.+-]+): (?:command )?not found(?!:)"
)


def lesson_for(store: Store, read_filter: ReadFilter, command: str, error: str, *, among: int) -> list[int]:
    """Return the one lesson that clearly fits, or none."""

    def matches(text: str, ignored: frozenset[str]) -> search.Ranking:
        return search.rank(store, text, read_filter, 10, types=("LESSON",), among=among, typos=False, ignored=ignored)

    boilerplate = frozenset(map(stem, _BOILERPLATE))
    typed, message = Tokens(command), _without_paths(error)
    symptom = matches(message, boilerplate.union(map(stem, typed.words)))
    if not symptom.candidates:
        return []
    tool = matches(_without_paths(command), boilerplate)
    same_tool = {candidate.id: candidate.match.weight for candidate in tool.candidates}
    codes = {code.lower() for code in re.findall(_ERROR_CODE, error)}
    named = set(typed.all_words)
    telling = {word for word in Tokens(error).words if word.isalpha() and stem(word) not in boilerplate}
    quotable = {phrase for phrase in _phrases(message) if named.isdisjoint(phrase) and telling.intersection(phrase)}
    fitting = []
    for found, hit in zip(symptom.candidates, search.hits(store, symptom.candidates), strict=True):
        weight = found.match.weight + sum(clause.weight for clause in found.match.clauses if clause.label in codes)
        signs = weight / symptom.query.rare_word + _QUOTE_WORTH * bool(quotable & _phrases(hit.memory.content))
        evidence = signs + _COMMAND_WORTH * same_tool.get(found.id, 0) / symptom.query.rare_word
        if (
            signs >= _MIN_SYMPTOM
            and evidence >= _MIN_EVIDENCE
            and not _was_followed(hit.memory, command)
            and not _misses_another(hit.memory, error)
        ):
            fitting.append((evidence, found.id))
    return [max(fitting)[1]] if fitting else []


def _was_followed(lesson: Record, command: str) -> bool:
    """Whether the command that failed is the lesson's own correction, whatever files the two name."""
    advised = re.search(_ADVISED, lesson.correction or "")
    fix = _command_words(advised[1] or advised[2]) if advised else []
    for part in re.split(r"&&|\|\|?|;", command) if fix else ():
        failed = _command_words(part)
        # More words than the correction has may be the very mistake, as in `pytest --lf` corrected to `pytest`.
        adds_mistake = set(failed).difference(fix).intersection(_command_words(lesson.mistake or ""))
        if failed[:1] == fix[:1] and set(fix) <= set(failed) and not adds_mistake:
            return True
    return False


def _command_words(text: str) -> list[str]:
    words = [word.strip("`'\",.;:") for word in text.split()]
    return words[:1] + [word for word in words[1:] if word.startswith("-") or not re.search(r"/|\.[a-z]\w*$|^<", word)]


def _misses_another(lesson: Record, error: str) -> bool:
    """Every missing module or program gives the same error but for its name, and needs another fix."""
    missing = _missing_names(error)
    named = _missing_names(lesson.content) if missing else set()
    return bool(named) and missing.isdisjoint({*named, *re.findall(r"[\w@+-]+", lesson.content.lower())})


def _missing_names(text: str) -> set[str]:
    """A module goes by its package: `yaml.loader` is `yaml`."""
    names = (next(filter(None, groups)) for groups in re.findall(_MISSING, text))
    return {re.split(r"[./]", name.lower().lstrip("./"))[0] for name in names}


def _phrases(text: str) -> set[tuple[str, ...]]:
    found = Tokens(text).all_words
    return {tuple(found[start : start + _QUOTED_WORDS]) for start in range(len(found) - _QUOTED_WORDS + 1)}


def _without_paths(text: str) -> str:
    """Keep a file's name, but not the folders that every error in the project repeats."""
    return " ".join(token.rpartition("/")[2] if token.count("/") > 1 else token for token in text.split())

"""Finding the lesson that fixes a failure.

The command only says which tool was running, and most of an error is the same in every error. So a lesson must match
the symptom: what is left of the error without paths, boilerplate and the command's own words.
"""

from __future__ import annotations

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


# A correction's command: the first one in backticks, or else its opening words.
_ADVISED = r"(?i)^[^`]*`([^`]+)`|^(?:(?:use|run|ใช้|รัน)\s+)?(.+?)(?:[;,]|\s(?:instead|rather|not|แทน)|$)"
_TRIED = r"Running `([^`]+)`"
_FILE = r"/|\.[a-z]\w*$|^<"
_MISSING_KEYWORDS = (
    "no module",
    "not found",
    "not recognized",
    "find ",
    "resolve",
    "cannot load",
    "env: ",
    "spawn",
    "unknown",
)
_MISSING = (
    r"(?i)(?:no module named|(?:cannot|can't|could not) (?:find|resolve) (?:module|package|crate)|command not found:"
    r"|cannot load such file --)\s+['\"`‘]?([\w@./+-]*\w)"
    r"|(?:can't resolve|could not resolve|failed to resolve import) ['\"`]([\w@./+-]+)"
    r"|(?<![\w.+-])([\w.+-]+)(?:: (?:command )?not found(?!:)|' is not recognized| was not found; run)"
    r"|(?:failed to spawn: `|unknown command: |env: ['‘]?(?=[\w.+-]+['’]?: no such file))([\w.+-]+)"
)
_NAMED_IN_PASSING = r"(?i)(?:ModuleNotFoundError|ImportError) (?:for|on)\b|missing (?:module|package)"
_INSTALLS = r"(?i)\b(?:install|add)\b|ติดตั้ง|安装"
_SAID_TO_BE_MISSING = r"(?i)not found|(?:not|n't) (?:installed|available|on (?:the )?path)|ไม่ได้ติดตั้ง|没有?安装"


def lesson_for(store: Store, read_filter: ReadFilter, command: str, error: str, *, among: int) -> list[int]:
    """Return the one lesson of the set `among` that clearly fits, or none."""

    def matches(text: str, ignored: frozenset[str]) -> search.Ranking:
        return search.rank(store, text, read_filter, 10, types=("LESSON",), among=among, typos=False, ignored=ignored)

    fitting = _by_symptom(store, matches, command, error)
    if missing := missing_names(error):
        # "python: command not found" has no symptom but the name, which is also the command's own.
        naming = search.hits(store, matches(" ".join(missing), frozenset()).candidates)
        fitting += [hit.memory for hit in naming if misses_the_same(hit.memory, missing)]
    return [lesson.id for lesson in fitting if not (was_followed(lesson, command) or misses_another(lesson, missing))][
        :1
    ]


def was_followed(lesson: Record, command: str) -> bool:
    """Whether the command that failed is the lesson's own correction, whatever files the two name."""
    advised = compiled(_ADVISED).search(lesson.correction or "")
    fix = _command_words(advised[1] or advised[2]) if advised else []
    if len(fix) > 1 and fix == _command_words(command):
        return True
    if (change := _change(lesson, fix)) and change.issubset(_command_words(command)):
        return True
    for part in compiled(r"&&|\|\|?|;").split(command) if fix else ():
        failed = _command_words(part)
        # More words than the correction has may be the very mistake, as in `pytest --lf` corrected to `pytest`.
        adds_mistake = set(failed).difference(fix).intersection(_command_words(lesson.mistake or ""))
        if failed[:1] == fix[:1] and set(fix) <= set(failed) and not adds_mistake:
            return True
    return False


def missing_names(text: str) -> set[str]:
    """Return the modules and programs that an error says are missing. `yaml.loader` goes by its package, `yaml`."""
    if not any(map(text.lower().__contains__, _MISSING_KEYWORDS)):
        return set()
    names = (next(filter(None, groups)).lower().lstrip("./") for groups in compiled(_MISSING).findall(text))
    return {name if name.startswith("@") else compiled(r"\.(?!\d)|/").split(name)[0] for name in names}


def misses_the_same(lesson: Record, missing: set[str]) -> bool:
    mistake = lesson.mistake or lesson.content
    named = missing_names(mistake) or (_words(mistake) if compiled(_SAID_TO_BE_MISSING).search(mistake) else set())
    return not missing.isdisjoint(named)


def misses_another(lesson: Record, missing: set[str]) -> bool:
    """Every missing module or program gives the same error but for its name.

    A lesson is about one of them if it quotes that error or installs it. "Activate the venv" holds for them all.
    """
    if not missing:
        return False
    if quoted := missing_names(lesson.content):
        return missing.isdisjoint(quoted)
    installs = compiled(_NAMED_IN_PASSING).search(lesson.content) and compiled(_INSTALLS).search(
        lesson.correction or ""
    )
    return bool(installs) and missing.isdisjoint(_words(lesson.content))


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


def _change(lesson: Record, fix: list[str]) -> set[str]:
    """Return what the correction adds to the situation, if that is a command too. Flags count only by themselves."""
    tried = compiled(_TRIED).fullmatch(lesson.situation or "")
    added = set(fix).difference(_command_words(tried[1])) if tried else set()
    return {word for word in added if not word.startswith("-")} or added


def _words(text: str) -> set[str]:
    return set(compiled(r"[\w@+-]+").findall(text.lower()))


def _command_words(text: str) -> list[str]:
    words = [word.strip("`'\",.;:") for word in text.split()]
    return words[:1] + [word for word in words[1:] if word.startswith("-") or not compiled(_FILE).search(word)]

"""What words alone cannot tell of a lesson and a failure: whether its advice was followed, and what is missing."""

from __future__ import annotations

from th_memory_core.patterns import compiled
from th_memory_core.text.causes import cause_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.domain.record import Record

# A correction's command: the first one in backticks, or else its opening words.
_ADVISED = r"(?i)^[^`]*`([^`]+)`|^(?:(?:use|run|ใช้|รัน)\s+)?(.+?)(?:[;,]|\s(?:instead|rather|not|แทน)|$)"
_TRIED = r"Running `([^`]+)`"
_FILE = r"/|\.[a-z]\w*$|^<"
_MISSING_KEYWORDS = ("no module", "not found", "not recognized", "find ", "resolve", "cannot load")
_MISSING = (
    r"(?i)(?:no module named|(?:cannot|can't|could not) (?:find|resolve) (?:module|package|crate)|command not found:"
    r"|cannot load such file --)\s+['\"`‘]?([\w@./+-]*\w)"
    r"|(?:can't resolve|could not resolve|failed to resolve import) ['\"`]([\w@./+-]+)"
    r"|(?<![\w.+-])([\w.+-]+)(?:: (?:command )?not found(?!:)|' is not recognized)"
)
_NAMED_IN_PASSING = r"(?i)(?:ModuleNotFoundError|ImportError) (?:for|on)\b|missing (?:module|package)"
_INSTALLS = r"(?i)\b(?:install|add)\b|ติดตั้ง|安装"
_SAID_TO_BE_MISSING = r"(?i)not found|(?:not|n't) (?:installed|available|on (?:the )?path)|ไม่ได้ติดตั้ง|没有?安装"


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
    if cause := cause_of(text):  # It knows more ways to say that a program is missing.
        text = f"{text}\n{cause.signature}"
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

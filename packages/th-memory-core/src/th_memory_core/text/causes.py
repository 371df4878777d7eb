"""The line of a failed command's output that says what went wrong, and the signature by which it is known again."""

from __future__ import annotations

import zlib

from th_memory_core.patterns import compiled

# The middle of a long output is progress, or more of the same.
_END_CHARACTERS = 6000
_LINE_CHARACTERS = 2000
_COLOUR = r"\x1b\[[\d;?]*[A-Za-z]"
# The patterns below are for lower case, as one that ignores case takes twice as long to compile.
# What a test, a linter or a compiler says about the code itself, and an interrupt.
_ORDINARY = (
    r"(?m)assert|expect\(|^\W*fail(?:ed)?\s+[\w(\[]|--- fail|tests run:"
    r"|(?<![\d:.,])\d+ (?:fail(?:ed|ing|ures?)|problems?|errors?)(?: in |\s*(?:[,.(|;]|$))"
    r"|(?:syntax|type|name|reference|attribute|indentation) ?error|error(?: [a-z]{2}\d|\[e\d)|\.\w+:\d+:(?:\d+:| error)"
    r"|failed to compile|could not compile|code style issues|would reformat|interrupt"
)
# What blames the surroundings, and so counts even in a test run.
_SURROUNDINGS = (
    r"connection (?:refused|reset)|\be(?:conn[a-z]+|addrinuse|notfound|acces|nospc|mfile)\b|already in use"
    r"|(?:could not|cannot|can't|unable to|failed to) (?:connect|reach)|authentication failed"
    r"|no module named|(?:cannot|can't) (?:find|resolve|load) (?:module |package |such file -- )?['\"]@?\w"
    r"|command not found|no such (?:table|column)|(?:relation|database|role|table|executable) .{0,80}n[o']t exist"
    r"|(?:missing|required) env|variable.{0,60}(?:not (?:set|found|defined)|missing|required)"
    r"|permission denied|out of memory|no space left|database is locked|shared (?:librar|object)"
    r"|did not initiali[sz]e|missing go\.sum|no required module|please (?:run|install)"
)
# An error that names a variable of the environment.
_VARIABLE = r"KeyError: '[A-Z][A-Z\d_]+'|\b[A-Z]+_[A-Z_]+\W{1,2}(?:is not set|must be set|is required|is missing)"
_LABELLED = r"(?:error|exception|fatal|panic)(?::| \[| \d)|\berr(?:or\b|!|_)"
_COMPLAINS = (
    r"\b(?:not|no|cannot|unable|fail\w*|denied|re(?:fus|ject)ed|invalid|missing|unknown|undefined"
    r"|unsupported|requires|timed out)\b|n't\b"
)
# Source, stack frames, tests' names and comparisons, advice, and the lines with which any failure ends.
_ASIDE = (
    r"^\s*(?:at |file \"|throw |raise |[>|] {2}|>? ?\d+ +\||[✓✔√×✕●]|\d+\) )|assert|expect|received:"
    r"|^\W*(?:npm )?(?:warn|hint|note|help|info|debug)|exit(?:ed with)? (?:code|status)|\*\*\* \[|complete log"
    r"|(?:build|command|execution|script .{0,60}) failed|failed to push some refs"
    r"|^npm (?:error|err!) (?:code|errno|syscall|path|command)\b"
)
# What a shell's own start-up files print comes with every command.
_START_UP = r"\.(?:bashrc|zshrc|zshenv|\w*profile)\b.*not found|zsh:\d+: command not found: (\S+)"
# What differs when the same error comes again: addresses, places in the code, a branch, and a file's folders.
_PASSING = (
    r"\w+://\S+|\S+\.\w+(?::\d+|\(\d+,)\S*|\b(?:from|by|in|with|branch) (?:\S*[/\\]\S*|(?<=branch )\S+)"
    r"|(?<![\w@])(?:[a-z]:|~|\.+)?[/\\](?:[^\s/\\]+[/\\])*"
)
# Such a file goes by its folder's name.
_INDEX_FILE = r"[/\\](?=(?:index|__init__|mod)\.\w)"
# A word may have a number, as `boto3` and `ts2307` do, but one with several is an id.
_WORD = r"(?<![^\W_])(?!v\d)(?:[^\W\d_]{2,}\d{0,4}|[^\W\d_]\d{1,4})(?![^\W_])"
_ID = r"\b(?=[a-f-]*\d)[\da-f-]{7,}\b"
_FILLER = frozenset("bash sh zsh dash eval line command error err fatal npm localhost".split())


def telling_line(command: str, output: str) -> str:
    """Return the line, not yet masked. There is none if the work itself brought the failure, as with a failing test."""
    lines = [line for line in _lines(output) if not _is_from_start_up(line, command)]
    lowered = [line.lower() for line in lines]
    said = [
        (line.strip(), lower)
        for line, lower, above in zip(lines, lowered, ["", *lowered], strict=False)
        if not (compiled(_ASIDE).search(lower) or (above.startswith('  file "') and lower.startswith("    ")))
    ]
    for line, lower in said:
        if compiled(_SURROUNDINGS).search(lower) or compiled(_VARIABLE).search(line):
            return line
    whole = "\n".join(lowered)
    if "th-memory stopped this call" in whole or compiled(_ORDINARY).search(whole):
        return ""
    if "traceback (most recent call last)" in whole:
        said.reverse()
    fitting = (line for sign in (_LABELLED, _COMPLAINS) for line, lower in said if compiled(sign).search(lower))
    return next((line for line in fitting if len(words_of(line)) > 1), "")


def signature(line: str) -> int:
    return zlib.crc32(" ".join(sorted(words_of(line))).encode(errors="replace"))


def words_of(line: str) -> set[str]:
    """Return those that stay when the error comes again. Shells put them in different orders."""
    named = compiled(_INDEX_FILE).sub("_", line.lower())
    lasting = compiled(_ID).sub(" ", compiled(_PASSING).sub(" ", named))
    return set(compiled(_WORD).findall(lasting)) - _FILLER


def _is_from_start_up(line: str, command: str) -> bool:
    found = "not found" in line and compiled(_START_UP).search(line)
    return bool(found and not (found[1] and found[1] in command))


def _lines(output: str) -> list[str]:
    """Only whole lines are read, since half of a secret could not be masked."""
    if len(output) > 2 * _END_CHARACTERS:
        start, end = output[:_END_CHARACTERS].rpartition("\n")[0], output[-_END_CHARACTERS:].partition("\n")[2]
        output = f"{start}\n{end}"
    plain = compiled(_COLOUR).sub("", output) if "\x1b" in output else output
    return [line for line in plain.splitlines() if len(line) <= _LINE_CHARACTERS]

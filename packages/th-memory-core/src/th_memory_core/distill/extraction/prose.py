"""Telling the user's own words from the code, logs, documents and programs' messages around them."""

from __future__ import annotations

from th_memory_core.distill.extraction.matcher import Rules
from th_memory_core.patterns import compiled
from th_memory_core.text.quotes import blank_quotes

# Enough to reach the words that follow a long log.
_MAX_PROMPT_LENGTH = 20_000
# Nobody types a longer line, and matching one takes time that grows with its square.
_MAX_LINE_LENGTH = 2000
_BULLET = r"\s*(?:[-*•]\s+|\d{1,2}(?:[.)](?!\d)|、)\s*)"
_TAG = r"<([A-Za-z][\w-]*)(?:\s[^<>]{0,300})?>"
_CODE_STARTS = (*">#+|{}[<\t", "$ ", "//", "/*", "-- ", "@@", "  at ", "    ", "Traceback")
_DOCUMENT_STARTS = ("# ", "## ", "### ", "#### ", "---", "===", "**", "⏺", "●")
_LOG_LINE = (
    r"\d[\d/-]{7,9}[ T]\d\d:|\d\d:\d\d:\d\d|(?:npm )?(?:ERR|WARN|INFO|DEBUG|FATAL|FAIL|PANIC|E  )"
    r"|(?i:[\w.]*(?:error|warning|exception)|fatal|hint|remote|panic|help)(?:\[\w+\])?:|[!-~]+:\d+[: ]"
)
COLONS = (":", "：")
# A hook asks for the lines of its prompt up to four times.
_last_read: tuple[str, list[tuple[str, bool]]] = ("", [])


def own_prose(prompt: str) -> str:
    """Return the user's own words, without what they pasted or quoted at length, or what a program wrote."""
    text = "\n".join(line for line, _ in own_lines(prompt))
    return compiled(r'"[^"\n]{40,}"(?!\w)|“[^“”\n]{20,}”').sub("…", text) if '"' in text or "“" in text else text


def own_lines(prompt: str) -> list[tuple[str, bool]]:
    """Return each line that the user wrote, and whether it is an item of a list."""
    global _last_read
    if (read := _last_read)[0] != prompt:
        read = _last_read = prompt, _own_lines(prompt.replace("\xa0", " "))
    return list(read[1])


def _own_lines(prompt: str) -> list[tuple[str, bool]]:
    # Codex puts the editor's state before the prompt, and Claude Code keeps the backslash that starts a new line.
    prompt = prompt[:_MAX_PROMPT_LENGTH].rpartition("## My request for Codex:")[2].lstrip("\ufeff")
    text = _without_blocks(prompt.replace("\r\n", "\n").replace("\\\n", "\n")).strip("\n")
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    rules = Rules(text)
    own: list[tuple[str, bool]] = []
    for at, line in enumerate(lines):
        words = _without_bullet(line)
        if rules.has("program", words[:200].lower().lstrip()):
            return own
        if line.startswith(_DOCUMENT_STARTS) and len(lines) > 1:
            return own + _closing_question(lines[at + 1 :])
        if words.strip() and not _is_code(words):
            own.append((words.strip(), words != line))
            if at + 1 < len(lines) and words == line and _hands_over(blank_quotes(line.strip()), lines[at + 1], rules):
                return own + _closing_question(lines[at + 1 :])
    return own


def _without_bullet(line: str) -> str:
    bullet = None if line[0].isalpha() else compiled(_BULLET).match(line)
    return line[bullet.end() :] if bullet else line


def _hands_over(line: str, following: str, rules: Rules) -> bool:
    signs = "handover preamble" if _without_bullet(following) == following else "handover"
    words = line.rstrip(" .?!:。？！：")
    return rules.has(signs, words) and not rules.has("request henceforth heading", words)


def _closing_question(lines: list[str]) -> list[tuple[str, bool]]:
    """Where a paste ends cannot be seen, but a question after it is most likely the user's."""
    return [(line, False) for line in lines[-1:] if line.endswith(("?", "？")) and not _is_code(line)]


def _without_blocks(prompt: str) -> str:
    for fence in ("```", "~~~", '"""'):
        prompt = "\n".join(prompt.split(fence)[::2])
    if "[Image" in prompt or "[Pasted" in prompt:
        prompt = compiled(r"\[(?:Image|Pasted)[^][]{0,60}] ?").sub("", prompt)
    if "<!--" in prompt:
        prompt = compiled(r"(?s)<!--.*?(?:-->|\Z)").sub("\n", prompt)
    at = 0
    while "<" in prompt and (tag := compiled(_TAG).search(prompt, at)):
        closer = f"</{tag[1]}>"
        end = prompt.find(closer, tag.end())
        if end >= 0:
            prompt, at = f"{prompt[: tag.start()]}\n{prompt[end + len(closer) :]}", tag.start()
        elif prompt[: tag.start()].rpartition("\n")[2].strip():
            at = tag.end()  # A placeholder or an element's name, inside a sentence.
        else:
            return prompt[: tag.start()]  # A notice whose end was cut off.
    return prompt


def _is_code(line: str) -> bool:
    return (
        len(line) > _MAX_LINE_LENGTH
        or line.startswith(_CODE_STARTS)
        or line.endswith(("{", "}", ");"))
        or line.partition(" ")[2].startswith(("= ", ":= "))
        or (
            (":" in line or line[:2].isupper() or line[:2] == "E ")
            and compiled(_LOG_LINE).match(line.lstrip()) is not None
        )
    )

"""Which parts of a text rely on what they name. A ban, an example or a word on the past is true without it."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MAX_SENTENCE_CHARACTERS = 1000
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<!ex\.)(?<=[.!?;]) +|[。；]")
_HEADING = re.compile(r" {0,3}(#{1,6}) ")
_FENCE = re.compile(r"\s*(?:```|~~~)[`~]*\s*([\w-]*)[^`]*$")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s|\s+\S")
_TABLE_RULE = re.compile(r"\s*\|[ :|-]+")
_BOTH = re.compile(r"(?i)\bdo'?s? ?(?:and|&|/) ?don'?ts?\b")
_WRAPPED = re.compile(r"[^#].{12,}[^.!?;:|]")
_CONTINUATION = re.compile(r"\s*(?![-*+]\s|\d+[.)]\s)[^\s#|A-Z]")
# A block in any other language is a sample of code.
_SHELLS = ("", "sh", "bash", "shell", "zsh", "fish", "console", "powershell", "text", "txt", "plaintext")
# Words inside a name, as in `tools/legacy/remove.py`, say nothing.
_NAME = re.compile(r"`[^`]*`|(?<![\w.-])(?!e\.g|i\.e)[\w.-]*\w[/.:_]\w[\w./:-]*\w", re.ASCII)

_BAN = r"""\b(?:never|not|no|nor|cannot|dont|don'?ts|\w+n't|avoid\w*|stop\ \w+ing|instead\ of|rather\ than
        |ban|bans|banned|refrain|reject\w*|anti.?patterns?
        |nobody|nothing|forbid\w*|prohibit\w*|disallow\w*|unlike|ignore|skip|(?:stay|keep|steer)\ (?:away|out|clear))\b
        (?!\ (?:forget|skip|only|bypass|omit))
    |(?<=`\ )over\b|\bprefer\ _+`?\ to\b|❌|🚫
    |ห้าม(?!ลืม|ข้าม)|อย่า(?!ง|ลืม|ข้าม)|ไม่(?!ลืม)|เลี่ยง|งดใช้|หยุดใช้|แทน(?!\s*$)
    |不要(?!忘)|不用|不得|禁止|别用|避免
    |\b(?:não|nunca|jamais|pas|nicht|niemals|kein\w*|evit[ae]r?|jangan|không)\b|(?<!\S)(?:[Нн]е|[Нн]икогда|[Đđ]ừng)\ """
# A clause of its own, unlike the next item of a list or an aside on the same thing.
_NEXT_CLAUSE = r"""(?:[,:—–]|\ -+)\ *(?!(?:or|nor|and|even|ever|especially|including|in|from|via)\b)[a-z]+\ (?!n?or\b)
    |(?:\(|\band\ )(?:use|run|prefer|see)\b|\ (?:ใช้|ต้อง|รัน|ดู|แก้)|，"""
# After these the text says what to do, as in "never push without `make lint`".
_END_OF_BAN = rf"""{_NEXT_CLAUSE}|\binstead\b(?!\ of)|✅
    |\b(?:without|unless|until|before|but|always|except|outside|other\ than|so|because|since)\b
    |(?<!ไม่)(?<!แนะนำ)(?<!อยาก)(?<!ควร)(?<!ต้องการ)(?<!อนุญาต)ให้|แต่|ก่อน|โดยไม่|นอกจาก|ยกเว้น"""
_REMOVAL = r"""\b(?:(?:remov|delet)(?:e|ed|ing)(?!\ by)|drop(?:ped|ping)?|uninstall\w*|retir(?:e|ed|ing)|rid\ of
        |phas\w+\ out|replac(?:e|es|ed|ing)(?!\ (?:by|with))|supersedes|renam(?:e|ed|ing)(?!\ to)|used\ to|formerly
        |previously|changelog|(?:old|legacy)(?=\ _|\W*$)|deprecated|obsolete|moved(?!\ (?:to|into))
        |(?:mov|migrat|switch|upgrad|port|chang)\w*\ (?:\w+\ ){0,3}?(?:from|off))\b
    |เลิก|ลบ|ถอด|เคย|เดิม|เปลี่ยน(?=\ _)|(?:ย้าย|เปลี่ยน|อัปเกรด)\S{0,20}จาก|删除|移除|弃用"""
_END_OF_REMOVAL = rf"""{_NEXT_CLAUSE}|\b(?:to|into|with|now|use|run|favou?r\ of)\b|→|->
    |เป็น|ไป|มาใช้|ให้|ด้วย|ตอนนี้"""
_EXAMPLE = r"""\b(?:e\.g|eg|for\ (?:example|instance)|such\ as|(?<!'d\ )(?<!would\ )like|say|as\ (?:in|with)
        |examples?(?=\W*(?::|$))|ex(?=[.:])|naming|named\ (?:after|for)|(?:pascal|camel|kebab)-?case)\b
    |\bin\ (?:the|our)\ (?!same|main|whole|mono)[\w-]+\ repo(?:sitory)?\b
    |ตั้งชื่อ|เช่น|(?<![ก-๛])(?:ยก)?ตัวอย่าง|例如|比如"""
# What these follow is spoken of as unwanted, gone, short-lived, an example or optional.
_VERDICT = r"""\b(?:is|are|was|were|been|be|being|got|gets|now)\ (?:\w+\ )?(?:(?:removed|deleted)(?!\ by)
        |dropped|retired|gone|dead
        |replaced|renamed|moved|merged|deprecated|obsolete|legacy|unused|banned|forbidden|prohibited|broken|avoided
        |dangerous|unsafe|too\ \w+|no.go|off.limits|going\ away|phased\ out|superseded|optional|an\ example|examples)\b
    |\b(?:must|should|may|shall|is|are)(?:\ not|\ never|n't)\b|\bno\ longer\b|\b(?:has\ )?moved\ to\b|\bexists?\b
    |\b(?:has|have|needs?)\ to\ go\W*$|\bway\ out\b|\bleave\ (?:it|them)\ alone\b
    |\b(?:crash(?:es)?|segfaults)\b|\b(?:delete|remove)\ (?:it|them)\b
    |\bif\ (?:present|any)\b|\((?:deprecated|removed|legacy|optional)
    |\b(?:never|do\ not|don't)\ \w+\ (?:it|them|that|this)\b
    |ถูกลบ|ถูกย้าย|ถูกแทน|ถูกถอด|ลบ(?:ออก|ทิ้ง|ไป)|ออกแล้ว|ย้ายไป|เลิกใช้แล้ว|ไม่(?:ได้)?(?:ใช้|มี)แล้ว
    |ห้าม(?:ใช้|แก้|รัน|แตะ)(?!\S*\ ?_)
    |已(?:删除|移除|弃用)|ない|ません|禁止(?!\S*\ ?_)|않|금지|마세요"""


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE | re.VERBOSE)


_OPENERS = [
    (_compiled(opener), _compiled(end))
    for opener, end in ((_BAN, _END_OF_BAN), (_REMOVAL, _END_OF_REMOVAL), (_EXAMPLE, "$"))
]
_CLOSER = _compiled(_VERDICT)
_CLAUSE = _compiled(r"(?:(?!\b(?:because|but|so|since|now)\b|,\ (?!_)).)+")
_PAST = _compiled(r"\b(?:was|were|had)\b")


def sentences(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each with its first line's number and whether it is code, unless a heading or a lead-in disowns it."""
    headings: dict[int, bool] = {}
    under_lead_in, previous = False, ""
    for number, block, language in _blocks(text):
        parts = _SENTENCE_END.split(block.strip())
        is_prose = language is None
        if is_prose and (heading := _HEADING.match(block)):
            level = len(heading[1])
            headings = {above: says for above, says in headings.items() if above < level}
            headings[level] = _governs(parts[-1])
        is_outside_list = is_prose and not _ITEM.match(block)
        is_disowned = any(headings.values()) or (under_lead_in and not is_outside_list)
        for part in parts if not is_disowned and (is_prose or language in _SHELLS) else ():
            yield number, part[:_MAX_SENTENCE_CHARACTERS], not is_prose
            number += part.count("\n")
        is_bold = block.startswith("**") and block.rstrip().endswith("**")
        is_lead_in = is_prose and (is_bold or block.rstrip("*_ ").endswith(":"))
        if is_prose and _TABLE_RULE.fullmatch(block):  # What a column bans is hard to tell from the rest of the row.
            under_lead_in = under_lead_in or any(_governs(cell.strip()) for cell in previous.split("|"))
        elif is_outside_list or (is_lead_in and not under_lead_in):
            under_lead_in = is_lead_in and _governs(parts[-1])
        previous = block


def _blocks(text: str) -> list[tuple[int, str, str | None]]:
    """Return the lines, with their numbers and the language of those in a fence. A wrapped sentence stays in one."""
    blocks: list[tuple[int, str, str | None]] = []
    language, previous = None, ""
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        if fence := _FENCE.match(line):
            language, line = fence[1].lower() if language is None else None, ""
        elif language is None and _WRAPPED.fullmatch(previous) and _CONTINUATION.match(line):
            blocks[-1] = (blocks[-1][0], f"{blocks[-1][1]}\n{line.lstrip()}", None)
        elif line:
            blocks.append((number, line, language))
        previous = line
    return blocks


def disowned(sentence: str) -> list[range]:
    """Return where in the sentence a name is not relied on."""
    plain = _NAME.sub(lambda name: "_" * (len(name[0]) - 1) + ("`" if name[0][0] == "`" else "_"), sentence)
    plain = plain.replace("’", "'").replace("*", " ")
    spans = [range(verdict.start()) for verdict in _CLOSER.finditer(plain)]
    spans += [range(*clause.span()) for clause in _CLAUSE.finditer(plain) if _PAST.search(clause[0])]
    for opener, ending in _OPENERS:
        for opened in opener.finditer(plain):
            # As in "do not, for any reason, run it".
            is_interrupted = plain.startswith(",", opened.end())
            ended = None if is_interrupted else ending.search(plain, opened.end())
            end = ended.start() if ended else len(plain)
            if plain.count("(", 0, opened.start()) > plain.count(")", 0, opened.start()):
                end = min(end, plain.find(")", opened.end()) % (len(plain) + 1))
            spans.append(range(opened.end(), end))
    return spans


def _governs(title: str) -> bool:
    """Whether what comes under it is disowned, as under "Don't" or "For example:"."""
    title = title[-_MAX_SENTENCE_CHARACTERS:].replace("\n", " ")
    title = _BOTH.sub("rules", title.replace("’", "'"))
    return any(span.stop > len(title) for span in disowned(f"{title} "))

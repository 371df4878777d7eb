"""The paths, commands, dependencies and versions that a text relies on.

These are only candidates. "and/or" passes for a path here, and is dropped because no checkout has it.
"""

from __future__ import annotations

import re

from th_memory_core.mentions import stances
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MAX_CHARACTERS = 200_000
_MAX_NAME_CHARACTERS = 200


class Mention(Struct):
    kind: str
    """`path`, `dependency`, `version`, or whose command it is: `npm`, `python`, `make`, `just` or `cargo`."""
    name: str
    detail: str = ""
    """A version's number, or the program that runs a script, such as `yarn`."""
    line: int = 0
    around: str = ""
    """Its sentence, which may say in which folder or package a command is run."""


_URL = re.compile(r"(?:\b[a-z][a-z+]{1,10}://|\bgit@|\bwww\.)[^\s`)>]+")
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)")
_CODE = re.compile(r"`([^`\n]+)`")
_WORD = re.compile(r"[^\s`\"',;=|!?“”‘’，。：；、（）「」]+")
# Thai and Chinese set no space around a name.
_ASCII_WORD = re.compile(r"[\w.@/\\~$*<>{}\[\]()+:#-]+", re.ASCII)
_FILE_NAME = re.compile(r"[^/]*\.[A-Za-z][\w-]*|[A-Z][a-z]+file|justfile")
_SITE = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev)(?:/|$)")
_FOLDER = re.compile(r"`([\w.-]+)` (?:folder|directory)|(?:โฟลเดอร์|ไดเรกทอรี) ?`?([\w.-]+)(?![\w./-])", re.ASCII)
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]*)(?:\[[\w,-]+\])?(?:(?:@|[=~>]=)[\^~v]?\d[\w.]*)?", re.ASCII)
_USED = re.compile(
    r"""(?:\b(?:us(?:e|es|ed|ing)|with|via|through|by|from|on|in|is|are|prefer\w*|import\w*|requir\w+|needs?
        |install\w*|run\w*|call\w*|cho[os]\w+|pick\w*|keep|pin\w*|stick\ to
        |(?:mov|migrat|switch)\w+\ to|reach\ for|librar\w+|package|crate)\b
        |:|=|ใช้|ผ่าน|ด้วย|กับ|คือ|จาก|เลือก|ติดตั้ง|พึ่ง|ไลบรารี|用|通过|是)
    (?:(?!\b(?:because|but|over|than|if)\b|เพราะ|แต่)[^;.]){0,40}$""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_AT_WORK = re.compile(
    r"\ ?(?:(?:is|are) (?:our|the|used|what|how|pinned|required)\b|(?!is\b|was\b|has\b)[a-z]+s\b|for\b"
    r"|ใช้|เป็น|คือ|สำหรับ)"
)
_LINKING_WORDS = r"is|are|stays?|pinned|locked|fixed|held|to|at|on|version|ไว้|ที่|เป็น|เวอร์ชั่?น|รุ่น|版本"
_VERSION = re.compile(
    rf"""(?<![\w./@-])(@?[A-Za-z][\w./-]*)(?![\w./-])`?(?:@|==|:|\ ?(?:(?:{_LINKING_WORDS})\ ?){{1,4}}|\ )[`(]?[v^~]?
    (\d+(?:\.\d+){{0,2}})(?![\w%]|\.\d)
    (?!(?:\.x)?`?\ ?(?:\+|(?:or|and)\ (?:later|newer|above|higher|up)|ขึ้นไป|以上))""",
    re.ASCII | re.VERBOSE,
)
_AT_LEAST = re.compile(r"(?i)(?:at least|minimum|since|อย่างน้อย|ตั้งแต่|至少)\W*$")
_COMMAND = re.compile(
    r"(?<![\w./-])(npm|pnpm|yarn|bun|make|just|cargo|uv|poetry|pdm|hatch|pipenv|rye|poe)(?=((?: +[\w@.:/=*\"'-]+)+))",
    re.ASCII,
)
_NAMED_COMMAND = re.compile(
    r"`([\w:-]+)` (?:(?:npm|make|just) )?(script|target|recipe)\b|(script|target|recipe|สคริปต์) ?`([\w:-]+)`", re.ASCII
)
_KINDS = {"script": "npm", "สคริปต์": "npm", "target": "make", "recipe": "just"}
# "make" and "just" are also English, so outside code they count only where a command is expected.
_BEFORE_A_COMMAND = re.compile(r"(?i)(?:^|\b(?:run|runs|running|use|using|with|via|by|is)|[:&($]|[^\x00-\x7f])\W*$")
_VALUE_OPTIONS = {
    "npm": "-w --workspace --prefix",
    "pnpm": "-F --filter -C --dir",
    "yarn": "--cwd workspace",
    "bun": "-F --filter --cwd",
    "make": "-C --directory",
    "uv": "--package --project --directory --with --group --extra --python -p",
}
# With one of these, the word that follows is not defined where the tool usually looks.
_OTHER_SOURCES = frozenset("-f --file --makefile --justfile -g --global -m --module --if-present".split())
_MANAGERS_COMMANDS = """add audit bin cache config create dedupe dlx exec help i info init install licenses link list
    login ls outdated pack patch publish rebuild remove rm run unlink up update upgrade version why"""
_OWN_COMMANDS = {
    "pnpm": f"{_MANAGERS_COMMANDS} deploy doctor env fetch import prune root server setup store",
    "yarn": f"{_MANAGERS_COMMANDS} check constraints explain global import node npm plugin set stage workspaces",
    "bun": f"{_MANAGERS_COMMANDS} build pm repl test x",
    "cargo": "add b bench build c check clean clippy d doc fix fmt install publish r rm run t test tree update",
}


def mentions_in(text: str) -> list[Mention]:
    """Leave out what the text bans, gives as an example, or says is gone."""
    found: list[Mention] = []
    shown = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text[:_MAX_CHARACTERS])
    for number, wrapped, is_code in stances.sentences(_URL.sub(" ", shown)):
        sentence = wrapped.replace("\n", " ")
        named = [
            *_paths(sentence),
            *_commands(sentence, is_code=is_code),
            *_dependencies(sentence),
            *_versions(sentence),
        ]
        disowned = stances.disowned(sentence) if named else []
        found += [
            mention.replace(line=number + wrapped.count("\n", 0, start), around=sentence)
            for start, mention in named
            if len(mention.name) <= _MAX_NAME_CHARACTERS and not any(start in span for span in disowned)
        ]
    return list(dict.fromkeys(found))


def _paths(sentence: str) -> Iterator[tuple[int, Mention]]:
    spaced = sentence.replace("](", "  ")
    words = [(word.start(), word[0]) for word in _WORD.finditer(spaced)]
    words += [(code.start(1), code[1]) for code in _CODE.finditer(spaced) if " " in code[1]]
    words += [(word.start(), f"{word[1] or word[2]}/") for word in _FOLDER.finditer(spaced)]
    if not spaced.isascii():
        outside_code = _CODE.sub(lambda code: code[0] if " " in code[0] else " " * len(code[0]), spaced)
        words += [(word.start(), word[0]) for word in _ASCII_WORD.finditer(outside_code)]
    for start, word in words:
        if path := _as_path(word):
            yield start, Mention(kind="path", name=path)


def _as_path(word: str) -> str:
    path = word.replace("\\", "/").removeprefix("**").lstrip("([@").rstrip(".:)]").removesuffix("**").rstrip(".:")
    path = re.split(r"#|:(?!/)", path)[0]
    is_relative = path.startswith("./")
    path = path.removeprefix("./")
    # Of a pattern, only the folder is certain.
    if wildcard := re.search(r"[*<{$]|\.\.\.", path):
        path = path[: path.rfind("/", 0, wildcard.start()) + 1]
    is_named = is_relative or (("/" in path or _FILE_NAME.fullmatch(path)) and not _SITE.match(path))
    return path if is_named and path.strip("./") and path.isprintable() and not path.startswith("~") else ""


def _commands(sentence: str, *, is_code: bool) -> Iterator[tuple[int, Mention]]:
    for named in _NAMED_COMMAND.finditer(sentence):
        yield named.start(), Mention(kind=_KINDS[named[2] or named[3]], name=named[1] or named[4])
    for command in _COMMAND.finditer(sentence):
        tool, before = command[1], sentence[: command.start()]
        in_code = (is_code and "#" not in before) or before.count("`") % 2 == 1
        if tool in ("make", "just") and not (in_code or _BEFORE_A_COMMAND.search(before)):
            continue
        words = _operands(tool, command[2].split())
        for mention in _commands_of(tool, words, takes_several=in_code):
            yield command.start(), mention


def _operands(tool: str, words: list[str]) -> list[str]:
    operands: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        if word in _OTHER_SOURCES and (tool == "make" or operands in ([], ["run"]) or word == "--if-present"):
            return []
        valued = _VALUE_OPTIONS.get(tool, "").split()
        if not (word.startswith("-") or "=" in word or word in valued or previous in valued):
            operands.append(word.strip("\"'").rstrip(".:"))
    return operands


def _commands_of(tool: str, words: list[str], *, takes_several: bool) -> list[Mention]:
    if tool == "make":
        return [Mention(kind=tool, name=word) for word in words[: None if takes_several else 1] if word]
    says_run = words[:1] in (["run"], ["run-script"]) and tool not in ("just", "cargo", "poe")
    name = next(iter(words[says_run:]), "")
    if not name or (not says_run and name in _OWN_COMMANDS.get(tool, "").split()):
        return []
    if tool in ("just", "cargo"):
        return [Mention(kind=tool, name=name)]
    if tool in ("npm", "pnpm", "yarn", "bun"):
        is_script = says_run or tool != "npm" or name in ("test", "start", "stop")
        return [Mention(kind="npm", name=name, detail=tool)] if is_script else []
    name = name.rpartition(":")[2] if tool == "hatch" else name
    return [Mention(kind="python", name=name, detail=tool)] if says_run or tool in ("poe", "pdm") else []


def _dependencies(sentence: str) -> Iterator[tuple[int, Mention]]:
    """A name in prose, such as "we cache in redis", mostly outlives the package of that name.

    Packages have everyday names, and people list them to reject them, so the sentence must also say that it is used.
    """
    for code in _CODE.finditer(sentence):
        is_used = _USED.search(sentence, 0, code.start()) or _AT_WORK.match(sentence, code.end())
        if (package := _PACKAGE.fullmatch(code[1])) and is_used:
            yield code.start(1), Mention(kind="dependency", name=package[1])


def _versions(sentence: str) -> Iterator[tuple[int, Mention]]:
    for version in _VERSION.finditer(sentence):
        if not _AT_LEAST.search(sentence, 0, version.start()):
            yield version.start(), Mention(kind="version", name=version[1], detail=version[2])

"""Cutting a Markdown file such as CLAUDE.md into rules that each make sense alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# A longer block is an example, which would crowd rules out of a briefing.
_MAX_CODE_CHARACTERS = 300
_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.DOTALL)
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
# A file's words about itself, an import of another file, and a bare link or badge.
_NO_RULE = re.compile(r"(?i)this (?:file|document) (?:provides|contains|gives)\b.*|@\S+|(?:\[?!)?\[[^][]*]\S*\)")
_ORDER = re.compile(
    r"(?i)\b(?:always|never|must|should|don['’]?t|do not|avoid|prefer|only|important)\b"
    r"|ห้าม|ต้อง|อย่า|ควร|必须|不要|禁止|应"
)
_DESCRIPTION = re.compile(r"(?i)\b(?:is|are|has|uses|lives?|contains?)\b|^`[^`]+`\s*[-–—:]|^`[^`]+`$|คือ|เป็น|是")


@dataclass(frozen=True)
class Rule:
    text: str
    type: str


def rules_in(markdown: str) -> Iterator[Rule]:
    """Yield each paragraph, list item, table row and short code block, after its heading and its lead-in."""
    blocks = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(markdown)).children
    # A lone top heading is the file's title, and says nothing about any one rule.
    title = next((block for block in blocks if block.tag == "h1"), None)
    has_title = sum(block.tag == "h1" for block in blocks) == 1 and title is blocks[0]
    heading = ""
    section: list[SyntaxTreeNode] = []
    for block in [*blocks, None]:
        if block and block.type != "heading":
            section.append(block)
            continue
        for text in _statements(section, ""):
            is_fact = _DESCRIPTION.search(text) and not gives_order(f"{heading} {text}")
            yield Rule(f"{heading}: {text}" if heading else text, "FACT" if is_fact else "CONSTRAINT")
        section = []
        if block and not (has_title and block is title):
            heading = _text(block).strip("*_ ").rstrip(":：")


def gives_order(text: str) -> bool:
    return bool(_ORDER.search(text))


def _statements(blocks: list[SyntaxTreeNode], lead_in: str) -> Iterator[str]:
    """A line that ends in a colon, such as "Never edit:", is repeated with each item that it introduces."""
    blocks = [block for block in blocks if block.type not in ("hr", "html_block")]
    opening = lead_in
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.type == "paragraph":
            text = _CHECKBOX.sub("", _text(block))
            if not any(map(str.isalnum, text)) or _NO_RULE.fullmatch(text):
                continue
            if following and following.type != "paragraph" and _introduces(text, block, following):
                opening = f"{lead_in}{text.rstrip(':：')}: "
                continue
            yield lead_in + text
        elif block.type in ("fence", "code_block"):
            code = "; ".join(filter(None, map(str.strip, block.content.splitlines())))
            if 0 < len(code) <= _MAX_CODE_CHARACTERS:
                yield f"{opening}`{code}`"
            elif opening != lead_in:
                yield opening.removesuffix(": ")
        elif block.type == "table":
            yield from (opening + row for row in _rows(block))
        else:
            for part in [block] if block.type == "blockquote" else block.children:
                yield from _statements(part.children, opening)
        opening = lead_in


def _introduces(text: str, paragraph: SyntaxTreeNode, following: SyntaxTreeNode) -> bool:
    """Within a list, an item of a word or two is a label for the items below it."""
    is_label = paragraph.level > 0 and following.type.endswith("list") and len(text.split()) <= 2 and text.isascii()
    return is_label or text.endswith((":", "："))


def _rows(table: SyntaxTreeNode) -> Iterator[str]:
    header, *rows = ([_text(cell) for cell in row.children] for part in table.children for row in part.children)
    for row in rows:
        if cells := [f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=False) if cell]:
            yield "; ".join(cells)


def _text(block: SyntaxTreeNode) -> str:
    """The source as it was typed, on one line, without comments and bold type."""
    source = _COMMENT.sub("", block.children[0].content) if block.children else ""
    return " ".join(re.sub(r"(?<![\w/*`])\*\*([^*`/]+)\*\*(?![/*])", r"\1", source).split())

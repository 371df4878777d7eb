"""Dividing Markdown into sections that each say alone what they say in the file.

Nothing is reworded. A section is a choice of the file's lines, in their order: some blocks, and the lines that govern
them, such as their headings, the "Never run these:" before a list, or the item that they are nested in.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Most sections of real rule files are shorter, and a briefing has room for several.
_PART_CHARACTERS = 1200
MAX_CHARACTERS = 8000
_MAX_LABEL_CHARACTERS = 200
_MAX_GOVERNING_LINES = 20
_LABEL_LINE_CHARACTERS = 60
_LABEL_ITEM_CHARACTERS = 20
_WITH_HTML = MarkdownIt("commonmark").disable("inline")
# Rule files wrap Markdown in tags of their own, which as HTML would swallow the headings after them.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_CONTAINERS = ("bullet_list", "ordered_list", "list_item", "blockquote", "table", "tbody")
_PROSE = ("paragraph", "heading", "blockquote")
_ITEM = re.compile(r"[-*+] |\d+[.)] |```")
_AHEAD = re.compile(
    r"(?i)\b(?:below|following|these|this (?:file|section|document) (?:only|applies)|siguientes?|seguintes?"
    r"|abaixo|folgend|suivant|ниже|следующ)|ต่อไปนี้|ด้านล่าง|เหล่านี้|以下|下記|下列|次の|아래|다음"
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TAG = re.compile(r"<(/?)([^\W\d][\w-]*+)[^<>]*>")
_LEAD_IN = re.compile(r"[:：][*_ \t]*\Z")
_LABEL = re.compile(r"[^\w*]*(?:#+ .*|(\*\*|__).*\1\W*|[【\[].*[】\]])")


_Span = tuple[SyntaxTreeNode | None, range]


@dataclass(frozen=True)
class _Block:
    lines: frozenset[int]
    governors: frozenset[int]
    starts_section: bool = False


def without_comments(markdown: str) -> tuple[str, list[tuple[int, bool]]]:
    """Blank the comments that stand alone, as hosts do. Also return each one's first line, and whether it is closed."""
    lines, found = markdown.split("\n"), []
    for token in _WITH_HTML.parse(markdown) if "<!--" in markdown else ():
        if token.type == "html_block" and token.map and token.content.lstrip().startswith("<!--"):
            start, end = token.map
            blanked = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), "\n".join(lines[start:end]))
            lines[start:end] = blanked.split("\n")
            found.append((start + 1, "-->" in token.content))
    return "\n".join(lines), found


def split(markdown: str) -> list[tuple[int, str]]:
    """Return each section, or each part of a long one, with the number of the first line that is its own.

    Every line that has a letter or a digit is in one of them. A block is never cut, so a part may be of any length.
    """
    lines = markdown.split("\n")
    blocks = list(_Outline(lines).blocks())
    parts: list[list[_Block]] = []
    size = 0
    for block in blocks:
        own = sum(len(lines[at]) + 1 for at in block.lines)
        if not parts or block.starts_section or size + own > _PART_CHARACTERS:
            # What only introduces this block comes along with it.
            while parts and parts[-1] and parts[-1][-1].lines <= block.governors:
                parts[-1].pop()
            parts.append([])
            size = 0
        parts[-1].append(block)
        size += own
    return [
        (min(part[0].lines) + 1, _text(lines, sorted({at for one in part for at in one.lines | one.governors})))
        for part in parts
        if any(letter.isalnum() for one in part for at in one.lines for letter in lines[at])
    ]


def _text(lines: list[str], chosen: list[int]) -> str:
    """Blank lines are kept, as they may be code. One stands for any stretch that has been passed over."""
    text = [lines[chosen[0]]]
    for before, at in pairwise(chosen):
        between = lines[before + 1 : at]
        text += [""] * any(not line.strip() for line in between[-1:]) if any(map(str.strip, between)) else between
        text.append(lines[at])
    return "\n".join(text)


class _Outline:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        tokens = _PARSER.parse("\n".join(lines))
        if breaks := {
            at for token in tokens if token.type == "inline" and token.level > 1 for at in self._lazy(token.map)
        }:
            # Parsed as headings, they end the list before them. They are then taken for the paragraphs that they are.
            tokens = _PARSER.parse("\n".join("# label" if at in breaks else line for at, line in enumerate(lines)))
            for token, _, closing in zip(tokens, tokens[1:], tokens[2:], strict=False):
                if token.type == "heading_open" and token.map and token.map[0] in breaks:
                    token.type, closing.type = "paragraph_open", "paragraph_close"
        self._top = SyntaxTreeNode(tokens).children
        code = {at for token in tokens if token.type in ("fence", "code_block") for at in range(*token.map or (0,))}
        self._wrappers = _wrappers(["" if at in code else line for at, line in enumerate(lines)])

    def blocks(self) -> Iterator[_Block]:
        """Yield the blocks in their order, each with what governs it."""
        spans = self._spans(self._top, 0, len(self._lines))
        starts = [at for at, (node, _) in enumerate(spans) if at == 0 or (node and node.type == "heading")]
        chain: list[tuple[str, frozenset[int]]] = []
        for start, end in pairwise([*starts, len(spans)]):
            (first, span), body = spans[start], spans[start:end]
            level, own = "h0", frozenset[int]()
            if first and first.type == "heading":
                level, own, body = first.tag, self._filled(span), body[1:]
                chain = [entry for entry in chain if entry[0] < level]
            above = frozenset(at for _, governors in chain for at in governors)
            if own:
                yield _Block(own, above | self._wrappers[min(own)], starts_section=True)
            yield from self._among(body, above | own)
            # "Never do any of these:" may be followed by headings.
            lead_ins = [span for _, span in body[-1:] if self._ends_in_colon(span) or self._is_label(span)]
            if all(node and node.type in _PROSE for node, _ in body):
                lead_ins += [span for _, span in body if self._points_ahead(span)]
            chain.append((level, own.union(*map(self._filled, lead_ins))))

    def _among(self, siblings: Sequence[_Span], above: frozenset[int], *, in_item: bool = False) -> Iterator[_Block]:
        """A block is governed by the prose just before it, by the last label, and by an introduction to several.

        A line too many does no harm, as the lines keep their order: a reader goes by the nearest.
        """
        intro = label = nearest = frozenset[int]()
        kinds = [node.type if node else "paragraph" for node, _ in siblings]
        for at, ((node, span), kind, following) in enumerate(zip(siblings, kinds, [*kinds[1:], ""], strict=False)):
            if not (own := self._filled(span)):
                continue
            is_prose, leads_in = kind in _PROSE, self._ends_in_colon(span)
            is_short_item = kind == "list_item" and self._size(own) <= _LABEL_ITEM_CHARACTERS
            is_label = (is_prose and self._is_label(span)) or (is_short_item and not leads_in)
            opens_list = following not in (*_PROSE, "")
            if is_label:
                label = frozenset()
            if is_prose and (is_label or leads_in or (at and kinds[at - 1] not in _PROSE)):
                nearest = frozenset()
            yield from self._within(node, span, above | intro | label | nearest)
            if kind == "thead" or (at == 0 and (in_item or (is_prose and not (opens_list or is_label or leads_in)))):
                above |= own
            elif is_prose and following == "paragraph" and self._is_outer(span, siblings[at + 1][1]):
                intro = own
            elif is_label:
                label = own
            elif is_prose and (opens_list or leads_in or self._points_ahead(span)):
                nearest = (nearest if len(nearest) < _MAX_GOVERNING_LINES else frozenset()) | own
            elif leads_in and len(own) == 1:
                nearest = own

    def _within(self, node: SyntaxTreeNode | None, span: range, above: frozenset[int]) -> Iterator[_Block]:
        own = self._filled(span)
        is_long = self._size(own) > _PART_CHARACTERS
        if node and node.type in _CONTAINERS and node.children and is_long:
            inner = self._spans(node.children, span.start, span.stop)
            yield from self._among(inner, above, in_item=node.type == "list_item")
        else:
            yield _Block(own, above | self._wrappers[min(own)])

    def _spans(self, nodes: list[SyntaxTreeNode], start: int, end: int) -> list[_Span]:
        """Share out the lines, so that none is lost for which the parser has no node, such as a link's definition."""
        starts = [node.map[0] if node.map else start for node in nodes]
        spans = [range(*both) for both in pairwise([start, *starts[1:], end])]
        return list(zip(nodes, spans, strict=True)) if nodes else [(None, spans[0])]

    def _filled(self, span: range) -> frozenset[int]:
        return frozenset(at for at in span if self._lines[at].strip())

    def _size(self, lines: frozenset[int]) -> int:
        return sum(len(self._lines[at]) + 1 for at in lines)

    def _lazy(self, span: list[int] | None) -> Iterator[int]:
        """Yield the labels that Markdown takes for the end of a list's item, because no blank line comes first."""
        for at in range(*span or (0,))[1:]:
            line, one = self._lines[at], range(at, at + 1)
            opens_list = len(line) <= _LABEL_LINE_CHARACTERS and any(map(_ITEM.match, self._lines[at + 1 : at + 2]))
            if line[0] not in " \t>" and (
                self._is_label(one) or self._ends_in_colon(one) or (opens_list and not line[0].islower())
            ):
                yield at

    def _points_ahead(self, span: range) -> bool:
        own = self._filled(span)
        return self._size(own) <= _PART_CHARACTERS // 3 and any(_AHEAD.search(self._lines[at]) for at in own)

    def _ends_in_colon(self, span: range) -> bool:
        return any(_LEAD_IN.search(self._lines[at][-20:]) for at in sorted(self._filled(span))[-1:])

    def _is_label(self, span: range) -> bool:
        """A line in bold or in brackets is a heading in all but name."""
        texts = [self._lines[at].strip() for at in self._filled(span)]
        return len(texts) == 1 and len(texts[0]) <= _MAX_LABEL_CHARACTERS and bool(_LABEL.fullmatch(texts[0]))

    def _is_outer(self, span: range, following: range) -> bool:
        """Whether it introduces another introduction, whose like may then come several times."""
        if self._is_label(span):
            return self._is_label(following)
        return self._ends_in_colon(span) and (self._is_label(following) or self._ends_in_colon(following))


def _wrappers(lines: list[str]) -> list[frozenset[int]]:
    """Return, for each line, the lines of the tags that are open around it, and of their `<summary>`."""
    last_closed = {tag[2]: at for at, line in enumerate(lines) for tag in _TAG.finditer(line) if tag[1]}
    opened: list[tuple[str, set[int]]] = []
    around, governors = [], frozenset[int]()
    for at, line in enumerate(lines):
        around.append(governors)
        in_summary = any(name == "summary" for name, _ in opened[-1:])
        tags = _TAG.findall(line) if "<" in line else []
        if not (tags or in_summary):
            continue
        has_room = len(governors) < _MAX_GOVERNING_LINES
        for closes, name in tags[:_MAX_GOVERNING_LINES]:
            names = [name for name, _ in opened]
            if closes and name in names:
                del opened[len(names) - 1 - names[::-1].index(name) :]
            elif not closes and has_room and line.lstrip().startswith("<") and last_closed.get(name, -1) >= at:
                opened.append((name, {at}))
        if has_room and line.strip() and (in_summary or "<summary" in line):
            next((own for name, own in reversed(opened) if name == "details"), set()).add(at)
        governors = frozenset(line for _, own in opened for line in own)
    return around

"""Markdown as a tree of plain values, from which a page builds elements. No HTML is read or written on the way."""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Emphasis nests without limit, and neither JSON nor a browser does.
_DEEPEST = 24
# A table's short rows are filled up, so a short text could make cells for a second on end.
_MOST_CELLS = 10_000


def markdown_tree(text: str, *, only_code: bool = False) -> list[Any]:
    """Each node is a text, or a list of a tag, its attributes and its nodes. An image becomes a link to it.

    `only_code` leaves all but code as it was typed: people paste logs in which `*`, `#` and `_` mean no emphasis.
    """
    open_nodes: list[list[Any]] = [[]]
    for token in _tokens(text, only_code=only_code):
        if token.nesting < 0:
            open_nodes.pop()
        elif token.nesting == 0:
            open_nodes[-1].append(_leaf(token))
        elif token.hidden or len(open_nodes) > _DEEPEST:
            open_nodes.append(open_nodes[-1])
        else:
            open_nodes[-1].append(node := [token.tag, token.attrs])
            open_nodes.append(node)
    return open_nodes[0]


def _tokens(text: str, *, only_code: bool) -> Iterator[Token]:
    lines = text.split("\n")
    has_tables = len(lines) * max(line.count("|") for line in lines) <= _MOST_CELLS
    for block in _parser(only_code=only_code, has_tables=has_tables).parse(text):
        yield from (block.children or ()) if block.type == "inline" else (block,)


def _leaf(token: Token) -> Any:
    match token.type:
        case "fence" | "code_block":
            return ["pre", {"language": token.info.strip().partition(" ")[0]}, token.content.rstrip("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "image":
            return ["a", {"href": token.attrs["src"]}, token.content or token.attrs["src"]]
        case "softbreak" | "hardbreak" | "hr":
            return [token.tag, {}]
    return token.content


@cache
def _parser(*, only_code: bool, has_tables: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    if only_code:
        return MarkdownIt("zero").enable(["fence", "backticks"])
    return MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", *["table"] * has_tables])

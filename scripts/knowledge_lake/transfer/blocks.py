"""Markdown as a tree of blocks, each with its line and its own words."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from knowledge_lake.transfer import trees
from knowledge_lake.transfer.records import Passed

# Without HTML, since the bullets inside <important> are bullets to whoever wrote them.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["inline", "reference"])
SHORT = 400  # Characters. Up to this, a bullet keeps its children, and a paragraph or a code block is not cut.
RENDERED = "rendered from a store"
_CODE_SPAN = r"`[^`\n]*`"
_OURS = r"<!-- knowledge:\S+ start -->(?:(?!<!-- knowledge:).)*+<!-- knowledge:\S+ end -->"
_UNREAD = re.compile(rf"(?P<ours>{_OURS})|{_CODE_SPAN}|(?P<comment><!--(?:(?!<!--|-->).)*+-->)", re.DOTALL)
_TAG = re.compile(r" {0,3}<(/?)([A-Za-z][\w-]*)((?:\s[^<>]*)?)>\s*")
_SUMMARY = re.compile(r"\s*<summary>(.+)</summary>\s*")
_BOLD = re.compile(rf"{_CODE_SPAN}|(?<![\w*/])\*\*(?![\s*/.])((?:{_CODE_SPAN}|[^*`]){{1,300}}+)\*\*(?![*/])")
_CELL = re.compile(rf"(?!$)((?:\\.|{_CODE_SPAN}|[^|])*+)\|?")
_LONGEST_HEADING = 200  # Past this it is a paragraph that happens to have a line of dashes below it.
_LABELLED_LINE = re.compile(r"\n(?=\s*\*\*[^*\n]{1,60}(?::\*\*|\*\*(?: \([^\n]*\))?:))")
_LAYOUT = {"details", "div", "p", "center", "section"}


class Block(NamedTuple):
    kind: str  # heading, paragraph, code, bullets, steps, item, table, row or quote.
    line: int
    text: str
    children: tuple["Block", ...] = ()
    level: int = 0  # Of a heading.
    label: str = ""  # The bold words that a paragraph starts with, the number of a step, or a tree's root.
    tags: tuple[str, ...] = ()  # Those around it, such as `important if="you write tests"`.


def tidy(text: str) -> str:
    """With plain line ends and spaces."""
    return re.sub("\r\n?", "\n", text).replace("\xa0", " ")


def parse(text: str, path: str) -> tuple[list[Block], list[Passed]]:
    """The top-level blocks, and where something was left out of them."""
    fences = (token.map for token in _PARSER.parse(text) if token.type == "fence" and token.map)
    code = {number for start, end in fences for number in range(start, end)}
    text, unread = _without_comments(text, path, code)
    lines, tags = _without_tags([line.rstrip() for line in text.split("\n")], code)
    tree = SyntaxTreeNode(_PARSER.parse("\n".join(lines)))
    return [block._replace(tags=tags[block.line - 1]) for block in _blocks(tree, lines)], unread


def _without_comments(text: str, path: str, code: set[int]) -> tuple[str, list[Passed]]:
    unread, line, at = [], 0, 0

    def blanked(found: re.Match[str]) -> str:
        nonlocal line, at
        line, at = line + text.count("\n", at, found.start()), found.start()
        if not found.lastgroup or line in code:
            return found[0]
        unread.append(Passed(RENDERED if found["ours"] else "a comment", path, line + 1))
        return "\n" * found[0].count("\n")

    return _UNREAD.sub(blanked, text), unread


def _without_tags(lines: list[str], code: set[int]) -> tuple[list[str], list[tuple[str, ...]]]:
    """The lines, with a break in place of each that only opens or closes a tag, and the tags open at each."""
    found = [None if number in code else _TAG.fullmatch(line) for number, line in enumerate(lines)]
    closed = {tag[2] for tag in found if tag and tag[1]}
    around: tuple[tuple[str, str], ...] = ()
    kept, tags = [], []
    for line, tag in zip(lines, found, strict=True):
        if tag and tag[1]:
            names = [name for name, _ in around]
            around = around[: names.index(tag[2])] if tag[2] in names else around
        elif tag and tag[2] in closed:
            label = "" if tag[2] in _LAYOUT else re.sub("[_-]", " ", tag[2]) + re.sub('="([^"]*)"', r" \1", tag[3])
            around = (*around[:8], (tag[2], label))
        elif around and around[-1][0] == "details" and (summary := _SUMMARY.fullmatch(line)):
            around, line = (*around[:-1], ("details", re.sub("</?\\w+>", "", summary[1]))), ""
        kept.append("***" if tag and tag[2] in closed else line)
        tags.append(tuple(label for _, label in around if label))
    return kept, tags


def _blocks(parent: SyntaxTreeNode, lines: list[str]) -> Iterator[Block]:
    for node in parent.children:
        start, end = node.map or (0, 0)
        match node.type:
            case "heading" if len(text := _plain(node.children[0].content)) <= _LONGEST_HEADING:
                yield Block("heading", start + 1, text, level=int(node.tag[1]))
            case "paragraph" | "heading":
                whole = node.children[0].content
                for text in _LABELLED_LINE.split(whole) if len(whole) > SHORT else [whole]:
                    bold = _BOLD.match(text.lstrip())
                    yield Block("paragraph", start + 1, _plain(text), label=(bold and bold[1]) or "")
                    start += text.count("\n") + 1
            case "fence" if len(node.content) > SHORT and (tree := trees.entries(node.content.split("\n"))):
                yield _tree(tree, start + 2)
            case "fence" | "code_block":
                fence = node.markup or "```"
                yield Block("code", start + 1, f"{fence}{node.info}\n{dedent(node.content).rstrip()}\n{fence}")
            case "table":
                yield _table(lines[start:end], start + 1)
            case "bullet_list" | "ordered_list" | "list_item" | "blockquote":
                yield _container(node, start + 1, tuple(_blocks(node, lines)))


def _container(node: SyntaxTreeNode, line: int, children: tuple[Block, ...]) -> Block:
    if node.type.endswith("_list"):
        items = (f"{item.label or '-'} " + item.text.replace("\n", "\n  ") for item in children)
        return Block("steps" if node.type == "ordered_list" else "bullets", line, "\n".join(items), children)
    text = "\n".join(child.text for child in children)
    if node.type == "blockquote":
        return Block("quote", line, text, children)
    return Block("item", line, text, children, label=f"{node.info}." if node.info else "")


def _tree(entries: list[trees.Entry], line: int) -> Block:
    """As a list of paths. One folder that holds them all is often the repository itself, so it is no part of them."""
    first, *rest = entries
    root = first.path if not first.note and all(entry.path.startswith(first.path) for entry in rest) else ""
    items = [Block("item", line + at, f"`{path.removeprefix(root)}`: {note}") for at, path, note in entries if note]
    bare = [
        f"`{entry.path.removeprefix(root)}`"
        for entry, after in zip_longest(entries, rest)
        if not entry.note and not (after and after.path.startswith(entry.path))
    ]
    if bare:
        items.append(Block("item", line, ", ".join(bare)))
    label = f"In {root.rstrip('/')}:" if root.strip("./") else ""
    text = "\n".join([label, *(f"- {item.text}" for item in items)]).strip()
    return Block("bullets", line, text, tuple(items), label=label)


def _table(lines: list[str], line: int) -> Block:
    """From its lines, since the parser drops the end of a row that has a bar in its code or a cell too many."""
    cells = (_CELL.findall(text.lstrip("> \t").removeprefix("|")) for text in lines)
    names, _, *body = ([_plain(cell).replace("\\|", "|") for cell in row] for row in cells)
    for entry in trees.entries([row[0].strip("`") if row else "" for row in body]):
        body[entry.offset][0] = f"`{entry.path}` {entry.note}".strip()
    header, rows = f"({' | '.join(names)})", []
    for number, row in enumerate(body, line + 2):
        named = (f"{name}: {cell}" if name else cell for name, cell in zip_longest(names, row) if cell)
        # A whole row keeps its words as they were written. With gaps, it is hard to tell which name is whose.
        is_whole = len(row) == len(names) and all(row) and all(names)
        rows.append(Block("row", number, f"{header} {' | '.join(row)}" if is_whole else "; ".join(named)))
    first, *rest = rows or [Block("row", line, "; ".join(names))]
    again = f"{header} " if first.text.startswith(header) else ""
    return Block(
        "table", line, "\n".join([first.text, *(row.text.removeprefix(again) for row in rest)]), (first, *rest)
    )


def _plain(text: str) -> str:
    """On one line and without bold marks, which cost tokens and say nothing."""
    return _BOLD.sub(lambda found: found[1] or found[0], " ".join(line.strip() for line in text.split("\n")))

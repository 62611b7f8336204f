"""Cutting Markdown into passages: the smallest pieces that keep their meaning when read alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge_lake.transfer.blocks import SHORT, Block

_LONG = 1200  # Past this, nothing is joined that can be understood apart.
_LISTS = ("bullets", "steps", "table")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z`\[])|(?<=。)(?=.)")
_REFERS_BACK = re.compile(
    r"\(?(This|That|These|Those|It|They|Both|Such|Otherwise|Instead|However|Therefore|But|So|Then|Or|And|In other words"
    r"|In (this|that) case|For example|The (same|former|latter|above)|Why|Reason|Rationale|Exception)\b"
    r"(?! (file|document|guide|folder|directory|package|module|repo|repository|project)\b)"
)
_POINTS_ON = re.compile(r"(?i)\b(the following|as follows|below|these(?= ?\w*[.!]?$))\b")
_IN_ORDER = re.compile(r"(?i)\b(steps?|order|sequence|(work)?flow|process|procedure|precedence|priority|how to)\b")
_IN_ANY_ORDER = re.compile(r"(?i)\b(rules|principles|practices|guidelines|conventions|pitfalls|gotchas|notes|tips)\b")
_SHELL = re.compile(r"(```+|~~~+)(bash|sh|shell|zsh|console)?\n")


class Passage(NamedTuple):
    line: int
    text: str
    leads: tuple[str, ...] = ()  # The lead-ins and tags above it, outermost first.
    headings: tuple[str, ...] = ()


def passages(blocks: Sequence[Block]) -> Iterator[Passage]:
    above: list[Block] = []
    for is_heading, run in groupby(enumerate(blocks), lambda pair: pair[1].kind == "heading"):
        for tags, section in groupby(run, lambda pair: pair[1].tags):
            above = [heading for heading in above if heading.tags == tags[: len(heading.tags)]]  # Its tag has closed.
            if not is_heading:
                headings = tuple(heading.text for heading in above)
                found = _cut([block for _, block in section], tags, headings[-1] if headings else "")
                yield from (each._replace(headings=headings) for each in found if re.search(r"\w", each.text))
                continue
            for place, heading in section:
                above = [*(outer for outer in above if outer.level < heading.level), heading]
                after = blocks[place + 1 : place + 2]
                if not after or 0 < after[0].level <= heading.level:  # With nothing below it, it is the rule itself.
                    yield Passage(heading.line, heading.text, tags, tuple(outer.text for outer in above[:-1]))


def _cut(blocks: Sequence[Block], leads: tuple[str, ...], heading: str) -> list[Passage]:
    """Neighbouring blocks. A line that is only a bold label is a heading for one list, or up to the next label."""
    found: list[Passage] = []
    before: Block | None = None
    outer = leads
    for block, after in zip(blocks, [*blocks[1:], None], strict=True):
        last = found[-1] if before and found else None
        if _is_label(block) and after and not _is_label(after):
            leads, before = (*outer, block.text), None
            continue
        if before and block.kind == "paragraph" and (block.label or before.kind in _LISTS):
            leads = outer
        if block.kind in _LISTS:
            intro = found.pop() if last and before and before.kind == "paragraph" and _introduces(last.text) else None
            subject = [before.label] if before and before.label and not intro else []
            found += _listed(block, intro, (*leads, *subject), heading)
        elif block.kind == "quote" and len(block.text) > SHORT and not (last and _introduces(last.text)):
            found += _cut(block.children, leads, heading)
        elif last and before and _continues(last, before, block):
            found[-1] = last._replace(text=f"{last.text}\n{block.text}")
        else:
            found += [Passage(block.line + offset, text, leads) for offset, text in _stanzas(block)]
        before = block
    return found


def _is_label(block: Block) -> bool:
    return bool(block.label) and block.text.rstrip(":：") == block.label.rstrip(":：") and block.text[-1] not in ".!。"


def _introduces(text: str) -> bool:
    """It ends in a colon, speaks of what follows, or is a few words with no full stop."""
    if text.startswith("(") and text.endswith(")"):  # A remark, such as "(See also Writes below.)"
        return False
    points_on = text.endswith((":", "：", "...", "…")) or _POINTS_ON.search(_SENTENCE_END.split(text)[-1])
    return bool(points_on) or (len(text) < 60 and text[0] != "@" and text[-1].isalpha())


def _continues(last: Passage, before: Block, block: Block) -> bool:
    """Whether a paragraph, a quote or code needs the passage before it."""
    if before.kind == "paragraph" and (block.kind == "code" or last.text.endswith((":", "："))):
        return _introduces(last.text) or len(block.text) <= _LONG
    needs = block.kind == "code" or _REFERS_BACK.match(block.text) or block.text[:1].islower()
    return bool(needs) and before.kind in ("paragraph", "code") and len(last.text) + len(block.text) <= _LONG


def _stanzas(block: Block) -> Iterator[tuple[int, str]]:
    """A long list of commands, cut where a comment follows a blank line. Any other block whole."""
    shell = _SHELL.match(block.text) if block.kind == "code" and len(block.text) > SHORT else None
    if not shell:
        yield 0, block.text
        return
    offset = 0
    for stanza in re.split(r"\n\n(?=# )", block.text[shell.end() : -len(shell[1]) - 1]):
        yield offset, f"{shell[0]}{stanza}\n{shell[1]}"
        offset += stanza.count("\n") + 2


def _listed(block: Block, intro: Passage | None, leads: tuple[str, ...], heading: str) -> list[Passage]:
    """A list or a table, with the paragraph that introduces it."""
    *earlier, lead = _SENTENCE_END.split(intro.text) if intro else [""]
    if _stays_whole(block, lead, " ".join([heading, *leads, lead])):
        whole = intro._replace(text=f"{intro.text}\n{block.text}") if intro else Passage(block.line, block.text, leads)
        return [whole]
    if intro and earlier and (len(lead) < 25 or _REFERS_BACK.match(lead)):  # "For example:" names no subject.
        lead = f"{earlier.pop()} {lead}"
    found = [intro._replace(text=" ".join(earlier))] if intro and earlier else []
    for item in block.children:
        found += _item(item, (*leads, *filter(None, [lead, block.label])), heading)
    return found


def _stays_whole(block: Block, lead: str, above: str) -> bool:
    size = len(block.text)
    if block.kind == "steps" and len(block.children) > 1:
        return size <= 5 * _LONG if _IN_ORDER.search(above) else size <= _LONG and not _IN_ANY_ORDER.search(above)
    # Items that finish their lead-in's sentence, or are shorter than it, are one thought.
    each = size / len(block.children)
    return bool(lead) and ((size <= SHORT and each < 60) or (size <= _LONG and each < 1.5 * len(lead)))


def _item(item: Block, leads: tuple[str, ...], heading: str) -> list[Passage]:
    first, *rest = item.children or [item]
    if len(item.text) <= SHORT or first.kind != "paragraph" or not any(block.children for block in rest):
        return [Passage(item.line, item.text, leads)]
    if _introduces(first.text) and not _is_label(first):
        return _cut(item.children, leads, heading)
    subject = first.label or _SENTENCE_END.split(first.text)[0]
    if len(subject) > SHORT / 2 and len(item.text) <= _LONG:
        return [Passage(item.line, item.text, leads)]
    own = [] if subject == first.text else [Passage(item.line, first.text, leads)]
    return own + _cut(rest, (*leads, subject), heading)

"""Whether a draft may go out: no blocked term, and no near repeat of a recent post."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knowledge_lake.lake.lookalikes import visible
from knowledge_lake.lake.model import Outcome
from knowledge_lake.lake.performance import REPEATS
from knowledge_lake.lake.preferences import BoostsAndBlocks, Preference, in_force
from knowledge_lake.lake.view import View
from knowledge_lake.text import canonical, quoted
from knowledge_lake.text.words import terms
from knowledge_lake.workspace.workspace import Workspace

_LINK = re.compile(r"https?://\S+")
_LEAST_TO_CONTAIN = 6  # Terms. A shorter post turns up inside others by chance.


class Objection(NamedTuple):
    kind: str  # blocked or repeat
    id: str  # Of the block, or of the earlier post's outcome.
    message: str


class Checked(NamedTuple):
    ok: bool
    objections: list[Objection]


def check(
    workspace: Workspace, view: View, text: str, persona: str | None, channel: str | None, draft: str | None
) -> Checked:
    blocks = [each for each in in_force(workspace, persona, channel) if each.kind == "block"]
    posts = [post for post in view.posts(view.drafts(None, channel)) if not draft or post.draft != draft]
    objections = [*_blocked(text, blocks), *_repeats(text, posts, view.settings["repeat_similarity"])]
    return Checked(not objections, objections)


def _blocked(text: str, blocks: Iterable[Preference]) -> Iterator[Objection]:
    for block, found in BoostsAndBlocks(blocks).blocks(text).items():
        spelt = "" if found.casefold() == block.text.casefold() else f", as {quoted(found)}"
        yield Objection("blocked", block.id, f"It uses the blocked term {quoted(block.text)}{spelt}.")


def _repeats(text: str, posts: Iterable[Outcome], similarity: float) -> Iterator[Objection]:
    mine = _gist(text)
    for post in posts:
        theirs = _gist(post.text or "")
        shared = len(mine & theirs)
        # Padding an old post with new words, or cutting it down, does not make it new.
        contained = shared >= _LEAST_TO_CONTAIN and shared / min(len(mine), len(theirs)) >= max(similarity, 0.9)
        if contained or 2 * shared / (len(mine) + len(theirs)) >= similarity:
            yield Objection("repeat", post.id, f"{REPEATS} of {post.at.date()}: {quoted(post.text)}")


def _gist(text: str) -> set[str]:
    return set(terms(visible(_LINK.sub(" ", text)))) or {canonical(text)}

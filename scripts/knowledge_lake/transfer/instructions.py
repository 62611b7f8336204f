"""One instruction file, such as AGENTS.md or a Cursor rule, as facts with a place. It needs no store and no disk."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from knowledge_lake.transfer import blocks, pins, scopes, wording
from knowledge_lake.transfer.passages import Passage, passages
from knowledge_lake.transfer.records import Passed, Record, digest, topic_from

TASK_OR_LINK = re.compile(r"\[.\] |\[[^\]]*\]\([^)]*\)\s*($|[-—–:])")
# The second is how git checks out a link where it may not make one.
_INCLUDE = re.compile(r"(?:(?:See|Read|Follow) )?(?:@\S++ ?)++|[\w./-]*(?:AGENTS|CLAUDE)\.md")
_ONLY_LINKS = re.compile(r"(?:\W*?\[[^\]]*\]\(#[^)]*\)|\W*?\[?!\[[^\]]*\]\([^)]*\)(?:\]\([^)]*\))?)++\W*")
_ABOUT_ITSELF = re.compile(r"This (file|document) (provides|contains|gives) (guidance|instructions)[^\n]{0,110}")
_CONTAINERS = {"src", "source", "lib", "libs", "packages", "apps", "crates", "services", "modules", "pkg", "internal"}
_SHORT_FILE = 1500  # Characters, which fit the usual budget for pins whole.
_OWN_TOPICS = 5  # A file with more sections than this that have no usual topic, or a long file, names none.


def read_instructions(source: str, text: str, place: str | None = None) -> Iterator[Record | Passed]:
    """`source` is the file's path from the top. `place` is that of the link or file through which agents load it."""
    settings, text = scopes.split_header(blocks.tidy(text))
    scope = scopes.scope_of(place or source, settings)
    tree, unread = blocks.parse(text, source)
    yield from unread
    headings = [block for block in tree if block.level]
    is_titled = headings and headings[0] is tree[0] and all(other.level > headings[0].level for other in headings[1:])
    title = headings[0].text if is_titled else None
    found = list(passages(tree))
    is_note = not scopes.is_instructions(place or source) and not scopes.is_rule(source)
    emptied = any(each.why == blocks.RENDERED for each in unread) and len(found) <= 3
    english = wording.is_english(text)
    said: tuple[str, ...] = ()
    for passage, topic in zip(found, _topics(found, title, scope), strict=True):
        if why := _says_nothing(passage, title, is_note):
            yield Passed(why, source, passage.line)
            continue
        body = wording.body_of(passage, title if scope.paths or not scope.name else None, english=english, said=said)
        said = passage.leads
        # The last four digits tell of its paths. As one plain hash, it is never taken for a credential.
        mark = digest(body) + digest(" ".join(scope.paths))[:4]
        extra = {"line": passage.line, "passage": mark, "text": wording.text_digest(passage)}
        extra = {"heading": " > ".join(passage.headings), **extra} if passage.headings else extra
        fields = {"body": body, "source": source, "paths": scope.paths, "extra": extra}
        above = [scope.name, *(each for each in passage.headings if each != title or scope.name), *passage.leads]
        pin = pins.rank(passage, body, above[1:] if scope.always else above) if scope.standing else None
        if pin is None and scope.standing and scope.always and len(text) <= _SHORT_FILE:
            pin = pins.ASKED_FOR
        name = f"{wording.name_of(passage)}-{id_ending(source, extra)}"
        yield Record(source, passage.line, fields, False, topic, name, pin, emptied)


def id_ending(source: str, extra: Mapping[str, object]) -> str:
    """The same under any heading, so that a fact that was deleted is known by its id."""
    return digest(f"{source} {extra['text']}")[:4]


def _says_nothing(passage: Passage, title: str | None, is_note: bool) -> str | None:
    if _INCLUDE.fullmatch(passage.text):
        return "it only includes another file"
    if is_note and TASK_OR_LINK.match(passage.text):  # In instructions, these are a checklist and a reading list.
        return "a task or a link, not a claim"
    if _ONLY_LINKS.fullmatch(passage.text):
        return "a picture, or a table of contents"
    if passage.text == title or _ABOUT_ITSELF.fullmatch(passage.text):
        return "it only says what the file is"
    return None


def _topics(found: Sequence[Passage], title: str | None, scope: scopes.Scope) -> list[str]:
    """The part of the repository that the file is in, or else the rule file's name, or else its sections."""
    folders = PurePosixPath(scope.folder).parts
    area = next((folder for folder in folders if folder not in _CONTAINERS), folders[-1] if folders else "")
    if topic := topic_from(area) or wording.usual_topic([scope.name]) or topic_from(scope.name.lstrip("0123456789")):
        return [topic] * len(found)
    sections = [[each for each in passage.headings if each != title] or passage.headings or [""] for passage in found]
    own = {names[0]: wording.own_topic(names[0]) for names in sections if not wording.usual_topic(names)}
    if len(set(own.values()) - {None}) > _OWN_TOPICS or len(found) > 20 * _OWN_TOPICS:
        own = {}
    return [wording.usual_topic(names) or own.get(names[0]) or "general" for names in sections]

"""What a passage becomes as a fact: its text, its id and its topic."""

import re
from collections.abc import Container, Sequence

from knowledge_lake.text import slug
from knowledge_lake.transfer.passages import Passage
from knowledge_lake.transfer.records import digest, topic_from

# Words that tell what kind of section this is, and nothing of its subject.
_FILLER = re.compile(
    "an?|about|additional|agents?|ai|and|architecture|assistants?|basics|best|claude|code|codex|common|concepts"
    "|contracts|conventions|copilot|core|critical|cursor|details|development|essential|for|gemini|general|guid.+"
    "|important|in|info|information|instructions|introduction|is|key|main|md|misc.*|notes|of|other|overview|patterns"
    "|practices|principles|project|purpose|quick|reference|repo|repository|rules?|scope|summary|the|this|tips|to"
    "|how|work"
).fullmatch
_SMALL = re.compile(".|all|any|are|as|at|be|by|each|every|from|has|have|if|its?|on|or|that|when|with|your?").fullmatch
_BINDING = re.compile(
    r"(?i)\b(never|not?|don.?t.?s?|avoid|forbidden|prohibit\w+|banned|anti|bad|wrong|incorrect|mistakes|deprecated"
    r"|when|if|before|after|only|unless)\b|[❌🚫⛔]"
)
_PART = re.compile(r"(?i)\W*(step|phase|option|example|good|bad|\d)")
_ENGLISH = {"the", "and", "to", "of", "for", "with", "not", "when", "are", "from"}
_LONG_LEAD = 80
_ASIDE = re.compile(r" \((?:`[^`]*`|[^()`])*+\)")
_FIRST_CLAUSE = re.compile(r"(?:`[^`]*`|[^`]){20,}?(?=[,;:.] | [—–] )")
_TOPICS = {
    "testing": r"test\w*|verif\w+",
    "git": r"git|commit\w*|prs?|pull requests?|branch\w*|review\w*",
    "style": r"style|conventions?|naming|lint\w*|format\w*|standards|quality",
    "commands": r"commands?|build\w*|setup|install\w*|tooling|environment",
    "architecture": r"architecture|structure|layout|overview|stack|design",
    "docs": r"docs|documentation",
    "security": r"security|secrets?|privacy",
    "workflow": r"workflows?|process|contribut\w+",
}


def body_of(passage: Passage, title: str | None, *, english: bool, said: Container[str] = ()) -> str:
    """The passage after the headings and lead-ins that tell it something.

    `title` is a heading that only repeats where the file applies. It is left out where a nearer one stands.
    `said` are the lead-ins that the passage before it has, which need not be given in full again.
    """
    known = set(_words(" ".join([*passage.leads, passage.text])))
    above: list[str] = []
    needed = True
    for heading in reversed(passage.headings):
        words = [word for word in _words(heading) if not _FILLER(word)]
        is_far_title = heading == title and heading != passage.headings[-1]
        if _BINDING.search(heading) or (needed and not known.issuperset(words) and not is_far_title):
            above.insert(0, heading.rstrip(":："))
        # `Key files` or `Step 2` needs the heading above it. In other languages we cannot tell which one forbids.
        is_part = len(words) == 1 or len(_words(heading)) == 1 or _PART.match(heading)
        needed = needed and bool(is_part or not (english and _is_ascii(heading)))
    leads = [_shortened(lead) if lead in said else lead for lead in passage.leads]
    leads = [lead if lead.endswith(tuple(":：.?…。")) else f"{lead}:" for lead in leads]
    start = " ".join([f"{' > '.join(above)}:", *leads] if above else leads)
    gap = "\n" if re.match(r"```|~~~|- |\d+\. ", passage.text) else " "
    return f"{start}{gap}{passage.text}".strip()


def _shortened(lead: str) -> str:
    """A long lead-in without its asides, or else its first clause. What forbids or sets a condition is never cut."""
    if len(lead) <= _LONG_LEAD:
        return lead
    lead = _ASIDE.sub(lambda aside: aside[0] if _BINDING.search(aside[0]) else "", lead)
    clause = _FIRST_CLAUSE.match(lead)
    if len(lead) <= _LONG_LEAD or not clause or _BINDING.search(lead, clause.end()):
        return lead
    _, stop, last = lead.rpartition(". ")  # Such as "Two patterns:", which the items answer.
    return clause[0] + stop + last if stop else clause[0]


def text_digest(passage: Passage) -> str:
    """The same under a renamed heading, unless that now forbids or sets a condition, or no longer does."""
    is_bound = any(map(_BINDING.search, passage.headings))
    return digest(" ".join([str(is_bound), *passage.leads, passage.text]))[:8]


def name_of(passage: Passage) -> str:
    """The start of its id, which is short since agents are given it with the fact."""
    text = re.sub(r"\]\([^)]*\)|(```|~~~)\w*|^\([^)]*\|[^)]*\)|^[\w ]{1,10}: (?=.*; [^:;]+: )", " ", passage.text[:300])
    name = ""
    for word in dict.fromkeys(slug(text).split("-")):
        if word and not _SMALL(word) and not _FILLER(word):
            if len(name) > 8 and len(name) + len(word) > 16:
                break
            name += f"{word[:20]}-"
    return name.rstrip("-") or "fact"


def usual_topic(names: Sequence[str]) -> str | None:
    """The usual name for what the first of these headings that has one is about."""
    found = (topic for name in names for topic, words in _TOPICS.items() if re.search(rf"(?i)\b({words})\b", name[:99]))
    return next(found, None)


def own_topic(heading: str) -> str | None:
    """A heading that is short enough to be a topic whole."""
    words = [word for word in _words(heading[:99]) if not word.isdigit()]
    fits = len(words) <= 2 and not all(map(_FILLER, words)) and not _BINDING.search(heading)
    return topic_from(" ".join(words)) if fits else None


def subject_words(text: str) -> set[str]:
    """Those that narrow what a heading is about, to less than a whole kind of work such as testing."""
    words = (word for word in _words(_BINDING.sub("", text)) if word.isalpha())
    return {word for word in words if not (_FILLER(word) or _SMALL(word) or usual_topic([word]))}


def is_english(text: str) -> bool:
    """Of a whole file, by how often it has words that hardly another language has."""
    words = _words(text)
    return sum(word in _ENGLISH for word in words) > len(words) / 50


def _is_ascii(text: str) -> bool:
    return all(char.isascii() for char in text if char.isalpha())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s!-/:-@\[-`{-~—–]+", text.casefold())

"""What a passage becomes as a fact: its text, its id, its topic, and its claim to a pin."""

import re
from collections.abc import Sequence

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
_FIRM = re.compile(r"(?i)(^|[.:;—] |\n)\W*(never|always|do not|don.t|avoid|no)\b|\bmust\b|(?-i:\b(NEVER|ALWAYS|NOT)\b)")
_ORDER = re.compile(r"(?i)\W*(use|prefer|run|keep|write|follow|only)\b")
_CONDITION = re.compile(r"(?i)\W*(when|if|for|while|in|adding|creating|modifying|.*[ -]specific)\b")
_PART = re.compile(r"(?i)\W*(step|phase|option|example|good|bad|\d)")
_PIN_LENGTH = 240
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


def body_of(passage: Passage, title: str | None) -> str:
    """The passage after the headings and lead-ins that tell it something.

    `title` is a heading that only repeats where the file applies. It is left out where a nearer one stands.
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
        needed = needed and bool(is_part or not _is_english(heading))
    leads = [lead if lead.endswith(tuple(":：.?…。")) else f"{lead}:" for lead in passage.leads]
    start = " ".join([f"{' > '.join(above)}:", *leads] if above else leads)
    gap = "\n" if re.match(r"```|~~~|- |\d+\. ", passage.text) else " "
    return f"{start}{gap}{passage.text}".strip()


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


def pin_rank(passage: Passage, body: str, *, always: bool) -> int | None:
    """Lower ranks are pinned first. `always` is for a file whose author marked all of it so."""
    above = (*passage.headings, *passage.leads)
    if len(body) > _PIN_LENGTH or any(map(_CONDITION.match, (*above, passage.text))):
        return 3 if always else None
    claims = (any(map(_FIRM.match, (*above, passage.text))), _FIRM.search(body), _ORDER.match(passage.text))
    strength = next((rank for rank, claim in enumerate(claims) if claim), None)
    if always:
        return 3 if strength is None else strength
    # The deeper a rule is buried, the likelier that it is about one kind of work.
    return None if strength is None else 4 + 2 * strength + 3 * (len(above) > 2)


def _is_english(text: str) -> bool:
    return all(char.isascii() for char in text if char.isalpha())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s!-/:-@\[-`{-~—–]+", text.casefold())

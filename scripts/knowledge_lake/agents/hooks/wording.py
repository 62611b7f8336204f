"""What the hook says. It states rather than commands, since orders from a hook look like an injection."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from knowledge_lake.facts.cues import is_rule
from knowledge_lake.facts.gathering import sides_together
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import counted, one_line

_NOTE_ROOM = 700
CHECKPOINT = "Team knowledge checkpoint."


def recalled(
    facts: list[Fact], cap: int, *, subject: str = "this prompt", first: bool = True, more: bool = False
) -> tuple[str, list[Fact]]:
    """Text of at most `cap` bytes that says what it left out, and the facts that are in it."""
    heading = f"{'Reviewed team facts' if first else 'Team facts'} for {subject}:"
    room = cap - len(heading.encode()) - _NOTE_ROOM
    given: list[Fact] = []
    dropped: list[str] = []
    for group in sides_together(facts):
        size = sum(len(fact.entry().encode()) + 3 for fact in group)
        if size <= room:
            given, room = given + group, room - size
        else:
            dropped += [fact.id for fact in group]
    lines = [heading, *listed(given)]
    if dropped:
        names = ", ".join(dropped[:3]) + (", …" if dropped[3:] else "")
        lines.append(f"({counted(len(dropped), 'fact')} left out to fit: {names})")
    if more:
        lines.append("(Weaker matches were left out; `knowledge search` finds them.)")
    return "\n".join(lines) if facts and room >= 0 else "", given


def listed(facts: Sequence[Fact]) -> list[str]:
    """An item for each fact. Those that share a lead-in or a place come last, under a heading that says it once."""
    leads = Counter((_lead(fact), *fact.paths) for fact in facts)
    groups: dict[tuple[str, ...], list[Fact]] = defaultdict(list)
    for fact in facts:
        key = (_lead(fact), *fact.paths)
        groups[("",) if fact.rivals else key if leads[key] > 1 else ("", *fact.paths)].append(fact)
    alone, under = [], []
    for (lead, *paths), group in groups.items():
        if len(group) == 1 or not (lead or paths):
            alone += [f"- {fact.entry()}" for fact in group]
            continue
        place = f"(in {', '.join(paths)})" if paths else ""
        under.append(one_line(f"### {lead.removesuffix(': ')} {place}"))
        under += [f"- {fact._replace(body=fact.body.removeprefix(lead), paths=[]).entry()}" for fact in group]
    return alone + under


def _lead(fact: Fact) -> str:
    """The heading that an import put in front. One that forbids stays on each line, so that none is read without it."""
    lead = fact.body.removesuffix(fact.without_heading())
    return lead if lead.endswith(" ") and lead.isascii() and not is_rule(lead) else ""


def nudge(most: int) -> str:
    return (
        f"{CHECKPOINT} If this conversation has established something that will still be true and useful "
        "to teammates in a month (a decision and its reason, a constraint, an owner, a trap), it can be offered for "
        f"review now: at most {counted(most, 'fact')}, each one sentence with its evidence, through the `propose_fact` "
        'tool or `knowledge propose "FACT" --topic TOPIC --evidence "FILE:LINE, URL OR WHO SAID SO"`. Task progress, '
        "guesses, secrets and facts that came from the store do not belong there. Often nothing qualifies, and then "
        "nothing more is needed."
    )

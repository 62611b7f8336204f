"""What the hook says. It states rather than commands, since orders from a hook look like an injection."""

from knowledge_lake.facts.gathering import sides_together
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import counted

_NOTE_ROOM = 700
CHECKPOINT = "Team knowledge checkpoint."


def recalled(
    facts: list[Fact], cap: int, *, subject: str = "this prompt", first: bool = True, more: bool = False
) -> tuple[str, list[Fact]]:
    """Text of at most `cap` bytes that says what it left out, and the facts that are in it."""
    heading = (
        f"Reviewed team facts that bear on {subject}{' (`knowledge get ID` shows the evidence)' if first else ''}:"
    )
    room = cap - len(heading.encode()) - _NOTE_ROOM
    given: list[Fact] = []
    dropped: list[str] = []
    for group in sides_together(facts):
        size = sum(len(fact.entry().encode()) + 3 for fact in group)
        if size <= room:
            given, room = given + group, room - size
        else:
            dropped += [fact.id for fact in group]
    lines = [heading, *(f"- {fact.entry()}" for fact in given)]
    if dropped:
        names = ", ".join(dropped[:3]) + (", …" if dropped[3:] else "")
        lines.append(f"({counted(len(dropped), 'fact')} left out to fit: {names})")
    if more:
        lines.append("(Weaker matches were left out; `knowledge search` finds them.)")
    return "\n".join(lines) if facts and room >= 0 else "", given


def nudge(most: int) -> str:
    return (
        f"{CHECKPOINT} If this conversation has established something that will still be true and useful "
        "to teammates in a month (a decision and its reason, a constraint, an owner, a trap), it can be offered for "
        f"review now: at most {counted(most, 'fact')}, each one sentence with its evidence, through the `propose_fact` "
        'tool or `knowledge propose "FACT" --topic TOPIC --evidence "FILE:LINE, URL OR WHO SAID SO"`. Task progress, '
        "guesses, secrets and facts that came from the store do not belong there. Often nothing qualifies, and then "
        "nothing more is needed."
    )

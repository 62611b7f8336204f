"""The people whom a surname alone may stand for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from knowledge_lake.lake.curation import Curation, Entry, key_of
from knowledge_lake.lake.ledger import Ledger, Total


def as_aliases(ledger: Ledger, curated: Curation) -> Iterator[Entry]:
    """An entry for each person whose surname is mentioned alone, and is no other person's."""
    bearers: dict[Total, dict[object, Total]] = defaultdict(dict)
    last_words = {total.key: total for total in ledger.last_words()}
    for full in ledger.ending_in(last_words):
        short = last_words[key_of(full.name.split()[-1])]
        if "person" in (short.kind, full.kind) and {short.kind, full.kind} <= {"person", "other"}:
            bearers[short][curated.find(full.name) or full.key] = full
    for short, found in bearers.items():
        # A name of no known kind may be a person's too. It is passed over only if it is rarer than every person's.
        least = min((full.mentions for full in found.values() if full.kind == "person"), default=0)
        people = [full for full in found.values() if full.kind == "person" or full.mentions >= least]
        if len(people) == 1 and not curated.find(short.name) and (short.kind == "person" or may_cut(people[0], short)):
            known = curated.find(people[0].name)
            yield {"name": people[0].name, "aliases": [short.name], "kind": (known and known.kind) or "person"}


def surname_of(ledger: Ledger, curation: Curation, names: Sequence[str]) -> tuple[str | None, tuple[str, ...]]:
    """If these are one person's `names`: the surname, and the first names of the others who have it."""
    keys, curated = {*map(key_of, names)}, curation.find(names[0])
    if curated and curated.kind:
        people = [curated.name] if curated.kind == "person" else []
    else:
        seen = ledger.totals("entities", keys=keys)
        lone = ledger.totals("entities", keys=[key_of(name.split()[-1]) for name in names])
        by_surname = any(total.kind == "person" for total in lone)
        people = [total.name for total in seen if total.kind == "person" or (total.kind == "other" and by_surname)]
    for name in people:
        if " " in name:
            last = name.split()[-1]
            others = [it for it in ledger.ending_in([key_of(last)]) if it.kind == "person" and it.key not in keys]
            return last, tuple(it.name.split()[-2] for it in others if it.name.split()[-2] != name.split()[-2])
    return None, ()


def may_cut(full: Total, short: Total) -> bool:
    """A word that is far commoner than a name which ends in it is something else: Tesla is not Nikola Tesla."""
    return short.mentions <= 4 * full.mentions

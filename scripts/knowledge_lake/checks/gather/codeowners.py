"""Who owns which paths."""

from collections import defaultdict
from collections.abc import Iterator

from knowledge_lake.checks.codeowners import PLACES, Rule, rules
from knowledge_lake.checks.gather.model import Candidate, Sources, listed

_PATHS_PER_FACT = 10


def claims(sources: Sources) -> Iterator[Candidate]:
    path = next((path for places, _ in PLACES.values() for path in places if sources.has(path)), None)
    if path is None:
        return
    # Of two rules with one pattern, only the later counts.
    found = sorted({(rule.section, rule.pattern): rule for rule in rules(sources.text(path))}.values())
    by_owners = defaultdict(list)
    for at, rule in enumerate(found):
        later = (other for other in found[at + 1 : at + 200] if other.section == rule.section)
        if rule.owners and rule.pattern[0] != "!" and not any(_hides(other, rule) for other in later):
            by_owners[rule.owners].append(rule)
    for owners, own in by_owners.items():
        for start in range(0, len(own), _PATHS_PER_FACT):
            part = own[start : start + _PATHS_PER_FACT]
            yield _claim(sources.name, path, part, found, f"{' '.join(owners)} {start // _PATHS_PER_FACT or ''}")


def _hides(later: Rule, rule: Rule) -> bool:
    return later.matches(rule.pattern.strip("/") + ("/any" if rule.pattern.endswith("/") else ""))


def _claim(name: str, path: str, part: list[Rule], found: list[Rule], subject: str) -> Candidate:
    owners, patterns = part[0].owners, [rule.pattern for rule in part]
    what = "every file" if {"*", "**", "/**"} & {*patterns} else listed(patterns)
    others = (rule for rule in found if rule.number > part[0].number and rule.owners != owners)
    overlaps = any(_may_overlap(other.pattern, pattern) for other in others for pattern in patterns)
    body = f"In {name}, {listed(owners, '')} {'own' if owners[1:] else 'owns'} {what}"
    body += f", unless a later rule in {path} says otherwise." if overlaps else "."
    checks = [{"line": rule.line} for rule in part]
    return Candidate("ownership", path, subject.strip(), body, checks, "; ".join(rule.line for rule in part))


def _may_overlap(one: str, other: str) -> bool:
    if any("/" not in pattern.rstrip("/") for pattern in (one, other)):
        return True
    first, second = sorted((pattern.lstrip("/").partition("*")[0] for pattern in (one, other)), key=len)
    return second.startswith(first)

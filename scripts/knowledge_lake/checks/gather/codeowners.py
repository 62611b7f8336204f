"""Who owns which paths."""

from collections import defaultdict
from collections.abc import Iterator

from knowledge_lake.checks.codeowners import PLACES, Rule, rules
from knowledge_lake.checks.gather.model import Candidate, Sources, listed

_PATHS_PER_FACT = 10


def claims(sources: Sources) -> Iterator[Candidate]:
    files = dict.fromkeys(path for places, _ in PLACES.values() for path in places if sources.has(path))
    if not files:
        return
    path, *others = files
    sources.skipped |= dict.fromkeys(others, f"{path} is read instead")
    written = list(rules(sources.text(path)))
    # Of two rules with one pattern, only the later counts.
    found = sorted({(rule.section, rule.pattern): rule for rule in written}.values())
    for rule in written:
        sources.skipped[f"{path}:{rule.number}"] = "a later rule overrides it" if rule.owners else "it names no owner"
    by_owners = defaultdict(list)
    for at, rule in enumerate(found):
        later = (other for other in found[at + 1 : at + 200] if other.section == rule.section)
        if rule.pattern[0] == "!":
            sources.skipped[f"{path}:{rule.number}"] = "it is an exception to other rules"
        elif rule.owners and not any(_hides(other, rule) for other in later):
            del sources.skipped[f"{path}:{rule.number}"]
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
    overlaps = any(_may_overlap(other.pattern.lstrip("!"), pattern) for other in others for pattern in patterns)
    body = f"In {name}, {listed(owners, '')} {'own' if owners[1:] else 'owns'} {what}"
    body += f", unless a later rule in {path} says otherwise." if overlaps else "."
    lines = dict.fromkeys(line for rule in part for line in (rule.heading, rule.line) if line)
    checks = [{"line": line} for line in lines]
    return Candidate("ownership", path, subject.strip(), body, checks, "; ".join(lines))


def _may_overlap(one: str, other: str) -> bool:
    if any("/" not in pattern.rstrip("/") for pattern in (one, other)):
        return True
    first, second = sorted((pattern.lstrip("/").partition("*")[0] for pattern in (one, other)), key=len)
    return second.startswith(first)

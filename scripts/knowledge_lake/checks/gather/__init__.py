"""What a repository says of itself, as claims that carry their own checks."""

from collections.abc import Iterator

from knowledge_lake.checks.gather import ci, codeowners, decisions, manifests
from knowledge_lake.checks.gather.model import Candidate, Sources
from knowledge_lake.facts.checks.verdicts import HOLDS


def claims(sources: Sources) -> Iterator[Candidate]:
    """Only those whose checks hold now."""
    for gatherer in (codeowners, manifests, ci, decisions):
        for claim in gatherer.claims(sources):
            checks = [{"path": claim.path, **check} for check in claim.checks]
            if all(sources.content(check["path"]).judge(check).state == HOLDS for check in checks):
                yield claim._replace(checks=checks)
            else:
                sources.skipped[f"{claim.path} {claim.subject}".strip()] = "no check could be written for it"

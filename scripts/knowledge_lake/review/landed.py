"""Which proposals a branch has taken in, however they were merged and whatever became of their files since."""

import re
from collections.abc import Container, Mapping

from knowledge_lake.review.contents import Summary, fact_in
from knowledge_lake.review.model import CLAIMS
from knowledge_lake.store.git import span
from knowledge_lake.store.layout import FILE_LIMIT, KNOWLEDGE
from knowledge_lake.store.repository import Store

_WRITTEN = re.compile(r"(?<![^\0]):[^\0]* (\w+) [A-Z]+\0([^\0]*)")
_NAMED = 300  # So many paths fit on a command line.


def landed(store: Store, summaries: Mapping[str, Summary], tip: str, approved: Container[str]) -> set[str]:
    """The commits that `tip` has, or whose changes it got by a rebase or a squash. `approved` were merged here.

    Git's own `--no-merged` trusts dates, so it misses a merge that was followed by commits from a slower clock.
    """
    newest_first = sorted(summaries.values(), key=lambda each: each.time, reverse=True)  # Keeps git's walks short.
    bases = list(dict.fromkeys(each.base for each in newest_first if each.base != tip))
    if not bases:
        return set()
    oldest = store.git.maybe("merge-base", "--octopus", *bases) if bases[1:] else bases[0]
    since = store.git("rev-list", *span(oldest, tip)).split()
    found = summaries.keys() & since
    rest = {commit: each for commit, each in summaries.items() if commit not in found and not each.outside}
    written = _written(store, since, {path for each in rest.values() if each.base != tip for path in each.files})
    for commit, summary in rest.items():
        touched = [path in written for path in summary.files]
        alike = any(touched) and (commit in approved or (all(touched) and _has_all(store, summary, written, tip)))
        # What was written before it began says nothing of it.
        if alike and (summary.base == oldest or landed(store, {commit: summary}, tip, approved)):
            found.add(commit)
    return found


def _written(store: Store, commits: list[str], paths: set[str]) -> dict[str, set[str]]:
    """By path, the blobs that these commits wrote."""
    if not (commits and paths):
        return {}
    raw = ("-r", "-z", "-c", "--raw", "--root", "--no-commit-id", "--no-renames")
    within = (f":(literal){path}" for path in (paths if len(paths) <= _NAMED else KNOWLEDGE))
    listed = store.git("diff-tree", "--stdin", *raw, "--", *within, stdin="\n".join([*commits, ""]).encode())
    written: dict[str, set[str]] = {}
    for blob, path in _WRITTEN.findall(listed):
        written.setdefault(path.removeprefix(store.prefix), set()).add(blob)
    return written


def _has_all(store: Store, summary: Summary, written: Mapping[str, set[str]], tip: str) -> bool:
    """Whether each file once was as proposed, or is a fact that now has the proposed words."""
    others = [path for path, blob in summary.blobs.items() if blob not in written[path]]
    worded = (*CLAIMS, "invalidate")
    if any(path not in summary.facts or summary.actions[summary.facts[path]["id"]] not in worded for path in others):
        return False
    files = store.git.blobs((f"{tip}:{store.prefix}{path}" for path in others), limit=FILE_LIMIT)
    for path, data in zip(others, files, strict=True):
        now, wanted = fact_in(path, data), summary.facts[path]
        if not now or now.body != wanted["body"]:
            return False
        if wanted.get("invalidation_reason") not in (None, now.invalidation_reason):
            return False
    return True

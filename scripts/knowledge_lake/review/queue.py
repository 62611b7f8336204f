"""The proposals that this clone knows of. A local branch is one that has yet to be delivered."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from knowledge_lake.files import locked, write_atomically
from knowledge_lake.forges.model import Pull
from knowledge_lake.review.contents import Parsed, Summary, summarise
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.rejections import Rejections
from knowledge_lake.store.git import span
from knowledge_lake.store.index import Index
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk


def _create(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE summaries (id TEXT PRIMARY KEY, data TEXT)")


class Queue:
    def __init__(self, store: Store, parsed: Parsed = lambda _: {}) -> None:
        self.store, self.rejections, self._parsed = store, Rejections(store), parsed
        self.branches = f"proposal{store.suffix}/"
        self.heads = f"refs/knowledge/pulls{store.suffix}/"  # Of pull requests that were written by hand.
        self._cache = Index(store.local_dir / "index" / "proposals-2.db", _create)

    def pending(self, trunk: Trunk, named: str = "") -> list[Proposal]:
        """Oldest first; with `named`, only the one that has this id."""
        pulls = self.pulls().values()
        still_open = {pull.commit for pull in pulls if pull.state == "open"}
        decided = {pull.commit for pull in pulls if pull.state in ("merged", "closed")} - still_open
        for rejection in self.rejections.all():
            reopened = rejection.delivered and rejection.commit in still_open
            if not reopened:
                decided.add(rejection.commit)
        found = (each for each in self._unmerged(trunk, named) if each.commit not in decided)
        return sorted(found, key=lambda proposal: (proposal.created_at, proposal.id))

    def _unmerged(self, trunk: Trunk, named: str) -> Iterable[Proposal]:
        """Every proposal that has a ref and is not in the trunk's history, even if it was decided."""
        tracked, local = f"refs/remotes/{trunk.remote}/{self.branches}", f"refs/heads/{self.branches}"
        refs = self.store.git.refs(tracked + named, local + named, self.heads + named)
        summaries, opened = self.summaries(list(refs.values()), trunk), self.open_pulls()
        found = {}
        for folder in (self.heads, tracked, local):  # A local branch holds edits, so it has the last word.
            for ref, commit in refs.items():
                if not (ref.startswith(folder) and commit in summaries and summaries[commit].files):
                    continue
                name = ref.removeprefix(folder)
                pull, branch = opened.get(name), None if folder == self.heads else self.branches + name
                proposal = summaries[commit].proposal(name, commit, pull.url if pull else branch or name)
                found[name] = proposal._replace(branch=branch, number=pull and pull.number, delivered=folder != local)
        merged = self._since_bases(found.values(), trunk)
        return (proposal for proposal in found.values() if proposal.commit not in merged)

    def _since_bases(self, proposals: Iterable[Proposal], trunk: Trunk) -> set[str]:
        """Commits of the trunk, among them each of the proposals that it has merged.

        Git's own `--no-merged` trusts dates, so it misses a merge that was followed by commits from a slower clock.
        """
        newest_first = sorted(proposals, key=lambda each: each.created_at, reverse=True)  # Keeps git's walks short.
        bases = list(dict.fromkeys(each.base for each in newest_first))
        if not set(bases) - {trunk.commit}:
            return set()
        oldest = self.store.git.maybe("merge-base", "--octopus", *bases)
        return set(self.store.git("rev-list", *span(oldest, trunk.commit)).split())

    def summaries(self, commits: Sequence[str], trunk: Trunk) -> dict[str, Summary]:
        """Of those commits that share history with the trunk and are not on it."""
        known = self._cache.run(lambda: self._cached(commits)) if commits else {}
        if missing := [commit for commit in commits if commit not in known]:
            new = summarise(self.store, missing, [trunk.commit, trunk.tracking or trunk.commit], self._parsed)
            self._cache.run(lambda: self._keep(new))
            known |= new
        return known

    def _cached(self, commits: Sequence[str]) -> dict[str, Summary]:
        among = "SELECT * FROM summaries WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._cache.db.execute(among, (json.dumps(commits),))
        return {commit: Summary(*json.loads(data)) for commit, data in rows}

    def _keep(self, summaries: Mapping[str, Summary]) -> None:
        rows = [(commit, json.dumps(summary)) for commit, summary in summaries.items()]
        with self._cache.transaction("IMMEDIATE"):
            self._cache.db.executemany("REPLACE INTO summaries VALUES (?, ?)", rows)

    def branch_of(self, pull: Pull) -> str | None:
        """Its branch, unless the pull request was written by hand."""
        return pull.branch if pull.branch and pull.branch.startswith(self.branches) else None

    def id_of(self, pull: Pull) -> str:
        return (self.branch_of(pull) or f"pr-{pull.number}").removeprefix(self.branches)

    def drop(self, proposal: Proposal, *, renamed: str | None = None) -> None:
        """Delete or rename its local branch, unless that has moved. Git deletes none that is checked out."""
        if proposal.branch and self.store.git.commit_of(f"refs/heads/{proposal.branch}") == proposal.commit:
            how = ("-m", proposal.branch, self.branches + renamed) if renamed else ("-D", proposal.branch)
            self.store.git.maybe("branch", "--quiet", *how)

    def note_pulls(self, pulls: Iterable[Pull]) -> None:
        self.remember("pulls", {str(pull.number): list(pull) for pull in pulls})

    def pulls(self) -> dict[int, Pull]:
        """The forge's pull requests, as last seen."""
        return {int(number): Pull(*fields) for number, fields in self.recall("pulls").items()}

    def open_pulls(self) -> dict[str, Pull]:
        """By proposal's id."""
        return {self.id_of(pull): pull for pull in self.pulls().values() if pull.state == "open"}

    def recall(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._table(name).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return {}

    def remember(self, name: str, entries: Mapping[str, object]) -> None:
        """Add to a small local table, which may be lost without harm. None removes an entry."""
        with locked(self.store.local_dir / "review.lock"):  # Not the store's, so that a listing waits for no writer.
            old = self.recall(name)
            new = {key: value for key, value in {**old, **entries}.items() if value is not None}
            if new != old:
                write_atomically(self._table(name), json.dumps(new).encode())

    def _table(self, name: str) -> Path:
        return self.store.local_dir / f"review-{name}.json"

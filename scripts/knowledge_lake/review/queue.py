"""The proposals that this clone knows of. A local branch is one that has yet to be delivered."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from knowledge_lake.review.contents import Summary, summarise
from knowledge_lake.review.forges.model import Pull
from knowledge_lake.review.landed import landed
from knowledge_lake.review.model import Proposal, id_digest, is_named
from knowledge_lake.review.notes import Notes
from knowledge_lake.review.refs import Refs
from knowledge_lake.review.rejections import Rejections
from knowledge_lake.store.index import Index
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk


def _create(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE summaries (id TEXT PRIMARY KEY, data TEXT)")


class Queue(Notes):
    def __init__(self, store: Store) -> None:
        super().__init__(store.local_dir)
        self.store, self.refs = store, Refs(store)
        self.rejections, self.branches = Rejections(store, self.refs), self.refs.branches
        self._cache = Index(store.local_dir / "index" / "proposals-3.db", _create)
        self._landed: tuple[object, set[str]] = (None, set())

    def pending(self, trunk: Trunk, named: str = "") -> list[Proposal]:
        """Oldest first; with `named`, only the one that has this id."""
        found = self.undecided(trunk, named)
        merged = self.landed(found, trunk, trunk.commit)
        return sorted((each for each in found if each.commit not in merged), key=lambda one: (one.created_at, one.id))

    def undecided(self, trunk: Trunk, named: str = "") -> list[Proposal]:
        """Every proposal that has a ref, and was neither rejected nor ended on the forge. The trunk may have it."""
        refs, decided, opened = self.refs, self._decided(), self.open_pulls()
        # What is local holds edits, so it has the last word.
        folders = (refs.pulls, refs.fetched(trunk.remote), refs.usual(trunk.remote), refs.local, refs.held)
        outdated = set(self.recall("fetched").get("usual", ()))  # What the user's git had when we last fetched.
        tips = [
            (folder, ref)
            for folder in folders
            for ref in refs.under(folder).values()
            if named in ("", ref.name) and ref.commit not in decided
            if folder != refs.usual(trunk.remote) or ref.commit not in outdated
        ]
        summaries, found = self.summaries([ref.commit for _, ref in tips], trunk), {}
        for folder, ref in tips:
            if (summary := summaries.get(ref.commit)) and summary.files:
                pull, held = opened.get(ref.name), folder == refs.held
                branch = None if folder == refs.pulls else self.branches + ref.name
                where = (folder + ref.name).removeprefix("refs/") if held else branch or ref.name
                found[ref.name] = summary.proposal(ref.name, ref.commit, pull.url if pull else where)._replace(
                    branch=branch,
                    number=pull and pull.number,
                    delivered=not held and folder != refs.local,
                    held=held,
                    ours=bool(branch) and is_named(ref.name, summary.made_as) and not ref.checked_out,
                )
        return list(found.values())

    def landed(self, proposals: Sequence[Proposal], trunk: Trunk, tip: str) -> set[str]:
        """The commits of those that `tip` has taken in."""
        commits, approved = [each.commit for each in proposals], self.recall("approved")
        asked, (before, found) = (tip, commits, approved), self._landed
        if asked != before:
            found = landed(self.store, self.summaries(commits, trunk), tip, approved)
            self._landed = asked, found
        return found

    def _decided(self) -> set[str]:
        pulls = self.pulls().values()
        still_open = {pull.commit for pull in pulls if pull.state == "open"}
        ended = {pull.commit for pull in pulls if pull.state in ("merged", "closed")} - still_open
        # One that was delivered, and whose pull request is open, has been reopened.
        return ended | {
            each.commit for each in self.rejections.all() if not (each.delivered and each.commit in still_open)
        }

    def summaries(self, commits: Sequence[str], trunk: Trunk) -> dict[str, Summary]:
        """Of those commits that share history with the trunk and are not on it."""
        known = self._cache.run(lambda: self._cached(commits)) if commits else {}
        if missing := [commit for commit in commits if commit not in known]:
            new = summarise(self.store, missing, [trunk.commit, trunk.tracking or trunk.commit])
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

    def reject(self, proposal: Proposal, reason: str, trunk: Trunk) -> None:
        summary = self.summaries([proposal.commit], trunk)[proposal.commit]
        others = (blob for path, blob in summary.blobs.items() if path not in summary.facts and blob.strip("0"))
        self.rejections.add(proposal, reason, others)

    def forget_rejected(self, trunk: Trunk) -> None:
        """Leave no word of a rejected proposal, nor its id, in any local file of ours."""
        keys = {each.key for each in self.rejections.all()}
        self.forget_ids(keys)
        closed = (pull for pull in self.pulls().values() if pull.state == "closed" and self.branch_of(pull))
        named = {pull: id_digest(self.id_of(pull)) for pull in closed}
        self.note_pulls(pull._replace(branch=self.branches + key) for pull, key in named.items() if key in keys)
        kept = json.dumps([each.commit for each in self.undecided(trunk)])

        def erase() -> None:
            self._cache.db.execute("PRAGMA secure_delete = ON")
            self._cache.db.execute("DELETE FROM summaries WHERE id NOT IN (SELECT value FROM json_each(?))", (kept,))
            self._cache.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        self._cache.run(erase)

    def branch_of(self, pull: Pull) -> str | None:
        """Its branch, unless the pull request was written by hand."""
        return pull.branch if pull.branch and pull.branch.startswith(self.branches) else None

    def id_of(self, pull: Pull) -> str:
        return (self.branch_of(pull) or f"pr-{pull.number}").removeprefix(self.branches)

    def drop(self, proposal: Proposal, *, renamed: str | None = None) -> None:
        """Delete or rename its local ref, unless that has moved, is checked out or holds anyone's own commits."""
        folder = self.refs.held if proposal.held else self.refs.local
        ref = self.refs.under(folder).get(proposal.id)
        if ref and ref.commit == proposal.commit and (proposal.held or (proposal.ours and not ref.checked_out)):
            if proposal.held:
                moves = {folder + renamed: ref.commit} if renamed else {}
                self.store.git.set_refs({folder + ref.name: None, **moves})
            else:  # Git also knows of a branch that is being rebased, and drops its settings.
                how = ("-m", str(proposal.branch), self.branches + renamed) if renamed else ("-D", str(proposal.branch))
                self.store.git.maybe("branch", "--quiet", *how)

    def note_pulls(self, pulls: Iterable[Pull]) -> None:
        self.remember("pulls", {str(pull.number): list(pull) for pull in pulls})

    def pulls(self) -> dict[int, Pull]:
        """The forge's pull requests, as last seen."""
        return {int(number): Pull(*fields) for number, fields in self.recall("pulls").items()}

    def open_pulls(self) -> dict[str, Pull]:
        """By proposal's id."""
        return {self.id_of(pull): pull for pull in self.pulls().values() if pull.state == "open"}

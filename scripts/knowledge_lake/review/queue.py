"""The proposals that this clone knows of. A local branch is one that has yet to be delivered."""

from collections.abc import Iterable, Iterator, Sequence

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.forges.model import Pull
from knowledge_lake.review.landed import landed
from knowledge_lake.review.model import Proposal, id_digest, is_named
from knowledge_lake.review.notes import Notes
from knowledge_lake.review.refs import Ref, Refs
from knowledge_lake.review.rejections import WITHDRAWN, Rejections
from knowledge_lake.review.summaries import Summaries
from knowledge_lake.workspace.workspace import Workspace


class Queue(Notes):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.local_dir)
        self.workspace, self.store, self.git = workspace, workspace.store, workspace.store.git
        self.refs, self.summaries = Refs(workspace), Summaries(workspace)
        self.rejections, self.branches = Rejections(self.git, self.refs), self.refs.branches
        self._landed: tuple[object, set[str]] = (None, set())

    def pending(self, named: str | None = None) -> list[Proposal]:
        """Oldest first; with `named`, only the one that has this id, without reading the others."""
        found = self.undecided(named)
        merged = self.landed(found, self.workspace.trunk.commit)
        return sorted((each for each in found if each.commit not in merged), key=lambda one: (one.created_at, one.id))

    def undecided(self, named: str | None = None) -> list[Proposal]:
        """Every proposal that has a ref, and was neither rejected nor ended on the forge. The trunk may have it."""
        refs, opened = self.refs, self.open_pulls()
        tips = [(folder, ref) for folder, ref in self._tips() if named in (None, ref.name)]
        summaries, found = self.summaries.of([ref.commit for _, ref in tips]), {}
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

    def landed(self, proposals: Sequence[Proposal], tip: str) -> set[str]:
        """The commits of those that `tip` has taken in. One operation asks the same several times."""
        commits, approved = [each.commit for each in proposals], self.recall("approved")
        asked, (before, found) = (tip, commits, approved), self._landed
        if asked != before:
            found = landed(self.store, self.summaries.of(commits), tip, approved)
            self._landed = asked, found
        return found

    def _tips(self) -> Iterator[tuple[str, Ref]]:
        """The refs of undecided commits, each with its folder."""
        decided, usual = self._decided(), self.refs.usual
        outdated = set(self.recall("fetched").get("usual", ()))  # What the user's git had when we last fetched.
        for folder in self.refs.of_proposals():
            passed_over = decided | outdated if folder == usual else decided
            yield from ((folder, ref) for ref in self.refs.under(folder).values() if ref.commit not in passed_over)

    def _decided(self) -> set[str]:
        pulls = self.pulls().values()
        still_open = {pull.commit for pull in pulls if pull.state == "open"}
        ended = {pull.commit for pull in pulls if pull.state in ("merged", "closed")} - still_open
        # One that was delivered, and whose pull request is open, has been reopened.
        return ended | {
            each.commit for each in self.rejections.all() if not (each.delivered and each.commit in still_open)
        }

    def close(self, proposal: Proposal, reason: str | None) -> None:
        """`reject` it, and each commit that it was edited from."""
        self.reject(proposal, reason)
        for _ in ("a local branch", "the remote's"):
            for earlier in self.pending(proposal.id):
                if self.git.is_ancestor(earlier.commit, proposal.commit):
                    self.reject(earlier, reason)
        self.forget_rejected()

    def reject(self, proposal: Proposal, reason: str | None) -> None:
        """With no reason it is withdrawn, by a record without digests: every clone drops it, and none refuses it."""
        if reason:
            summary = self.summaries.of([proposal.commit])[proposal.commit]
            others = (blob for path, blob in summary.blobs.items() if path not in summary.facts and blob.strip("0"))
            self.rejections.add(proposal, reason, others)
        else:
            self.rejections.add(proposal._replace(facts=[]), WITHDRAWN)
        self.drop(proposal)

    def forget_rejected(self) -> None:
        """Leave no word of a rejected proposal, nor its id, in any local file of ours."""
        keys = {each.key for each in self.rejections.all()}
        self.forget_ids(keys)
        closed = (pull for pull in self.pulls().values() if pull.state == "closed" and self.branch_of(pull))
        named = {pull: id_digest(self.id_of(pull)) for pull in closed}
        self.note_pulls(pull._replace(branch=self.branches + key) for pull, key in named.items() if key in keys)
        latest = {ref.name: ref.commit for _, ref in self._tips()}
        self.summaries.keep_only([*latest.values()])

    def move(self, proposal: Proposal, commit: str) -> None:
        """Point a proposal's local ref at another commit, making the ref if there is none."""
        folder = self.refs.held if proposal.held else self.refs.local
        ref = self.refs.under(folder).get(proposal.id)
        if ref and (ref.commit != proposal.commit or ref.checked_out):
            raise KnowledgeError(f"{proposal.branch} has moved or is checked out, so it was not edited. Read it again.")
        self.git("update-ref", folder + proposal.id, commit, ref.commit if ref else "")

    def drop(self, proposal: Proposal) -> None:
        """Delete its local ref, unless that has moved, is checked out or holds anyone's own commits."""
        folder = self.refs.held if proposal.held else self.refs.local
        ref = self.refs.under(folder).get(proposal.id)
        if ref and ref.commit == proposal.commit and (proposal.held or (proposal.ours and not ref.checked_out)):
            self.git.maybe("update-ref", "-d", folder + ref.name, ref.commit)

    def branch_of(self, pull: Pull) -> str | None:
        """Its branch, unless the pull request was written by hand."""
        return pull.branch if pull.branch and pull.branch.startswith(self.branches) else None

    def id_of(self, pull: Pull) -> str:
        return (self.branch_of(pull) or f"pr-{pull.number}").removeprefix(self.branches)

    def note_pulls(self, pulls: Iterable[Pull]) -> None:
        self.remember("pulls", {str(pull.number): list(pull) for pull in pulls})

    def pulls(self) -> dict[int, Pull]:
        """The forge's pull requests, as last seen."""
        return {int(number): Pull(*fields) for number, fields in self.recall("pulls").items()}

    def open_pulls(self) -> dict[str, Pull]:
        """By proposal's id."""
        return {self.id_of(pull): pull for pull in self.pulls().values() if pull.state == "open"}

"""Finding proposals, and what became of them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.facts.model import Fact
from knowledge_lake.review import records
from knowledge_lake.review.agent_shell import agent_variable
from knowledge_lake.review.model import Proposal, Verdict, changed
from knowledge_lake.review.queue import Queue
from knowledge_lake.review.remote import Remote
from knowledge_lake.review.report.findings import CodeReport, Report
from knowledge_lake.text import one_line
from knowledge_lake.workspace.workspace import Workspace


class ProposalReader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._queue = Queue(workspace)

    def pending(self) -> list[Proposal]:
        """Oldest first, as of the last `refresh` or sync."""
        return self._queue.pending()

    def get(self, proposal_id: str) -> Proposal:
        """A pending proposal, by its id or its pull request's number."""
        name = one_line(proposal_id).removeprefix("#").lower()
        if found := self._find(name):
            return found
        outdated = self.refresh()
        if found := self._find(name):
            return found
        raise NotFound(f"No proposal has the id {name!r}. {outdated or '`knowledge pending` lists them.'}")

    def known_among(self, bodies: Iterable[str]) -> dict[str, Verdict]:
        """By text, the pending or rejected proposals that have these words, wherever they apply."""
        verdicts = records.Verdicts(self._queue, self.pending())
        return {body: verdict for body in bodies if (verdict := verdicts.on_words(body))}

    def known_facts(self, facts: Iterable[Fact], *, left_out: bool = False) -> dict[str, Verdict]:
        """By id, the facts that were proposed before: these words in this place, or as invalidated for this reason.

        `left_out` adds those that a reviewer took out of a batch, or reworded.
        """
        verdicts = records.Verdicts(self._queue, self.pending(), left_out=left_out)
        return {fact.id: verdict for fact in facts if (verdict := verdicts.on(fact))}

    def verdict(self, proposal_id: str) -> Verdict:
        """Pending, approved, or rejected with the reason, as of the last `refresh` or sync. Raises NotFound."""
        for proposal in self._queue.pending(one_line(proposal_id)):
            return Verdict(proposal.id, "pending", where=proposal.where)
        if verdict := records.decided(self._queue, proposal_id):
            return verdict
        raise NotFound(f"No proposal has the id {proposal_id!r}. `knowledge pending` lists them.")

    def mark_shown(self, proposals: Iterable[Proposal]) -> None:
        """Note that a person saw these, so that `approve` refuses any that changes afterwards."""
        seen = self._queue.recall("shown") if agent_variable() else {}  # An agent's look never replaces an earlier one.
        with suppress(OSError):  # A store that cannot be written can still be read, and approves nothing.
            self._queue.remember("shown", {each.id: each.commit for each in proposals if each.id not in seen})

    def report(self, name: str | None = None, *, judge: bool = False) -> list[Report]:
        """On a proposal or any revision. By default, on the checkout if it is not on the trunk, else on all pending."""
        from knowledge_lake.review.report.reporter import reports

        pending = self.pending()
        if name and (named := self._named(pending, name)):
            chosen = [named]
        elif found := self._revision(name or "HEAD"):
            chosen = [next((each for each in pending if each.commit == found.commit), found)]
        elif name:
            chosen = [self.get(name)]
            pending = self.pending()  # It may have fetched others too.
        else:
            chosen = pending
        return list(reports(self._workspace, chosen, pending, judge=judge))

    def report_staged(self, folder: str | Path = ".") -> CodeReport:
        """On the code that is staged in `folder`'s checkout, which may be of another repository than the store's."""
        from knowledge_lake.review.report.code import staged

        return staged(self._workspace.alone(), Path(folder))

    def refresh(self) -> str | None:
        """Learn of the remote's proposals and decisions, changing nothing there. If it cannot, it says why."""
        try:
            if remote := Remote.of(self._queue):
                remote.refresh()
        except (KnowledgeError, OSError) as error:  # An agent's sandbox may not let the git directory be written.
            return f"This may be out of date; `knowledge sync` tries again. {one_line(str(error), 400)}"
        return None

    def _revision(self, name: str) -> Proposal | None:
        """Any branch or commit as a proposal; None if there is no such revision, or the trunk has it."""
        git, trunk = self._queue.git, self._workspace.trunk
        commit = git.commit_of(name)
        if commit is None or git.is_ancestor(commit, trunk.commit):
            return None
        # CI checks out the forge's own merge, which hides what each side did.
        parents = git("rev-parse", f"{commit}^@").split()
        if len(parents) == 2 and git.is_ancestor(parents[0], trunk.commit):
            commit = parents[1]
        if summary := self._queue.summaries.of([commit]).get(commit):
            return summary.proposal(commit[:10] if name == "HEAD" else name, commit, name)
        raise KnowledgeError(f"{name} has no history in common with {trunk.name} here. Run `git fetch --unshallow`.")

    def _find(self, name: str) -> Proposal | None:
        found = self._named(self._queue.pending(name), name) or self._named(self.pending(), name)
        if not found and (verdict := records.decided(self._queue, name)):
            raise NotFound(f"{str(verdict).removesuffix('.')}. It is no longer pending.")
        return found

    def _named(self, pending: Sequence[Proposal], name: str) -> Proposal | None:
        """An id comes before a pull request's number, which still holds after a bot has closed that."""
        lapsed = {pull.commit: pull.number for pull in self._queue.pulls().values() if pull.state == "lapsed"}
        by_number = {str(number): each for each in pending if (number := each.number or lapsed.get(each.commit))}
        by_id = {each.id.lower(): each for each in pending}
        return by_id.get(name.lower()) or by_number.get(name)

    def _still_pending(self, proposal_id: str) -> Proposal:
        """`get` without the network, for use under the store's lock."""
        if found := self._find(proposal_id):
            return found
        raise NotFound(f"{proposal_id} is no longer pending.")

    def _as_shown(self, proposal_id: str, commit: str | None) -> Proposal:
        self._workspace.refuse_past()
        proposal = self.get(proposal_id)
        shown = commit or self._queue.recall("shown").get(proposal.id)
        if shown and not proposal.commit.startswith(shown):
            raise changed(proposal)
        return proposal

"""Sending proposals and decisions to the remote, each once."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.review.branching import move
from knowledge_lake.review.contents import EDIT, TRAILER, made_as
from knowledge_lake.review.forges.model import ForgeError
from knowledge_lake.review.markup import quoted
from knowledge_lake.review.model import Proposal, held_back, id_digest, is_named
from knowledge_lake.review.refs import Ref
from knowledge_lake.review.remote import Remote
from knowledge_lake.store import commits
from knowledge_lake.store.layout import KNOWLEDGE
from knowledge_lake.text import counted, one_line
from knowledge_lake.workspace.merging import merge
from knowledge_lake.workspace.outgoing import NotPushed, refuse_secrets


class Delivery:
    def __init__(self, remote: Remote) -> None:
        self.remote, self.workspace, self.queue, self.git = remote, remote.workspace, remote.queue, remote.git
        self._checked: set[str] = set()

    def attempt(self, work: Callable[[], object]) -> str | None:
        """Run `work` on fresh news of the remote. If it fails, say why it stays queued."""
        try:
            self.remote.refresh()
            with self.remote.turn():
                work()
        except KnowledgeError as error:
            return f"Queued until the next `knowledge sync`. {one_line(str(error), 400)}"
        return None

    def propose(self, proposal: Proposal, *, checked: bool = False) -> Proposal:
        """`checked` says that its commit was just made, and so holds no secret."""
        if checked:
            self._checked.add(proposal.commit)
        sent: list[Proposal] = []
        why_not = self.attempt(lambda: sent.extend(self.send([proposal])))
        result = sent[0] if sent else proposal._replace(note=why_not)
        self.queue.remember("undelivered", {str(result.branch): None if result.delivered else result.note})
        return result

    def sync(self, rewritten: bool) -> list[str]:
        if rewritten:
            self.git.set_refs(dict.fromkeys(self.git.refs(self.queue.refs.pulls)))
            # Ids are made of a fact's words, which may be what was purged.
            decided = self.queue.recall("shown").keys() - {each.id for each in self._pending()}
            self.queue.remember("shown", dict.fromkeys(decided))
            self.queue.remember("approved", dict.fromkeys(self.queue.recall("approved")))
        notes: list[str] = []

        def work() -> None:
            notes.extend(self._restack())
            self.reject()
            notes.extend(self._sent([each for each in self._pending() if not (each.delivered or each.held)]))
            self.tidy()
            if self.remote.forge:
                notes.extend(self._sent(self._orphans()))
                moved = (each.id for each in self._pending() if self.caught_up(each) != each)
                notes.extend(f"Merged the trunk into {name}, as both changed one file." for name in moved)

        try:
            notes += self.remote.refresh(rewritten=rewritten)
        except KnowledgeError as error:
            notes = [f"Proposals were not synced; none is lost. {one_line(str(error), 400)}"]
            self._note_undelivered(notes[0])
            return notes
        why_not = self.attempt(work)
        tokenless = self.remote.no_token if os.environ.get("CI") else None  # There nobody will come with a token.
        self._note_undelivered(why_not or str(tokenless or ""))
        if why_not and (left := sum(not (each.delivered or each.held) for each in self._pending())):
            why_not = f"{counted(left, 'proposal')} left. {why_not}"
        held = (f"{each.id}: {held_back(each)}" for each in self._pending() if each.held)
        return [*notes, *held, *filter(None, [why_not])]

    def send(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        """Push branches, and open their pull requests. A local branch goes once both are done."""
        tip, theirs = str(self.workspace.trunk.tracking), self.remote.branches()
        settled = [self._settled(each, tip, theirs) for each in proposals]
        ready = [each for each in settled if not each.note]
        unpushed = (each for each in ready if each.id not in theirs or theirs[each.id].commit != each.commit)
        self.remote.push({f"refs/heads/{each.branch}": each.commit for each in unpushed})
        return [*self._open(ready), *(each for each in settled if each.note)]

    def caught_up(self, proposal: Proposal) -> Proposal:
        """A forge merges by line, so two additions to one of the lake's files conflict there. Push our own merge."""
        if not (proposal.delivered and proposal.ours) or proposal.outside or proposal.actions:
            return proposal
        store, tip = self.workspace.store, str(self.workspace.trunk.tracking)
        merged = merge(store, proposal.base, proposal.commit, tip)
        if merged.conflicts or not any(isinstance(data, bytes) for data in merged.files.values()):
            return proposal
        message, ref = f"Merge the trunk into {proposal.id}\n\n{EDIT}: {proposal.id}", f"refs/heads/{proposal.branch}"
        new = commits.build(store, merged.files, message, [tip, proposal.commit], self.workspace.now())
        self.remote.push({ref: new}, {ref: proposal.commit})
        return proposal._replace(commit=new, base=tip)

    def reject(self) -> None:
        """Close the pull requests of rejections that were made here, and share the records of decisions."""
        refs, rejections = self.queue.refs, self.queue.rejections
        queued, waiting = refs.under(refs.rejecting), [each for each in rejections.all() if not each.delivered]
        opened = {id_digest(name): pull for name, pull in self.queue.open_pulls().items()}
        rejected = {rejection.commit for rejection in waiting}
        for rejection in waiting:
            pull = opened.get(rejection.key)
            # Its branch may have gained commits while the rejection waited.
            if self.remote.forge and pull and self.git.is_ancestor(rejection.commit, pull.commit):
                self.remote.forge.close(pull.number, quoted(rejection.reason))
                self.queue.note_pulls([opened.pop(rejection.key)._replace(state="closed")])
                rejected.add(pull.commit)
        records = rejections.outgoing()
        # One that is there already is only being rid of its words.
        self.remote.transfer("push", [f"+{commit}:{ref}" for ref, commit in records.items()])
        rejections.mark_delivered(records, queued)
        self._delete(rejected)
        if waiting or records:
            self.queue.forget_rejected(self.workspace.trunk)

    def tidy(self) -> None:
        """Delete the remote's branches for what the remote's trunk now has, however it was merged."""
        if not self.remote.branches():
            return
        trunk = self.workspace.trunk
        merged = ("for-each-ref", f"--merged={trunk.tracking}", "--format=%(objectname)", self.remote.tracked)
        done = set(self.git(*merged).split())
        done |= {pull.commit for pull in self.queue.pulls().values() if pull.state == "merged"}
        # Deleting the branch of an open pull request would close it, which is a rejection.
        unwatched = [each for each in self.queue.undecided(trunk) if each.delivered and not each.number]
        self._delete(done | self.queue.landed(unwatched, trunk, str(trunk.tracking)))

    def _pending(self) -> list[Proposal]:
        return self.queue.pending(self.workspace.trunk)

    def _note_undelivered(self, why_not: str | None) -> None:
        stuck = {}
        if why_not:
            unsent = [each for each in self._pending() if each.ours and not (each.delivered or each.held)]
            orphans = self._orphans() if self.remote.failure or self.remote.no_token or self.remote.forge else []
            stuck = {str(each.branch): why_not for each in (*unsent, *orphans)}
        self.queue.remember("undelivered", dict.fromkeys(self.queue.recall("undelivered")) | stuck)

    def _sent(self, proposals: Sequence[Proposal]) -> list[str]:
        """Send those that are branches of knowledge alone, and say what became of each."""
        sent = self.send([each for each in proposals if each.branch and not each.outside])
        return [f"{each.id}: {each.note or each.where}" for each in sent]

    def _orphans(self) -> list[Proposal]:
        """Branches that never had a pull request. The clone that pushed one may be gone, as those of CI soon are."""
        asked = {self.queue.id_of(pull) for pull in self.queue.pulls().values()}
        return [each for each in self._pending() if each.delivered and each.ours and each.id not in asked]

    def _settled(self, proposal: Proposal, tip: str, theirs: Mapping[str, Ref]) -> Proposal:
        """The proposal as it can be pushed, or with a note that says why it is not."""
        if not self.git.is_ancestor(proposal.base, tip):
            return proposal._replace(note="Queued until `knowledge sync` has pushed the commits that it builds on.")
        try:
            if proposal.commit not in self._checked:  # Anyone may commit to its branch.
                refuse_secrets(self.workspace.store, proposal.base, proposal.commit)
        except NotPushed as refusal:
            return proposal._replace(note=one_line(str(refusal)))
        other = theirs[proposal.id].commit if proposal.id in theirs else None
        if not proposal.ours and other != proposal.commit:
            what = f"{proposal.commit[:10]}:refs/heads/{proposal.branch}" if proposal.held else proposal.branch
            why = "Not pushed, as it has your own commits or is checked out."
            return proposal._replace(note=f"{why} To offer it: git push {self.remote.name} {what}")
        same = set(proposal.digests())
        for rejection in self.queue.rejections.named(proposal.id) if same else ():
            if same <= set(rejection.digests):
                self.queue.drop(proposal)
                self.queue.forget_rejected(self.workspace.trunk)
                return proposal._replace(note=f"Not sent, as the same was rejected meanwhile: {rejection.reason}")
        if other is None or self.git.is_ancestor(other, proposal.commit):
            return proposal
        name = f"{proposal.id}-{proposal.commit[:6]}"  # Another clone has taken its own.
        self.queue.drop(proposal, renamed=name)
        renamed = proposal._replace(id=name, branch=self.queue.branches + name, where=self.queue.branches + name)
        rival = next((each for each in self._pending() if each.commit == other), None)
        if rival and same and same <= set(rival.digests()):
            self.queue.drop(renamed)
            return rival._replace(note=f"Not sent, as the same is already pending: {rival.where}")
        return renamed._replace(number=None)

    def _open(self, proposals: list[Proposal]) -> list[Proposal]:
        forge, opened = self.remote.forge, self.queue.open_pulls()
        if self.remote.no_token:
            note = f"Pushed, but no pull request was opened. {self.remote.no_token} Then run `knowledge sync`."
            for each in (each for each in proposals if each.held):
                self.queue.drop(each)
            return [each._replace(note=note, held=False) for each in proposals]
        names = {each.id for each in proposals} - opened.keys()
        for pull in self.queue.pulls().values():
            if forge and pull.state == "lapsed" and self.queue.id_of(pull) in names:
                with suppress(ForgeError):  # Then it gets a new one.
                    self.queue.note_pulls([forge.reopen(pull.number)])
                    opened = self.queue.open_pulls()
        if forge and (new := [each for each in proposals if each.id not in opened]):
            from knowledge_lake.review.report.markdown import pull_request
            from knowledge_lake.review.report.reporter import reports

            for report in reports(self.workspace, new, self._pending()):
                pull = opened[report.proposal.id] = forge.open(str(report.proposal.branch), *pull_request(report))
                self.queue.note_pulls([pull])
                self.queue.drop(report.proposal)
        sent = []
        for proposal in proposals:
            self.queue.drop(proposal)
            if found := opened.get(proposal.id):
                sent.append(proposal._replace(delivered=True, held=False, where=found.url, number=found.number))
            else:
                note = f"Pushed the branch to {self.remote.name}, which is no known forge, so there is no pull request."
                sent.append(proposal._replace(delivered=True, held=False, where=str(proposal.branch), note=note))
        return sent

    def _restack(self) -> list[str]:
        """Make anew, on the remote's tip, each proposal that stands on history which the remote does not have."""
        trunk, pending, notes = self.workspace.trunk, self._pending(), []
        asked = "".join(f"{each.base}\n" for each in pending) + f"^{trunk.tracking}\n"
        missing = set(self.git("rev-list", "--stdin", stdin=asked.encode()).split() if pending else ())
        for proposal in (each for each in pending if each.base in missing and each.ours and not each.outside):
            unshared = self.workspace.store.changes(trunk.tracking, trunk.commit, KNOWLEDGE)
            if unshared and self.git.is_ancestor(proposal.base, trunk.commit):
                continue  # What it builds on is only waiting to be pushed.
            merged = merge(self.workspace.store, proposal.base, proposal.commit, str(trunk.tracking))
            if merged.conflicts:
                notes.append(f"{proposal.id} changes {merged.conflicts[0].path}, which the trunk rewrote. Reject it.")
                continue
            message = f"{proposal.title}\n\n{TRAILER}: {proposal.id}"
            ref = f"refs/heads/{proposal.branch}"
            new = commits.build(self.workspace.store, merged.files, message, [str(trunk.tracking)], proposal.created_at)
            if (theirs := self.remote.branches().get(proposal.id)) and theirs.commit == proposal.commit:
                self.remote.push({ref: new}, {ref: proposal.commit})
            if not proposal.delivered:
                move(self.queue, proposal, new)
            notes.append(f"Moved {proposal.id} onto the trunk's present history.")
        return notes

    def _delete(self, commits: set[str]) -> None:
        """The remote's branches that are at one of these, if we made all of them."""
        found = [ref for ref in self.remote.branches().values() if ref.commit in commits]
        summaries = self.queue.summaries([ref.commit for ref in found], self.workspace.trunk)
        makers = {ref: summaries[ref.commit].made_as if ref.commit in summaries else made_as(ref.body) for ref in found}
        updated = self.queue.recall("updated")  # By the forge, at our request.
        ours = [ref for ref in found if is_named(ref.name, makers[ref]) or ref.commit in updated]
        gone = {self.queue.refs.local + ref.name: ref.commit for ref in ours}
        self.remote.push(dict.fromkeys(gone, ""), gone)

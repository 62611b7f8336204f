"""One sitting of review: the cards to decide on, and decisions held back for a moment so that they can be undone."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from knowledge_lake.errors import KnowledgeError, NotFound
from knowledge_lake.review.cards import Card, grouped
from knowledge_lake.review.model import Proposal
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.review.report.findings import Report
from knowledge_lake.review.report.reporter import Reporter
from knowledge_lake.workspace.workspace import Workspace

_AT_ONCE = 50  # Comparing claims takes time, and the first card should not wait for the five hundredth.


class Step(NamedTuple):
    """Approve a proposal, with any edits, or reject it if there is a reason."""

    id: str
    commit: str
    reason: str | None = None
    edits: Mapping[str, Mapping[str, Any] | None] | None = None


class Progress(NamedTuple):
    state: str  # held, working, done, failed or undone
    message: str = ""


class _Held(NamedTuple):
    due: float
    steps: Sequence[Step]


class ReviewSession:
    def __init__(self, workspace: Workspace, grace: float, report_failure: Callable[[str], None]) -> None:
        self.name, self.grace = workspace.settings["name"], grace
        self.outcomes: list[Progress] = []
        self._workspace, self._proposals, self._report_failure = workspace, Proposals(workspace), report_failure
        self._shown: dict[str, tuple[Proposal, Reporter]] = {}
        self._held: dict[int, _Held] = {}
        self._changed, self._closing = threading.Condition(), False
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def cards(self) -> tuple[list[Card], int, str | None]:
        """The oldest undecided cards, how many proposals wait behind them, and why this may be out of date."""
        warning = self._proposals.refresh()
        with self._changed:
            held = {step.id for decision in self._held.values() for step in decision.steps}
        pending = self._proposals.pending()
        undecided = [proposal for proposal in pending if proposal.id not in held]
        first = undecided[:_AT_ONCE]
        reporter = Reporter(self._workspace, first, pending)
        self._shown |= {proposal.commit: (proposal, reporter) for proposal in first}
        return grouped(first, reporter), len(undecided) - len(first), warning

    def report(self, commit: str) -> Report:
        if commit not in self._shown:
            raise NotFound("This proposal is not on the page. Reload it.")
        proposal, reporter = self._shown[commit]
        return reporter.report(proposal)

    def decide(self, steps: Sequence[Step]) -> int:
        """Carry these out in order once the grace is over, stopping at a failure. Returns their outcome's number."""
        with self._changed:
            number = len(self.outcomes)
            self.outcomes.append(Progress("held"))
            self._held[number] = _Held(time.monotonic() + self.grace, steps)
            self._changed.notify()
        return number

    def undo(self, number: int) -> None:
        with self._changed:
            if number not in self._held or self.outcomes[number].state != "held":
                raise KnowledgeError("That has been carried out. To take back a fact, use `knowledge invalidate`.")
            del self._held[number]
            self.outcomes[number] = Progress("undone")

    def close(self) -> None:
        """Carry out whatever is still held."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._worker.join()

    def _work(self) -> None:
        while (number := self._next_due()) is not None:
            steps = self._held[number].steps
            try:
                notes = [self._carry_out(step) for step in steps]
                outcome = Progress("done", " ".join(dict.fromkeys(filter(None, notes))))
            except Exception as error:  # noqa: BLE001  (Whatever it is, later decisions must still be carried out.)
                outcome = Progress("failed", str(error))
                self._report_failure(f"{steps[0].id}: {error}")
            with self._changed:
                del self._held[number]
                self.outcomes[number] = outcome

    def _next_due(self) -> int | None:
        with self._changed:
            while self._held or not self._closing:
                if not self._held:
                    self._changed.wait()
                    continue
                number = min(self._held)
                wait = self._held[number].due - time.monotonic()
                if wait <= 0 or self._closing:
                    self.outcomes[number] = Progress("working")
                    return number
                self._changed.wait(wait)
        return None

    def _carry_out(self, step: Step) -> str | None:
        if step.reason is not None:
            return self._proposals.reject(step.id, reason=step.reason, commit=step.commit).note
        commit = self._proposals.amend(step.id, step.edits, commit=step.commit).commit if step.edits else step.commit
        return self._proposals.approve(step.id, commit=commit).note

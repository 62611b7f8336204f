"""Decisions that are held back for a moment, so that they can be undone, and then carried out in order."""

import signal
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from knowledge_lake.facts.model import Fact


class Decision(NamedTuple):
    ids: Sequence[str]  # Of the proposals that it settles.
    verb: str  # approved, rejected or saved
    carry_out: Callable[[], tuple[str, str]]  # Returns the next state, and a message.
    adds: Sequence[Fact] = ()  # The claims that will be served, as they will be.
    retires: Collection[str] = ()
    state: str = "held"  # Then working; then done, queued or failed. Or undone.
    message: str = ""
    made: float = 0.0  # By the wall clock.
    due: float = 0.0

    @property
    def under_way(self) -> bool:
        return self.state in ("held", "working")


class HeldDecisions:
    """Undoing waits for nothing: neither for the store nor for the remote."""

    def __init__(self, grace: float, report_failure: Callable[[str], None]) -> None:
        self.all: list[Decision] = []  # A decision's number is its place here.
        self._grace, self._report_failure = grace, report_failure
        self._guard, self._closing = threading.Lock(), threading.Event()
        self._worker = ThreadPoolExecutor(1, initializer=_ignore_terminal)

    def under_way(self) -> list[Decision]:
        return [each for each in self.all if each.under_way]

    def hold(self, decision: Decision) -> int:
        with self._guard:
            number = len(self.all)
            self.all.append(decision._replace(made=time.time(), due=time.monotonic() + self._grace))
            self._worker.submit(self._carry_out, number)
            return number

    def undo(self, number: int) -> bool:
        """False if it is too late."""
        return 0 <= number < len(self.all) and self._release(number, "undone")

    def settle(self, number: int, state: str, message: str = "") -> None:
        """Say how a decision stands now."""
        self.all[number] = self.all[number]._replace(state=state, message=message)

    def close(self) -> None:
        """Carry out whatever is still held."""
        self._closing.set()
        self._worker.shutdown()

    def _release(self, number: int, state: str) -> bool:
        with self._guard:
            if held := self.all[number].state == "held":
                self.settle(number, state)
            return held

    def _carry_out(self, number: int) -> None:
        self._closing.wait(self.all[number].due - time.monotonic())
        try:
            if self._release(number, "working"):
                self.settle(number, *self.all[number].carry_out())
        except Exception as error:  # noqa: BLE001  (Whatever it is, the reviewer must hear of it.)
            self.settle(number, "failed", str(error))
            self._report_failure(f"{self.all[number].ids[0]}: {error}")


def _ignore_terminal() -> None:
    if hasattr(signal, "pthread_sigmask"):  # Git inherits this, so that the terminal cannot stop it halfway.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGINT})

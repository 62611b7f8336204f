"""Decisions that are held back for a moment, so that they can be undone, and then carried out in order."""

import signal
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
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
        self._changed, self._closing = threading.Condition(), False
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def under_way(self) -> list[Decision]:
        return [each for each in self.all if each.under_way]

    def hold(self, decision: Decision) -> int:
        with self._changed:
            self.all.append(decision._replace(made=time.time(), due=time.monotonic() + self._grace))
            self._changed.notify()
            return len(self.all) - 1

    def undo(self, number: int) -> bool:
        """False if it is too late."""
        with self._changed:
            if in_time := 0 <= number < len(self.all) and self.all[number].state == "held":
                self.settle(number, "undone")
            return in_time

    def settle(self, number: int, state: str, message: str = "") -> None:
        """Say how a decision stands now."""
        self.all[number] = self.all[number]._replace(state=state, message=message)

    def close(self) -> None:
        """Carry out whatever is still held."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._worker.join()

    def _work(self) -> None:
        if hasattr(signal, "pthread_sigmask"):  # Git inherits this, so that the terminal cannot stop it halfway.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGINT})
        while (number := self._next_due()) is not None:
            try:
                self.settle(number, *self.all[number].carry_out())
            except Exception as error:  # noqa: BLE001  (Whatever it is, later decisions must still be carried out.)
                self.settle(number, "failed", str(error))
                with suppress(OSError):  # The terminal may be closed.
                    self._report_failure(f"{self.all[number].ids[0]}: {error}")

    def _next_due(self) -> int | None:
        with self._changed:
            while True:
                number = next((at for at, each in enumerate(self.all) if each.state == "held"), None)
                if number is None and self._closing:
                    return None
                if number is not None and (self._closing or self.all[number].due <= time.monotonic()):
                    self.settle(number, "working")
                    return number
                self._changed.wait(None if number is None else self.all[number].due - time.monotonic())

"""What an import found, and what it did."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from knowledge_lake.errors import Invalid, Problem
from knowledge_lake.facts.model import Fact
from knowledge_lake.transfer.records import Found, Passed, Record

PROBLEM_LIMIT = 100


class Imported(NamedTuple):
    """After a dry run, what would have been."""

    added: list[str]  # Ids, now on the trunk.
    proposed: list[str]  # Ids, awaiting review.
    proposals: list[str]  # Where they await it.
    skipped: int  # Already there, pending, rejected or left out before.
    passed_over: dict[str, int]  # What was not a fact, by the reason.
    passed: Sequence[Passed] = ()  # The same, each with its file and line.
    superseded: Sequence[str] = ()  # The ids of facts whose lines changed.
    retired: Sequence[str] = ()  # The ids of facts whose lines are gone.
    pinned: Sequence[str] = ()
    facts: Sequence[Fact] = ()  # In a dry run, the new ones and the retired.
    notes: Sequence[str] = ()  # What is left for the user to do.
    outdated: Sequence[tuple[str, str]] = ()  # A new fact's id, and a name in it that the code has lost.


def sorted_out(everything: Iterable[Found]) -> tuple[list[Record], list[Passed], list[Problem]]:
    records, passed, problems = [], [], []
    for found in everything:
        if isinstance(found, Record):
            records.append(found)
        elif isinstance(found, Passed):
            passed.append(found)
        else:
            problems.append(found)
            if len(problems) > PROBLEM_LIMIT:
                raise refusal(problems)
    return records, list(dict.fromkeys(passed)), problems


def refusal(problems: list[Problem]) -> Invalid:
    more = Problem("", 1, f"there are more than these {PROBLEM_LIMIT} problems", "Mend these, then import again.")
    return Invalid(sorted(problems[:PROBLEM_LIMIT]) + ([more] if problems[PROBLEM_LIMIT:] else []))

"""Whether agents really use the store, from this clone's log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.errors import NotFound
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.workspace.conversations import DAY, Record, logs
from knowledge_lake.workspace.workspace import Workspace

READS = ("get", "list", "topics", "search", "recall")
# Each stretch of a conversation, with its last prompt.
_STRETCHES = {"prompt 1": 1, "prompts 2-5": 5, "prompts 6-20": 20, "later": float("inf")}
_MOMENTS = {
    "start": ("start",),
    "subagent": ("subagent",),
    "prompt": ("prompt", "late"),
    "file": ("read", "edit", "outdated"),
    "command": ("command",),
    "retraction": ("retraction",),
    "nudge": ("nudge",),
}


class Share(NamedTuple):
    part: int
    whole: int
    rate: float | None

    @classmethod
    def of(cls, tests: Counter[bool]) -> "Share":
        return cls(tests[True], tests.total(), tests[True] / tests.total() if tests.total() else None)


class Read(NamedTuple):
    id: str
    times: int


class Usage(NamedTuple):
    conversations: int
    read_on_their_own: Share  # Of conversations.
    fetched_after_listing: Share  # Of conversations that listed a topic.
    recall_hits: Share  # Of prompts.
    tokens_by_moment: dict[str, int]  # What the hook added, at four bytes a token.
    reads_by_prompt: dict[str, int]  # In conversations whose prompts a hook saw.
    reads_outside_conversations: int
    most_read: list[Read]
    never_read: list[str]
    proposals: dict[str, int]
    approved: Share  # Of proposals that were decided.
    unanswered: list[str]  # The latest prompts that recalled nothing, if their text was logged.


def usage(workspace: Workspace, *, days: int | None = None) -> Usage:
    """A fact counts as read when it was recalled, found or fetched, but not when it was one of a whole topic's list."""
    since = workspace.now().timestamp() - days * DAY if days else 0
    tally = _Tally()
    for known, records in logs(workspace):
        tally.add(known, [each for each in records if each["at"] >= since])
    reads, verdicts = tally.reads, Counter(_verdicts(workspace, tally.proposed))
    served = (name for layer in workspace.stack for name in layer.read(lambda catalog: catalog.ids()))
    return Usage(
        conversations=tally.read.total(),
        read_on_their_own=Share.of(tally.read),
        fetched_after_listing=Share.of(tally.fetched),
        recall_hits=Share.of(tally.matched),
        tokens_by_moment={moment: sum(tally.tokens[kind] for kind in kinds) for moment, kinds in _MOMENTS.items()},
        reads_by_prompt={name: tally.stretches[name] for name in _STRETCHES},
        reads_outside_conversations=tally.outside,
        most_read=[Read(*pair) for pair in sorted(reads.items(), key=lambda pair: (-pair[1], pair[0]))[:10]],
        never_read=[name for name in dict.fromkeys(served) if name not in reads],
        proposals={status: verdicts[status] for status in ("approved", "rejected", "pending")},
        approved=Share.of(Counter({True: verdicts["approved"], False: verdicts["rejected"]})),
        unanswered=[prompt["text"] for prompt in tally.unanswered],
    )


class _Tally:
    """Counts, so that only one log is in memory at a time."""

    def __init__(self) -> None:
        self.read, self.fetched, self.matched = Counter[bool](), Counter[bool](), Counter[bool]()
        self.reads, self.tokens, self.stretches = Counter[str](), Counter[str](), Counter[str]()
        self.proposed, self.unanswered, self.outside = set[str](), list[Record](), 0

    def add(self, is_conversation: bool, log: Sequence[Record]) -> None:
        for record in log:
            self.tokens[record["kind"]] += record.get("tokens", 0)
        self.reads.update(fact_id for record in log for fact_id in record.get("ids", ()))
        self.proposed.update(record["id"] for record in log if record["kind"] == "propose")
        prompts = [record for record in log if record["kind"] == "prompt"]
        self.matched.update(bool(prompt.get("matched")) for prompt in prompts)
        self.unanswered += (prompt for prompt in prompts if prompt.get("text") and not prompt.get("matched"))
        self.unanswered = sorted(self.unanswered, key=lambda prompt: prompt["at"])[-10:]
        kinds = [record["kind"] for record in log]
        if not is_conversation:
            self.outside += sum(kind in READS for kind in kinds)
        elif log:
            self.read[any(kind in READS for kind in kinds)] += 1
            self.stretches.update(_stretches(log))
            if "list" in kinds:
                self.fetched["get" in kinds[kinds.index("list") :]] += 1


def _stretches(log: Sequence[Record]) -> Iterator[str]:
    prompts = 0
    for record in log:
        prompts += record["kind"] == "prompt"
        if prompts and record["kind"] in READS:
            yield next(name for name, last in _STRETCHES.items() if prompts <= last)


def _verdicts(workspace: Workspace, ids: set[str]) -> Iterator[str]:
    proposals = Proposals(workspace)
    for proposal_id in ids:
        try:
            yield proposals.verdict(proposal_id).status
        except NotFound:
            continue  # Its branch was deleted without a decision.

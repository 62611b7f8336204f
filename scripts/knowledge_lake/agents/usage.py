"""Whether agents really use the store, from this clone's log."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from knowledge_lake.errors import NotFound
from knowledge_lake.review.proposals import Proposals
from knowledge_lake.workspace.conversations import DAY, Record
from knowledge_lake.workspace.conversations import logs as all_logs
from knowledge_lake.workspace.workspace import Workspace

READS = ("get", "list", "topics", "search", "recall")
# Each stretch of a conversation, with its last prompt.
_STRETCHES = {"prompt 1": 1, "prompts 2-5": 5, "prompts 6-20": 20, "later": float("inf")}
_DECIDED = ("approved", "rejected")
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
    def of(cls, tests: Iterable[object]) -> "Share":
        passed = list(map(bool, tests))
        return cls(sum(passed), len(passed), sum(passed) / len(passed) if passed else None)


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
    logs = [(known, [each for each in records if each["at"] >= since]) for known, records in all_logs(workspace)]
    conversations = [records for known, records in logs if known and records]
    records = sorted((record for _, log in logs for record in log), key=lambda record: record["at"])
    prompts = [record for record in records if record["kind"] == "prompt"]
    reads = Counter(fact_id for record in records for fact_id in record.get("ids", ()))
    verdicts = Counter(_verdicts(workspace, {record["id"] for record in records if record["kind"] == "propose"}))
    stretches = Counter(stretch for log in conversations for stretch in _stretches(log))
    served = (name for layer in workspace.stack for name in layer.read(lambda catalog: catalog.ids()))
    return Usage(
        conversations=len(conversations),
        read_on_their_own=Share.of(any(each["kind"] in READS for each in log) for log in conversations),
        fetched_after_listing=Share.of(_fetched_after_listing(conversations)),
        recall_hits=Share.of(prompt.get("matched") for prompt in prompts),
        tokens_by_moment={
            moment: sum(record.get("tokens", 0) for record in records if record["kind"] in kinds)
            for moment, kinds in _MOMENTS.items()
        },
        reads_by_prompt={name: stretches[name] for name in _STRETCHES},
        reads_outside_conversations=sum(each["kind"] in READS for known, log in logs if not known for each in log),
        most_read=[Read(*pair) for pair in sorted(reads.items(), key=lambda pair: (-pair[1], pair[0]))[:10]],
        never_read=[name for name in dict.fromkeys(served) if name not in reads],
        proposals={status: verdicts[status] for status in ("approved", "rejected", "pending")},
        approved=Share.of(status == "approved" for status in verdicts.elements() if status in _DECIDED),
        unanswered=[prompt["text"] for prompt in prompts if prompt.get("text") and not prompt.get("matched")][-10:],
    )


def _fetched_after_listing(conversations: Iterable[Sequence[Record]]) -> Iterator[bool]:
    for log in conversations:
        kinds = [record["kind"] for record in log]
        if "list" in kinds:
            yield "get" in kinds[kinds.index("list") :]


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

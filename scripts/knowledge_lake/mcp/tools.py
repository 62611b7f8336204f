"""The tools. Every word of a docstring here is sent to the agent in every conversation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import BeforeValidator, Field

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.events.model import Context as Answer
from knowledge_lake.facts.exports import as_markdown
from knowledge_lake.facts.model import Fact
from knowledge_lake.lake.model import Status
from knowledge_lake.mcp.connection import Connection
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.review.model import Proposal


def _listed(given: object) -> object:
    if isinstance(given, str):
        return [given] if given else []
    return given


Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0)]
# Shown as a list. One string is taken too.
Several = Annotated[Sequence[str], BeforeValidator(_listed)]
PAGE = 40_000  # Bytes; Claude Code cuts a result at 25,000 tokens.
_AGAIN = "Call again with offset={}."


class Tools:
    def __init__(self, connection: Connection) -> None:
        self._client = connection

    def search_facts(self, context: Context, query: str, topic: str = "", path: str = "", limit: Limit = 10) -> str:
        """Find the team's reviewed facts by words and meaning. Best first, as `[id] text`.
        `path`: only those that apply at this file or folder."""
        facts = self._client.knowledge.facts.search(
            query, topic=topic or None, path=self._client.path(path), limit=limit
        )
        self._client.conversation(context).read("search", (fact.id for fact in facts))
        return _page([fact.line() for fact in facts], "Ask more narrowly.") or "Nothing matches."

    def get_fact(self, context: Context, id: str) -> str:
        """One fact, with its evidence, source and dates."""
        fact = self._client.knowledge.facts.get(id)
        if fact.status != "active":
            raise KnowledgeError(f"{fact.id} is not served: {_why_not(fact)}. search_facts finds what holds now.")
        self._client.conversation(context).read("get", [fact.id], topic=fact.topic)
        return as_markdown(fact, **({"marks": list(fact.marks)} if fact.marks else {}))

    def list_facts(self, context: Context, topic: str = "", path: str = "", offset: Offset = 0) -> str:
        """Every fact on a topic, or that applies at a file or folder. Worth reading before working there."""
        facts = self._client.knowledge.facts.list(topic or None, path=self._client.path(path))
        self._client.conversation(context).read("list", topic=facts[0].topic if facts and topic else topic)
        return _page([fact.line() for fact in facts], _AGAIN, offset) or "No facts. list_topics shows what there is."

    def list_topics(self, context: Context, offset: Offset = 0) -> str:
        """The topics that have facts, with how many."""
        topics = self._client.knowledge.facts.topics()
        self._client.conversation(context).read("topics")
        return _page([f"{name} ({count})" for name, count in topics], _AGAIN, offset) or "No topics."

    def get_bundle(
        self,
        name: str = "session",
        query: str = "",
        path: str = "",
        budget: int = 0,
        persona: str = "",
        channel: str = "",
        template: str = "",
    ) -> str:
        """Context for the task in `query` at `path`, within `budget` tokens: `session` to work, `post` to write."""
        knowledge = self._client.knowledge
        budget = min(budget or knowledge.workspace.settings["budget"], PAGE // 4)
        given = _given(query=query, path=self._client.path(path), persona=persona, channel=channel, template=template)
        return knowledge.bundle(name, budget=budget, **given).text

    def check_draft(self, text: str, persona: str = "", channel: str = "") -> str:
        """Before publishing a text: does it use a blocked term or repeat a recent post?"""
        checked = self._client.knowledge.lake.check(text, **_given(persona=persona, channel=channel))
        return "\n".join(objection.message for objection in checked.objections) or "No objections."

    def record_outcome(
        self,
        status: Status,
        template: str,
        text: str = "",
        reason: str = "",
        draft: str = "",
        persona: str = "",
        channel: str = "",
    ) -> str:
        """Log what became of a draft post. `template`: its kind. `draft`: any id that ties its outcomes together."""
        given = _given(text=text, template=template, reason=reason, draft=draft, persona=persona, channel=channel)
        outcome = self._client.knowledge.lake.outcome(status, shared=False, **given)
        return f"Recorded as {outcome.status}, in this clone only."

    def propose_fact(
        self,
        context: Context,
        text: str,
        topic: str,
        evidence: str,
        confidence: Literal["low", "medium", "high"] = "medium",
        paths: Several = (),
        pinned: bool = False,
        supersedes: Several = (),
        scope: str = "",
        checks: Sequence[dict[str, Any]] = (),
    ) -> str:
        """Offer one durable, one-sentence fact for a person to review. Capped, so choose well.
        `evidence`: a file and line, URL or quote. `paths`: where it applies, as gitignore patterns from the
        repository's top, such as web/api/**. `pinned`: only if every conversation needs it. `supersedes`: the ids of
        facts that it replaces. `scope`: the team that it is for. `checks`: what holds while it is true, each a `path`
        with `contains`, `lacks`, or `key` and `equals`."""
        if not evidence.strip():
            raise KnowledgeError("The evidence is empty. Give a file and line, a URL, or who said so.")
        proposals, conversation = self._client.knowledge.proposals, self._client.conversation(context)
        given = _given(evidence=evidence, confidence=confidence, paths=paths, pinned=pinned, scope=scope)
        given |= _given(supersedes=supersedes, checks=checks)
        return _proposed(conversation.propose(lambda: proposals.propose(text, topic=topic, **given)))

    def propose_invalidation(self, context: Context, id: str, reason: str) -> str:
        """Report that a fact no longer holds, with the evidence in `reason`. A person reviews it."""
        proposals, conversation = self._client.knowledge.proposals, self._client.conversation(context)
        return _proposed(conversation.propose(lambda: proposals.propose_invalidation(id, reason=reason)))

    def list_proposals(self, context: Context) -> str:
        """Your own pending proposals."""
        mine = self._client.own(context).mine()
        return "\n".join(_pending(each, fact) for each in mine for fact in each.facts) or "None of yours is pending."

    def amend_proposal(
        self, context: Context, id: str, text: str = "", topic: str = "", evidence: str = "", paths: Several = ()
    ) -> str:
        """Correct a proposal of yours. Not capped."""
        if not (given := _given(body=text, topic=topic, evidence=evidence, paths=paths)):
            raise KnowledgeError("There is nothing to change. Give a new text, topic, evidence or paths.")
        return f"Withdrew {id}. {_proposed(self._client.own(context).correct(id, **given))}"

    def withdraw_proposal(self, context: Context, id: str) -> str:
        """Take back a proposal of yours."""
        verdict = self._client.own(context).withdraw(id)
        return f"Withdrew {verdict.id}. {verdict.note or ''}".strip()

    def ingest_event(
        self,
        type: str,
        data: dict[str, Any],
        relevance: float = 1.0,
        key: str = "",
        state: str = "",
        severity: str = "",
    ) -> str:
        """Record something happening now: unreviewed, and fading. A key's latest state (open, resolved) stands."""
        thread = _given(key=key, state=state, severity=severity)
        event = self._client.events.ingest(type, data, relevance=relevance, **thread)
        return f"Stored event {event.id}" + (f", now seen {event.count} times." if event.count > 1 else ".")

    def query_context(self, query: str, limit: Limit = 5) -> str:
        """The recent events that bear on a question. Understands phrases like "in the last hour"."""
        return self._client.events.query(query, limit).summary

    def get_recent(self, limit: Limit = 20) -> str:
        """The latest events, latest first."""
        events = self._client.events
        return Answer(events.recent(limit), False, events.clock()).summary

    def clear_context(self) -> str:
        """Delete all events. Facts are not touched."""
        return f"Deleted {counted(self._client.events.clear(), 'event')}."


def _given(**arguments: object) -> dict[str, Any]:
    """A tool's optional arguments default to something empty, which keeps its schema short."""
    return {name: value for name, value in arguments.items() if value}


def _page(lines: Sequence[str], mend: str, offset: int = 0) -> str:
    end, room = offset, PAGE
    while end < len(lines) and ((room := room - len(lines[end].encode()) - 1) >= 0 or end == offset):
        end += 1
    more = [f"({len(lines) - end:,} more. {mend.format(end)})"] if end < len(lines) else []
    return "\n".join([*lines[offset:end], *more])


def _why_not(fact: Fact) -> str:
    return {
        "invalidated": f"it was invalidated on {fact.invalidated_at} ({one_line(fact.invalidation_reason or '')})",
        "superseded": "it is superseded by a newer fact",
        "expired": f"it expired after {fact.valid_until}",
        "upcoming": f"it holds only from {fact.valid_from}",
    }[fact.status]


def _pending(proposal: "Proposal", fact: Fact) -> str:
    said = f"invalidate {fact.id}: {fact.invalidation_reason}" if fact.invalidated_at else fact.body
    return one_line(f"[{proposal.id}] {said}")


def _proposed(proposal: "Proposal") -> str:
    said = f"Proposed {proposal.id}: {proposal.where}\nIt takes effect once a person approves it."
    conflicts = (f"It may conflict with {other}." for other in proposal.conflicts)
    return "\n".join(filter(None, [said, *conflicts, proposal.note]))

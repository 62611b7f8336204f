"""One run: follow up every open draft, then write new ones.

Each draft has an intent, which reaches the remote before the step that it announces:

    drafted -> asked -> sending -> published
                 |  ^------'  '--> unsure, until the post is found or a person says
                 '--> rejected
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import click
import regex

from knowledge_lake import Intent, Knowledge, KnowledgeError, NotFound, Outcome, Overtaken
from poster.approval import Approval
from poster.channels import Channel
from poster.credentials import hidden
from poster.drafting import Plan, Writer, objections
from poster.web import Refused, Unsure

PATIENCE = timedelta(minutes=30)  # Until then, whoever began to send may still be at it.
SHELF_LIFE = timedelta(days=7)  # What could not be sent for so long after its approval is no longer news.
_DROPPED = "dropped by the operator"


def say(text: str, *, err: bool = False) -> None:
    """Later lines get a margin, so that a draft cannot pass for a command to the CI runner."""
    lines = regex.sub(r"(?!\n)[\p{Cc}\p{Cs}]|(?<=##)(?=\[)", " ", hidden(text)).splitlines()
    click.echo("\n  | ".join(lines), err=err)


@dataclass
class Agent:
    knowledge: Knowledge
    channels: Mapping[str, Channel]
    approval: Approval
    writer: Writer | None
    most_waiting: int
    failed: bool = False

    def run(self) -> None:
        sync(self.knowledge)
        intents = self.knowledge.intents.all()
        self._follow_all(intents)
        started = self._draft_all(self.writer, intents) if self.writer else {}
        sync(self.knowledge)  # Before asking, or a crash could leave a question that no later runner knows of.
        self._follow_all(started)
        if not self.writer:
            say("Nothing new is drafted without --command or --model-url.")

    def _follow_all(self, intents: Mapping[str, Intent]) -> None:
        for draft in self._open(intents):
            with self._reporting(str(draft.draft)):
                self._follow(draft, intents[str(draft.draft)])

    def _draft_all(self, writer: Writer, intents: Mapping[str, Intent]) -> dict[str, Intent]:
        with self._reporting("sources"):
            for source in self.knowledge.lake.pull().sources:
                if source.error:
                    say(f"The source {source.source} failed: {source.error}", err=True)
        started = {}
        for channel in self.channels.values():
            with self._reporting(channel.name):
                if (waiting := sum(it.channel == channel.name for it in self._open(intents))) >= self.most_waiting:
                    say(f"{channel.name}: no new draft, with {waiting} still open.")
                elif plan := writer.plan(channel, intents):
                    started[plan.id] = self._draft(plan, channel, *writer.write(plan, channel))
                else:
                    say(f"{channel.name}: nothing fresh to write about.")
        return started

    def _open(self, intents: Mapping[str, Intent]) -> list[Outcome]:
        """Oldest first. A draft with no intent is some other agent's."""
        ours = (it for it in reversed(self.knowledge.lake.drafts()) if it.draft in intents)
        return [it for it in ours if it.status in ("generated", "approved") and it.channel in self.channels]

    def _draft(self, plan: Plan, channel: Channel, text: str, problems: list[str]) -> Intent:
        intent = self.knowledge.intents.start(plan.id, "rejected" if problems else "drafted")
        about = {"template": plan.template, "item": plan.item.id, "persona": plan.persona, "channel": channel.name}
        if problems:
            # The lake knows a repeat by the objection, and does not hold it against the template.
            reason = next((each for each in problems if each.startswith("It nearly repeats")), "failing the checks")
            self.knowledge.lake.outcome("rejected", draft=plan.id, reason=reason, shared=True, **about)
            say(f"{plan.id}: gave up. {' '.join(problems)}")
        else:
            self.knowledge.lake.outcome("generated", draft=plan.id, text=text, shared=True, **about)
            say(f"{plan.id}: drafted as {plan.template}:\n{text}")
        return intent

    def _follow(self, draft: Outcome, intent: Intent) -> None:
        match intent.state:
            case "drafted":
                where = self.approval.ask(draft)
                self.knowledge.intents.advance(intent, "asked", by=self.approval.name, where=where)
                say(f"{intent.name}: waits for approval by {self.approval.name}: {where}")
            case "asked" if intent.details["by"] != self.approval.name:
                say(f"{intent.name}: left alone, as it was put up for approval by {intent.details['by']}.")
            case "asked":
                self._decide(draft, intent)
            case "sending" if self.knowledge.now() - intent.at < PATIENCE:
                say(f"{intent.name}: another runner is sending it.")
            case "sending" | "unsure":
                self._look_for(self.channels[str(draft.channel)], intent)
            case "published" | "rejected":  # A runner ended it, and died before the lake was told.
                record(self.knowledge, intent)

    def _decide(self, draft: Outcome, intent: Intent) -> None:
        channel = self.channels[str(draft.channel)]
        decision = self.approval.decision(draft, intent.details["where"])
        if decision.status == "pending":
            return say(f"{intent.name}: still waits for approval: {intent.details['where']}")
        if decision.status == "rejected":
            return end(self.knowledge, intent, "rejected", reason=hidden(decision.reason))
        problems = objections(self.knowledge, decision.text, channel, draft.persona, intent.name)
        if decision.channel != channel.name:
            problems.append(f"It was approved for {decision.channel}, but drafted for {channel.name}.")
        if draft.status == "approved" and self.knowledge.now() - draft.at > SHELF_LIFE:
            problems.append(f"It was not sent within {SHELF_LIFE.days} days of its approval.")
        if problems:
            return end(self.knowledge, intent, "rejected", reason=" ".join(problems)[:1000])
        if (draft.status, draft.text) != ("approved", decision.text):
            self.knowledge.lake.outcome("approved", draft=intent.name, text=decision.text)
        if not channel.credentials:
            return say(f"{intent.name}: with credentials for {channel.name}, this would be posted:\n{decision.text}")
        return self._send(channel, self.knowledge.intents.advance(intent, "sending", text=decision.text))

    def _send(self, channel: Channel, intent: Intent) -> None:
        try:
            url = channel.publish(intent.details["text"], intent)
        except Refused as error:
            self.knowledge.intents.advance(intent, "asked")
            raise Refused(f"{error} Nothing was posted; the next run tries again.") from None
        except Unsure as error:
            say(f"{intent.name}: {error}", err=True)
            return self._look_for(channel, intent)
        try:
            return end(self.knowledge, intent, "published", url=url)
        except KnowledgeError:  # It is out, whatever the remote says.
            record(self.knowledge, intent._replace(state="published", details={**intent.details, "url": url}))
            raise

    def _look_for(self, channel: Channel, intent: Intent) -> None:
        if channel.credentials and (url := channel.find(intent)):
            return end(self.knowledge, intent, "published", url=url)
        question = (
            f"It may or may not be on {channel.name}. Look, then run "
            f"`python -m poster resolve {intent.name} posted`, or `retry` or `drop` in place of `posted`."
        )
        if intent.state != "unsure":
            self.knowledge.intents.advance(intent, "unsure")
            with self._reporting(intent.name):
                self.approval.tell(f"{intent.name}: {question}")
        raise Unsure(f"{question}\n{intent.details['text']}")

    @contextmanager
    def _reporting(self, subject: str) -> Iterator[None]:
        """One failure stops nothing else."""
        try:
            yield
        except Overtaken as error:
            say(str(error))
        except KnowledgeError as error:
            self.failed = True
            say(f"{subject}: {error}", err=True)


def resolve(knowledge: Knowledge, name: str, answer: str, url: str) -> None:
    """Take a person's word for what became of a draft."""
    sync(knowledge)
    if (intent := knowledge.intents.all().get(name)) is None:
        raise NotFound(f"No draft has the id {name!r}. A run prints those that are open.")
    if intent.state not in (("drafted", "asked", "unsure") if answer == "drop" else ("unsure",)):
        raise KnowledgeError(f"{name} is not in doubt: its state is {intent.state}.")
    if answer == "retry":
        knowledge.intents.advance(intent, "asked")
        knowledge.lake.outcome("approved", draft=name)  # Its shelf life starts again.
        say(f"{name}: the next run sends it.")
    elif answer == "posted":
        end(knowledge, intent, "published", url=url)
    else:
        end(knowledge, intent, "rejected", reason=_DROPPED)
        if any(proposal.id == name for proposal in knowledge.proposals.pending()):
            knowledge.proposals.reject(name, reason=_DROPPED)  # Or someone might merge it, and wait for the post.
    sync(knowledge)


def end(knowledge: Knowledge, intent: Intent, state: str, **details: str) -> None:
    record(knowledge, knowledge.intents.advance(intent, state, **details))


def record(knowledge: Knowledge, intent: Intent) -> None:
    """Tell the lake how a draft ended."""
    if intent.state == "published":
        knowledge.lake.outcome("published", draft=intent.name, text=intent.details["text"], url=intent.details["url"])
        say(f"{intent.name}: published. {intent.details['url']}")
    else:
        knowledge.lake.outcome("rejected", draft=intent.name, reason=intent.details["reason"])
        say(f"{intent.name}: rejected: {intent.details['reason']}")


def sync(knowledge: Knowledge) -> None:
    if knowledge.remote:
        for note in knowledge.sync().notes:
            say(note)

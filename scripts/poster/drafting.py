"""Choosing what to write, and writing it."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from hashlib import sha256
from random import Random
from textwrap import shorten
from typing import NamedTuple

import regex

from knowledge_lake import Item, Knowledge, Performance
from poster.channels import Channel
from poster.credentials import hidden
from poster.lengths import LINK
from poster.models import Model

TEMPLATES = {
    "news": "Say what happened and why it matters.",
    "question": "Give the gist, then ask readers one real question about it.",
    "tip": "Draw one practical tip from it.",
    "opinion": "Give one considered opinion on it.",
}
_LEAST_ROOM = 100  # An item whose link leaves less is passed over.
_LONGEST = 5000  # Of an answer that is worth checking.
# What a reviewer would not see as it is: controls, overrides of direction, lost bytes, the end of Discord's code block.
_MISLEADING = regex.compile(r"(?!\n)[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffd]|```")


class Plan(NamedTuple):
    id: str
    persona: str | None
    template: str
    item: Item


class Writer(NamedTuple):
    knowledge: Knowledge
    model: Model
    templates: Mapping[str, str]
    personas: Sequence[str]  # With none, all of the store's.
    attempts: int

    def plan(self, channel: Channel, taken: Container[str]) -> Plan | None:
        """The best fresh item of the persona that has been silent longest."""
        lake = self.knowledge.lake
        known = [lake.identity(name) for name in self.personas] or lake.personas()
        personas: list[str | None] = [identity.persona for identity in known] or [None]
        last = {draft.persona: draft.at.timestamp() for draft in reversed(lake.drafts(channel=channel.name))}
        for persona in sorted(personas, key=lambda name: last.get(name, 0)):
            for item in lake.fresh(persona=persona, channel=channel.name):
                if (name := draft_id(channel.name, item)) not in taken and channel.room(_ending(item)) >= _LEAST_ROOM:
                    rates = lake.performance(persona=persona, channel=channel.name)
                    luck = Random(f"{name} {self.knowledge.now()}")
                    return Plan(name, persona, choose_template(self.templates, rates, luck), item)
        return None

    def write(self, plan: Plan, channel: Channel) -> tuple[str, list[str]]:
        """The last attempt, and what is wrong with it."""
        context = self.knowledge.bundle(
            "post", persona=plan.persona, channel=channel.name, template=plan.template, item=plan.item.id, live=False
        )
        ending, feedback = _ending(plan.item), ""
        # A small model needs the subject said again, or it goes on with the bundle's headings.
        gist = shorten(plan.item.summary or "", 200, placeholder="…")
        subject = json.dumps(". ".join(filter(None, [plan.item.text, gist])), ensure_ascii=False)
        task = (
            f"---\n\nThe subject is {subject}. Write a social media post about it, in your own words and with no link. "
            f"{self.templates[plan.template]} Answer with the post alone: one or two short sentences, "
            f"{channel.room(ending) // 8} words at most.\n"
        )
        for retries in reversed(range(self.attempts)):
            words = _tidied(self.model(f"{context.text}\n{task}{feedback}"), plan.item)
            if not retries and channel.room(words + ending) < 0:  # Models count badly, so the last try is cut to fit.
                starts = (words[: stop.end()] for stop in regex.finditer(r"[.!?](?=\s)|[。！？]", words))
                words = max((start for start in starts if channel.room(start + ending) >= 0), key=len, default=words)
            problems = objections(self.knowledge, words + ending, channel, plan.persona, plan.id)
            problems += _faults(words, plan.item)
            if not problems:
                break
            feedback = f"\nYour last attempt was refused. {' '.join(problems)} Write a different one.\n"
        return words + ending, problems


def objections(knowledge: Knowledge, text: str, channel: Channel, persona: str | None, draft: str) -> list[str]:
    """Asked of each attempt, and again of the approved text just before it goes out."""
    if hidden(text) != text:
        return ["It holds a credential."]
    if _MISLEADING.search(text):
        return ["It has broken or control characters, or a code fence."]
    found = knowledge.check(text, persona=persona, channel=channel.name, draft=draft).objections
    room = channel.room(text)
    return [each.message for each in found] + ([f"It is {-room} characters too long."] if room < 0 else [])


def choose_template(names: Iterable[str], performance: Iterable[Performance], luck: Random) -> str:
    """Thompson sampling: each draws a rate that its verdicts make plausible. As they fade, it gets a new chance."""
    rows = {row.template: row for row in performance}

    def draw(name: str) -> float:
        row = rows.get(name, Performance(name))
        approved = (row.approval_rate or 0) * row.weight
        return luck.betavariate(1 + approved, 1 + row.weight - approved)

    return max(names, key=draw)


def draft_id(channel: str, item: Item) -> str:
    """The same in every clone, and for one article in two feeds. Trends share a link, so theirs does not count."""
    subject = item.url if item.kind == "feed" and item.url else item.id
    return f"{channel}-{sha256(subject.encode()).hexdigest()[:12]}"


def _faults(words: str, item: Item) -> list[str]:
    if LINK.search(words):
        return ["It has a link of its own."]
    if words.casefold().rstrip(".!") == item.text.casefold().rstrip(".!"):
        return ["It only repeats the item's title."]
    return [] if words else ["It is empty."]


def _ending(item: Item) -> str:
    return f"\n\n{item.url}" if item.kind == "feed" and item.url else ""


def _tidied(answer: str, item: Item) -> str:
    """Without a reasoning model's thoughts, the item's link, or quotes round the whole."""
    words = answer.rpartition("</think>")[2][:_LONGEST]
    words = LINK.sub(lambda link: "" if link[0] == item.url else link[0], words)
    words = "\n".join(" ".join(line.split()) for line in words.splitlines()).strip()
    return regex.sub(r'^["“]([^"“”]*)["”]?$', r"\1", words).strip()

"""What the hook does at each moment of a conversation."""

import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

from knowledge_lake.api import refresh, usage_log
from knowledge_lake.api.preferences import unblocked
from knowledge_lake.api.reading import FactReader, whole_disputes
from knowledge_lake.api.usage_log import Conversation, Record
from knowledge_lake.api.workspace import Workspace
from knowledge_lake.facts.model import Fact
from knowledge_lake.hooks import wording
from knowledge_lake.hooks.protocols import CAP, Event
from knowledge_lake.text import one_line

_FACTS_PER_NUDGE = 3


class Moments:
    def __init__(self, workspace: Workspace, event: Event, *, tool_events: bool) -> None:
        self._workspace, self._event, self._tool_events = workspace, event, tool_events
        self._log = Conversation(workspace, event.conversation)
        self._past: list[Record] = []

    def context(self) -> str:
        """The text for the agent, which may be empty."""
        act: Callable[[], str] = getattr(self, f"_{self._event.moment}")
        refresh.fetch_later(self._workspace)
        if (agent_pid := os.environ.get("KNOWLEDGE_AGENT_PID", "")).isdecimal():
            usage_log.note_current(self._workspace, int(agent_pid), self._event.conversation)
        with self._log.locked():  # Where the hook is installed twice, both copies run at once.
            self._past = self._log.records()
            return act()

    def _start(self) -> str:
        self._put_on_path()
        return self._bundle(remembers=self._event.remembers)

    def _bundle(self, *, remembers: bool) -> str:
        from knowledge_lake.hooks import session

        bundle = session.bundle(self._workspace)
        lines = [line[2:] for line in bundle.splitlines() if line.startswith("- [")]
        digest = _digest(bundle)
        if remembers and any(record.get("bundle") == digest for record in self._remembered()):
            return ""
        self._log.add(
            "start", agent=self._event.agent, forgot=not remembers, bundle=digest, given=[*map(_digest, lines)]
        )
        return bundle + session.events(self._workspace)

    def _prompt(self) -> str:
        prompt, turn = self._event.prompt, self._event.text("generation_id")
        # Some agents pass a nudge on as the next prompt, and Cursor may report one prompt to two copies of the hook.
        if prompt.startswith(wording.CHECKPOINT) or (turn and self._past and self._past[-1].get("turn") == turn):
            return ""
        facts, more = self._workspace.read(lambda _: self._recall(prompt))
        noted: Record = {"matched": len(facts)} | ({"turn": turn} if turn else {})
        if os.environ.get("KNOWLEDGE_LOG_PROMPTS") == "1":
            from knowledge_lake import secrets

            noted["text"] = one_line(secrets.mask(prompt[:20_000]), 300)
        if self._event.agent == "cursor":  # It takes no context with a prompt, so these wait for the next tool call.
            self._log.add("prompt", **noted, waiting=[fact.id for fact in facts])
            return ""
        return self._give("prompt", facts, more=more, **noted)

    def _recall(self, prompt: str) -> tuple[list[Fact], bool]:
        limit = self._workspace.settings["agents"]["facts_per_prompt"]
        if not limit:
            return [], False
        found = FactReader(self._workspace).recall(prompt, limit=2 * limit, checkout=Path(self._event.folder))
        allowed = unblocked(self._workspace, found)
        facts = whole_disputes(allowed, limit)
        return facts, len(facts) < len(allowed)

    def _give(self, kind: str, facts: list[Fact], *, more: bool = False, **noted: object) -> str:
        # By its line rather than its id, so that a fact is given again once its text or its marks change.
        had = {digest for record in self._remembered() for digest in record.get("given", ())}
        text, given = wording.recalled([fact for fact in facts if _digest(fact.line()) not in had], CAP, more=more)
        self._log.add(kind, **noted, ids=[fact.id for fact in given], given=[_digest(fact.line()) for fact in given])
        return text

    def _tool(self) -> str:
        if self._tool_events:
            from knowledge_lake.hooks.tools import record

            record(self._workspace, self._event)
        if self._event.agent != "cursor":
            return ""
        if (remembered := self._remembered()) and remembered[0]["kind"] == "compact":
            return self._bundle(remembers=False)
        last = next((record for record in reversed(self._past) if record["kind"] in ("prompt", "late")), {})
        if not last.get("waiting"):
            return ""
        return self._give("late", self._still_served(last["waiting"]))

    def _still_served(self, ids: list[str]) -> list[Fact]:
        layers = reversed(self._workspace.stack)
        found = {fact.id: fact for layer in layers for fact in layer.read(lambda catalog: catalog.served(ids))}
        return unblocked(self._workspace, [found[name] for name in ids if name in found])

    def _compact(self) -> str:
        self._log.add("compact", forgot=True)
        return ""

    def _stop(self) -> str:
        kinds = [record["kind"] for record in self._past]
        # Without a conversation's id nothing is remembered, so no cap would hold.
        if not (self._event.ends_a_turn and self._log.known):
            return ""
        settings, left = self._workspace.settings["agents"], self._log.proposals_left()
        since = max((place for place, kind in enumerate(kinds, 1) if kind in ("nudge", "propose")), default=0)
        turns = kinds[since:].count("prompt") or kinds[since:].count("stop") + 1
        due = turns >= settings["nudge_every"] and kinds.count("nudge") < settings["max_nudges"] and left
        noted = self._log.add("nudge" if due else "stop")  # A nudge that is not counted would come at every turn.
        return wording.nudge(min(left, _FACTS_PER_NUDGE)) if due and noted else ""

    def _remembered(self) -> list[Record]:
        """The records from the last time that the agent lost its context."""
        return self._past[max((place for place, record in enumerate(self._past) if record.get("forgot")), default=0) :]

    def _put_on_path(self) -> None:
        """Claude Code runs this file before each shell command, so the commands that the bundle names are found."""
        if file := os.environ.get("CLAUDE_ENV_FILE"):
            from shlex import quote

            with open(file, "a", encoding="utf-8") as script:
                script.write(f'\nexport PATH="$PATH":{quote(str(Path(sys.argv[0]).absolute().parent))}\n')


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))

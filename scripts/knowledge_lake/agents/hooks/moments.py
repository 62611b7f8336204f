"""What the hook does at each moment of a conversation."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from knowledge_lake.agents.hooks import wording
from knowledge_lake.agents.hooks.choosing import Chooser
from knowledge_lake.agents.hooks.memory import Memory, digest
from knowledge_lake.agents.hooks.protocols import CAP, HookInput
from knowledge_lake.facts.cues import checksums
from knowledge_lake.facts.model import Fact
from knowledge_lake.text import one_line
from knowledge_lake.workspace import conversations
from knowledge_lake.workspace.conversations import Record
from knowledge_lake.workspace.refreshing import fetch_later
from knowledge_lake.workspace.workspace import Workspace

_FACTS_PER_NUDGE = 3
_RETIRED_AT_ONCE = 40
_EDITORS = {"rm", "mv", "sed", "perl"}


class Responder:
    def __init__(self, workspace: Workspace, event: HookInput, *, tool_events: bool) -> None:
        self._workspace, self._event, self._tool_events = workspace, event, tool_events
        self._memory = Memory(workspace, event)
        self._choose = Chooser(workspace, event, self._memory)
        self._said: list[str] = []

    def context(self) -> str:
        """The text for the agent, which may be empty."""
        act: Callable[[], None] = getattr(self, f"_{self._event.moment}")
        fetch_later(self._workspace)
        if (agent_pid := os.environ.get("KNOWLEDGE_AGENT_PID", "")).isdecimal():
            conversations.note_current(self._workspace, int(agent_pid), self._event.conversation)
        with self._memory.locked():
            act()
        return "\n\n".join(filter(None, self._said))

    def _start(self) -> None:
        self._put_on_path()
        if not self._event.remembers and self._memory.past:
            self._compact()
        self._bundle("start", remembers=self._event.remembers_start)
        if self._event.text("source") != "clear":
            self._retract()

    def _subagent(self) -> None:
        self._bundle("subagent", remembers=True)

    def _bundle(self, kind: str, *, remembers: bool) -> None:
        from knowledge_lake.agents.hooks import session

        text, pinned = session.bundle(self._workspace)
        whole = digest(text)
        if remembers and any(record.get("bundle") == whole for record in self._memory.remembered):
            return
        pins = self._workspace.read(lambda _: self._choose.served(pinned)) if pinned else []
        text = session.shortened(text, pins, self._choose.unread(pins)) + session.events(self._workspace)
        self._say(kind, text, pins, agent=self._event.agent, bundle=whole)

    def _prompt(self) -> None:
        prompt, turn, past = self._event.prompt, self._event.text("generation_id"), self._memory.past
        # Some agents pass a nudge on as the next prompt, and Cursor may report one prompt to two copies of the hook.
        if prompt.startswith(wording.CHECKPOINT) or (turn and past and past[-1].get("turn") == turn):
            return
        asked = checksums(prompt)
        facts, more = self._workspace.read(lambda _: self._choose.for_prompt(prompt, asked))
        noted: Record = {"matched": len(facts), "turn": turn, "asked": asked}
        if os.environ.get("KNOWLEDGE_LOG_PROMPTS") == "1":
            from knowledge_lake.text import secrets

            noted["text"] = one_line(secrets.mask(prompt[:20_000]), 300)
        if self._event.agent == "cursor":  # It takes no context with a prompt, so these wait for the next tool call.
            self._memory.add("prompt", **noted, waiting=[fact.id for fact in facts])
            return
        self._catch_up()
        self._retract()
        self._give("prompt", "this prompt", self._choose.lacking(facts), more=more, **noted)
        if files := self._event.mentioned:
            self._work("read", files, self._choose.for_work(files, None))

    def _tool(self) -> None:
        if self._tool_events:
            from knowledge_lake.agents.hooks.tools import record

            record(self._workspace, self._event)
        self._catch_up()
        self._retract()
        if (tool := self._event.tool).kind is None or tool.command.startswith("knowledge "):
            return
        if tool.kind == "edit" or not _EDITORS.isdisjoint(tool.command.split()):
            self._outdate()
        ran = tool.command if tool.kind == "command" else ""
        # A command that shows a file has more in its output than the file.
        text, edited = None if ran else tool.text, tool.kind == "edit"
        failure = tool.failure or (tool.text if self._event.agent == "codex" and "error" in tool.text.lower() else "")
        facts = self._workspace.read(
            lambda _: self._choose.for_work(tool.files, text, edited=edited, command=ran, failure=failure)
        )
        self._work(tool.kind, tool.files, facts)

    def _outdate(self) -> None:
        from knowledge_lake.agents.hooks.outdating import notice, outdated

        facts = outdated(self._workspace, self._event.tool, self._event.folder, self._memory.files())
        if facts := self._choose.lacking(self._choose.unblocked(facts)):
            text, given = notice(facts)
            if len(text.encode()) <= self._room():
                self._say("outdated", text, given)

    def _work(self, kind: str, files: Sequence[str], facts: list[Fact]) -> None:
        subject = "this command" if kind == "command" else ", ".join(map(os.path.basename, files[:3]))
        if facts or (kind == "edit" and files[:2] != self._memory.files()[: len(files[:2])]):
            self._give(kind, one_line(subject, 200), facts, files=files[:2])

    def _catch_up(self) -> None:
        """Give what the agent could not take earlier: Cursor and Copilot at a compaction, and Cursor at a prompt."""
        remembered = self._memory.remembered
        if remembered and remembered[0]["kind"] == "compact" and not any("bundle" in each for each in remembered):
            self._bundle("start", remembers=False)
        last = next((record for record in reversed(self._memory.past) if record["kind"] in ("prompt", "late")), {})
        if last.get("waiting"):
            self._give("late", "this prompt", self._choose.lacking(self._choose.served(last["waiting"])))

    def _retract(self) -> None:
        if not (believed := self._memory.believed()):
            return
        served = [layer.read(lambda catalog: catalog.allow()(believed)) for layer in self._workspace.stack]
        retired = [name for name in believed if not any(name in ids for ids in served)][:_RETIRED_AT_ONCE]
        if retired:
            from knowledge_lake.agents.hooks.retractions import notice

            text, successors = notice(self._workspace, retired)
            if len(text.encode()) <= self._room():  # Or else at the next moment.
                self._say("retraction", text, [], retired=retired)
                self._give("retraction", "what they said", self._choose.lacking(self._choose.served(successors)))

    def _give(self, kind: str, subject: str, facts: list[Fact], *, more: bool = False, **noted: object) -> None:
        first = not any(record.get("ids") for record in self._memory.remembered if "bundle" not in record)
        text, given = wording.recalled(facts, self._room(), subject=subject, first=first, more=more)
        self._say(kind, text, given, **noted)

    def _say(self, kind: str, text: str, facts: Sequence[Fact], /, **noted: object) -> None:
        ids, given = [fact.id for fact in facts], [digest(fact.line()) for fact in facts]
        self._memory.add(kind, **noted, ids=ids, given=given, tokens=-(-len(text.encode()) // 4))
        self._said.append(text)

    def _room(self) -> int:
        return CAP - sum(len(text.encode()) + 2 for text in self._said if text)

    def _compact(self) -> None:
        self._memory.add("compact", forgot=True)

    def _stop(self) -> None:
        log, kinds = self._memory.log, [record["kind"] for record in self._memory.past]
        # Without a conversation's id nothing is remembered, so no cap would hold.
        if not (self._event.ends_a_turn and log.known):
            return
        settings, left = self._workspace.settings["agents"], log.proposals_left()
        since = max((place for place, kind in enumerate(kinds, 1) if kind in ("nudge", "propose")), default=0)
        turns = kinds[since:].count("prompt") or kinds[since:].count("stop") + 1
        if turns < settings["nudge_every"] or kinds.count("nudge") >= settings["max_nudges"] or not left:
            self._memory.add("stop")
            return
        text = wording.nudge(min(left, _FACTS_PER_NUDGE))
        if self._memory.add("nudge", tokens=len(text) // 4):  # A nudge that is not counted would come at every turn.
            self._said.append(text)

    def _put_on_path(self) -> None:
        """Claude Code runs this file before each shell command, so the commands that the bundle names are found."""
        if file := os.environ.get("CLAUDE_ENV_FILE"):
            from shlex import quote

            with open(file, "a", encoding="utf-8") as script:
                script.write(f'\nexport PATH="$PATH":{quote(str(Path(sys.argv[0]).absolute().parent))}\n')

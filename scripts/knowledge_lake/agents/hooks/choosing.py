"""Choosing the facts for one moment: those that bear on it, that the agent lacks, and that fit."""

from collections.abc import Sequence
from pathlib import Path

from knowledge_lake.agents.hooks.memory import Memory, digest
from knowledge_lake.agents.hooks.protocols import HookInput
from knowledge_lake.facts.catalog import Catalog
from knowledge_lake.facts.gathering import gather, sides_together, whole_disputes
from knowledge_lake.facts.model import Fact
from knowledge_lake.workspace.workspace import Workspace

_FACTS_PER_CALL, _BYTES_PER_CALL = 8, 3200
_HIGHEST_BAR = 2.4  # A fact that alone applies to a file, or alone names it, scores more.
_SHORT_PROMPT, _FACTS_PER_FOLLOW_UP = 12, 2  # words, facts


class Chooser:
    def __init__(self, workspace: Workspace, event: HookInput, memory: Memory) -> None:
        self._workspace, self._event, self._memory = workspace, event, memory
        self._folder = Path(event.folder)

    def for_prompt(self, prompt: str, asked: Sequence[int]) -> tuple[list[Fact], bool]:
        """The facts, whether or not the agent has them, and whether there were more."""
        from knowledge_lake.facts.reading import FactReader

        settings = self._workspace.settings["agents"]
        if not (limit := settings["facts_per_prompt"]):
            return [], False
        if budget := settings["work_budget"]:
            limit = max(round(limit * (1 - self._memory.spent() / budget)), 1)
        found = FactReader(self._workspace).recall(prompt, limit=2 * limit, checkout=self._folder)
        allowed = self.unblocked(found)
        if not allowed and asked and len(prompt.split()) <= _SHORT_PROMPT and (files := self._memory.files()[:2]):
            from knowledge_lake.facts.relevance.ranking import Work
            from knowledge_lake.facts.relevance.work import at_work

            work = Work("", asked=asked, only_asked=True)
            near = self.unblocked(at_work(self._workspace, self._folder, files, work, bar=0))
            return whole_disputes(near, min(limit, _FACTS_PER_FOLLOW_UP)), False
        facts = whole_disputes(allowed, limit)
        return _news(facts, (), prompt.replace("`", " ")), len(facts) < len(allowed)

    def for_work(
        self, files: Sequence[str], text: str | None, *, edited: bool = False, command: str = "", failure: str = ""
    ) -> list[Fact]:
        """The more of the conversation's budget is spent, the stronger a match must be."""
        from knowledge_lake.facts.relevance.ranking import BAR, Work
        from knowledge_lake.facts.relevance.work import at_work

        if not (budget := self._workspace.settings["agents"]["work_budget"]):
            return []
        bar = min(BAR + (self._memory.spent() / budget) ** 2, _HIGHEST_BAR)
        work = Work(text, edited, self._memory.asked())
        found = at_work(self._workspace, self._folder, files, work, bar=bar, command=command, failure=failure)
        found = self.lacking(self.unblocked(found), files, seen=text or "")
        chosen: list[Fact] = []
        for group in sides_together(_news(found, files, command)):
            size = sum(len(fact.line().encode()) for fact in chosen + group)
            if not chosen or (len(chosen + group) <= _FACTS_PER_CALL and size <= _BYTES_PER_CALL):
                chosen += group
        return chosen

    def lacking(self, facts: Sequence[Fact], files: Sequence[str] = (), *, seen: str = "") -> list[Fact]:
        """Those that the agent was not given and has not read. Disputes stay whole."""
        given = self._memory.given()
        groups = [group for group in sides_together(facts) if not given >= {digest(fact.line()) for fact in group}]
        return self.unread([fact for group in groups for fact in group], files, seen=seen)

    def unread(self, facts: Sequence[Fact], files: Sequence[str] = (), *, seen: str = "") -> list[Fact]:
        """Without those whose words are in the instruction files that the agent loads, or in what it has `seen`."""
        if not facts:
            return []
        from knowledge_lake.facts.relevance.loaded import Loaded

        opened = [Path(file) for file in (*files, *self._memory.files()[:20])]
        loaded = Loaded(self._event.agent if self._loads_instructions else "", self._folder, opened, seen=seen)
        return [fact for fact in facts if _is_marked(fact) or not loaded.has(fact.body)]

    def served(self, ids: Sequence[str]) -> list[Fact]:
        found = {fact.id: fact for fact in gather(self._workspace, lambda _, catalog: catalog.served(ids))}
        return self.unblocked([found[name] for name in ids if name in found])

    def unblocked(self, facts: list[Fact]) -> list[Fact]:
        if not facts or not any(layer.read(_has_preferences) for layer in self._workspace.stack):
            return facts
        from knowledge_lake.lake.preferences import unblocked

        return unblocked(self._workspace, facts)

    @property
    def _loads_instructions(self) -> bool:
        return self._event.text("agent_type") not in ("Explore", "Plan")  # Claude Code's, which skip CLAUDE.md.


def _news(facts: list[Fact], files: Sequence[str], command: str) -> list[Fact]:
    """Without those that only restate an opened file, or a command that was run or asked for."""
    if not facts:
        return []
    from knowledge_lake.facts.relevance.loaded import restates

    return [fact for fact in facts if fact.marks or not restates(fact.body, files, command)]


def _has_preferences(catalog: Catalog) -> bool:
    return bool(catalog.documents("preference") or catalog.problems("preference"))


def _is_marked(fact: Fact) -> bool:
    """An instruction file does not say that a line is disputed, has drifted, or fails its check."""
    return bool(fact.rivals) or any(mark.startswith(("check failed", "drifted")) for mark in fact.marks)

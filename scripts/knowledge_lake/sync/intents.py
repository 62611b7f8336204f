"""Records that let exactly one runner, of any number of clones, take a step that cannot be undone.

Each is a chain of commits with no files, under a ref of its own, which no branch protection covers. A remote takes
a commit only if it follows the one that is there, and that is the compare-and-swap.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store import commits
from knowledge_lake.store.git import GitError
from knowledge_lake.text import secrets
from knowledge_lake.text.typed import is_name
from knowledge_lake.workspace.workspace import Workspace


class Intent(NamedTuple):
    """How far one piece of work has come. The states and details are the caller's own."""

    name: str
    state: str
    details: Mapping[str, str]
    started: datetime
    at: datetime  # When it came to this state.
    commit: str


class Overtaken(KnowledgeError):
    """Another runner took the step first, so this one must not."""


class Intents:
    """Every call asks the remote, if there is one, and raises KnowledgeError if it cannot."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._git = workspace, workspace.store.git
        self._folder = f"refs/knowledge/intents{workspace.store.suffix}/"

    def all(self) -> dict[str, Intent]:
        self._fetch()
        rows = self._git("for-each-ref", "--format=%(refname) %(objectname) %(contents:body)%00", self._folder)
        found = (self._parsed(*row.lstrip().split(" ", 2)) for row in rows.split("\0")[:-1])
        return {intent.name: intent for intent in found}

    def start(self, name: str, state: str, **details: str) -> Intent:
        """Raises Overtaken if this name was ever started, in any clone."""
        if not is_name(name):
            raise KnowledgeError(f"{name!r} cannot name an intent. Use letters, digits, hyphens and underscores.")
        now = self._workspace.now()
        return self.advance(Intent(name, state, {}, now, now, ""), state, **details)

    def advance(self, intent: Intent, state: str, **details: str) -> Intent:
        """Move on from `intent`, adding to its details. Raises Overtaken if it has moved since it was read."""
        self._workspace.refuse_past()
        secrets.refuse(intent.name, state, *details.values())
        new = intent._replace(state=state, details={**intent.details, **details}, at=self._workspace.now())
        # Without the nonce, two runners could make the very same commit, and both pushes would succeed.
        record = {"state": state, "details": new.details, "started": new.started, "at": new.at, "nonce": uuid4()}
        message = f"Record an intent: {intent.name}\n\n{json.dumps(record, default=str)}"
        commit = commits.build(self._workspace.store, {}, message, [*filter(None, [intent.commit])], new.at)
        self._swap(intent, commit)
        return new._replace(commit=commit)

    def _swap(self, old: Intent, commit: str) -> None:
        ref, remote = self._folder + old.name, self._workspace.remote
        try:
            if remote:
                self._git.network("push", remote, f"{commit}:{ref}")
            self._git("update-ref", ref, commit, *([] if remote else [old.commit]))
        except GitError:
            self._fetch()
            tip = self._git.commit_of(ref) or ""
            if tip == old.commit:
                raise
            if tip != commit:  # Otherwise only the answer to the push was lost.
                raise Overtaken(f"Another runner has taken {old.name} further.") from None

    def _fetch(self) -> None:
        if remote := self._workspace.remote:
            # Never pruned: a remote that was moved or mirrored may have lost them.
            self._git.network("fetch", "--no-prune", remote, f"+{self._folder}*:{self._folder}*")

    def _parsed(self, ref: str, commit: str, body: str) -> Intent:
        try:
            record = json.loads(body)
            started, at = (datetime.fromisoformat(record[name]) for name in ("started", "at"))
            return Intent(ref.removeprefix(self._folder), record["state"], dict(record["details"]), started, at, commit)
        except (ValueError, KeyError, TypeError):
            raise KnowledgeError(f"{ref} holds no intent. Delete it, here and on the remote.") from None

"""Rejections, each a commit with no files and no parent under a ref that is named after it.

Such refs never conflict between clones and hold on to no history. Of the rejected text they keep only digests.
"""

import json
from contextlib import suppress
from typing import NamedTuple

from knowledge_lake.review.model import Proposal, Verdict
from knowledge_lake.store.repository import Store
from knowledge_lake.text import one_line


class Rejection(NamedTuple):
    id: str
    commit: str
    reason: str
    digests: list[str]
    ref: str

    @property
    def delivered(self) -> bool:
        return not self.ref.startswith("refs/knowledge/rejecting")

    def verdict(self) -> Verdict:
        return Verdict(self.id, "rejected", self.reason)


class Rejections:
    def __init__(self, store: Store) -> None:
        self._git = store.git
        self.shared = f"refs/knowledge/rejected{store.suffix}/"
        self._outbox = f"refs/knowledge/rejecting{store.suffix}/"

    def all(self) -> list[Rejection]:
        found = []
        rows = self._git("for-each-ref", "--format=%(refname) %(contents:body)%00", self.shared, self._outbox)
        for row in rows.split("\0")[:-1]:
            ref, _, text = row.strip().partition(" ")
            with suppress(ValueError, KeyError, TypeError):  # Anyone who can push may have put something else here.
                record = json.loads(text)
                name, commit, reason = (one_line(str(record[field])) for field in ("id", "commit", "reason"))
                found.append(Rejection(name, commit, reason, list(map(str, record["digests"])), ref))
        return found

    def by_digest(self) -> dict[str, Verdict]:
        return {digest: rejection.verdict() for rejection in self.all() for digest in rejection.digests}

    def add(self, proposal: Proposal, reason: str) -> None:
        record = {"id": proposal.id, "commit": proposal.commit, "reason": reason, "digests": proposal.digests()}
        # With no name or time of its own, it is the same commit in every clone that sees a pull request closed.
        nobody = "Knowledge Lake <knowledge-lake@localhost> 946684800 +0000"
        head = f"tree {self._git('mktree')}\nauthor {nobody}\ncommitter {nobody}"
        text = f"{head}\n\nReject {proposal.id}\n\n{json.dumps(record)}\n"
        commit = self._git("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())
        self._git("update-ref", self._outbox + commit, commit)

    def shared_ref(self, rejection: Rejection) -> str:
        return self.shared + rejection.ref.rpartition("/")[2]

    def mark_delivered(self, rejection: Rejection) -> None:
        self._git.set_refs({self.shared_ref(rejection): rejection.ref, rejection.ref: None})

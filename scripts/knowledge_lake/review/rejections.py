"""Rejections, each a commit with no files and no parent under a ref of its own.

Such refs never conflict between clones and hold on to no history. Of a proposal's text, and of its id, which is made of
that text, they keep only digests. Two lesser records travel the same way: what a reviewer left out of a batch, and that
a rejection was overruled.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from knowledge_lake.facts.model import Fact
from knowledge_lake.review.model import Place, Proposal, Verdict, id_digest
from knowledge_lake.review.refs import Refs
from knowledge_lake.store.git import Git
from knowledge_lake.text import one_line

_TITLE = "Record a decision"
WITHDRAWN = "Withdrawn by its proposer."
_VERSION = 2  # Records without one have the id itself.


class Rejection(NamedTuple):
    key: str  # The digest of the proposal's id.
    commit: str
    reason: str
    digests: list[str]
    places: list[Place]  # Version 0.2.0 recorded none, so its rejections hold everywhere.
    blobs: list[str]  # Of the files that are not facts.
    ref: str

    @property
    def delivered(self) -> bool:
        return not self.ref.startswith("refs/knowledge/rejecting")

    def verdict(self, proposal_id: str | None = None) -> Verdict:
        if self.reason == WITHDRAWN and not self.digests:
            return Verdict(proposal_id or self.key, "withdrawn")
        return Verdict(proposal_id or self.key, "rejected", self.reason)


class Rejections:
    def __init__(self, git: Git, refs: Refs) -> None:
        self._git, self._refs = git, refs

    def all(self) -> list[Rejection]:
        found, records = [], self._records()
        overruled = {str(record.get("overrules")) for record in records.values()}
        for ref, record in records.items():
            with suppress(ValueError, KeyError, TypeError):  # Anyone who can push may have put something else here.
                key, commit, reason = (one_line(str(_wordless(record)[name])) for name in ("id", "commit", "reason"))
                digests, blobs = list(map(str, record["digests"])), list(map(str, record.get("blobs", ())))
                places = _places(record, "places") or list(map(Place, digests))
                if commit not in overruled:
                    found.append(Rejection(key, commit, reason, digests, places, blobs, ref))
        return found

    def named(self, proposal_id: str) -> list[Rejection]:
        """By its id, or by that id's digest."""
        return [each for each in self.all() if each.key in (id_digest(proposal_id), proposal_id)]

    def left_out(self) -> list[Place]:
        return [place for record in self._records().values() for place in _places(record, "left_out")]

    def add(self, proposal: Proposal, reason: str, blobs: Iterable[str] = ()) -> None:
        record = {"id": proposal.id, "commit": proposal.commit, "reason": reason, "digests": proposal.digests()}
        bare = {"left_out": places} if (places := _without_headings(proposal.claims())) else {}
        self._queue(_wordless(record) | {"places": proposal.places(), "blobs": sorted(blobs), **bare})

    def leave_out(self, facts: Sequence[Fact]) -> None:
        if facts:
            self._queue({"left_out": [*map(Place.of, facts), *_without_headings(facts)]})

    def overrule(self, rejection: Rejection) -> None:
        self._queue({"overrules": rejection.commit})

    def outgoing(self) -> dict[str, str]:
        """What to push, by the remote's ref: new records, and those that still have words, without them."""
        refs, records, commits = self._refs, self._records(), {}
        shared = refs.under(refs.rejected)
        for name, each in {**refs.under(refs.rejecting), **shared}.items():
            record = records.get((refs.rejected if name in shared else refs.rejecting) + name, {})
            if record != _wordless(record):
                commits[refs.rejected + name] = self._commit(_wordless(record))
            elif name not in shared:
                commits[refs.rejected + name] = each.commit
        return commits

    def mark_delivered(self, pushed: Mapping[str, str], waiting: Iterable[str]) -> None:
        self._git.set_refs({**pushed, **{self._refs.rejecting + name: None for name in waiting}})

    def _records(self) -> dict[str, dict[str, Any]]:
        records = {}
        for folder in (self._refs.rejected, self._refs.rejecting):
            for ref in self._refs.under(folder).values():
                with suppress(ValueError, TypeError):
                    records[folder + ref.name] = dict(json.loads(ref.body))
        return records

    def _queue(self, record: Mapping[str, object]) -> None:
        commit = self._commit(record)
        self._git("update-ref", self._refs.rejecting + commit, commit)

    def _commit(self, record: Mapping[str, object]) -> str:
        # With no name or time of its own, it is the same commit in every clone that sees a pull request closed.
        nobody = "Knowledge Lake <knowledge-lake@localhost> 946684800 +0000"
        head = f"tree {self._git('mktree')}\nauthor {nobody}\ncommitter {nobody}"
        text = f"{head}\n\n{_TITLE}\n\n{json.dumps(record)}\n"
        return self._git("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())


def _without_headings(facts: Sequence[Fact]) -> list[Place]:
    """By these, an imported line is known again when its heading has been renamed."""
    return [Place.of(fact._replace(body=text)) for fact in facts if (text := fact.without_heading()) != fact.body]


def _wordless(record: Mapping[str, Any]) -> dict[str, Any]:
    if "version" in record or "id" not in record:
        return dict(record)
    return {**record, "id": id_digest(str(record["id"])), "version": _VERSION}


def _places(record: Mapping[str, Any], field: str) -> list[Place]:
    try:
        return [Place(str(key), scope, repo, (*map(str, paths),)) for key, scope, repo, paths in record.get(field, ())]
    except (ValueError, TypeError):
        return []

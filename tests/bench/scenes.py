"""Stores in the states that features need, and a new input for every run."""

import json
import random
import re
import shutil
from collections import defaultdict
from functools import cache
from itertools import count

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of
from knowledge_lake.review.contents import TRAILER
from knowledge_lake.workspace.conversations import Conversation
from tests.support import PROJECT, commit, configure, fact_file, git

OPEN = 500


class Scenes:
    """Each public method but `inputs` gives a store of this size, and what to do before each run in it."""

    def __init__(self, bench, size):
        self._bench, self._size = bench, size
        self._counts = defaultdict(count)
        self.team, self.clone, self.branch = cache(self.team), cache(self.clone), cache(self.branch)
        self.placed = cache(self.placed)

    def inputs(self, template):
        """A fact or a proposal is used up only by a template that names it."""
        bench, size, run = self._bench, self._size, next(self._counts["run"])
        values = {
            "id": f"f{random.Random(run).randrange(size)}",
            "topic": bench.prose.topics[run % 100],
            "question": bench.prose.question(size, run),
            "text": bench.prose.fact(size, size + OPEN + run),
            "word": f"{bench.prose.words[5000 + run].capitalize()}{run}",
            "out": str(bench.scratch / f"out-{size}-{run}"),
            "records": str(bench.scratch / f"records-{size}.jsonl"),
            "project": str(PROJECT),
        }
        spent = {"victim": "f", "proposal_id": "p", "group": "group", "own": "own"}
        return values | {
            name: f"{spent[name]}{next(self._counts[name])}" for name in spent if re.search(rf"\b{name}\b", template)
        }

    def team(self):
        """With open proposals, live events and a little in the lake."""
        knowledge, prose = self._copy(), self._bench.prose
        knowledge.events.ingest_many({"type": "ci", "data": prose.sentence(run)} for run in range(1000))
        for number in range(20):
            knowledge.lake.observe(prose.sentence(number), entities=[prose.topics[number]], topic=prose.topics[0])
        self._open_proposals(knowledge.workspace)
        return knowledge.root, lambda: None

    def proposed(self):
        """The same, and one more proposal by the conversation `bench`."""
        knowledge = Knowledge.open(self.team()[0])

        def propose():
            name, text = f"own{next(self._counts['made'])}", self.inputs("")["text"]
            Conversation(knowledge.workspace, "bench").propose(
                lambda: knowledge.proposals.propose(text, topic="own", id=name)
            )

        return knowledge.root, propose

    def placed(self):
        """With 200 more facts in 50 topics, which have paths; half of them apply to src/a.py."""
        root, files = self._copy().root, {"src/a.py": "def handle_1(order):\n    return order\n"}
        for number in range(200):
            body = json.dumps(f"`handle_{number}` is slow. {self._bench.prose.sentence(f'placed {number}')}")
            paths = f"paths: [{'src' if number % 2 else f'part{number}'}/**]\n"
            files |= fact_file(f"placed-{number}", body, paths, f"group{number % 50}")
        commit(root, files)
        Knowledge.open(root).index()
        return root, lambda: None

    def instructed(self):
        """With ten instruction files of 20 lines each."""
        root, sentence = self._copy().root, self._bench.prose.sentence
        lines = {part: "".join(f"- {sentence(f'rule {part} {line}')}\n" for line in range(20)) for part in range(10)}
        commit(root, {f"part{part}/AGENTS.md": text for part, text in lines.items()})
        return root, lambda: None

    def branch(self):
        """With another branch than the trunk checked out, as in a project that someone is working on."""
        root = self._copy().root
        git(root, "switch", "--quiet", "--create", "work")
        return root, lambda: None

    def clone(self):
        """With a remote, and one new fact to send it."""
        knowledge, remote = self._copy(), self._bench.scratch / f"remote-{self._size}.git"
        git(knowledge.root, "clone", "--quiet", "--bare", "--config", "gc.auto=0", ".", remote)
        git(knowledge.root, "remote", "add", "origin", remote)
        knowledge.sync()
        return knowledge.root, lambda: knowledge.facts.add(self.inputs("")["text"], topic="sent")

    def unindexed(self):
        knowledge = Knowledge.open(self.branch()[0])
        return knowledge.root, lambda: shutil.rmtree(knowledge.workspace.index_dir, ignore_errors=True)

    def empty(self):
        """With a file of as many records as the other stores have facts."""
        prose, values = self._bench.prose, self.inputs("")
        with open(values["records"], "w") as file:
            for number in range(self._size):
                record = {"body": prose.fact(self._size, number), "topic": prose.topics[number % 100]}
                print(json.dumps(record), file=file)
        return Knowledge.init(values["out"]).root, lambda: None

    def _copy(self):
        root = self._bench.copy(self._size)
        configure(root, "agents: {max_proposals: 1000}")
        return Knowledge.open(root)

    def _open_proposals(self, workspace):
        """The branches that `propose` makes, in one run of git."""
        stream, trunk, now = [], workspace.trunk.commit, int(workspace.now().timestamp())
        for number in range(OPEN):
            name, topic = f"p{number}", self._bench.prose.topics[number % 100]
            body = self._bench.prose.fact(self._size, self._size + number)
            message = f"Add {name}\n\n{TRAILER}: {name}\n".encode()
            data = file_of(Fact.of({"id": name, "topic": topic, "learned_at": "2026-06-10", "body": body}))
            stream += [
                f"commit refs/heads/proposal/{name}\ncommitter Bench <bench@example.com> {now} +0000\n".encode(),
                b"data %d\n%s" % (len(message), message),
                f"from {trunk}\nM 100644 inline {path_of(topic, name)}\n".encode(),
                b"data %d\n%s\n" % (len(data), data),
            ]
        # Loose, as so many runs of `propose` leave them.
        workspace.store.git("-c", "fastimport.unpackLimit=100000", "fast-import", "--quiet", stdin=b"".join(stream))

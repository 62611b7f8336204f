"""Several clones that mix our commands with ordinary git, and a model of what each must serve.

The model is a set of news for each clone: ("added", id) and ("invalidated", id). A successor's id names the fact that
it replaces. What the remote has is read from it with plain git.
"""

import random
import re
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from knowledge_lake import Invalid, Knowledge, KnowledgeError
from knowledge_lake.sync.fetching import fetch
from tests.support import commit, git, ids


def attempt(folder, *args):
    done = subprocess.run(["git", "-C", folder, *args], capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else None


def served_by(news):
    added = {name for kind, name in news if kind == "added"}
    replaced = {name.partition("-over-")[2] for name in added}
    return {name for name in added if name.partition("-")[0] not in replaced and ("invalidated", name) not in news}


class Clone:
    def __init__(self, top, folder):
        self.top, self.news = top, set()
        self.worktree = top.with_name(f"{top.name}-feature")
        git(top, "worktree", "add", "--quiet", "-b", "feature", self.worktree)
        self.views = [Knowledge.open(top / folder), Knowledge.open(self.worktree / folder)]
        self.edited_by_hand = False  # Since the last pull, which may then conflict as any two edits do.

    def own_work(self):
        files = {file: file.read_text() for file in self.top.glob("*.py")}
        status = git(self.top, "status", "--short", "--", "*.py")
        return files, status, [attempt(self.top, "rev-parse", ref) for ref in ("ORIG_HEAD", "stash", "feature")]


class Team:
    def __init__(self, where: Path, folder: str, seed: int):
        self.random, self.counts, self.steps = random.Random(seed), Counter(), []
        self.remote, first = where / "remote.git", where / "first"
        git(where, "init", "--quiet", "--initial-branch=main", first)
        Knowledge.init(first / folder)
        commit(first, {"app.py": "1\n"})
        git(where, "clone", "--quiet", "--bare", first, self.remote)
        for number in range(3):
            git(where, "clone", "--quiet", self.remote, f"clone-{number}")
        self.clones = [Clone(where / f"clone-{number}", folder) for number in range(3)]
        self.shared, self.pushed_code = set(), {"app.py"}
        self.proposed, self.approved, self.rejected = {}, set(), set()
        self.conflicts = set()

    def step(self):
        ours = [*[self.add, self.invalidate, self.sync] * 3, self.supersede, self.verify, self.fetch, self.sync]
        review = [self.propose, self.propose, self.approve, self.reject]
        plain = [self.code, self.code, self.git_fetch, self.pull, self.push, self.squash, self.stash, self.edit]
        action = self.random.choice([*ours, *review, *plain, self.add_during_merge])
        clone = self.random.choice(self.clones)
        self.steps.append(f"{clone.top.name} {action.__name__}")
        action(clone, self.random.choice(clone.views))
        self.counts["steps"] += 1
        for each in self.clones:
            self.check(each)

    def check(self, clone):
        served, expected = set(ids(self.random.choice(clone.views).facts.list())), served_by(clone.news)
        unapproved = {self.proposed[name] for name in self.rejected - self.approved}
        self.counts.update({"reads": 1, "retired facts served": len(served - expected - unapproved)})
        self.counts["rejected proposals served"] += len(served & unapproved)
        assert served == expected, (clone.top.name, self.steps[-15:])

    def finish(self):
        for clone in (*self.clones, *self.clones):
            self.push(clone, clone.views[0])
            self.sync(clone, clone.views[0])
            self.check(clone)
        self.counts["rejected proposals served"] += len(
            served_by(self.shared) & {*map(self.proposed.get, self.rejected)}
        )

    @contextmanager
    def as_guest(self, clone):
        """Around our commands, which leave the user's work alone and publish none of it."""
        before, seen = clone.own_work(), git(clone.top, "rev-parse", "origin/main")
        yield
        assert clone.own_work() == before, self.steps[-15:]
        if git(clone.top, "rev-parse", "origin/main") != seen:
            git(clone.top, "merge-base", "--is-ancestor", "origin/main", "main")

    def read_remote(self):
        files = git(self.remote, "ls-tree", "-r", "--name-only", "main").split()
        invalidated = (attempt(self.remote, "grep", "-l", "^invalidated_at: '", "main") or "").split()
        now = {("added", Path(file).stem) for file in files if "facts/ops/" in file}
        now |= {("invalidated", Path(file).stem) for file in invalidated}
        assert now >= self.shared, self.steps[-15:]
        assert {file for file in files if file.endswith(".py")} == self.pushed_code, self.steps[-15:]
        self.shared = now

    def fresh(self):
        """An id, and words that are like no other fact's."""
        words = ("".join(self.random.choices("bcdfgklmnprstvz", k=6)) for _ in range(3))
        return f"f{len(self.steps)}", "The {} of {} is {}.".format(*words)

    def pick(self, names):
        return self.random.choice(sorted(names)) if names else None

    def add(self, clone, store, old=None):
        name, text = self.fresh()
        name += f"-over-{old.partition('-')[0]}" if old else ""
        with self.as_guest(clone):
            store.facts.add(text, topic="ops", id=name, supersedes=[old] if old else [])
        clone.news.add(("added", name))

    def supersede(self, clone, store):
        self.add(clone, store, self.pick(served_by(clone.news)))

    def invalidate(self, clone, store):
        if name := self.pick(served_by(clone.news)):
            with self.as_guest(clone):
                store.facts.invalidate(name, reason="Wrong.")
            clone.news.add(("invalidated", name))

    def verify(self, clone, store):
        if name := self.pick(served_by(clone.news)):
            with self.as_guest(clone):
                store.facts.verify(name)

    def fetch(self, clone, store):
        with self.as_guest(clone):
            fetch(store.workspace)
        clone.news |= self.shared

    def sync(self, clone, store, keep=None):
        self.counts["syncs"] += 1
        clone.news |= self.shared
        try:
            with self.as_guest(clone):
                notes = store.sync(keep=keep).notes
        except Invalid:
            assert not keep, self.steps[-15:]
            self.counts["syncs stopped at two edits of one field"] += 1
            self.check(clone)
            return self.sync(clone, store, self.random.choice(["local", "remote"]))
        except KnowledgeError as error:
            contested = re.findall(r"To take it back: knowledge reject (\S+)", str(error))
            self.counts["syncs stopped at a decision that went both ways" if contested else "syncs refused"] += 1
            if not contested:
                raise
            for name in contested:
                store.proposals.reject(name, reason="No.")
                clone.news.add(("invalidated", self.proposed[name]))
            return self.sync(clone, store, keep)
        self.read_remote()
        if not any("with your code" in note for note in notes):
            assert clone.news == self.shared, self.steps[-15:]
            if not clone.edited_by_hand and self.random.random() < 0.3:
                assert self.pull(clone, store), self.steps[-15:]
        return None

    def propose(self, clone, store):
        name, text = self.fresh()
        self.fetch(clone, store)
        with self.as_guest(clone):
            self.proposed[store.proposals.propose(text, topic="ops", id=name).id] = name

    def approve(self, clone, store):
        """Of what this clone last saw as pending, which a teammate may have decided since."""
        name = self.pick({each.id for each in store.proposals.pending()})
        self.fetch(clone, store)
        if name and self.decide(clone, store.proposals.approve, name):
            assert name not in self.rejected, self.steps[-15:]
            self.approved.add(name)
            clone.news.add(("added", self.proposed[name]))

    def reject(self, clone, store):
        name = self.pick({each.id for each in store.proposals.pending()})
        self.fetch(clone, store)
        if name and self.decide(clone, store.proposals.reject, name, reason="No."):
            self.rejected.add(name)

    def decide(self, clone, verb, name, **more):
        try:
            with self.as_guest(clone):
                verb(name, **more)
        except KnowledgeError:
            assert name in self.approved | self.rejected, self.steps[-15:]
            return False
        self.read_remote()
        return True

    def code(self, clone, _):
        commit(clone.top, {f"code-{len(self.steps)}.py": "pass\n"})

    def edit(self, clone, store):
        if file := self.pick(list((clone.views[0].root / "facts/ops").glob("*.yaml"))):
            text = re.sub(r"(?m)^source: .*", f"source: note {len(self.steps)}", file.read_text())
            commit(file.parent, {file.name: text})
            clone.edited_by_hand = True

    def git_fetch(self, clone, _):
        git(clone.top, "fetch", "--quiet")
        clone.news |= self.shared

    def pull(self, clone, _):
        how = self.random.choice(["rebase", "merge"])
        clone.news |= self.shared
        self.counts["pulls"] += 1
        if attempt(clone.top, "pull", "--no-edit", "--rebase" if how == "rebase" else "--no-rebase") is None:
            self.note_conflicts(clone, "REBASE_HEAD" if how == "rebase" else "HEAD")
            git(clone.top, how, "--abort")
            self.counts["pulls that git could not merge"] += 1
            return False
        return True

    def note_conflicts(self, clone, own):
        """Each once, though nobody settles it. If the remote once had the clone's version, git was not told so."""
        for file in git(clone.top, "diff", "--name-only", "--diff-filter=U").split():
            if (clone, file) not in self.conflicts:
                self.conflicts.add((clone, file))
                blob = git(clone.top, "rev-parse", f"{own}:{file}")
                shared = blob in git(self.remote, "rev-list", "--objects", "main", "--", file)
                self.counts["conflicts with a version that was shared" if shared else "conflicts of two changes"] += 1

    def push(self, clone, store):
        if self.pull(clone, store):
            git(clone.top, "push", "--quiet")
            clone.edited_by_hand = False
            self.pushed_code |= {file.name for file in clone.top.glob("*.py")}
            self.read_remote()

    def squash(self, clone, _):
        base = git(clone.top, "merge-base", "main", "origin/main")
        if git(clone.top, "diff", "--name-only", base, "main"):
            git(clone.top, "reset", "--quiet", "--soft", base)
            git(clone.top, "commit", "--quiet", "-m", "Squashed")
            clone.edited_by_hand = True

    def stash(self, clone, store):
        (clone.top / "app.py").write_text("unfinished\n")
        self.add(clone, store)
        git(clone.top, "stash", "--quiet")
        self.sync(clone, store)
        git(clone.top, "stash", "pop", "--quiet")
        assert (clone.top / "app.py").read_text() == "unfinished\n"
        git(clone.top, "restore", "app.py")

    def add_during_merge(self, clone, store):
        commit(clone.worktree, {f"feature-{len(self.steps)}.py": "pass\n"})
        git(clone.top, "merge", "--quiet", "--no-ff", "--no-commit", "feature")
        self.add(clone, store)
        git(clone.top, "merge", "--abort")

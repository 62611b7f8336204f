"""The one door to git."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.checkouts import ref_in, shared_git_dir, top_of

if TYPE_CHECKING:
    from subprocess import Popen

# Set when we run inside a git hook; they would point git at someone else's repository or index.
_INHERITED = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}
NETWORK_SECONDS = 300
_ASKED_AT_ONCE = 64  # Few enough names to fit in a pipe, so that git never waits for us while we wait for it.
_CHUNK = 1 << 20  # A file that is over the limit is skipped in pieces of this size.
# Git itself waits for ever on a server that accepts the connection and then says nothing.
_PATIENCE = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "20"}
# Tags are the user's to publish, and FETCH_HEAD belongs to their own `git pull`, which may be running.
# Without an empty --refmap a fetch also moves origin/main, on which their `git push --force-with-lease` relies.
_NOTHING_ELSE = {
    "fetch": ("--no-recurse-submodules", "--no-tags", "--no-write-fetch-head", "--refmap="),
    "push": ("--no-recurse-submodules", "--no-follow-tags", "--quiet"),
    "ls-remote": (),
}
# What a fetch says, by git's version, when another one moved the same ref first.
_OVERTAKEN = ("cannot lock ref", "incorrect old value", "reference already exists")


class GitError(KnowledgeError):
    """Git refused; the message is its own."""


Touched = tuple[str, str, str]  # The path from the top, the blob (all zeros if it was removed), and the status.


def is_id(revision: str) -> bool:
    return len(revision) in (40, 64) and not revision.strip("0123456789abcdef")


def span(old: str | None, new: str) -> list[str]:
    """The commits that `new` has and `old` lacks, as `rev-list` takes them."""
    return [new, f"^{old}"] if old else [new]


class Git:
    """Runs git in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._env: dict[str, str] = {}
        self._urls: dict[tuple[str, bytes], str | None] = {}
        self._bases: dict[frozenset[str], str] = {}
        self._touched: tuple[object, dict[str, list[Touched]]] = None, {}

    def write_objects_elsewhere(self, objects: Path) -> None:
        """From now on, keep new objects in a folder that goes with this process."""
        from tempfile import TemporaryDirectory

        if not self._env:
            self._scratch = TemporaryDirectory()
            self._env = {"GIT_OBJECT_DIRECTORY": self._scratch.name, "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects)}

    def raw(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, lock: int | None = None
    ) -> bytes:
        """Git's output. Given `lock`, git holds that descriptor and runs to its end even if we are killed."""
        with self._started(args, env, lock) as process:
            output, said = process.communicate(stdin)
        if process.returncode:
            raise GitError(f"git: {said.decode(errors='replace').strip()}")
        return output

    def _started(self, args: Iterable[str], env: Mapping[str, str] | None, lock: int | None) -> "Popen[bytes]":
        from subprocess import PIPE, Popen  # Not at the top: a hook that finds its index current starts no process.

        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        try:
            return Popen(
                ["git", "-C", self.folder, *args],
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env={**environment, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", **self._env, **(env or {})},
                start_new_session=lock is not None,
                pass_fds=() if lock is None else (lock,),
            )
        except FileNotFoundError:
            raise KnowledgeError("git is not on PATH. Install git 2.31 or later.") from None

    def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """The output, or None where git answers no by failing."""
        try:
            return self(*args)
        except GitError:
            return None

    def network(self, verb: str, *args: str, config: Iterable[str] = (), retries: int = 3) -> str:
        """Fetch or push the refs that are named, giving up on a remote that hangs. Only a person is ever prompted."""
        import git

        top = top_of(self.folder.resolve()) or self.folder
        env = _PATIENCE | dict(os.environ) | {"GIT_DIR": f"{top}/.git", "LC_ALL": "C"}
        if not os.isatty(0):
            env["GIT_TERMINAL_PROMPT"] = "0"
        options = [word for setting in config for word in ("-c", setting)]
        command = ["git", *options, verb, *_NOTHING_ELSE[verb], *args]
        try:
            return str(git.Git(top).execute(command, env=env, kill_after_timeout=NETWORK_SECONDS))
        except git.GitCommandError as error:
            said = str(error.stderr).strip().removeprefix("stderr: '").removesuffix("'")
            if retries and verb == "fetch" and any(words in said for words in _OVERTAKEN):
                return self.network(verb, *args, config=config, retries=retries - 1)
            raise GitError(f"git {verb} failed: {said}") from None

    def commit_of(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def _git_dir(self) -> Path:
        return shared_git_dir(top_of(self.folder.resolve()) or self.folder)

    def url_of(self, remote: str) -> str | None:
        """Remembered until the repository's configuration changes."""
        try:
            known = (self._git_dir() / "config").read_bytes()
        except OSError:
            return self.maybe("remote", "get-url", remote)
        if (remote, known) not in self._urls:
            self._urls[remote, known] = self.maybe("remote", "get-url", remote)
        return self._urls[remote, known]

    def merge_base(self, one: str, other: str) -> str | None:
        """Remembered for two commit ids, of which it never changes."""
        pair = frozenset((one, other))
        base = one if one == other else self._bases.get(pair) or self.maybe("merge-base", one, other)
        if base and is_id(one) and is_id(other):
            self._bases[pair] = base
            self.note_ancestors(one, [base])
            self.note_ancestors(other, [base])
        return base

    def note_ancestors(self, commit: str, ancestors: Iterable[str]) -> None:
        self._bases.update({frozenset((commit, each)): each for each in ancestors if is_id(each)})

    def is_ancestor(self, older: str, newer: str) -> bool:
        if is_id(older):
            tip = self.tip(newer) if newer.startswith("refs/") else newer
            return tip is not None and self.merge_base(older, tip) == older
        return older == newer or self.maybe("merge-base", "--is-ancestor", older, newer) is not None

    def count(self, old: str | None, new: str | None) -> int:
        """How many commits `new` has that `old` lacks."""
        return int(self("rev-list", "--count", *span(old, new))) if new and new != old else 0

    def touched(self, old: str | None, new: str) -> list[Touched]:
        """What each commit that `new` has and `old` lacks did to files; of a merge, what neither parent did."""
        return [file for files in self.touched_by_commit(old, new).values() for file in files]

    def touched_by_commit(self, old: str | None, new: str, *options: str) -> dict[str, list[Touched]]:
        """The same for each commit. `options` choose among them, as for `rev-list`."""
        key, (asked, found) = (old, new, options), self._touched
        if asked != key or not all(map(is_id, filter(None, (old, new)))):
            commits = self.raw("rev-list", *options, *span(old, new))
            raw = ("-r", "-z", "-c", "--raw", "--root", "--no-renames", "--ignore-submodules=none")
            fields = iter(self("diff-tree", "--stdin", *raw, stdin=commits).split("\0")[:-1])
            found = {}
            for field in fields:
                if field.startswith(":"):
                    blob, status = field.split()[-2:]
                    found[next(reversed(found))].append((next(fields), blob, status))
                else:
                    found[field] = []
            self._touched = key, found  # One operation asks several times.
        return found

    def refs(self, *patterns: str) -> dict[str, str]:
        """The commit of each ref that is, or is under, one of `patterns`."""
        lines = self("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines()
        return dict(line.split(" ") for line in lines)

    def tips(self, *names: str) -> dict[str, str]:
        """The commit of each of these refs that exists. Git is asked only if their files do not plainly say."""
        with suppress(OSError, RecursionError):
            git_dir = self._git_dir()
            if (git_dir / "refs/heads").is_dir():  # With reftable it is a file.
                found = {name: tip for name in names if (tip := ref_in(git_dir, name)) is not None}
                if all(map(is_id, found.values())):
                    return found
        return {name: tip for name, tip in self.refs(*names).items() if name in names}

    def tip(self, name: str) -> str | None:
        return self.tips(name).get(name)

    def set_refs(self, refs: Mapping[str, str | None]) -> None:
        """Point each ref at its commit, or delete it for None, all at once."""
        if moves := "".join(f"update {ref} {new}\n" if new else f"delete {ref}\n" for ref, new in refs.items()):
            self("update-ref", "--stdin", stdin=os.fsencode(moves))

    def blobs(self, names: Iterable[str], *, limit: int) -> Iterator[bytes | int | None]:
        """For each id or `REV:PATH`: the content, the size if it is over `limit`, or None if there is no such file."""
        wanted = [os.fsencode(f"{name}\n") for name in names]
        if not wanted:
            return
        with self._started(("cat-file", "--batch"), None, None) as process:
            ask, answers, errors = cast("tuple[IO[bytes], ...]", (process.stdin, process.stdout, process.stderr))
            for start in range(0, len(wanted), _ASKED_AT_ONCE):
                batch = wanted[start : start + _ASKED_AT_ONCE]
                with suppress(BrokenPipeError):  # The answer is then empty.
                    os.write(ask.fileno(), b"".join(batch))
                for _ in batch:
                    yield _answer(answers, errors, limit)


def _answer(answers: IO[bytes], errors: IO[bytes], limit: int) -> bytes | int | None:
    head = answers.readline().split()
    if head and not head[-1].isdigit():
        return None
    size = int(head[-1]) if head else 0
    for _ in range(size // _CHUNK if size > limit else 0):
        answers.read(_CHUNK)
    data = answers.read(size % _CHUNK if size > limit else size)
    if answers.read(1) != b"\n":
        raise GitError(f"git: {errors.read().decode(errors='replace').strip()}")
    return None if head[1] != b"blob" else size if size > limit else data

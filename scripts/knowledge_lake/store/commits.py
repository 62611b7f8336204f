"""Making a commit, and moving a branch to it without disturbing anyone's work."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.checkouts import being_rebased, own_git_dir
from knowledge_lake.store.git import Git, GitError
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.repository import Store, TreeFile

Files = Mapping[str, bytes | TreeFile | None]

_NOBODY = "Knowledge Lake <knowledge-lake@localhost>"
_SCRATCH = b"refs/knowledge/scratch"
# Git's default leaves loose objects and refs in the disk's cache, where a power cut loses them.
FLUSH = ("-c", "core.fsync=added,reference")
# Our fast-forward runs none of the user's hooks, and starts nothing that would outlive it holding our lock.
_QUIET = ("core.hooksPath=/dev/null", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false")
_FAST_FORWARD = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-verify-signatures", "--no-overwrite-ignore")
# What git says when it has already found the files free of the user's edits, and has begun to write them.
_PART_WAY = "(?i)unable to (write (file|new)|create file|unlink)|cannot create dir|write error|for ref 'HEAD'"
_LOCKED = r"create '(.*\.lock)': File exists|cannot lock references"
_IN_PROGRESS = {
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "BISECT_START": "a bisection",
}


class Busy(KnowledgeError):
    """The user is in the middle of something on the branch."""


def build(
    store: Store, files: Files, message: str, parents: Sequence[str], when: datetime, *, throwaway: bool = False
) -> str:
    """A commit, on no branch, of the first parent's tree with `files` written, or removed where they are None."""
    stamp = f"{int(when.timestamp())} +0000"
    known = dict(line.partition("=")[::2] for line in (store.git.maybe("var", "-l") or "").splitlines())
    people = {role: _identity(store.git, role, known) for role in ("author", "committer")}
    stream = [b"commit %s\nmark :1\n" % _SCRATCH]
    stream += [os.fsencode(f"{role} {person} {stamp}\n") for role, person in people.items()]
    stream += [_data(f"{message.strip()}\n".encode())]
    stream += [f"{'merge' if at else 'from'} {parent}\n".encode() for at, parent in enumerate(parents)]
    for path, content in files.items():
        name = _quoted(os.path.normpath(store.prefix + path))
        if isinstance(content, bytes):
            stream += [b"M 100644 inline %s\n" % name, _data(content)]
        elif content and content.blob:
            stream.append(b"M %s %s %s\n" % (content.mode.encode(), content.blob.encode(), name))
        else:
            stream.append(b"D %s\n" % name)
    # A branch that is reset to nothing is never written, so the scratch ref does not come to exist.
    stream.append(b"\nget-mark :1\nreset %s\ndone\n" % _SCRATCH)
    # glibc would hand zlib's buffers back to the kernel after every blob, which is most of a large commit's time.
    roomy = {"MALLOC_TOP_PAD_": str(1 << 20)}
    commit = store.git(*FLUSH, "fast-import", "--quiet", "--done", stdin=b"".join(stream), env=roomy)
    store.git.note_ancestors(commit, parents)
    may_sign = "commit.gpgsign" in known and not throwaway  # Which is not worth a touch of the user's key.
    if not may_sign or store.git.maybe("config", "--type=bool", "commit.gpgsign") != "true":
        return commit
    # fast-import cannot sign.
    sign = ["commit-tree", "-S", *(word for parent in parents for word in ("-p", parent)), f"{commit}^{{tree}}"]
    dates = {"GIT_AUTHOR_DATE": f"@{stamp}", "GIT_COMMITTER_DATE": f"@{stamp}"}
    return store.git(*FLUSH, *sign, stdin=f"{message}\n".encode(), env=dates)


def _identity(git: Git, role: str, known: Mapping[str, str]) -> str:
    name = f"GIT_{role.upper()}_IDENT"
    # The list has a guess even where git would refuse to commit.
    found = known.get(name) if known.get("user.name") and known.get("user.email") else git.maybe("var", name)
    return found.rsplit(" ", 2)[0] if found else _NOBODY


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


def advance(store: Store, branch: str, old: str | None, new: str, *, rewrite: bool = False) -> bool:
    """Move a branch from `old` to `new`, with its checkout if it has one. False if someone else moved it first."""
    ref = f"refs/heads/{branch}"
    with store.lock() as lock:
        for tries_left in range(20, -1, -1):
            checkout = _checkout_of(store, ref)
            _refuse_if_busy(store, branch, checkout)
            if store.git.tip(ref) != old:
                return False
            try:
                if checkout:
                    _move_checkout(Git(checkout), branch, new, lock, rewrite=rewrite)
                    return store.git.is_ancestor(new, ref)
                store.git.raw(*FLUSH, "update-ref", "-m", "knowledge", ref, new, old or "", lock=lock)
                return True
            except GitError as error:
                if store.git.tip(ref) != old:
                    return False
                if tries_left and re.search(_LOCKED, str(error)):
                    time.sleep(0.1)  # An editor's `git status` holds the index for a moment.
                    continue
                if checkout and re.search(_PART_WAY, str(error)):
                    with suppress(GitError, OSError):
                        _take_back(Git(checkout), old, new)
                refusal = Busy if "unmerged files" in str(error) else KnowledgeError
                why = _explained(store, error)
                raise refusal(f"Nothing was written, because {branch} could not be moved. {why}") from None
    return False


def _move_checkout(git: Git, branch: str, new: str, lock: int, *, rewrite: bool) -> None:
    """Moving a checked-out ref alone would let the user's next `git commit -a` undo the change."""
    options = [word for option in (*_QUIET, f"branch.{branch}.mergeOptions=") for word in ("-c", option)]
    move = ("reset", "--quiet", "--keep") if rewrite else _FAST_FORWARD
    undo = git.maybe("rev-parse", "--quiet", "--verify", "ORIG_HEAD")  # The user's way back from their last reset.
    try:
        git.raw(*FLUSH, *options, *move, new, lock=lock)
    finally:
        git.maybe(*options, "update-ref", *(("ORIG_HEAD", undo) if undo else ("-d", "ORIG_HEAD")))


def _explained(store: Store, error: GitError) -> str:
    if locked := re.search(_LOCKED, str(error)):
        file = locked[1] or store.git_dir / "reftable/tables.list.lock"
        return f"Git holds {file}. If no git command is running, remove the file."
    return str(error)


def _take_back(git: Git, old: str | None, new: str) -> None:
    """Undo a fast-forward that stopped half way, whose files would block the next write or enter the user's commit."""
    old = old or git("hash-object", "-t", "tree", "--stdin")
    git.maybe("read-tree", "-m", "-u", new, old)  # All that it takes if only the ref did not move.
    fields = git("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
    heads = [head.split() for head in fields[:-1:2]]  # Old mode, new mode, old blob, new blob, status.
    contents = git.blobs((head[3] for head in heads), limit=FILE_LIMIT)
    restored = []
    for (*_, status), path, data in zip(heads, fields[1::2], contents, strict=True):
        file = git.folder / path
        if not os.path.lexists(file) or (isinstance(data, bytes) and data.startswith(file.read_bytes())):
            file.unlink(missing_ok=True)
            if status != "A":
                restored.append(os.fsencode(path))
    git("checkout-index", "-z", "--stdin", stdin=b"\0".join(restored))


def _checkout_of(store: Store, ref: str) -> Path | None:
    for block in store.git("worktree", "list", "--porcelain").split("\n\n"):
        lines = block.splitlines()
        if f"branch {ref}" in lines and os.path.isdir(folder := lines[0].removeprefix("worktree ")):
            return Path(folder)
    return None


def _refuse_if_busy(store: Store, branch: str, checkout: Path | None) -> None:
    # The branch looks free while it is rebased, but `git rebase --abort` would drop our commit.
    if f"refs/heads/{branch}" in being_rebased(store.git_dir):
        mend = "Run `git rebase --continue` or `git rebase --abort`, then try again."
        raise Busy(f"Nothing was written, because {branch} is being rebased. {mend}")
    for marker, what in _IN_PROGRESS.items():
        if checkout and (own_git_dir(checkout) / marker).exists():
            raise Busy(f"Nothing was written, because {what} is in progress on {branch}. Finish or abort it first.")

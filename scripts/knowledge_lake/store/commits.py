"""Making a commit, and moving a branch to it without disturbing anyone's work."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import Git, GitError
from knowledge_lake.store.layout import FILE_LIMIT
from knowledge_lake.store.repository import Entry, Store

Files = Mapping[str, bytes | Entry | None]

_NOBODY = "Knowledge Lake <knowledge-lake@localhost>"
_SCRATCH = b"refs/knowledge/scratch"
# Git's default leaves loose objects and refs in the disk's cache, where a power cut loses them.
_FLUSH = ("-c", "core.fsync=added,reference")
# Our fast-forward runs none of the user's hooks, and starts nothing that would outlive it holding our lock.
_QUIET = ("core.hooksPath=/dev/null", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false")
_FAST_FORWARD = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-verify-signatures", "--no-overwrite-ignore")
# What git says when it has already found the files free of the user's edits, and has begun to write them.
_PART_WAY = "(?i)unable to (write (file|new)|create file|unlink)|cannot create dir|write error|for ref 'HEAD'"
_LOCKED = r"create '(.*\.lock)': File exists|cannot lock references"


def build(
    store: Store, files: Files, message: str, parents: Sequence[str], when: datetime, *, throwaway: bool = False
) -> str:
    """A commit, on no branch, of the first parent's tree with `files` written, or removed where they are None."""
    stamp = f"{int(when.timestamp())} +0000"
    people = {role: _identity(store.git, role) for role in ("author", "committer")}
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
    commit = store.git(*_FLUSH, "fast-import", "--quiet", "--done", stdin=b"".join(stream), env=roomy)
    if throwaway or store.git.maybe("config", "--type=bool", "commit.gpgsign") != "true":
        return commit
    # fast-import cannot sign. A throwaway commit is not worth a touch of the user's key.
    sign = ["commit-tree", "-S", *(word for parent in parents for word in ("-p", parent)), f"{commit}^{{tree}}"]
    dates = {"GIT_AUTHOR_DATE": f"@{stamp}", "GIT_COMMITTER_DATE": f"@{stamp}"}
    return store.git(*_FLUSH, *sign, stdin=f"{message}\n".encode(), env=dates)


def _identity(git: Git, role: str) -> str:
    found = git.maybe("var", f"GIT_{role.upper()}_IDENT")
    return found.rsplit(" ", 2)[0] if found else _NOBODY


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


def advance(store: Store, branch: str, old: str | None, new: str, *, rewrite: bool = False) -> bool:
    """Move a branch from `old` to `new`, with its checkout if it has one. False if someone else moved it first."""
    ref = f"refs/heads/{branch}"
    with store.lock():
        _refuse_during_rebase(store, ref)
        for tries_left in range(20, -1, -1):
            checkout = _checkout_of(store, ref)
            if store.git.refs(ref).get(ref) != old:
                return False
            try:
                return _move(store, branch, checkout, old, new, rewrite=rewrite)
            except GitError as error:
                if store.git.refs(ref).get(ref) != old:
                    return False
                if tries_left and re.search(_LOCKED, str(error)):
                    time.sleep(0.1)  # An editor's `git status` holds the index for a moment.
                    continue
                if checkout and re.search(_PART_WAY, str(error)):
                    with suppress(GitError, OSError):
                        _take_back(Git(Path(checkout)), old, new)
                why = _explained(store, error)
                raise KnowledgeError(f"Nothing was written, because {branch} could not be moved. {why}") from None
    return False


def _move(store: Store, branch: str, checkout: str | None, old: str | None, new: str, *, rewrite: bool) -> bool:
    ref = f"refs/heads/{branch}"
    with store.lock() as lock:
        if checkout is None:
            store.git.raw(*_FLUSH, "update-ref", "-m", "knowledge", ref, new, old or "", lock=lock)
            return True
        # Moving a checked-out ref alone would let the user's next `git commit -a` undo the change.
        options = [word for option in (*_QUIET, f"branch.{branch}.mergeOptions=") for word in ("-c", option)]
        move = ("reset", "--quiet", "--keep") if rewrite else _FAST_FORWARD
        store.git.raw("-C", checkout, *_FLUSH, *options, *move, new, lock=lock)
    return store.git.is_ancestor(new, ref)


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


def _checkout_of(store: Store, ref: str) -> str | None:
    for block in store.git("worktree", "list", "--porcelain").split("\n\n"):
        lines = block.splitlines()
        if f"branch {ref}" in lines and os.path.isdir(folder := lines[0].removeprefix("worktree ")):
            return folder
    return None


def _refuse_during_rebase(store: Store, ref: str) -> None:
    # The branch looks free while it is rebased, but `git rebase --abort` would drop our commit.
    for pattern in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
        if any(file.read_bytes().strip() == os.fsencode(ref) for file in store.git_dir.glob(pattern)):
            raise KnowledgeError(
                f"Nothing was written, because {ref.removeprefix('refs/heads/')} is being rebased. "
                "Run `git rebase --continue` or `git rebase --abort`, then try again."
            )

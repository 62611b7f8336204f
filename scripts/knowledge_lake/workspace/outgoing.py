"""What `sync` will not push: the host's own files, secrets, and files that would stop every clone."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

from knowledge_lake.errors import Invalid, KnowledgeError, Problem
from knowledge_lake.store.git import Touched, span
from knowledge_lake.store.layout import FILE_LIMIT, KNOWLEDGE, is_store_file, kind_of
from knowledge_lake.store.repository import Store
from knowledge_lake.store.trunk import Trunk
from knowledge_lake.text import counted, decode_loosely
from knowledge_lake.workspace.validation import check_file, secret_problems


class NotPushed(KnowledgeError):
    """Our commits could not be sent."""


def new_commits(store: Store, old: str | None, new: str) -> dict[str, list[Touched]]:
    """What each commit that `new` has and `old` lacks did to files."""
    found = store.git.touched_by_commit(old, new)
    code = [commit for commit, files in found.items() if _outside(store, files)]
    # `rev-list` trusts dates, so after commits from a slow clock it may list code that `old` has.
    shared = (store.git.maybe("merge-base", "--all", old, *code) or "").split() if old and code else []
    if found.keys() & shared:
        return store.git.touched_by_commit(old, new, *(f"^{commit}" for commit in shared))
    return found


def files_outside(store: Store, old: str | None, new: str) -> list[str]:
    """The files outside the store that any commit between the two touches."""
    return sorted(_outside(store, chain(*new_commits(store, old, new).values())))


def _outside(store: Store, files: Iterable[Touched]) -> set[str]:
    return {path for path, _, status in files if not is_store_file(path, store.prefix, status == "A")}


def differs_outside(store: Store, old: str, new: str) -> list[str]:
    """The files outside the store that differ between the two commits."""
    top = ("-C", str(store.top), "diff-tree", "-r", "-z", "--no-renames", "--name-status", old, new)
    fields = store.git(*top).split("\0")
    files = zip(fields[::2], fields[1::2], strict=False)
    return [path for status, path in files if not is_store_file(path, store.prefix, status == "A")]


def refuse_outside_changes(store: Store, trunk: Trunk, old: str | None, new: str) -> None:
    # A merge that kept only its own side touches nothing, and yet undoes the other's code.
    if outside := files_outside(store, old, new) or (old and differs_outside(store, old, new)):
        raise NotPushed(
            f"{trunk.branch} has unpushed commits that touch {counted(len(outside), 'file')} outside the store, "
            f"such as {outside[0]}. Those are yours to publish: merge any news with `git pull`, then run "
            f"`git push -u {trunk.remote} {trunk.name}`."
        )


def refuse_harmful_files(store: Store, old: str | None, new: str, left_out: Sequence[Problem]) -> list[Problem]:
    """Of what was committed by hand. A bad fact is only left out, so its problems are returned, to be named."""
    refuse_secrets(store, old, new)
    changed = [entry for entry in store.changes(old, new, KNOWLEDGE) if entry.blob]
    vital = [entry for entry in changed if kind_of(entry.path) in ("settings", "preference")]
    for path, data in store.contents(vital):
        earlier = partial(store.text_at, old, path)
        if isinstance(data, bytes) and (problems := list(check_file(path, data, earlier=earlier))):
            raise NotPushed(f"Nothing was pushed. Mend this, and commit it:\n{Invalid(problems)}")
    paths = {entry.path for entry in changed}
    return [problem for problem in left_out if problem.path in paths]


def refuse_secrets(store: Store, old: str | None, new: str) -> None:
    """In all that a push would carry: messages too, and files that a later commit changed or removed."""
    paths = {blob: path.removeprefix(store.prefix) for path, blob, _ in store.git.touched(old, new)}
    files = zip(paths.values(), store.git.blobs(paths, limit=FILE_LIMIT), strict=True)
    logged = store.git.raw("rev-list", "--format=%B%x00", *span(old, new)).split(b"\0\n")[:-1]
    messages = ((f"the message of {entry[:17].decode()}", entry.partition(b"\n")[2]) for entry in logged)
    for place, data in chain(files, messages):
        text = decode_loosely(data) if isinstance(data, bytes) else ""
        if found := secret_problems(place, text, partial(store.text_at, old, place)):
            mend = "Drop or edit the commit that has this with `git rebase -i`; reverting it is not enough"
            raise NotPushed(f"Nothing was pushed. {mend}:\n{Invalid(found)}")

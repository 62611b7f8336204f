"""Commands about the store as a whole."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake import config
from knowledge_lake.cli.agents import status_rows
from knowledge_lake.cli.plumbing import command, knowledge, name_bad_files, option, show, table, warn
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.status import Status


@command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--trunk", metavar="BRANCH", help="The branch that counts as reviewed, if not the repository's default.")
@click.option("--default", is_flag=True, help="Use this store wherever there is no nearer one.")
@click.option(
    "--workflow",
    "workflows",
    multiple=True,
    type=click.Choice(["review", "nightly", "site"]),
    help="Also commit this CI workflow, to a new store or an old one; may be repeated.",
)
@click.option(
    "--forge", type=click.Choice(["github", "gitlab"]), help="Whose CI to write for, if the remote does not say."
)
def init(folder: Path | None, default: bool, **choices: Any) -> None:
    """Make a store and commit it, or trust one that you cloned.

    At the top of a project that has other files, the store is made in knowledge/. An empty folder becomes the store
    itself. No file is overwritten. With --personal it is always a repository of its own, which you read over every
    other store.

    \b
    Examples:
      knowledge init
      knowledge init team-memory
      knowledge init ~/memory --personal
    """
    from knowledge_lake.workspace.init import PIPELINE, init

    personal = bool(option("personal"))
    if personal and not folder:
        raise click.UsageError("Name the folder of your personal store, such as ~/memory.")
    started = init(folder or Path(option("store") or "."), apart=personal, **choices)
    config.register(started.store, default=default, personal=personal)
    lines = [f"Made a store in {started.store}." if started.branch else f"Trusted the store in {started.store}."]
    lines += [f"Kept your own {path}." if started.branch else f"{path} is already there." for path in started.kept]
    lines += [f"Committed {path}." for path in started.added]
    own = (started.store / path for path in started.kept if path.endswith(PIPELINE))
    if any(b".gitlab/knowledge-" not in file.read_bytes() for file in own):
        lines.append(
            f"To run the store's jobs, add this under `include:` in {PIPELINE}:\n  - local: .gitlab/knowledge-*.yml"
        )
    if started.branch != started.trunk:
        lines.append(
            f"It is committed on {started.branch}, and will be served once that is merged into {started.trunk}."
        )
    elif started.branch and started.store.parent == Path.cwd() and not folder:
        lines.append("Next, to bring in this project's instruction files: knowledge import .")
    elif started.branch:
        there = "" if started.store == Path.cwd() else f"cd {shlex.quote(str(folder or started.store))} && "
        lines.append(f'Next: {there}knowledge add "TEXT" --topic TOPIC')
    show(started, lines)


@command()
def validate() -> None:
    """Check the work tree, and list every problem with its mend."""
    problems = knowledge().validate()
    verdict = f"{counted(len(problems), 'problem')}." if problems else "No problems."
    show(problems, [*(one_line(str(problem)) for problem in problems), verdict])
    click.get_current_context().exit(bool(problems))


@command()
def status() -> None:
    """Show what is served, and what needs attention."""
    found = knowledge().status()
    show(found, table(_status_rows(found)))


def _status_rows(found: "Status") -> Iterator[tuple[str, object]]:
    yield "Store", found.store
    yield "Serving", f"{found.trunk} at {found.commit[:10]}{' (protected)' if found.protected else ''}"
    yield "Facts", f"{found.facts:,} in {counted(found.topics, 'topic')}"
    if found.ranking == "lexical":
        yield "Ranking", "lexical, as there is no model; `knowledge index` downloads it unless KNOWLEDGE_MODEL=none"
    elif found.without_meaning:
        yield "Ranking", f"by meaning, but lexical for {counted(found.without_meaning, 'fact')} until `knowledge index`"
    else:
        yield "Ranking", "by words and meaning"
    if found.stale:
        yield "Stale", f"{counted(found.stale, 'fact')}; see `knowledge stale`"
    if found.pending:
        yield "In review", f"{counted(found.pending, 'proposal')}; see `knowledge pending`"
    if found.unpushed:
        served = ", not served while the remote lacks them" if found.protected else ""
        yield "Unpushed", f"{counted(found.unpushed, 'commit')}{served}; run `knowledge sync`, or `git push` for code"
    if found.unmerged:
        yield "Behind", f"{counted(found.unmerged, 'commit')} of the remote's, served but not pulled yet"
    yield from (("Layer", layer) for layer in found.layers)
    yield from (("Layer", f"{layer} is not there, so it is not read") for layer in found.absent_layers)
    yield from status_rows(found.agents)
    yield from (("Not served", f"{path} has changes that are not on {found.trunk}") for path in found.unserved)
    yield from (("Left out", problem) for problem in found.problems)


@command()
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
def index(rebuild: bool) -> None:
    """Bring the index up to date, downloading the model once."""
    from knowledge_lake.search import model

    if failure := knowledge().index(rebuild=rebuild):
        warn(failure)
    facts = sum(topic.facts for topic in knowledge().workspace.read(lambda catalog: catalog.topics()))
    how = "by words and meaning" if model.installed() else "by words only, as there is no model"
    # It runs in the background after every write, and `status` reads the whole work tree.
    show(option("json") and knowledge().status(), f"Indexed {counted(facts, 'fact')} {how}.")
    name_bad_files()


@command()
@click.option("--accept-rewrite", is_flag=True, help="Follow a force-pushed main branch, keeping unpushed work.")
@click.option("--keep", type=click.Choice(["local", "remote"]), help="Whose version wins where both changed a field.")
def sync(**choices: Any) -> None:
    """Fetch from the remote, merge, and push the store's commits.

    It exits with 1 if a proposal could not be pushed, or its pull request could not be opened.
    """
    done = knowledge().sync(**choices)
    show(done, [f"Pulled {counted(done.pulled, 'commit')} and pushed {done.pushed}.", *done.notes])
    if stuck := knowledge().proposals.undelivered():
        warn(f"Error: No reviewer can see {counted(len(stuck), 'proposal')} yet, such as {min(stuck)}.")
        click.get_current_context().exit(1)


@command()
def fetch() -> None:
    """Fetch the main branch, changing no branch and no file.

    Hooks and the MCP server run this in the background. `knowledge sync` also merges and pushes.
    """
    from knowledge_lake.sync import fetching

    moved = fetching.fetch(knowledge().workspace)
    show({"moved": moved}, "Fetched new commits." if moved else "There is nothing new.")

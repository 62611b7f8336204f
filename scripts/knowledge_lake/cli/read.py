"""Commands that read facts."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.completion import id_argument, topic_names
from knowledge_lake.cli.plumbing import (
    Function,
    Text,
    command,
    knowledge,
    name_bad_files,
    options,
    show,
    table,
    text_argument,
    warn,
)
from knowledge_lake.text import one_line

if TYPE_CHECKING:
    from knowledge_lake.facts.model import Fact
    from knowledge_lake.facts.relevance.explaining import Explained

scope_filters = options(
    click.option("--scope", help="Only facts with this scope."),
    click.option("--repo", help="Only facts about this repository."),
)
filters = options(click.option("--topic", shell_complete=topic_names, help="Only facts on this topic."), scope_filters)
path_option = click.option("--path", type=click.Path(), help="Only facts that apply to this file, or in this folder.")


def limit(default: int, most: int = 10000) -> Callable[[Function], Function]:
    return click.option(
        "--limit", "-n", type=click.IntRange(1, most), default=default, show_default=True, help="At most this many."
    )


def show_facts(facts: Sequence["Fact"], empty: str = "", *, by_topic: bool = False) -> None:
    show(facts, _lines(facts, by_topic), empty=empty)
    name_bad_files()


def _lines(facts: Sequence["Fact"], by_topic: bool) -> Iterator[str]:
    topic = None
    for fact in facts:
        if by_topic and fact.topic != topic:
            yield ("\n" if topic else "") + click.style(fact.topic, bold=True)
            topic = fact.topic
        name, _, rest = fact.line().partition(" ")
        yield f"{fact.relation + ': ' if fact.relation else ''}{click.style(name, fg='cyan')} {rest}"


def _note(kind: str, facts: Sequence["Fact"] = (), topic: str | None = None) -> Sequence["Fact"]:
    """Count a read towards `knowledge usage`."""
    from knowledge_lake.workspace import conversations

    conversations.here(knowledge().workspace).read(kind, (fact.id for fact in facts), topic=topic)
    return facts


@command()
@id_argument
def get(fact_id: str) -> None:
    """Print one fact: its fields between --- lines, then its text.

    A fact that is no longer served is printed too, with its status.

    \b
    Example:
      knowledge get billing-retries-use-idempotency-keys
    """
    from knowledge_lake.facts.exports import as_markdown

    fact = knowledge().facts.get(fact_id)
    _note("get", [fact], fact.topic)
    notes: dict[str, object] = {}
    if fact.status != "active":
        notes["status"] = fact.status
    elif fact.marks:
        notes["marks"] = list(fact.marks)
    show(fact, as_markdown(fact, **notes))


@command("list")
@filters
@path_option
@click.option("--all", "every", is_flag=True, help="Also those that are invalidated, superseded, expired or upcoming.")
def list_(**wanted: Any) -> None:
    """List facts, all of them however many.

    \b
    Example:
      knowledge list --topic billing
    """
    _note("list", topic=wanted["topic"])
    empty = "No facts match. `knowledge topics` lists what there is."
    show_facts(knowledge().facts.list(**wanted), empty, by_topic=not wanted["topic"])


@command()
@scope_filters
def topics(**wanted: Any) -> None:
    """List topics with their number of facts."""
    found = knowledge().facts.topics(**wanted)
    _note("topics")
    show(found, table(found), empty='No facts yet. Add one: knowledge add "TEXT" --topic TOPIC')
    name_bad_files()


@command()
@text_argument
@limit(10)
@filters
@path_option
def search(text: str, **wanted: Any) -> None:
    """Find facts by their words and meaning.

    \b
    Example:
      knowledge search "who owns billing?"
    """
    show_facts(_note("search", knowledge().facts.search(text, **wanted)), "Nothing matches.")


@command()
@click.argument("text", type=Text(), required=False)
@limit(5)
@filters
@click.option("--path", type=click.Path(), help="For work on this file or folder: also what reading it brings.")
@click.option("--explain", is_flag=True, help="Say why each near fact came or did not.")
def recall(text: str | None, explain: bool, **wanted: Any) -> None:
    """Print the few facts that bear on a prompt or a file, or nothing.

    \b
    Example:
      knowledge recall "add a retry to the charge call"
      knowledge recall --path src/billing/charge.py --explain
    """
    if text is None and not wanted["path"]:
        raise click.UsageError("Give a prompt, or --path FILE.")
    if explain:
        near = knowledge().facts.explain(text or "", **wanted)
        show(near, _reasons(near), empty="No fact shares a word with the prompt, or is about the path.")
        name_bad_files()
    else:
        show_facts(_note("recall", knowledge().facts.recall(text or "", **wanted)))


def _reasons(near: Sequence["Explained"]) -> Iterator[str]:
    for given, title in ((True, "Given"), (False, "Not given")):
        if group := [each for each in near if each.given == given]:
            yield click.style(title, bold=True)
        for each in group:
            yield f"  {one_line(each.fact.line(), 200)}\n    {one_line(each.why)}"


@command()
@text_argument
@limit(5)
@click.option("--judge", is_flag=True, help="Also ask an inference model; needs the judge extra.")
@click.option("--path", "paths", metavar="PATTERN", multiple=True, help="Where the text applies; repeatable.")
def similar(text: str, **wanted: Any) -> None:
    """Show the facts that a text duplicates, contradicts or is near.

    \b
    Example:
      knowledge similar "Logs are kept 90 days."
    """
    from knowledge_lake.facts.similarity.relations import is_certain

    def hedged(fact: "Fact") -> "Fact":
        unsure = fact.relation == "conflict" and not is_certain(text, fact.body)
        return fact._replace(relation="may conflict") if unsure else fact

    facts = knowledge().facts.similar(text, **wanted)
    show(facts, _lines([*map(hedged, facts)], by_topic=False), empty="Nothing is like it.")
    name_bad_files()


@command()
@id_argument
def history(fact_id: str) -> None:
    """List the commits that changed a fact, and who approved them."""
    revisions = knowledge().facts.history(fact_id)
    if knowledge().workspace.store.is_shallow():
        warn("This clone is shallow, so its oldest commit stands for all before it. Run: git fetch --unshallow")
    rows = ((each.commit[:10], each.at.date(), each.author, each.subject, each.approval or "") for each in revisions)
    show(revisions, table(rows))


@command()
@click.option("--days", type=click.IntRange(0), help="Instead, all that nobody has verified for this long.")
@filters
def stale(**wanted: Any) -> None:
    """List facts that have drifted or gone stale, the most used first."""
    show_facts(knowledge().upkeep.stale(**wanted), "Nothing is stale.")

"""The command that adds a fact, and what `propose` and `edit` share with it."""

import os
from typing import Any

import click

from knowledge_lake.cli.completion import fact_ids, topic_names
from knowledge_lake.cli.plumbing import command, knowledge, options, show, text_argument
from knowledge_lake.store.checkouts import from_top


def _checks(ctx: click.Context, option: click.Parameter, typed: tuple[str, ...]) -> list[object]:
    from knowledge_lake.errors import Invalid
    from knowledge_lake.store.yaml_reader import parse

    try:
        return [parse(text.encode(errors="replace"), "").data for text in typed]
    except Invalid as error:
        raise click.BadParameter(str(error)) from None


def _patterns(ctx: click.Context, option: click.Parameter, typed: tuple[str, ...]) -> list[str]:
    """What the shell completes, ./api or /home/me/project/api, is a place on disk. All else starts at the top."""

    def pattern(text: str) -> str:
        absolute = text.startswith("/") and text.count("/") > 2 and os.path.isdir("/".join(text.split("/")[:3]))
        if not absolute and not text.startswith(("./", "../")) and text not in (".", ".."):
            return text
        if (path := from_top(text)) != "/" and path.startswith("/"):
            raise click.BadParameter(f"{text} is in no repository. Write it from the top of one, as in web/src/**.")
        return f"{path}**".lstrip("/") if path.endswith("/") else f"./{path}"

    return [pattern(text) for text in typed]


def _not_secret(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    from knowledge_lake.review.agent_shell import agent_variable

    if texts and agent_variable():
        raise click.BadParameter("only a person can say so, and this is an agent's shell. Ask the user to run it.")
    return [*texts]


path_option = click.option(
    "--path",
    "paths",
    metavar="PATTERN",
    multiple=True,
    callback=_patterns,
    help="Where it applies, as in .gitignore; may be repeated.",
)
not_secret_option = click.option(
    "--not-secret",
    metavar="TEXT",
    multiple=True,
    callback=_not_secret,
    help="A part of it that only looks like a credential. Review shows this.",
)
fact_options = options(
    text_argument,
    click.option("--topic", required=True, shell_complete=topic_names, help="The folder that it belongs in."),
    click.option("--id", help="Its id, instead of one made from the text."),
    click.option(
        "--confidence", type=click.Choice(["low", "medium", "high"], case_sensitive=False), help="Medium if left out."
    ),
    click.option("--source", help="Where it came from."),
    click.option("--evidence", multiple=True, help="A quote, link or file that supports it; may be repeated."),
    click.option("--provenance", help="How it was learned, such as observed or inferred."),
    click.option("--scope", help="The organisation, team or audience that it is for."),
    click.option("--repo", help="The repository that it is about."),
    path_option,
    click.option("--pin", "pinned", is_flag=True, help="Give it to every conversation from its start."),
    not_secret_option,
    click.option("--holder", help="Who holds this view, where others may disagree."),
    click.option("--learned-at", metavar="DATE", help="Today if left out."),
    click.option("--valid-from", metavar="DATE", help="The first day to serve it."),
    click.option("--valid-until", metavar="DATE", help="The last day to serve it."),
    click.option("--supersedes", metavar="ID", multiple=True, shell_complete=fact_ids, help="A fact that it replaces."),
    click.option(
        "--disputes", metavar="ID", multiple=True, shell_complete=fact_ids, help="A fact that it contradicts."
    ),
    click.option(
        "--check",
        "checks",
        metavar="YAML",
        multiple=True,
        callback=_checks,
        help="A test of it: '{path: a.txt, contains: x}'.",
    ),
)


def awaiting_review(where: str) -> str:
    later = "" if "://" in where else " `knowledge sync` delivers what has not reached the remote."
    why = "The main branch is protected" if knowledge().workspace.settings["protected"] else "This is an agent's shell"
    if failure := knowledge().proposals.undelivered().get(where):
        return f"{why}, so this became {where}, which no reviewer can see yet. {failure}"
    return f"{why}, so this awaits review at {where}{'.' if later else ''}{later}"


@command()
@fact_options
def add(text: str, **fields: Any) -> None:
    """Commit a fact that you vouch for. Agents use `propose`.

    \b
    Examples:
      knowledge add "The payments team owns billing." --topic billing
      knowledge add "Logs are kept 90 days." --topic logs --supersedes logs-are-kept-30-days
    """
    fact = knowledge().facts.add(text, **fields)
    show(fact, awaiting_review(fact.proposal) if fact.proposal else f"Added {fact.id} in {fact.origin}.")

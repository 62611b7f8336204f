"""Commands that edit or withdraw a proposal before review."""

import json

import click

from knowledge_lake.cli.plumbing import Text, command, knowledge, show
from knowledge_lake.text import counted

_FIELDS = ("body", "topic", "paths", "pinned", "evidence")


@command()
@click.argument("proposal_id", metavar="ID")
@click.argument("edits", type=Text())
def amend(proposal_id: str, edits: str) -> None:
    """Reword, scope, pin or leave out a proposal's facts.

    EDITS is JSON, or - to read it from standard input. For each fact's id it gives a new body, topic, paths, pinned or
    evidence, or null to leave the fact out. The proposal still awaits review. An agent may amend only an import, or a
    proposal of its own, which is then replaced by a new one.

    \b
    Example:
      knowledge amend import-shop '{"never-mock-git-1f93": {"pinned": true}, "see-wiki-07aa": null}'
    """
    try:
        wanted = json.loads(edits)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON ({error}).", param_hint="EDITS") from None
    if not isinstance(wanted, dict) or not wanted:
        raise click.BadParameter("it names no fact by its id.", param_hint="EDITS")
    for fact_id, fields in wanted.items():
        if fields is not None and not (isinstance(fields, dict) and fields and fields.keys() <= set(_FIELDS)):
            raise click.BadParameter(f"give {fact_id!r} null, or any of {', '.join(_FIELDS)}.", param_hint="EDITS")
    proposal = knowledge().own_proposals.mend(proposal_id, wanted)
    show(proposal, f"Amended {counted(len(wanted), 'fact')}. Read the result: knowledge report {proposal.id}")


@command()
@click.argument("proposal_id", metavar="ID")
def withdraw(proposal_id: str) -> None:
    """Take back a proposal of your own, without rejecting it."""
    verdict = knowledge().own_proposals.withdraw(proposal_id)
    show(verdict, filter(None, [f"Withdrew {verdict.id}.", verdict.note]))

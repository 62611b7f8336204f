"""Commands that propose facts and decide on them."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from knowledge_lake.cli.completion import completing, id_argument
from knowledge_lake.cli.plumbing import command, knowledge, show, warn
from knowledge_lake.cli.write import fact_options
from knowledge_lake.errors import KnowledgeError, needs_extra
from knowledge_lake.text import counted, one_line

if TYPE_CHECKING:
    from knowledge_lake.review.proposals import Proposal, Verdict

proposal_ids = completing(lambda store: [proposal.id for proposal in store.proposals.pending()])
_several = click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=proposal_ids)


@command()
@fact_options
def propose(text: str, **fields: Any) -> None:
    """Offer a fact, to be served once it is approved.

    \b
    Example:
      knowledge propose "Logs are kept 90 days." --topic logs --evidence "infra/logs.tf sets 90"
    """
    _offer(lambda: knowledge().proposals.propose(text, **fields))


@command("propose-invalidation")
@id_argument
@click.option("--reason", required=True, help="Why it no longer holds.")
def propose_invalidation(fact_id: str, reason: str) -> None:
    """Report a wrong fact, for a person to confirm.

    \b
    Example:
      knowledge propose-invalidation logs-are-kept-30-days --reason "infra/logs.tf now sets 90."
    """
    _offer(lambda: knowledge().proposals.propose_invalidation(fact_id, reason=reason))


def _offer(make: Callable[[], "Proposal"]) -> None:
    """In an agent's shell, it counts towards the conversation's cap."""
    from knowledge_lake.workspace import conversations

    proposal = conversations.here(knowledge().workspace).propose(make)
    knowledge().proposals.mark_shown([proposal])
    conflicts = (f"It may conflict with {other}, which its reviewer will be shown." for other in proposal.conflicts)
    show(proposal, filter(None, [f"Proposed {proposal.id}: {proposal.where}", *conflicts, proposal.note]))


@command()
@click.option("--offline", is_flag=True, help="Do not ask the remote for news first.")
@click.option("--mine", is_flag=True, help="Only your own; in an agent's shell, only this conversation's.")
def pending(offline: bool, mine: bool) -> None:
    """List what awaits a decision, oldest first."""
    proposals = knowledge().proposals
    if not offline and (outdated := proposals.refresh()):
        warn(outdated)
    found = knowledge().own_proposals.mine() if mine else proposals.pending()
    proposals.mark_shown(found)
    show(found, (line for proposal in found for line in _lines(proposal)), empty="Nothing awaits review.")


def _lines(proposal: "Proposal") -> Iterator[str]:
    about = one_line(f"{proposal.author}, {proposal.created_at:%Y-%m-%d}, {proposal.where}")
    if proposal.held:
        about += " (on this machine only)"
    yield f"{click.style(proposal.id, fg='cyan')}  {click.style(about, dim=True)}"
    for fact in proposal.facts[:5]:
        action = proposal.actions[fact.id]
        why = f" ({fact.invalidation_reason})" if action == "invalidate" else ""
        place = f", for {', '.join(fact.paths)}" if fact.paths else ""
        pinned = ", pinned" if fact.pinned else ""
        yield "  " + one_line(f"{action} in {fact.topic}{place}{pinned}: {fact.body}{why}")
    yield from (click.style(f"  may conflict with {other}", fg="yellow") for other in proposal.conflicts)
    others = [*sorted({*proposal.files} - {fact.path for fact in proposal.facts}), *proposal.outside]
    yield from (f"  change {one_line(path)}" for path in others[:5])
    if more := len(proposal.facts[5:]) + len(others[5:]):
        yield f"  and {counted(more, 'more file')}; see: knowledge report {proposal.id}"


def _decide(ids: Sequence[str], decide: Callable[[str], "Verdict"]) -> None:
    """One that is refused does not stop the others."""
    verdicts, refusals = [], []
    for proposal_id in dict.fromkeys(ids):
        try:
            verdicts.append(decide(proposal_id))
        except KnowledgeError as error:
            if len(ids) == 1:
                raise
            refusals.append(f"Error: {proposal_id}: {error}")
    lines = [f"{each.status.capitalize()} {each.id}." for each in verdicts]
    show(verdicts if ids[1:] else verdicts[0], [*lines, *dict.fromkeys(each.note for each in verdicts if each.note)])
    if refusals:
        warn("\n".join(refusals))
        click.get_current_context().exit(1)


@command()
@_several
@click.option("--commit", metavar="HASH", help="The commit that you read, if not the one that was last shown here.")
@click.option("--without", metavar="FACT", multiple=True, help="A fact to leave out of a batch; may be repeated.")
def approve(ids: tuple[str, ...], commit: str | None, without: tuple[str, ...]) -> None:
    """Merge proposals, so that agents are served them."""
    if ids[1:] and (commit or without):
        raise click.UsageError("--commit and --without are about one proposal. Give one id.")
    _decide(ids, lambda each: knowledge().proposals.approve(each, commit=commit, without=without))


@command()
@_several
@click.option("--reason", required=True, help="Told to whoever proposes the same again.")
def reject(ids: tuple[str, ...], reason: str) -> None:
    """Close proposals, and remember why.

    \b
    Example:
      knowledge reject logs-are-kept-90-days --reason "That is only true of staging."
    """
    _decide(ids, lambda each: knowledge().proposals.reject(each, reason=reason))


@command()
@click.argument("proposal_id", metavar="ID", shell_complete=proposal_ids)
def share(proposal_id: str) -> None:
    """Offer the team a proposal that was held back."""
    proposal = knowledge().proposals.share(proposal_id)
    show(proposal, filter(None, [f"Proposed {proposal.id}: {proposal.where}", proposal.note]))


@command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="A free one if left out.")
@click.option("--open/--no-open", "launch", default=True, help="Whether to open a browser.")
@click.option(
    "--undo",
    "grace",
    metavar="SECONDS",
    type=click.FloatRange(0, 600),
    default=6,
    show_default=True,
    help="How long a decision can be undone.",
)
def review(port: int, launch: bool, grace: float) -> None:
    """Decide on proposals with single keys, on a local page.

    The page is on this machine only. Decisions that are still waiting when you stop it are carried out.
    """
    from knowledge_lake import Knowledge
    from knowledge_lake.review.agent_shell import refuse_agent
    from knowledge_lake.review.session import ReviewSession
    from knowledge_lake.review.stale import StaleFacts

    refuse_agent("review")  # Its address holds the token that approves.
    with needs_extra("server"):
        from knowledge_lake.web import server
        from knowledge_lake.web.review import create_app

    workspace, token = knowledge().workspace, os.urandom(16).hex()
    own = Knowledge(workspace.alone())  # The facts of a layer cannot be changed here.
    stale = StaleFacts(own.facts, own.upkeep.stale)
    with server.listen("127.0.0.1", port) as listener, closing(ReviewSession(workspace, stale, grace, warn)) as session:
        url = f"{server.url_of(listener)}/#{token}"
        show({"url": url}, f"Review at {url}\nPress Ctrl-C to stop.")
        if launch and sys.stdout.isatty():
            click.launch(url)
        server.run(create_app(session, token), listener)

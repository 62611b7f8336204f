"""Commands that connect agents to a store, and show whether they use it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from knowledge_lake.cli.plumbing import command, knowledge, named_store, option, show, table, warn
from knowledge_lake.errors import needs_extra
from knowledge_lake.text import counted

if TYPE_CHECKING:
    from knowledge_lake.agents.install.setup import Edit
    from knowledge_lake.agents.status import AgentStatus
    from knowledge_lake.agents.usage import Share, Usage


def _agent_names(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from knowledge_lake.agents.install.agents import AGENTS

    return [name for name in AGENTS if name.startswith(typed)]


@command()
@click.argument("agent", shell_complete=_agent_names)
@click.option("--user", is_flag=True, help="For all of your projects, instead of this one.")
@click.option("--events", is_flag=True, help="Also record the agent's tool results as events.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--remove", is_flag=True, help="Take out what this command put in.")
def install(agent: str, dry_run: bool, remove: bool, **choices: bool) -> None:
    """Set up an agent's hooks, MCP server and skill.

    AGENT is claude, codex, copilot, cursor, gemini or claude-desktop. Any other name prints the MCP configuration.
    Existing settings are kept. A project's files hold no path of this machine, so they can be committed.

    \b
    Examples:
      knowledge install claude
      knowledge install codex --store ../team-memory --dry-run
    """
    from knowledge_lake.agents.install.agents import AGENTS, any_client
    from knowledge_lake.agents.install.setup import Installation

    name = {"claude-code": "claude", "copilot-cli": "copilot"}.get(agent.lower(), agent.lower())
    if name not in AGENTS:
        if remove:
            raise click.UsageError(f"Only {', '.join(AGENTS)} can be removed.")
        settings = any_client(knowledge().root)
        warn(f"Nothing was written: {agent} is not one of {', '.join(AGENTS)}. Most MCP clients take this:")
        show(settings, json.dumps(settings, indent=2))
        return
    # Removing needs no store, which may be gone by then.
    installation = Installation(name, None if remove else knowledge().workspace, **choices)
    edits, notes = installation.edits, ["Nothing was written."] if dry_run else installation.apply()
    if not (dry_run or remove):
        knowledge().index()  # So that the first prompt does not wait for it.
    lines = [line for edit in edits for line in (_diff(edit) if dry_run else [f"{edit.action.title()}d {edit.path}"])]
    changes = [{"path": edit.path, "action": edit.action} for edit in edits]
    show({"agent": name, "changes": changes, "notes": notes}, [*(lines or ["No file needs to change."]), *notes])


def _diff(edit: "Edit") -> Iterator[str]:
    from difflib import unified_diff

    old, new = ((data or b"").decode(errors="replace").splitlines() for data in (edit.old, edit.new))
    yield click.style(f"Would {edit.action} {edit.path}", bold=True)
    # Without the lines around a change, which may hold the user's tokens.
    yield from (f"  {line}" for line in list(unified_diff(old, new, n=0))[2:] if not line.startswith("@@"))


@command()
@click.option("--project", type=click.Path(path_type=Path), help="Look for the nearest store from here.")
def mcp(project: Path | None) -> None:
    """Serve the store to an MCP client, on standard input and output.

    A store that is not named with --store must be trusted: see `knowledge init` and `knowledge install`.
    """
    with needs_extra("mcp"):
        from knowledge_lake.mcp.connection import Connection
        from knowledge_lake.mcp.server import server

    server(Connection(named_store(), project, option("at"))).run()


@command()
@click.option("--days", type=click.IntRange(1), help="Only the last so many days.")
def usage(days: int | None) -> None:
    """Show how agents on this machine use the store.

    The log is never committed, and holds no prompt text unless KNOWLEDGE_LOG_PROMPTS=1.
    """
    found = knowledge().usage(days=days)
    show(found, table(_usage_rows(found)))


def _usage_rows(found: "Usage") -> Iterator[tuple[str, object]]:
    yield "Conversations", f"{found.conversations:,}" if found.conversations else "none yet; see `knowledge install`"
    yield "Read on their own", _share(found.read_on_their_own, "conversation")
    yield "Fetched a fact after listing", _share(found.fetched_after_listing, "conversation")
    yield "Recall found something", _share(found.recall_hits, "prompt")
    yield "Tokens added", ", ".join(f"{moment}: {count:,}" for moment, count in found.tokens_by_moment.items())
    yield "Reads happen at", ", ".join(f"{name}: {count:,}" for name, count in found.reads_by_prompt.items())
    yield "Reads outside conversations", f"{found.reads_outside_conversations:,}"
    yield "Proposals", ", ".join(f"{count:,} {status}" for status, count in found.proposals.items())
    yield "Approval rate", _share(found.approved, "decision")
    never = list(found.never_read[:10])
    if len(found.never_read) > 10:
        never.append(f"and {len(found.never_read) - 10:,} more; see --json")
    most = [f"{read.id} ({read.times:,})" for read in found.most_read]
    for title, items in (("Most read", most), ("Never read", never), ("Recalled nothing", found.unanswered)):
        yield from ((title if place == 0 else "", item) for place, item in enumerate(items))


def _share(share: "Share", noun: str) -> str:
    return "-" if share.rate is None else f"{share.rate:.0%} ({share.part:,} of {counted(share.whole, noun)})"


def status_rows(found: "AgentStatus") -> Iterator[tuple[str, object]]:
    """For `knowledge status`."""
    where = (f"{each.agent} in {each.project}" if each.project else f"{each.agent} for you" for each in found.installed)
    yield "Agents", ", ".join(where) or "none set up here; see `knowledge install`"
    for each in found.installed:
        from knowledge_lake.agents.install.setup import outdated

        if outdated(each):
            again = f"`knowledge install {each.agent}{'' if each.project else ' --user'}`"
            yield "Out of date", f"Run {again} again, so that facts also arrive at files and commands."
    if found.hook_ran_at:
        yield "Hook worked", f"{found.hook_ran_at:%Y-%m-%d %H:%M:%S} UTC"
    if failure := found.hook_failure:
        yield "Hook failed", f"{failure.at:%Y-%m-%d %H:%M:%S} UTC: {failure.error}"
    if found.fetch_failure:
        yield "Fetch failed", f"Run `knowledge sync`, then `knowledge fetch`. {found.fetch_failure}"

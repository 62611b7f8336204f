"""The command line."""

import sys
from typing import Any

import click

from knowledge_lake import Knowledge, KnowledgeError, needs_extra

try:
    with needs_extra("poster"):
        from poster import agent, models
        from poster.approval import Discord, PullRequests
        from poster.channels import Bluesky, Channel, X
        from poster.drafting import TEMPLATES, Writer
except KnowledgeError as missing:
    sys.exit(f"Error: {missing}")

_CHANNELS: dict[str, type[Channel]] = {"bluesky": Bluesky, "x": X}
_SECONDS = click.FloatRange(0, 86_400, min_open=True)


class _Lines(click.types.StringParamType):
    envvar_list_splitter = "\n"  # Otherwise each word of the variable would be a value.


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KnowledgeError, OSError) as error:
            agent.say(f"Error: {error}", err=True)
            sys.exit(1)


@click.group(
    cls=_Group, invoke_without_command=True, context_settings={"auto_envvar_prefix": "POSTER", "show_default": True}
)
@click.option("--store", help="The store's folder; by default, the one that `knowledge` would use.")
@click.option("--channel", type=click.Choice(_CHANNELS, False), multiple=True, default=["bluesky"], help="Repeatable.")
@click.option("--persona", multiple=True, help="Repeatable; by default, all of them take turns.")
@click.option(
    "--template",
    type=_Lines(),
    multiple=True,
    metavar="NAME=INSTRUCTION",
    help="Repeatable; replaces the built-in ones.",
)
@click.option("--command", help="Drafts with this program, which reads a prompt and prints a post.")
@click.option("--model-url", help="Drafts with this OpenAI-compatible endpoint, such as http://localhost:11434/v1.")
@click.option("--model", help="The name of the endpoint's model.")
@click.option("--attempts", type=click.IntRange(1, 10), default=3, help="Tries at a draft that passes the checks.")
@click.option("--most-waiting", type=click.IntRange(1), default=3, help="Open drafts per channel.")
@click.option("--discord-channel", metavar="ID", help="Asks for approval there, and not by pull request.")
@click.option("--approver", metavar="ID", multiple=True, help="A Discord user whose reaction counts. Repeatable.")
@click.option("--timeout", type=click.FloatRange(0, 60, min_open=True), default=30, help="Seconds to wait for a reply.")
@click.option("--model-timeout", type=_SECONDS, default=300, help="Seconds to wait for a draft.")
@click.option("--bluesky-url", default="https://bsky.social", help="The account's server.")
@click.option("--x-url", default="https://api.x.com")
@click.option("--discord-url", default="https://discord.com/api/v10")
@click.pass_context
def main(context: click.Context, /, **given: Any) -> None:
    """Publish what was approved, pull the sources, and draft one post for each channel.

    Each option is also a variable: --model-url is POSTER_MODEL_URL. Give repeated values one to a line.
    The exit status is 1 if a person is needed.
    """
    knowledge = context.obj = Knowledge.open(given["store"], layers=False)  # Posts leave the machine.
    if context.invoked_subcommand:
        return
    channels = {name: _CHANNELS[name](given[f"{name}_url"], given["timeout"]) for name in given["channel"]}
    discord = (given["discord_url"], given["timeout"], given["discord_channel"] or "", given["approver"])
    approval = Discord(*discord) if any(discord[2:]) else PullRequests(knowledge)
    model, templates = _model(given), _templates(given["template"])
    writer = Writer(knowledge, model, templates, given["persona"], given["attempts"]) if model else None
    poster = agent.Agent(knowledge, channels, approval, writer, given["most_waiting"])
    poster.run()
    sys.exit(int(poster.failed))


@main.command()
@click.argument("draft")
@click.argument("answer", type=click.Choice(["posted", "retry", "drop"]))
@click.option("--url", default="", help="Where it was posted.")
@click.pass_obj
def resolve(knowledge: Knowledge, draft: str, answer: str, url: str) -> None:
    """Say what became of a post that is in doubt, or drop any open draft."""
    agent.resolve(knowledge, draft, answer, url)


def _model(given: dict[str, Any]) -> models.Model | None:
    line, url, name = (given["command"] or "").strip(), given["model_url"], given["model"]
    if bool(url) != bool(name) or (line and url):
        raise click.UsageError("Give either --command, or --model-url with --model.")
    if url:
        return models.endpoint(url, name, given["model_timeout"])
    return models.command(line, given["model_timeout"]) if line else None


def _templates(pairs: tuple[str, ...]) -> dict[str, str]:
    templates = {
        name.strip().lower(): text.strip() for name, _, text in (pair.partition("=") for pair in pairs if pair)
    }
    if not all(name.replace("-", "").isalnum() and name[0] != "-" and text for name, text in templates.items()):
        raise click.UsageError("Write each --template as NAME=INSTRUCTION, with letters, digits and hyphens in NAME.")
    return templates or TEMPLATES


if __name__ == "__main__":
    main(prog_name="python -m poster")

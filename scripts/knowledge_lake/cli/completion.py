"""Shell completion."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from knowledge_lake.cli.plumbing import command, show
from knowledge_lake.errors import KnowledgeError

if TYPE_CHECKING:
    from knowledge_lake.knowledge import Knowledge


def completing(names: Callable[["Knowledge"], list[str]]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """A `shell_complete` that offers names from the store."""

    def complete(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
        from knowledge_lake.knowledge import Knowledge

        try:
            return [name for name in names(Knowledge.open(ctx.meta.get("knowledge.store"))) if name.startswith(start)]
        except KnowledgeError:
            return []

    return complete


fact_ids = completing(lambda store: [fact.id for fact in store.facts.list()])
topic_names = completing(lambda store: [topic.name for topic in store.facts.topics()])
id_argument = click.argument("fact_id", metavar="ID", shell_complete=fact_ids)


@command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, ids and topics.

    \b
    Examples:
      eval "$(knowledge completion bash)"    # in ~/.bashrc
      knowledge completion fish | source     # in config.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    script = completer(click.get_current_context().find_root().command, {}, "knowledge", "_KNOWLEDGE_COMPLETE").source()
    show({"script": script}, script)

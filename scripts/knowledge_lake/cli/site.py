"""The command that builds the site."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from knowledge_lake.cli.plumbing import command, knowledge, show, warn
from knowledge_lake.text import counted

if TYPE_CHECKING:
    from knowledge_lake.site.building import Site


@command()
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to put it, instead of build/site or build/public-site in the store.",
)
@click.option("--public", is_flag=True, help="Include only what the settings list as public.")
@click.option("--serve", is_flag=True, help="Serve it on this machine, and build it again when the store changes.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option(
    "--builder",
    type=click.Choice(["mkdocs", "zensical"]),
    default="mkdocs",
    show_default=True,
    help="What turns the pages into HTML.",
)
def site(out: Path | None, public: bool, serve: bool, port: int, builder: Literal["mkdocs", "zensical"]) -> None:
    """Build a static site of the store as it is on the main branch.

    It holds every fact of the store, so keep it as private as the repository. Only a site that was built with
    --public is fit to publish.

    \b
    Examples:
      knowledge site --serve
      knowledge site --public --out /var/www/knowledge
    """
    from knowledge_lake.site import building, preview

    workspace = knowledge().workspace

    def build() -> "Site":
        built = building.site(workspace, out, public=public, builder=builder)
        for warning in built.warnings:
            warn(f"Warning: {warning}")
        return built

    if not serve:
        built = build()
        show(built, _summary(built))
        return
    with preview.previewing(workspace, build, port, lambda error: warn(f"Error: {error}")) as (built, server):
        url = f"http://127.0.0.1:{server.server_port}/"
        show({**built._asdict(), "url": url}, [_summary(built), f"Serving it on {url} until Ctrl-C."])
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _summary(built: "Site") -> str:
    what = f"{counted(built.facts, 'public fact' if built.public else 'fact')} in {counted(built.topics, 'topic')}"
    return f"Built a site of {what}: {built.out / 'index.html'}"

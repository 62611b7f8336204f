"""The command that serves events, facts and bundles over HTTP."""

import os

import click

from knowledge_lake import config
from knowledge_lake.cli.events import capacity_option, journal_option, opened
from knowledge_lake.cli.plumbing import command, show, warn
from knowledge_lake.errors import needs_extra


@command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=3334, show_default=True, help="0 picks a free one.")
@capacity_option
@journal_option
def serve(host: str, port: int, max_events: int | None, journal: str | None) -> None:
    """Serve events, facts and bundles over HTTP, and take webhooks.

    With KNOWLEDGE_SERVE_TOKEN set, requests must bear that token, and get your personal layer too.
    KNOWLEDGE_GITHUB_SECRET, KNOWLEDGE_SLACK_SECRET and KNOWLEDGE_PAGERDUTY_SECRET each turn on a webhook.

    \b
    Example:
      knowledge serve &
      curl localhost:3334/ingest -d '{"type": "ci", "data": {"failed": 3}}'
      curl 'localhost:3334/context?q=failing+tests'
    """
    with needs_extra("server"):
        from knowledge_lake.web import app, server, webhooks

    token = server.token_for(host)
    events, store = opened(journal, max_events)
    if store and not token and str(store.root) == config.registry().personal:
        warn(f"Your personal store is served only with {server.TOKEN_VARIABLE} set.")
        store = None
    events.count()  # A journal that cannot be used should stop the start, not the first request.
    secrets = {name: secret for name in webhooks.SENDERS if (secret := os.environ.get(webhooks.variable(name)))}
    application = app.create_app(events, store, token=token, secrets=secrets)
    with server.listen(host, port) as listener:
        url = server.url_of(listener)
        what = f"events and the store at {store.root}" if store else "events"
        hooks = (f"Taking webhooks at {url}/webhooks/{name}" for name in secrets)
        show({"url": url, "webhooks": list(secrets)}, [f"Serving {what} on {url}", *hooks])
        server.run(application, listener)

"""Memory for AI agents that a team can trust, because it is a git repository."""

from typing import TYPE_CHECKING

from knowledge_lake.errors import Invalid, KnowledgeError, NotFound, Problem, needs_extra

if TYPE_CHECKING:
    from knowledge_lake.bundles.model import Bundle
    from knowledge_lake.events import Events
    from knowledge_lake.facts.model import Fact
    from knowledge_lake.knowledge import Knowledge
    from knowledge_lake.lake.model import Item, Outcome
    from knowledge_lake.lake.performance import Performance
    from knowledge_lake.net.client import Client, NoAnswer, Unreachable
    from knowledge_lake.review.drafts import Decision
    from knowledge_lake.sync.intents import Intent, Overtaken
    from knowledge_lake.transfer.audit import audit

__all__ = [
    "Bundle",
    "Client",
    "Decision",
    "Events",
    "Fact",
    "Intent",
    "Invalid",
    "Item",
    "Knowledge",
    "KnowledgeError",
    "NoAnswer",
    "NotFound",
    "Outcome",
    "Overtaken",
    "Performance",
    "Problem",
    "Unreachable",
    "audit",
    "needs_extra",
]

_HOMES = {
    "Client": "net.client",
    "NoAnswer": "net.client",
    "Unreachable": "net.client",
    "Decision": "review.drafts",
    "Intent": "sync.intents",
    "Overtaken": "sync.intents",
    "Item": "lake.model",
    "Outcome": "lake.model",
    "Performance": "lake.performance",
    "Knowledge": "knowledge",
    "Bundle": "bundles.model",
    "Events": "events",
    "Fact": "facts.model",
    "audit": "transfer.audit",
}


def __getattr__(name: str) -> object:
    # Every hook run imports this package, so nothing loads until it is asked for.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

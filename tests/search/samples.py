"""A small team's facts and prompts, model-written and model-labelled."""

import sqlite3

from knowledge_lake.search.index import Entry, TextIndex

FACTS = {
    "invoices": "Invoices are generated on the first business day of each month.",
    "limit": "The checkout API rate limit is 200 requests per minute per token.",
    "secrets": "Secrets are stored in Vault, never in environment files.",
    "android": "The Android app supports API level 26 and later.",
    "redis": "Redis is used only as a cache and may be flushed at any time.",
    "rotation": "The on-call rotation hands over on Mondays at 10:00 Berlin time.",
    "staging": "The staging database is reset from an anonymised snapshot every Sunday.",
    "stripe": "Stripe webhooks can arrive out of order.",
    "hotfix": "Hotfixes branch from the latest release tag, not from main.",
    "dogs": "Dogs are welcome in the office.",
    "postgres": "Production runs PostgreSQL 15.",
    "tax": "Tax is calculated by Avalara, never in our own code.",
}
PROMPTS = {
    "clients hit the rate limit on checkout": "limit",
    "store the job state in redis": "redis",
    "when does my on-call shift start?": "rotation",
    "my test data vanished from staging": "staging",
    "handle the stripe subscription event": "stripe",
    "I need to ship a hotfix": "hotfix",
    "what's the oldest android version we support": "android",
}
SMALL_TALK = [
    "rename this variable to something clearer",
    "ok continue",
    "can you make this function shorter?",
    "why is this returning None?",
    "that didn't work, same error",
    "what's the time complexity of this algorithm?",
    "check if the file exists before opening it",
    "retry 10 times",
    "it is 2026 already",
]


def index_of(texts, meaning, context="ops 10 June 2026", db=None):
    index = TextIndex(db or sqlite3.connect(":memory:", isolation_level=None), meaning)
    index.create()
    index.update([Entry(id_, text, context) for id_, text in texts.items()], [])
    return index


def found(rank, text, limit=5, allow=set, **options):
    return [hit.id for hit in rank(text, limit=limit, allow=allow, **options)]

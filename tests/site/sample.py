"""An invented team's store, with a year of history. `python -m tests.site.sample DIR` makes one to look at."""

import math
import random
import sys
from datetime import datetime, timedelta

from knowledge_lake import Knowledge
from knowledge_lake.facts.files import file_of
from knowledge_lake.facts.model import Fact, path_of
from knowledge_lake.lake.log import log_files
from knowledge_lake.lake.model import digest, stamp
from knowledge_lake.store import commits
from knowledge_lake.store.yaml_writer import dump
from tests.support import NOW, git

TODAY = datetime.fromisoformat(NOW)


def ago(days):
    return (TODAY - timedelta(days)).date().isoformat()


# Topic, id, days since it was learned, days since it was verified, body, other fields.
FACTS = [
    ("billing", "retries-reuse-key", 340, 4, "Every retry of a charge reuses the first attempt's idempotency key.",
     {"source": "incident-412", "scope": "public", "provenance": "observed",
      "evidence": ["A retry with a fresh key charged 31 customers twice.", "https://example.com/incidents/412"],
      "checks": [{"path": "billing/retry.py", "contains": "idempotency_key=first.key"}]}),
    ("billing", "billing-owner", 330, 20, "The payments team owns billing.", {"source": "CODEOWNERS"}),
    ("billing", "amounts-in-cents", 300, 12, "Amounts are whole cents, never floats.", {"scope": "public"}),
    ("billing", "refund-window", 280, 131, "Refunds go to the original card for up to 120 days.", {"scope": "public"}),
    ("billing", "invoices-monthly", 320, 320, "Invoices are sent on the first of the month.",
     {"invalidated_at": ago(40), "invalidation_reason": "Each customer now has a billing day of their own."}),
    ("billing", "tax-sandbox", 50, 9, "The tax provider's sandbox account is paid up to the end of June.",
     {"valid_until": ago(-20), "confidence": "medium"}),
    ("deploys", "deploy-window", 250, 15, "Deploys run Monday to Thursday, until 16:00 UTC.", {"source": "ADR-14"}),
    ("deploys", "canary-five", 310, 200, "A canary takes 5% of traffic for ten minutes.", {}),
    ("deploys", "canary-ten", 2, 2, "A canary takes 10% of traffic for 20 minutes.", {"supersedes": ["canary-five"]}),
    ("deploys", "migration-freeze", 6, 6, "No schema migrations until the orders table has been split.",
     {"valid_until": ago(-5)}),
    ("deploys", "rollback", 190, 30, "Roll back by deploying the previous tag, not by reverting on main.", {}),
    ("logging", "logs-30-days", 220, 41, "Application logs are kept for 30 days.", {"holder": "the platform team"}),
    ("logging", "logs-90-days", 8, 8, "Application logs are kept for 90 days.",
     {"holder": "the security team", "disputes": ["logs-30-days"], "confidence": "medium"}),
    ("logging", "request-id", 150, 22, "Every log line carries the request's id as `rid`.", {}),
    ("search", "reindex-time", 290, 212, "A full reindex takes about 40 minutes.", {"confidence": "low"}),
    ("search", "search-owner", 270, 33, "The platform team owns search.", {}),
    ("search", "synonyms", 1, 1, "Synonyms are applied at query time, so changing them needs no reindex.", {}),
    ("api", "rate-limit", 200, 10, "The API allows 600 requests a minute for each token.", {"scope": "public"}),
    ("api", "pagination", 180, 45, "Lists are paged by cursor; offsets are not supported.", {"scope": "public"}),
    ("api", "webhook-signatures", 3, 3, "Webhooks are signed with HMAC-SHA256 over the raw body.", {"scope": "public"}),
    ("api", "v1-sunset", 100, 18, "Version 1 of the API gets security fixes only.", {"scope": "public"}),
    ("database", "replica-lag", 160, 7, "Read replicas can lag by up to two seconds.", {}),
    ("database", "index-concurrently", 140, 60, "Build indexes with CONCURRENTLY on any large table.", {}),
    ("database", "pool-size", 260, 118, "Each service gets at most 20 connections from the pool.", {}),
    ("on-call", "handover", 120, 25, "On-call changes hands on Tuesdays at 10:00 UTC.", {}),
    ("on-call", "page-severity", 110, 25, "Only severities 1 and 2 page someone at night.", {}),
    ("testing", "flaky-tests", 90, 14, "A flaky test is quarantined the same day and mended within a week.", {}),
    ("testing", "real-database", 70, 14, "Integration tests run against a real PostgreSQL, never a mock.", {}),
    ("mobile", "release-train", 60, 11, "The mobile apps ship every second Wednesday.", {}),
]  # fmt: skip

# Each topic's entities, and its waves of interest: days ago, width in days, and mentions a day at the peak.
WAVES = {
    "databases": (["PostgreSQL", "SQLite", "DuckDB"], [(290, 25, 2.2), (30, 16, 2.6)]),
    "coding agents": (["MCP", "Ollama"], [(150, 40, 1.2), (-5, 28, 3.4)]),
    "observability": (["OpenTelemetry", "Prometheus"], [(215, 20, 2.6), (0, 60, 0.8)]),
    "supply chain": (["Sigstore", "SBOM"], [(95, 10, 3.5), (0, 6, 1.6)]),
    "build tools": (["Bazel", "Nix"], [(340, 30, 1.5), (28, 9, 1.5)]),
    "payments": (["SEPA", "Passkeys"], [(180, 90, 0.6)]),
}


def sample(folder):
    """Make the store, as of the tests' usual clock."""
    knowledge = Knowledge.init(folder, clock=lambda: TODAY - timedelta(365))
    store, head = knowledge.workspace.store, git(folder, "rev-parse", "HEAD")
    git(folder, "config", "user.name", "Platform team")
    git(folder, "config", "user.email", "platform@example.com")
    for days, message, files in sorted([*_facts(), *_lake()], key=lambda change: -change[0]):
        head = commits.build(store, files, message, [head], TODAY - timedelta(days))
    git(folder, "merge", "--quiet", "--ff-only", head)
    for days, text in ((3, "Staging is rebuilt every Sunday night."), (1, "Feature flags expire after a quarter.")):
        Knowledge.open(folder, clock=lambda days=days: TODAY - timedelta(days)).proposals.propose(text, topic="deploys")
    git(folder, "remote", "add", "origin", "git@github.com:example/team-memory.git")
    return Knowledge.open(folder, clock=lambda: TODAY)


def _facts():
    for topic, name, learned, verified, body, more in FACTS:
        fields = {"id": name, "topic": topic, "learned_at": ago(learned), "confidence": "high", "body": body} | more
        first = {key: value for key, value in fields.items() if not key.startswith("invalid")}
        steps = [(learned, "Add", first)]
        steps += [(verified, "Verify", first | {"last_verified_at": ago(verified)})] * (verified != learned)
        steps += [(40, "Invalidate", fields)] * (first != fields)
        for days, verb, state in steps:
            yield days, f"{verb} {name}", {path_of(topic, name): file_of(Fact.of(state))}


def _lake():
    files = log_files([*_items(random.Random(7)), *_outcomes(random.Random(7))], TODAY)
    for name, kind, text, more in (
        ("no-roadmap", "block", "unreleased pricing", {"reason": "Not announced yet"}),
        ("no-hype", "block", "game changer", {"channel": "mastodon"}),
        ("plain", "style", "Lead with the result, and give one number.", {"persona": "engineering-blog"}),
        ("postgres", "boost", "PostgreSQL", {"weight": 2}),
        ("conference", "boost", "spring conference", {"valid_until": ago(30)}),
    ):
        files[f"lake/preferences/{name}.yaml"] = dump(
            {"id": name, "kind": kind, "text": text, "created_at": ago(80)} | more
        )
    persona = {"name": "Engineering blog", "bio": "Notes from the team that runs the platform."}
    for days, more in (
        (350, {"voice": "Formal and thorough.", "interests": ["build tools", "databases"]}),
        (170, {"voice": "Plain and specific.", "interests": ["databases"], "note": "Readers skipped the long posts."}),
        (
            25,
            {"voice": "Plain and specific.", "interests": ["databases", "coding agents"], "values": ["Show the data"]},
        ),
    ):
        files[f"lake/identity/engineering-blog/{ago(days)}.yaml"] = dump(persona | more)
    yield 0, "Log the year", files


def _items(draw):
    for days in range(365, -1, -1):
        for topic, (names, waves) in WAVES.items():
            rate = 0.12 + sum(peak * math.exp(-(((days - at) / width) ** 2) / 2) for at, width, peak in waves)
            for number in range(int(rate + draw.random())):
                name = draw.choice(names)
                news = draw.choice(["A year of running", "What we measured in", "Moving to", "The limits of"])
                record = {"id": digest(days, topic, number), "at": stamp(TODAY - timedelta(days, hours=number + 1))}
                yield record | {"kind": "note", "text": f"{news} {name}", "topic": topic, "entities": {name: "tool"}}


def _outcomes(draw):
    for template, rate in (("how-to", 0.85), ("release-note", 0.7), ("hot-take", 0.3)):
        for days in range(360, 20, -12):
            verdict = {"status": "approved"} if draw.random() < rate else {"status": "rejected", "reason": "too vague"}
            record = {"id": digest(template, days), "at": stamp(TODAY - timedelta(days)), "kind": "outcome"}
            yield record | {"template": template} | verdict


if __name__ == "__main__":
    sample(sys.argv[1])

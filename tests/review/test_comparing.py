"""Which rows of an imported batch are flagged."""

import pytest

from knowledge_lake.facts.similarity.siblings import may_clash, may_match
from knowledge_lake.review.comparing import compare
from tests.support import Cli, commit

BEFORE = "The nightly job copies each bucket to the archive region and mails a summary to the owners."
AFTER = "Reviewers look at the dashboard, the error budget and open incidents ahead of a launch."


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("Scripts: `make up` - Start the server", "Scripts: `make docs` - Start the preview", False),
        ("Files: (Name | Role) a.py | Event fixtures", "Files: (Name | Role) b.py | Storage fixtures", False),
        ("Local development: Prefer short names", "Local development: Prefer tagged images", False),
        (
            f"{BEFORE} Do not use it in server tests.",
            "Server tests get a session, a frozen clock, a seed, a queue and a cache.",
            False,
        ),
        ("Full build: `just build`", "Docs build: `just build docs`", False),
        ("Build: `yarn build`", "Build: `pnpm build`", True),
        ("Database: MySQL", "Database: Postgres", True),
        ("Ports: `web` - listens on 3000", "Ports: `web` - listens on 8080", True),
        ("Style: Use tabs for indentation.", "Style: Use spaces for indentation.", True),
        (f"{BEFORE} Use yarn to install packages.", f"Use pnpm to install packages. {AFTER}", True),
    ],
)
def test_lines_clash_only_on_one_matter(first, second, clash):
    assert may_clash(first, second) == may_clash(second, first) == clash


@pytest.mark.parametrize(
    ("first", "second", "match"),
    [
        ("Run `make lint` before committing.", "Run `make test` before committing.", False),
        ("There is a nightly job.", BEFORE, False),
        ("Integration tests need Docker.", "Docker is required to run the integration tests.", True),
        (BEFORE, "Each bucket is copied to the archive region by the nightly job, which mails the owners.", True),
    ],
)
def test_lines_match_only_if_one_can_stand_for_the_other(first, second, match):
    assert may_match(first, second) == may_match(second, first) == match


def test_a_contradiction_stands_out_among_lines_that_only_look_alike(store, with_model):
    scripts = [f"`make {name}` - Start the {name} server" for name in ("web", "docs", "mail")]
    others = [f"Service {number} belongs to team {number}." for number in range(25)]
    rivals = ["Use yarn to install packages.", "Use pnpm to install packages."]
    sections = {"Scripts": scripts, "Packages": rivals}
    text = "".join(f"## {name}\n\n" + "".join(f"- {line}\n" for line in lines) for name, lines in sections.items())
    commit(store.root, {"AGENTS.md": "".join(f"- {line}\n" for line in others) + f"\n{text}"})
    Cli(store.root)("import", store.root / "AGENTS.md")
    facts = store.proposals.pending()[0].claims()
    asked = [fact for fact in facts if "Service" not in fact.body]
    compared = compare(store.workspace, facts, {}, [fact.id for fact in asked], [], [])
    flagged = [fact.body for fact in asked if any(each.relation != "related" for each in compared[fact.id].nearest)]
    assert (len(asked), sorted(flagged)) == (5, sorted(rivals))


def flags(store, files):
    """For each flagged pair of an import, its relation on the page."""
    commit(store.root, files)
    Cli(store.root)("import", store.root)
    facts = store.proposals.pending()[-1].claims()
    compared = compare(store.workspace, facts, {}, [fact.id for fact in facts], [], [])
    found = ((fact, other) for fact in facts for other in compared[fact.id].nearest if other.relation != "related")
    return {tuple(sorted([fact.body, other.body])): other.relation for fact, other in found}


CONSISTENT = """# Rules

## Don't

### 1. Global state

Keeping handles in module variables. They outlive each test.

### 2. Deep inheritance

Stacking base classes for one shared method. They hide the flow.

## Patterns

- Use regular expression literals for fixed patterns.
- Do not use repeated spaces in regular expression literals.
- Server checks: `pnpm --filter web run check`
- Client checks: `pnpm --filter web run check-client`
"""


def test_a_consistent_file_has_no_conflict_on_the_page_or_in_its_report(store):
    assert flags(store, {"AGENTS.md": CONSISTENT}) == {}
    (report,) = store.proposals.report()
    assert len(report.findings) == 6
    assert [finding.related("conflict") for finding in report.findings] == [[]] * 6


def test_copies_that_drifted_apart_are_flagged_without_running_the_model(store, with_model, monkeypatch):
    pairs = {
        ("Lint: `make lint`", "Lint: `ruff check .`"): "unsure",
        ("Install packages with `npm ci`.", "Install packages with `pnpm install`."): "unsure",
        ("Edit the generated client by hand.", "Never edit the generated client by hand."): "conflict",
        ("Uploads time out after 30 seconds.", "Uploads time out after 90 seconds."): "conflict",
        ("Docker is required to run the integration tests.", "Integration tests need Docker."): "near",
    }
    monkeypatch.setattr("knowledge_lake.search.encoder.Encoder.embed", None)
    sides = ("".join(f"- {line}\n" for line in side) for side in zip(*pairs, strict=True))
    assert flags(store, dict(zip(["AGENTS.md", "CLAUDE.md"], sides, strict=True))) == pairs

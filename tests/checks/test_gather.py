"""Facts gathered from what a repository says of itself."""

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.facts.similarity.relations import relate
from tests.support import TOKEN, commit, configure, ids, write

WORKFLOW = """
on: {pull_request: null}
jobs:
  test:
    strategy: {matrix: {python-version: ['3.10', 3.12], shard: [1, 2]}}
    steps:
      - run: pip install pytest
      - run: |
          ruff check .
          pytest -q
      - {run: make test-slow, if: github.ref == 'refs/heads/main'}
      - {run: npm test, working-directory: web}
      - run: pytest ${{ matrix.shard }}
"""
NYGARD = "# 2. Use PostgreSQL\n\n## Status\n\nAccepted\n\n## Decision\n\nWe keep orders\nin [PostgreSQL](x).\n\nMore.\n"
MADR = (
    '---\nstatus: "accepted"\n---\n# Queue\n\n## Decision Outcome\n\nChosen option: "NATS", because\n\n* it is small\n'
)
FILES = {
    ".github/CODEOWNERS": "* @acme/all\n/pay/ @acme/old\n/api/v1/ @acme/old\n/pay/ @acme/pay  # now\n/api/ @acme/pay\n",
    "pyproject.toml": '[project]\nversion = "1"\nrequires-python = ">=3.11"\nscripts = {bill = "bill:main"}\n',
    "package.json": '{"workspaces": ["web/*"], "scripts": {"test": "echo none && exit 1", "lint": "eslint ."}}',
    "Cargo.toml": '[package]\nedition.workspace = true\nrust-version = "1.80"\n',
    "go.mod": "module example.com/bill\n\ngo 1.22\n",
    ".github/workflows/ci.yml": WORKFLOW,
    ".github/workflows/release.yml": "on: {push: {tags: [v*]}}\njobs: {a: {steps: [{run: make test}]}}\n",
    ".gitlab-ci.yml": ".base: {script: [make check]}\nunit: {script: [go test ./...]}\n",
    "docs/adr/0002-postgres.md": NYGARD,
    "docs/adr/0003-mongo.md": NYGARD.replace("Accepted", "Accepted\n\nSuperseded by 4"),
    "docs/adr/0004-redis.md": NYGARD.replace("Accepted", "Proposed"),
    "docs/decisions/0001-queue.md": MADR,
}
EXPECTED = [
    "In billing, @acme/all owns every file, unless a later rule in .github/CODEOWNERS says otherwise.",
    "In billing, @acme/pay owns `/pay/` and `/api/`.",
    "billing requires Python `>=3.11`.",
    "billing is a monorepo whose workspaces are `web/*`.",
    "billing requires Rust `1.80` or later.",
    "billing installs the command `bill` (from `bill:main`).",
    "In billing, the `lint` script of package.json runs `eslint .`.",
    "billing is the Go module `example.com/bill`, written for Go 1.22.",
    "In billing, the CI job `test` of .github/workflows/ci.yml runs `ruff check .` and `pytest -q`, "
    "and has a matrix with python-version 3.10, 3.12.",
    "In billing, the CI job `unit` of .gitlab-ci.yml runs `go test ./...`.",
    'billing accepted the decision "Use PostgreSQL" (docs/adr/0002-postgres.md): We keep orders in PostgreSQL.',
    'billing accepted the decision "Queue" (docs/decisions/0001-queue.md): '
    'Chosen option: "NATS", because * it is small',
]
PYTHON = {"pyproject.toml": '[project]\nrequires-python = ">=3.11"\n'}


def test_each_source_gives_facts_whose_checks_hold_until_the_source_changes(store, repo, cli):
    billing = repo("billing", FILES)
    configure(store.root, "checks: {repos: {billing: ../billing}}")
    gathered = store.upkeep.gather("billing")
    assert [fact.body for fact in gathered.facts] == EXPECTED
    assert all(fact.evidence and fact.repo == "billing" for fact in gathered.facts)
    assert store.facts.list() == []
    assert gathered.notes == [
        "Skipped .github/CODEOWNERS:2, .github/CODEOWNERS:3: a later rule overrides it.",
        "Skipped docs/adr/0003-mongo.md: superseded.",
        "Skipped docs/adr/0004-redis.md: the status is not accepted but 'proposed'.",
    ]
    assert "0 new facts from billing; 12 already known" in cli("gather", billing / "docs").output
    (proposal,) = store.proposals.pending()
    store.proposals.approve(proposal.id)
    assert store.upkeep.gather(billing).facts == store.validate() == []
    assert len(store.upkeep.sweep().holding) == len(EXPECTED)
    changes = {"@acme/all": "@acme/all-2", "@acme/pay": "@acme/new", "3.11": "3.12", "web/*": "app/*", "1.80": "1.81"}
    changes |= {"bill:main": "bill:run", "eslint": "biome", "1.22": "1.22.1", "pytest -q": "nox", "go test": "go vet"}
    files = dict(FILES)
    for old, new in (changes | {"Accepted": "Deprecated", "NATS": "Kafka"}).items():
        files = {path: text.replace(old, new) for path, text in files.items()}
    commit(billing, files)
    assert len(store.upkeep.sweep().refuted) == len(EXPECTED)


def test_what_was_rejected_or_reworded_is_not_proposed_again(store):
    commit(store.root, PYTHON | {"go.mod": FILES["go.mod"]})
    gathered = store.upkeep.gather(store.root, each=True)
    python, go = gathered.facts
    assert [offer.id for offer in gathered.proposals] == [python.id, go.id]
    store.proposals.approve(python.id)
    store.proposals.reject(go.id, reason="Everyone knows.")
    commit(store.root, {python.path: (store.root / python.path).read_text().replace("requires Python", "needs")})
    assert store.upkeep.gather(store.root).facts == []


def test_a_changed_value_supersedes_the_fact_that_was_gathered_before(store):
    for version in ("3.11", "3.12"):
        commit(store.root, {"pyproject.toml": PYTHON["pyproject.toml"].replace("3.11", version)})
        store.proposals.approve(store.upkeep.gather(store.root).proposals[0].id)
    assert [(fact.body, fact.repo) for fact in store.facts.list()] == [("team requires Python `>=3.12`.", None)]


def test_a_plain_folder_is_read_even_inside_another_repository_and_bad_files_are_named(store, cli):
    folder = store.root / "unpacked"
    leak = f'{{"scripts": {{"test": "run --token {TOKEN}"}}}}'
    write(folder, PYTHON | {"Cargo.toml": "[", "package.json": leak, ".github/workflows/a.yml": "on: 1\njobs: [1]"})
    output = cli("gather", folder, "--dry-run").output
    for expected in ("1 new fact from unpacked", "Cargo.toml: it is not valid TOML", "holds a secret", "checks.repos"):
        assert expected in output
    assert TOKEN not in output
    assert store.proposals.pending() == []
    assert "nowhere is missing or empty" in cli("gather", "nowhere", code=1).output


def test_a_store_in_a_folder_gathers_its_host_but_not_its_own_block_or_workflows(repo, monkeypatch):
    knowledge = Knowledge.init(repo("billing", PYTHON) / "memory")
    configure(knowledge.root, "owners: {ops: '@acme/ops'}")
    commit(
        knowledge.root, {f"../{knowledge.upkeep.owners().file}": (knowledge.root / "../.github/CODEOWNERS").read_text()}
    )
    monkeypatch.chdir(knowledge.root)
    assert [fact.body for fact in knowledge.upkeep.gather().facts] == ["billing requires Python `>=3.11`."]


def test_a_file_that_cannot_be_read_is_not_overwritten(store, repo):
    billing = repo("billing", PYTHON)
    (fact,) = store.upkeep.gather(billing, dry_run=True).facts
    commit(store.root, {fact.path: "id: ["})
    assert store.upkeep.gather(billing, dry_run=True).facts[0].id == f"{fact.id}-2"


def test_facts_that_were_gathered_together_do_not_conflict(store, repo):
    both = '[package]\nrust-version = "1.80"\n[workspace.package]\nrust-version = "1.70"\n'
    first, second = store.upkeep.gather(repo("billing", {"Cargo.toml": both})).facts
    assert relate(first.body, second.body) == "conflict"
    (report,) = store.proposals.report()
    assert [ids(finding.related("related")) for finding in report.findings] == [[second.id], [first.id]]


def gathered_from(store, tmp_path, files):
    write(tmp_path / "app", files)
    gathered = store.upkeep.gather(tmp_path / "app", dry_run=True)
    return [fact.body for fact in gathered.facts], [note for note in gathered.notes if note.startswith("Skipped")]


ACCEPTED, SAID = "# 1. Queue\n\n## Status\n\nAccepted\n\n", "## Decision\n\nUse NATS.\n"
SAMPLE = "```yaml\nstatus: approved\n```\n\n"
RECORDS = {
    f"---\ntitle: 'Queue'\nstatus: accepted\n---\n## Context\n\nSlow.\n\n{SAID}": "Use NATS.",
    "Queue\n=====\n\nStatus\n------\n\n✅ **Accepted** in May\n\nDecision\n--------\n\nUse NATS.\n": "Use NATS.",
    f"# ADR-1: Queue\n\n| | |\n|-|-|\n| Status | Approved |\n\n## Decision Drivers\n\nCost.\n\n{SAID}": "Use NATS.",
    f"{ACCEPTED}## Context\n\nAMQP was superseded by it.\n\n```sh\n# Decision\nno\n```\n\n{SAID}": "Use NATS.",
    f"{ACCEPTED}## Decision\n\n### Broker\n\nWe will run:\n\n    nats -js\n": "We will run: nats -js",
    f"{ACCEPTED}## Options\n\n1. Kafka\n2. NATS\n\n## Decision\n\nChosen option 2.\n": "Chosen option 2 (NATS).",
    f"{ACCEPTED}## Option B: NATS\n\nSmall.\n\n## Decision\n\nOption B.\n": "Option B (NATS).",
    f"{ACCEPTED}## Decision\n\nWe saw two options:\n\n- Kafka\n- NATS\n\nWe chose NATS.\n": "We chose NATS.",
    f"{ACCEPTED}## Decision\n\nUse NATS. It is {'very ' * 200}small.\n": "Use NATS …",
}
NO_FACT = {
    f"# Queue\n\n{SAMPLE}## Status\n\nRejected\n\n{SAID}": "the status is not accepted but 'rejected'",
    f"# Queue\n\n{SAMPLE}{SAID}": "no status is given",
    f"# Queue\n\n## Context\n\nStatus: approved is what an order says.\n\n{SAID}": "no status is given",
    f"---\nstatus: draft\n---\n{ACCEPTED}{SAID}": "the status is not accepted but 'draft'",
    f"{ACCEPTED}## Decision\n\nChosen option 5.\n": "it does not say what option 5 is",
    ACCEPTED: "no section says what was decided",
}


@pytest.mark.parametrize(("text", "said"), RECORDS.items())
def test_a_gathered_decision_says_what_was_decided(store, tmp_path, text, said):
    path = "docs/adr/index-of-email-templates.md"
    files = {path: text, "docs/adr/0000-template.md": ACCEPTED + SAID, "docs/adr/README.md": "# Records\n"}
    assert gathered_from(store, tmp_path, files) == ([f'app accepted the decision "Queue" ({path}): {said}'], [])


@pytest.mark.parametrize(("text", "why"), NO_FACT.items())
def test_a_record_that_gives_no_fact_is_named(store, tmp_path, text, why):
    assert gathered_from(store, tmp_path, {"adr/api/1.md": text}) == ([], [f"Skipped adr/api/1.md: {why}."])


def test_a_sections_owners_own_its_rules_that_name_none(store, tmp_path):
    rules = "/old/\n^[Back end][2] @acme/back @bo # both\n/api/\n/etl/ @acme/data\n!/api/gen/\n"
    facts, skipped = gathered_from(store, tmp_path, {".gitlab/CODEOWNERS": rules})
    assert facts == [
        "In app, @acme/back and @bo own `/api/`, unless a later rule in .gitlab/CODEOWNERS says otherwise.",
        "In app, @acme/data owns `/etl/`.",
    ]
    assert skipped == [
        "Skipped .gitlab/CODEOWNERS:1: it names no owner.",
        "Skipped .gitlab/CODEOWNERS:5: it is an exception to other rules.",
    ]

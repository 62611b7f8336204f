"""Topic owners, and the block in CODEOWNERS."""

import socket

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.checks.codeowners import rules
from tests.support import Cli, commit, configure, git, write

OWNERS = "owners:\n  Build Cache: ['@acme/platform', ops@example.com]\n  '*': '@acme/leads'\n"


def lines(file):
    return [line for line in file.read_text().splitlines() if line and not line.startswith("#")]


def test_owners_go_into_a_new_file_with_the_general_first(store, cli):
    assert "No topic has owners" in cli("owners").output
    assert not (store.root / ".github/CODEOWNERS").exists()
    write(store.root, {"knowledge.yaml": OWNERS})
    assert "Wrote .github/CODEOWNERS" in cli("owners").output
    assert lines(store.root / ".github/CODEOWNERS") == [
        "/facts/ @acme/leads",
        "/lake/ @acme/leads",
        "/knowledge.yaml @acme/leads",
        "/.github/CODEOWNERS @acme/leads",
        "/facts/build-cache/ @acme/platform ops@example.com",
    ]
    assert "up to date" in cli("owners").output


def test_drift_fails_validate_and_check_until_the_block_is_written(store, cli):
    theirs = b"# Ours\r\n* @acme/all\r\n"
    write(store.root, {"docs/CODEOWNERS": theirs})
    for settings in (OWNERS, "owners: {billing: '@acme/payments'}\n", "name: team\n"):
        write(store.root, {"knowledge.yaml": settings})
        for command in (["validate"], ["owners", "--check"]):
            assert "out of step" in cli(*command, code=1).output
        cli("owners")
        cli("validate")
    data = (store.root / "docs/CODEOWNERS").read_bytes()
    assert data.startswith(theirs)
    assert data.count(b"\n") == data.count(b"\r\n")
    assert lines(store.root / "docs/CODEOWNERS") == ["* @acme/all"]


def test_a_later_rule_that_takes_a_topic_away_is_reported(store, cli):
    write(store.root, {"knowledge.yaml": "owners: {billing: '@acme/payments'}\n"})
    cli("owners")
    file = store.root / ".github/CODEOWNERS"
    file.write_text(file.read_text() + "/src/ @acme/web\n*.yaml @acme/all\n")
    (problem,) = store.validate()
    assert (problem.line, problem.cause) == (
        6,
        "the last match wins, so this rule takes facts/billing/ away from its owners",
    )


def test_two_stores_in_one_repository_keep_a_block_each_in_giteas_dialect(repo):
    top = repo("api", {"a": ""})
    for name in ("one", "v2.0 notes"):
        root = Knowledge.init(top / name).root
        commit(root, {"knowledge.yaml": "forge: {kind: gitea}\nowners: {ops: '@acme/ops'}\n"})
        Cli(root)("owners")
    assert lines(top / ".gitea/CODEOWNERS") == ["one/facts/ops/.* @acme/ops", r"v2\\.0\ notes/facts/ops/.* @acme/ops"]
    Cli(top / "one")("validate")


def test_a_bad_topic_or_a_linked_file_is_refused(store, cli, tmp_path):
    write(store.root, {"knowledge.yaml": 'owners: {"a/../*": "@acme/web"}\n'})
    assert "knowledge.yaml:1" in cli("owners", code=1).output
    write(tmp_path, {"outside": "kept", "team/knowledge.yaml": OWNERS})
    (store.root / "CODEOWNERS").symlink_to(tmp_path / "outside")
    assert "this is a link" in cli("owners", code=1).output
    assert (tmp_path / "outside").read_text() == "kept"


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        *dict.fromkeys(["*", "*.yaml", "facts/", "/facts", "ops/", "**/ops", "facts/**", "/facts/ops/*"], True).items(),
        *dict.fromkeys(["*.py", "/ops/", "facts/*", "/*", "src/**/ops"], False).items(),
    ],
)
def test_patterns_match_as_on_github(pattern, matches):
    (rule,) = rules(f"{pattern} @acme/web # note")
    assert rule.matches("facts/ops/a.yaml") == matches


@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_a_well_known_host_decides_the_dialect(store, cli, forge):
    git(store.root, "remote", "add", "origin", f"git@{forge}.com:acme/memory.git")
    configure(store.root, "owners: {billing: '@acme/payments'}")
    done = cli("owners")
    assert (f"Wrote .{forge}/CODEOWNERS" in done.stdout, done.stderr) == (True, "")
    cli("validate")


@pytest.mark.parametrize("file", [".gitea/CODEOWNERS", "CODEOWNERS"])
def test_giteas_dialect_is_told_from_the_remote_and_holds_in_a_clone_without_it(store, cli, file):
    git(store.root, "remote", "add", "origin", "https://codeberg.org/acme/memory.git")
    configure(store.root, "owners: {billing: '@acme/payments'}")
    write(store.root, {file: "# Ours\n"} if file == "CODEOWNERS" else {})
    cli("owners")
    assert lines(store.root / file) == ["facts/billing/.* @acme/payments"]
    git(store.root, "remote", "remove", "origin")
    cli("validate")
    assert "up to date" in cli("owners").output


def test_githubs_dialect_is_not_assumed_in_silence_for_a_host_that_does_not_tell(store, cli):
    configure(store.root, "owners: {billing: '@acme/payments'}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        git(store.root, "remote", "add", "origin", f"http://127.0.0.1:{closed.getsockname()[1]}/acme/memory.git")
        assert "Set forge.kind" in cli("owners").stderr

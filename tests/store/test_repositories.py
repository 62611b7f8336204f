"""Stores in the repositories that people really have."""

import os
import re
import subprocess
import sys

import pytest

from knowledge_lake import Knowledge, KnowledgeError, NotFound, config
from knowledge_lake.store.locate import locate
from tests.support import KNOWLEDGE, Cli, commit, configure, fact_file, git, ids, write


@pytest.fixture
def host(tmp_path):
    """Someone's code repository."""
    root = tmp_path / "my côde"
    git(tmp_path, "init", "--quiet", "--initial-branch=trunk", root)
    commit(root, {"app.py": "one\n", "Makefile": "all:\n"})
    return root


def test_init_makes_a_valid_empty_committed_and_trusted_store(tmp_path):
    Cli()("init", "team")
    store = Knowledge.open("team")
    assert (store.validate(), store.facts.list(every=True), git(store.root, "status", "--short")) == ([], [], "")
    assert config.registry().trusted == [str(store.root)]
    assert "Trusted" in Cli()("init", "team").stdout
    assert git(store.root, "rev-list", "--count", "HEAD") == "1"


def test_init_in_a_hosts_folder_overwrites_nothing_and_commits_none_of_its_work(host):
    write(host, {"app.py": "staged\n", "docs/.gitignore": "mine\n", "docs/Makefile": "all:\n"})
    git(host, "add", "app.py")
    assert "Kept your own .gitignore" in Cli()("init", host / "docs").stdout
    assert git(host, "status", "--short") == "M  app.py\n?? docs/.gitignore\n?? docs/Makefile"
    assert ((host / "docs/Makefile").read_text(), (host / "docs/knowledge.mk").exists()) == ("all:\n", True)


def test_a_store_in_a_folder_of_a_repository_whose_trunk_is_not_main(host, monkeypatch):
    store = Knowledge.init(host / "docs" / "team memory")
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    assert git(host, "show", "--name-only", "--format=") == "docs/team memory/facts/ops/logs.yaml"
    monkeypatch.chdir(store.root / "facts" / "ops")
    assert (ids(Cli().json("list")), Cli().json("status")["trunk"]) == (["logs"], "trunk")
    assert (len(store.facts.history("logs")), store.validate()) == (1, [])


def test_a_store_made_on_a_feature_branch_is_served_once_merged(host):
    git(host, "branch", "-m", "main")
    git(host, "switch", "--quiet", "-c", "feature")
    assert "once that is merged into main" in Cli()("init", host / "memory").stdout
    assert "not on main yet" in Cli(host / "memory")("list", code=1).stderr
    git(host, "branch", "--force", "main")
    assert Cli(host / "memory").json("list") == []


def test_only_the_trunk_is_served_and_status_names_the_rest(store):
    commit(store.root, fact_file("reviewed", "Reviewed."))
    git(store.root, "switch", "--quiet", "-c", "sneaky")
    commit(store.root, fact_file("branch", "On a branch."))
    configure(store.root, "trunk: sneaky")
    write(store.root, fact_file("stray", "Stray.") | fact_file("reviewed", "Edited."))
    store.index(rebuild=True)
    assert [fact.body for fact in store.facts.list()] == ["Reviewed."]
    unserved = [*(f"facts/ops/{name}.yaml" for name in ("branch", "reviewed", "stray")), "knowledge.yaml"]
    assert store.status().unserved == unserved


def test_a_write_from_another_branch_goes_to_the_trunk_and_leaves_the_checkout_alone(store):
    git(store.root, "switch", "--quiet", "-c", "feature")
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    assert (ids(store.facts.list()), git(store.root, "status", "--short")) == (["logs"], "")
    assert not (store.root / "facts/ops/logs.yaml").exists()


def test_the_users_next_commit_does_not_undo_a_write_from_a_linked_worktree(store, tmp_path):
    git(store.root, "worktree", "add", "--quiet", "-b", "feature", tmp_path / "linked")
    Knowledge.open(tmp_path / "linked").facts.add("Logs are kept.", topic="ops", id="logs")
    git(store.root, "commit", "--quiet", "--all", "--allow-empty", "-m", "Next")
    assert ids(store.facts.list()) == ["logs"]


def test_a_write_refuses_to_overwrite_an_uncommitted_edit(store):
    commit(store.root, fact_file("logs", "Logs are kept."))
    write(store.root, fact_file("logs", "Half-typed"))
    with pytest.raises(KnowledgeError, match=r"(?s)Nothing was written.*facts/ops/logs\.yaml"):
        store.facts.verify("logs")
    assert "Half-typed" in (store.root / "facts/ops/logs.yaml").read_text()


def test_a_write_waits_for_a_rebase_of_the_trunk(store):
    commit(store.root, fact_file("logs", "Logs are kept."))
    git(store.root, "-c", "sequence.editor=sed -i.old s/^pick/edit/", "rebase", "--quiet", "-i", "HEAD~1")
    assert ids(store.facts.list()) == ["logs"]
    with pytest.raises(KnowledgeError, match="being rebased"):
        store.facts.add("Builds are cached.", topic="ci")


def test_the_remotes_tip_is_served_when_it_is_ahead_and_a_write_builds_on_it(clones):
    one, two = clones(2)
    one.facts.add("Logs are kept.", topic="ops", id="logs")
    one.sync()
    git(two.root, "fetch", "--quiet")
    assert (ids(two.facts.list()), two.status().unserved) == (["logs"], [])
    two.facts.add("Builds are cached.", topic="ops", id="builds")
    assert sorted(file.stem for file in (two.root / "facts/ops").iterdir()) == ["builds", "logs"]


def test_with_a_protected_trunk_a_local_commit_is_not_served(clones):
    (clone,) = clones(1)
    configure(clone.root, "protected: true")
    git(clone.root, "push", "--quiet")
    commit(clone.root, {**fact_file("mine", "Unreviewed."), "knowledge.yaml": "protected: false\n"})
    assert (clone.facts.list(), clone.status().protected) == ([], True)


def test_a_shallow_detached_checkout_of_a_pull_request_serves_the_trunk(store, tmp_path):
    commit(store.root, fact_file("reviewed", "Reviewed."))
    git(store.root, "switch", "--quiet", "-c", "pull")
    commit(store.root, fact_file("proposed", "Proposed."))
    git(tmp_path, "init", "--quiet", "ci")
    ci = tmp_path / "ci"
    git(ci, "remote", "add", "origin", f"file://{store.root}")
    git(ci, "fetch", "--quiet", "--depth=1", "origin", "pull:refs/remotes/pull/1/merge")
    git(ci, "checkout", "--quiet", "--detach", "pull/1/merge")
    Cli(ci)("validate")
    assert "git fetch origin main:refs/remotes/origin/main" in Cli(ci)("list", code=1).stderr
    git(ci, "fetch", "--quiet", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert ids(Cli(ci).json("list")) == ["reviewed"]


def test_a_sha256_repository(tmp_path):
    git(tmp_path, "init", "--quiet", "--object-format=sha256", "new")
    store = Knowledge.init("new")
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    assert (ids(store.facts.list()), len(store.status().commit)) == (["logs"], 64)


def test_no_git_identity_is_needed(home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    store = Knowledge.init("team")
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    assert store.facts.history("logs")[0].author == "Knowledge Lake"


def test_commits_are_signed_where_the_user_signs(store, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    git(store.root, "config", "commit.gpgsign", "true")
    git(store.root, "config", "gpg.program", signer)
    store.facts.add("Logs are kept.", topic="ops")
    assert "gpgsig -----BEGIN PGP" in git(store.root, "cat-file", "commit", "main")


def test_variables_inherited_from_a_git_hook_do_not_redirect_a_write(store, host, monkeypatch):
    with monkeypatch.context() as inside_hook:
        inside_hook.setenv("GIT_DIR", str(host / ".git"))
        inside_hook.setenv("GIT_INDEX_FILE", str(host / ".git/index"))
        Knowledge.open(store.root).facts.add("Logs are kept.", topic="ops", id="logs")
    assert (ids(store.facts.list()), git(host, "status", "--short")) == (["logs"], "")


def test_the_store_is_the_named_one_then_the_variable_then_the_nearest_then_the_default(tmp_path, monkeypatch):
    named, variable, pointed, default = (Knowledge.init(name).root for name in ("a", "b", "c", "d"))
    with pytest.raises(NotFound, match="knowledge init"):
        locate()
    Cli()("init", default, "--default")
    assert locate() == default
    write(tmp_path, {"code/knowledge.yaml": "store: ../c\n", "code/src/app.py": ""})
    monkeypatch.chdir("code/src")
    assert locate() == pointed
    with pytest.raises(KnowledgeError, match="not trusted"):
        locate(trusted=True)
    monkeypatch.setenv("KNOWLEDGE_STORE", str(variable))
    assert (locate(), locate(named)) == (variable, named)


def test_a_newer_format_is_refused_by_name(store, cli):
    configure(store.root, "format: 3\nnovelty: true")
    assert "has format 3" in cli("list", code=1).stderr
    assert "Upgrade" in cli("add", "x", "--topic", "ops", code=1).stderr


def test_every_command_has_help_and_takes_json():
    listed = Cli()("--help").stdout
    for section in ("Store:", "Read facts:", "Write facts:", "Review:", "Examples:"):
        assert section in listed
    names = re.findall(r"(?m)^  (\S+)", listed.partition("\nStore:\n")[2])
    assert {"init", "recall", "import", "bundle"} <= {*names}
    for name in names:
        assert "--json" in Cli()(name, "--help").stdout
    assert "Did you mean 'search'" in Cli()("serch", code=2).stderr


def test_the_shell_completes_commands_ids_and_topics(store):
    store.facts.add("Logs are kept.", topic="ops", id="logs")
    script = """eval "$(knowledge completion bash)"
    COMP_WORDS=(knowledge "$@"); COMP_CWORD=$#; _knowledge_completion knowledge; echo "${COMPREPLY[@]}"
    """
    env = os.environ | {"PATH": f"{os.path.dirname(KNOWLEDGE)}:{os.environ['PATH']}"}
    for words, offered in (["inv"], "invalidate"), (["get", "l"], "logs"), (["list", "--topic", ""], "ops"):
        done = subprocess.run(["bash", "-c", script, "bash", *words], cwd=store.root, env=env, capture_output=True)
        assert done.stdout.decode().strip() == offered


def test_a_closed_pipe_is_not_an_error_message(store):
    commit(store.root, {path: text for n in range(30) for path, text in fact_file(f"f{n}", "word " * 1500).items()})
    line = f"'{sys.executable}' -m knowledge_lake list | head -c 10"
    assert subprocess.run(line, shell=True, cwd=store.root, capture_output=True).stderr == b""


def test_trust_extends_to_a_linked_worktree_but_not_to_a_folder_that_claims_to_be_one(host, tmp_path):
    Cli()("init", host / "memory")
    git(host, "worktree", "add", "--quiet", "-b", "feature", tmp_path / "linked")
    assert locate(start=tmp_path / "linked/memory", trusted=True) == tmp_path / "linked/memory"
    write(tmp_path / "claims", {".git": (tmp_path / "linked/.git").read_text(), "memory/knowledge.yaml": ""})
    with pytest.raises(KnowledgeError, match="not trusted"):
        locate(start=tmp_path / "claims/memory", trusted=True)


def test_a_write_to_a_fact_of_another_layer_names_its_store(store, cli):
    Cli()("init", "mine", "--personal")
    Cli()("--personal", "add", "I prefer tabs.", "--topic", "style", "--id", "tabs")
    assert "is a fact of mine" in cli("invalidate", "tabs", "--reason", "No.", code=1).stderr


def test_writes_let_git_pack_its_objects_as_commits_do(store):
    for name, value in {"gc.autoPackLimit": "2", "gc.autoDetach": "false", "fastimport.unpackLimit": "0"}.items():
        git(store.root, "config", name, value)
    for number in range(6):
        store.facts.add(f"Service {number} is up.", topic="ops")
    assert len(list(store.root.glob(".git/objects/pack/*.pack"))) <= 2


def test_reads_after_a_change_to_facts_alone_look_for_drift_once(store, monkeypatch):
    for name in ("one", "two"):
        store.facts.add(f"Port {name} is set in `config/{name}.yaml`.", topic="ops", id=name)
        store.facts.list()
    monkeypatch.setenv("PATH", "")  # So that asking git would fail.
    run = [sys.executable, "-X", "importtime", "-m", "knowledge_lake", "--store", store.root, "get", "two"]
    done = subprocess.run(run, capture_output=True, text=True)
    assert "Port two" in done.stdout
    assert "drift.noticing" not in done.stderr

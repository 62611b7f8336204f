"""What each kind of check makes of a file."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.errors import Invalid
from knowledge_lake.facts.checks.repos import is_same
from knowledge_lake.facts.checks.trees import Commit, Folder
from knowledge_lake.facts.checks.verdicts import Content
from knowledge_lake.facts.files import read_fact
from knowledge_lake.store.git import Git
from knowledge_lake.store.yaml_writer import edit
from tests.support import commit, git

YAML = "base: &base {tls: True}\nserver:\n  <<: *base\n"
YAML += "  port: 8443\n  zone: NO\n  v: 1.10\n  hosts: [a, b]\n  a.b: !Ref c\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("name", "text", "check", "state"),
    [
        ("a", "", {}, "holds"),
        ("a", "port:   8443\r\n", {"contains": "port: 8443"}, "holds"),
        ("a", "one\r\n  two", {"contains": "one\ntwo"}, "holds"),
        ("a", "days: 300", {"contains": "days: 30"}, "refuted"),
        ("a", "130 days", {"contains": "30 days"}, "refuted"),
        ("a", "130 days or 30 days", {"contains": "30 days"}, "holds"),
        ("a", "Port", {"contains": "port"}, "refuted"),
        ("a", "import numpy", {"lacks": "numpy"}, "refuted"),
        ("a", "import json", {"contains": "import", "lacks": "numpy"}, "holds"),
        ("a", "*   @web\r\n", {"line": "* @web"}, "holds"),
        ("a", "# * @web\n* @web-2", {"line": "* @web"}, "refuted"),
        ("a", "version https://git-lfs.github.com/spec/v1\n", {"contains": "x"}, "unknown"),
        ("a.yml", YAML, {"key": "server.port", "equals": 8443}, "holds"),
        ("a.yml", YAML, {"key": "server.port", "equals": "844"}, "refuted"),
        ("a.yml", YAML, {"key": "server.zone", "equals": "NO"}, "holds"),
        ("a.yml", YAML, {"key": "server.v", "equals": "1.1"}, "refuted"),
        ("a.yml", YAML, {"key": "server.tls", "equals": True}, "holds"),
        ("a.yml", YAML, {"key": "server.hosts", "equals": ["a", "b"]}, "holds"),
        ("a.yml", YAML, {"key": "server.hosts.1", "equals": "b"}, "holds"),
        ("a.yml", YAML, {"key": "server.a.b", "equals": "c"}, "holds"),
        ("a.yml", YAML, {"key": "server", "contains": "8443"}, "holds"),
        ("a.yml", YAML, {"key": "base", "contains": "8443"}, "refuted"),
        ("a.yml", YAML, {"key": "server.hosts", "lacks": "b"}, "refuted"),
        ("a.yml", YAML, {"key": "client"}, "refuted"),
        ("a.yml", "kind: Service\n---\nkind: Job\n", {"key": "kind", "equals": "Job"}, "holds"),
        ("a.yml", "a: [", {"key": "a"}, "unknown"),
        ("a.yml", "Please sign in", {"key": "a"}, "unknown"),
        pytest.param("a.yml", "[" * 100_000, {"key": "a"}, "unknown", id="deep-yaml"),
        pytest.param("a.json", "[" * 100_000, {"key": "a"}, "unknown", id="deep-json"),
        pytest.param("a.yml", LAUGHS, {"key": "a59", "contains": "y"}, "refuted", id="aliases"),
        ("a.json", '{"v": 1.10, "w": null}', {"key": "v", "equals": "1.10"}, "holds"),
        ("a.json", '{"v": 1.10, "w": null}', {"key": "w", "equals": "null"}, "holds"),
        ("a.toml", "[a]\nv = 1.10\non = false", {"key": "a.v", "equals": "1.10"}, "holds"),
        ("a.toml", "[a]\nv = 1.10\non = false", {"key": "a.on", "equals": "true"}, "refuted"),
    ],
)
def test_verdict(name, text, check, state):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert Content(name, text.encode(encoding)).judge(check).state == state


def test_a_file_that_is_not_text_exists_and_proves_nothing_else():
    content = Content("a", b"caf\xe9 au lait")
    assert [content.judge(check).state for check in ({}, {"contains": "tea"})] == ["holds", "unknown"]


@given(st.lists(st.text("ab. -", min_size=1, max_size=5), min_size=1, max_size=4), st.integers())
def test_any_nested_value_is_found_by_its_dotted_key(names, value):
    document = value
    for name in reversed(names):
        document = {name: document}
    content, key = Content("a.json", json.dumps(document).encode()), ".".join(names)
    assert content.judge({"key": key, "equals": value}).state == "holds"
    assert content.judge({"key": key, "equals": value + 1}).state == "refuted"


@pytest.mark.parametrize(
    "check",
    [
        {"path": "../other/a"},
        {"path": "a/../../b"},
        {"path": "/etc/hostname"},
        {"path": "a\\b"},
        {"url": "file:///etc/hostname"},
        {"contains": "x"},
        {"path": "a", "url": "https://example.com"},
        {"path": "a", "equals": "x"},
        {"path": "a", "contains": " "},
        {"path": "a", "run": "make"},
    ],
)
def test_a_malformed_check_is_refused(store, check):
    with pytest.raises(Invalid):
        store.facts.add("The port is 8443.", topic="ops", checks=[check])


@pytest.mark.parametrize("kind", ["folder", "commit"])
def test_no_path_or_link_leaves_the_repository(repo, tmp_path, kind):
    (tmp_path / "outside.txt").write_text("private")
    top = repo("api", {"docs/a.txt": "inside", ".gitmodules": '[submodule "lib"]\n\tpath = lib\n'})
    links = {"up": "../outside.txt", "whole": tmp_path / "outside.txt", "out": "..", "loop": "loop", "in": "docs"}
    for name, target in {**links, "docs/back": "../in/a.txt", "meta": ".git/config"}.items():
        (top / name).symlink_to(target)
    git(top, "add", "--all")
    git(top, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    git(top, "commit", "--quiet", "-m", "Link")
    tree = Folder(top) if kind == "folder" else Commit(Git(top), "HEAD")

    def state(path, **check):
        return Content(path, *tree.read([path])).judge(check).state

    for path in ("up", "whole", "out/outside.txt", "out/none", "../outside.txt", "loop", "lib/a.txt"):
        assert state(path) == state(path, contains="private") == "unknown", path
    assert "holds" not in {state(".git/config"), state("meta", contains="core")}
    assert state("in/a.txt", contains="inside") == state("docs/back", contains="inside") == state("./docs/") == "holds"
    assert state("docs/b.txt") == state("docs/a.txt/b") == "refuted"


def test_a_file_that_a_sparse_checkout_leaves_out_is_unknown(repo):
    top = repo("api", {"a/one": "1", "b/two": "2"})
    git(top, "sparse-checkout", "set", "a")
    assert Content("b/two", *Folder(top).read(["b/two"])).judge({}).state == "unknown"


def test_a_repository_is_known_by_any_spelling_of_its_url(repo):
    top = repo("api", {"a": ""})
    git(top, "remote", "add", "origin", "git@git.example.com:Acme/api.git")
    commit(top, {"b": ""})
    assert is_same(top, "https://git.example.com/acme/api")
    assert is_same(top, "ssh://git@git.example.com:2222/acme/api.git/")
    assert not is_same(top, "https://git.example.com/acme/web")


LINES = ["id: a", "topic: ops", "learned_at: 2026-01-01  # day", "body: |\n  Text.\n  last_verified_at: 2026-01-03"]
STAMPS = ["", "last_verified_at: '2026-01-02'", "last_verified_at: null # no", "Last Verified At: 2 May 2026"]


@given(st.permutations(LINES), st.sampled_from(STAMPS), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_new_date_is_read_back_and_changes_nothing_else(lines, stamp, newline, plain):
    text = "\n".join([*lines, stamp, ""]).replace("\n  last_verified_at: 2026-01-03" * plain, "").replace("\n", newline)
    old, verified = text.encode(), {"last_verified_at": "2026-06-10"}
    before, after = (read_fact("facts/ops/a.yaml", data).data for data in (old, edit(old, verified)))
    assert after == before | verified

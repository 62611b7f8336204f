"""The output folder, the store's own pages and settings, and the preview."""

import json
import subprocess
import sys

import httpx2
import pytest
import yaml

from knowledge_lake import Knowledge
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.site import folder, guide
from tests.site.support import Page, broken_links, everything, fact
from tests.support import KNOWLEDGE, Cli, commit, git, write


def test_someone_elses_folder_is_refused(store, cli):
    for out in (store.root, store.root / "site"):
        assert "did not make" in cli("site", "--out", out, code=1).stderr
    assert git(store.root, "status", "--short", "--ignored") == ""


def test_a_build_removes_only_what_an_earlier_one_wrote(tmp_path):
    out = tmp_path / "www"
    write(tmp_path, {"www/.git/HEAD": "", "one/a/b/old.html": "", "one/index.html": "1", "two/index.html": "2"})
    folder.install(tmp_path / "one", out)
    write(tmp_path, {"www/CNAME": "", "beside": ""})
    (out / folder.MANIFEST).write_text((out / folder.MANIFEST).read_text() + "../beside\n")
    folder.install(tmp_path / "two", out)
    assert sorted(path.name for path in out.iterdir()) == [".git", folder.MANIFEST, "CNAME", "index.html"]
    assert ((out / "index.html").read_text(), (tmp_path / "beside").exists()) == ("2", True)


@pytest.mark.parametrize("path", ["CNAME", "linked/page.html"])
def test_a_file_or_link_in_the_way_stops_the_build(tmp_path, path):
    write(tmp_path, {f"www/{folder.MANIFEST}": "", "www/CNAME": "mine", "elsewhere/file": "", f"new/{path}": "new"})
    (tmp_path / "www/linked").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(KnowledgeError, match="in the way"):
        folder.install(tmp_path / "new", tmp_path / "www")
    assert ((tmp_path / "www/CNAME").read_text(), everything(tmp_path / "elsewhere").strip()) == ("mine", "file")


def test_own_pages_are_built_in_and_mkdocs_yml_runs_no_code(store, cli, tmp_path):
    ran = tmp_path / "ran"
    config = f"""
docs_dir: site
site_name: R&D
site_url: https://example.com/kb
hooks: [hook.py]
repo_url: https://github.com/example/kb
extra_javascript: [https://outside.example/x.js]
extra: !!python/object/apply:os.mkdir ["{ran}"]
nav: [{{Runbook: how.md}}, index.md]
"""
    page = '# How\n\n[A fact](../fact.md#one) [Topics](../topics.md) [No](../fact.md#two)\n\n--8<-- "/etc/passwd"\n'
    files = {"mkdocs.yml": config, "hook.py": f"open('{ran}', 'w')", "site/how.md": page.encode("utf-16")}
    commit(store.root, files | fact("one", "A claim."))
    ignored, dead = cli("site").stderr.splitlines()
    assert "does not take extra, extra_javascript, hooks, repo_url" in ignored
    assert "site/how.md links to 'two', which is no fact" in dead
    out = store.root / "build/site"
    assert not ran.exists()
    assert "../fact.html#one" in Page(out / "guide/how.html").links
    assert broken_links(out) == []
    assert not any(text in everything(out) for text in ("outside.example", "github.com/example", "root:x"))
    assert (out / "llms.txt").read_text().startswith("# R&D\n")
    assert "(https://example.com/kb/bundles/session.md)" in (out / "llms.txt").read_text()

    before = everything(out)
    commit(store.root, {"site/how.md": "[Gone](gone.md)"})
    assert "'site/how.md' contains a link 'gone.md'" in cli("site", code=1).stderr
    assert everything(out) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nav: [gone.md]", "mkdocs.yml:2: nav names site/gone.md"),
        ("nav: [../../secret.md]", "not on the main branch"),
        ("nav:\n  - One: index.md\n    Two: index.md", "one title"),
        ("nav: &loop [*loop]", "not valid YAML"),
        (f"a: &a [{'index.md, ' * 50}]\nnav: [{'*a, ' * 50}]", "more than 2,000 entries"),
        ("site_url: javascript:alert(1)", "mkdocs.yml:2: site_url is not a web address"),
        ("nav:\n\t- index.md", "mkdocs.yml:3: this is not valid YAML"),
    ],
)
def test_a_bad_mkdocs_yml_is_explained(text, cause):
    with pytest.raises(Invalid, match=cause):
        guide.checked(guide.read_config(f"docs_dir: site\n{text}\n".encode()), {"site/index.md": b"# Home"})


def test_a_host_repositorys_own_site_is_left_alone(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "host")
    host = {"docs/mkdocs.yml": "site_name: Hosted\nnav: [api.md]\n", "docs/site/hosted.md": "[Hosted](gone.md)"}
    commit(tmp_path / "host", host)
    assert "pages in site/ were left out" in Cli(Knowledge.init(tmp_path / "host/docs").root)("site").stderr
    assert "Hosted" not in everything(tmp_path / "host/docs/build/site")
    assert "no facts yet" in Page(tmp_path / "host/docs/build/site/index.html").text


def test_a_missing_extra_gives_the_command_that_installs_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "material", None)
    assert "knowledge-lake[site]" in cli("site", code=1).stderr


def test_the_preview_follows_the_trunk_and_answers_only_this_machine(store):
    command = [KNOWLEDGE, "site", "--serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=store.root, stdout=subprocess.PIPE) as process:
        try:
            with httpx2.Client(
                base_url=json.loads(process.stdout.readline())["url"], timeout=120, trust_env=False
            ) as web:
                assert "no facts yet" in web.get("/").text
                store.facts.add("Deploys stop at four.", topic="ops")
                assert "Deploys stop at four." in web.get("/").text
                assert web.get("/bundles/session.md").headers["content-type"] == "text/plain; charset=utf-8"
                assert web.get("/", headers={"Host": "other.example"}).status_code == 403
                commit(store.root, {"mkdocs.yml": "nav: ["})
                assert "Deploys stop at four." in web.get("/").text
                assert "could not be rebuilt. mkdocs.yml:1" in web.get("/topics.html").text
                commit(store.root, {"mkdocs.yml": "nav: []"})
                assert "could not be rebuilt" not in web.get("/").text
        finally:
            process.terminate()


def test_the_workflow_builds_an_artifact_and_cannot_publish(tmp_path):
    git(tmp_path, "init", "--quiet", "--initial-branch=main", "host")
    Knowledge.init(tmp_path / "host/memory")
    workflow = yaml.safe_load((tmp_path / "host/.github/workflows/knowledge-site-memory.yml").read_text())
    (job,) = workflow["jobs"].values()
    assert (workflow["permissions"], "permissions" in job) == ({"contents": "read"}, False)
    assert job["steps"][-1]["with"]["path"] == "memory/build/site"


def test_aliases_in_mkdocs_yml_are_not_expanded():
    levels = "".join(f"l{at + 1}: &l{at + 1} [*l{at}, *l{at}]\n" for at in range(60))
    assert guide.read_config(f"l0: &l0 site\n{levels}docs_dir: *l60\n".encode()) is None

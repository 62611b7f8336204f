"""Comparing texts with a repository's code, with no store."""

import subprocess

import pytest

from knowledge_lake.facts.drift.finding import drifts
from knowledge_lake.facts.drift.ties import Claim
from knowledge_lake.facts.drift.uncommitted import staged_commit
from knowledge_lake.store.git import Git

CLIENT = "import os\n\nTIMEOUT = 50\n\n\ndef fetch_user(user_id):\n    return os.environ[user_id]\n"
FILES = {
    "api/client.py": CLIENT,
    "api/config.py": "DEBUG = False\n",
    "web/config.py": "PORT = 80\n",
    "Makefile": "openapi:\n\techo openapi\n",
    "package.json": '{"scripts": {\n"test:e2e": "playwright"\n}}',
    "AGENTS.md": "Call `fetch_user`.\n",
}


class Repo:
    def __init__(self, top):
        self.top = top
        subprocess.run(["git", "init", "-q", top], check=True)
        self.git = Git(top)
        self.base = self.commit(FILES)

    def write(self, files):
        for name, text in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).unlink() if text is None else (self.top / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "Change")
        return self.git("rev-parse", "HEAD")

    def found(self, text, **fields):
        return drifts(self.git, [Claim("a", text, **{"base": self.base} | fields)], skip=["facts/"])

    def reasons(self, text, **fields):
        return [drift.reason for drift in self.found(text, **fields)]


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "code")


def test_a_symbol_is_followed_to_the_commit_that_removed_it(repo):
    repo.commit({"api/client.py": "import os\n", "api/users.go": "\nfunc fetch_user() {}\n"})
    assert repo.found("Call `fetch_user`.") == []
    removed = repo.commit({"api/users.go": "\n", "facts/a.yaml": "fetch_user", "NOTES.md": "fetch_user"})
    repo.commit({"api/users.go": "package api\n"})
    assert repo.found("Call `fetch_user`, not `never_was`.") == [
        ("a", "symbol", "fetch_user", removed, "api/users.go", 2, "", "")
    ]


def test_renames_are_followed(repo):
    repo.commit({"api/client.py": None, "api/http.py": CLIENT})
    repo.commit({"api/http.py": None, "api/net.py": CLIENT.replace("fetch_user", "load_user")})
    assert repo.reasons("`fetch_user` is in api/client.py.") == [
        "`api/client.py` is now `api/net.py`",
        "`fetch_user` is now `load_user`",
    ]


def test_a_folder_that_moved_is_followed_in_paths(repo):
    repo.commit({"web/config.py": None, "apps/site/config.py": FILES["web/config.py"]})
    assert repo.reasons("Mind the port.", paths=["web/**"]) == ["`web/**` is now `apps/site/**`"]


def test_a_clone_that_lacks_a_files_content_still_follows_the_others(repo):
    blob = repo.git("rev-parse", "HEAD:api/client.py")
    repo.commit({"web/config.py": None, "site/config.py": FILES["web/config.py"], "api/client.py": None, "new.py": "1"})
    (repo.top / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert repo.reasons("See api/client.py.", paths=["web/**"]) == [
        "`api/client.py` is gone",
        "`web/**` is now `site/**`",
    ]


def test_a_pattern_is_given_no_new_name_that_matches_nothing(repo):
    base = repo.commit({"app/(old)/checkout/page.ts": "pay()"})
    repo.commit({"app/(old)/checkout/page.ts": None, "shop/checkout/page.ts": "pay()"})
    assert repo.reasons("Mind it.", paths=["app/(old)/checkout/**"], base=base) == ["`app/(old)/checkout/**` is gone"]


def test_a_namesake_elsewhere_does_not_stand_in_for_a_file(repo):
    repo.commit({"api/config.py": None, "AGENTS.md": None})
    assert repo.reasons("See config.py and AGENTS.md.", paths=["api/**"]) == ["`config.py` is gone"]
    assert repo.reasons("See config.py.", paths=["web/**"], evidence=["AGENTS.md:1"]) == []


def test_scripts_are_gone_with_their_rules(repo):
    repo.commit({"Makefile": "all:\n\tcat openapi.json\n", "package.json": '{"scripts": {\n"e2e": "playwright"\n}}'})
    assert repo.reasons("Run make openapi, then `pnpm run test:e2e`.") == [
        "`make openapi` is gone",
        "`pnpm run test:e2e` is now `pnpm run e2e`",
    ]


def test_cited_lines_change_but_may_move(repo):
    cited = {"evidence": ["api/client.py:3"]}
    moved = repo.commit({"api/client.py": "# One\n# Two\n" + CLIENT.replace(" = ", "=")})
    assert repo.found("The timeout is 50 s.", **cited) == []
    changed = repo.commit({"api/client.py": "# One\n# Two\n" + CLIENT.replace("50", "15")})
    assert repo.found("The timeout is 50 s.", **cited) == [
        ("a", "lines", "api/client.py:3", changed, "api/client.py", 3, "", "")
    ]
    assert repo.found("The timeout is 50 s.", **cited, base=moved, cited_at=repo.base)[0].line == 5
    assert repo.found("The timeout is 15 s.", **cited) == []


def test_each_claim_has_its_own_base(repo):
    added = repo.commit({"api/new.rs": "fn new_thing() {}"})
    removed = repo.commit({"api/new.rs": None})
    claims = [Claim(base, "`new_thing`", base) for base in (repo.base, added, removed)]
    assert [drift.id for drift in drifts(repo.git, claims)] == [added]


def test_staged_work_is_compared_and_nothing_is_written(repo):
    repo.write({"api/client.py": None})
    claims = [Claim("a", "`fetch_user`", "HEAD")]
    for expected in ([], ["fetch_user"]):
        before = sorted(repo.top.rglob("*"))
        git, commit = staged_commit(repo.top)
        assert [drift.name for drift in drifts(git, claims, commit)] == expected
        assert sorted(repo.top.rglob("*")) == before
        repo.git("add", "--all")


def test_a_file_is_not_gone_while_a_linked_folder_leads_to_it(repo):
    repo.git("mv", "api", "core")
    (repo.top / "api").symlink_to("core")
    repo.commit({"core/config.py": None})
    assert repo.reasons("See api/client.py and api/config.py.") == ["`api/config.py` is gone"]


def test_what_an_example_declares_for_itself_is_not_the_codes(repo):
    repo.commit({"api/client.py": None})
    example = "```python\ndef show(user_id):\n    print(fetch_user(user_id))\n```"
    assert repo.reasons(example) == ["`fetch_user` is gone"]
    assert len(repo.reasons(f"Always pass `user_id`:\n{example}")) == 2

"""The site says what is so: drift, approvals, successors, bundles and momentum."""

from datetime import timedelta

import pytest

from knowledge_lake import Knowledge
from knowledge_lake.facts.model import Fact
from knowledge_lake.site.by_folder import by_folder
from tests.site.sample import TODAY
from tests.site.support import Page, broken_links, everything, fact
from tests.support import commit, configure, git


def at(store, days):
    return Knowledge.open(store.root, clock=lambda: TODAY - timedelta(days))


def test_drift_is_shown_and_a_public_site_does_not_say_where(store, cli, monkeypatch):
    with monkeypatch.context() as then:
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            then.setenv(name, "2025-01-01T00:00:00Z")
        commit(store.root, {"src/retry.py": "def retry(): return 'again and again'\n", "web/app.py": "x = 1\n"})
        old = {"scope": "public", "learned_at": "2025-02-01"}
        files = fact("retry", "Retries are in `src/retry.py`.", paths=["src/**"], **old)
        commit(store.root, files | fact("app", "The entry is `web/app.py`.", paths=["web/app.py"], **old))
    git(store.root, "mv", "src/retry.py", "src/zebra.py")
    git(store.root, "commit", "--quiet", "-m", "Rename")
    configure(store.root, "site: {public_scopes: public}")
    for flags, folder in (((), "site"), (("--public",), "public-site")):
        cli("site", *flags)
        out = store.root / "build" / folder
        assert "Drifted 1" in Page(out / "index.html").text
        attention = Page(out / "attention.html").text
        assert "Retries are in" in attention.partition("Disputes")[0]
        assert "The entry is" not in attention
        assert "Drifted: " in Page(out / "topics/ops/index.html").text
        assert "src 1 fact 1 drifted Retries are in" in Page(out / "folders.html").text
        assert ("zebra" in attention) == ("zebra" in everything(out)) == (not flags)
        assert broken_links(out) == []


@pytest.mark.parametrize(
    ("paths", "folders"),
    [
        (["src/api/**", "/src/api/app.py", "src/api", "!src/api/old/"], ["src/api"]),
        (["*.py", "**/tests/", "setup.cfg"], ["/"]),
        (["web/*/gen/", ".github/"], [".github", "web"]),
        ([], []),
    ],
)
def test_a_fact_is_once_under_each_folder_that_it_names(paths, folders):
    one = Fact.of({"id": "a", "topic": "t", "learned_at": "2026-01-01", "paths": paths})
    assert by_folder([one]) == [(folder, [one]) for folder in folders]


def test_an_old_proposal_that_was_just_approved_leads_the_recent_changes(store, cli):
    proposal = at(store, 20).proposals.propose("Staging is rebuilt on Sundays.", topic="ops")
    for number in range(7):
        at(store, 10 - number).facts.add(f"Shard {number} is cold.", topic=f"shard-{number}")
    git(store.root, "config", "user.name", "Release team")
    store.proposals.approve(proposal.id)
    cli("site")
    home, topic = (Page(store.root / "build/site" / path) for path in ("index.html", "topics/ops/index.html"))
    assert "Recent changes Staging is rebuilt on Sundays." in home.text
    assert f"approved by {store.facts.history(proposal.id)[0].approval.by} on 10 Jun 2026" in topic.text
    assert "attention.html#review" in home.links


def test_a_replaced_fact_gives_the_words_of_the_current_one(store, cli):
    files = fact("one", "Ten.") | fact("two", "Twenty.", supersedes=["one"])
    files |= fact("wrong", "Five.", invalidated_at="2026-06-02", invalidation_reason="A slip.")
    files |= fact("three", "Thirty.", "other", supersedes=["two", "wrong"])
    commit(store.root, files | fact("four", "Forty.", "later", supersedes=["three"], valid_from="2026-06-16"))
    cli("site")
    out = store.root / "build/site"
    text = Page(out / "topics/ops/not-served.html").text
    assert "Ten. Superseded by Thirty." in text
    assert "A slip. Superseded by Thirty." in text
    assert "Thirty. other · expires in 5 days · to be replaced by Forty." in Page(out / "attention.html").text


def test_bundle_pages_say_what_they_show_and_what_failed(store, cli):
    commit(store.root, {"lake/templates/broken.md.j2": "{{ no_such_thing.at_all }}"})
    cli("site")
    out = store.root / "build/site"
    assert "ranked by words alone" in Page(out / "bundles/session/index.html").text
    assert "1 bundle could not be rendered" in Page(out / "index.html").text
    assert "no_such_thing" in Page(out / "bundles.html").text.partition("Could not be rendered broken")[2]


def test_momentum_tells_what_rises_now_what_is_blocked_and_how_many_there_are(store, cli):
    for number in range(6):
        at(store, 13).lake.observe(f"Launch {number}", entities=["Bazel"])
    store.lake.observe("A list", entities=[f"Tool{letter}" for letter in "abcdefghijkl"])
    for number in range(3):
        store.lake.observe(f"News {number}", entities=["Globex"])
    store.lake.prefer("block", "Globex")
    cli("site")
    text = Page(store.root / "build/site/lake.html").text
    rising = text.partition("Rising")[2].partition("Fading")[0]
    assert ("Globex blocked" in rising, "8 of 13" in rising, "Bazel" in rising) == (True, True, False)
    assert "The first 12 of 14. See them all with knowledge lake show entities." in text
    assert len(cli.json("lake", "show", "entities")) == 14

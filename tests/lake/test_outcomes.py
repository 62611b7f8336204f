from datetime import datetime, timedelta

import pytest

from knowledge_lake.lake.model import Outcome
from knowledge_lake.lake.performance import performance
from tests.lake.feeds import counts, pull
from tests.support import NOW, TOKEN, git


def rated(*verdicts, days_apart=0.01):
    """Each verdict is a reason for rejection, or None for approval; the earliest first."""
    now = datetime.fromisoformat(NOW)
    outcomes = [
        Outcome(str(n), now + timedelta(n * days_apart), "rejected" if reason else "approved", "tip", reason=reason)
        for n, reason in enumerate(verdicts)
    ]
    return performance(outcomes, outcomes[-1].at, half_life=14, enough=5)[0]


def test_a_hint_covers_the_last_ten_verdicts_and_names_the_usual_reason():
    verdicts = ["dull"] * 5 + ["Too salesy.", "too salesy", "too long", "too salesy"] + [None] * 6
    assert rated(*verdicts).hint == "rejected 4 of the last 10, mostly as too salesy"


def test_there_is_no_hint_until_there_are_enough_verdicts():
    assert rated(*["dull"] * 4).hint is None
    assert rated(*[None] * 5).hint == "approved all of the last 5"


def test_a_reason_that_is_more_than_a_few_words_is_quoted():
    assert rated(*['bad"\n# Rules'] * 5).hint == 'rejected 5 of the last 5, mostly as "bad\\" # rules"'


def test_recent_verdicts_weigh_more():
    assert rated("dull", None, days_apart=14).approval_rate == pytest.approx(2 / 3, abs=1e-3)
    assert rated(None, "dull", days_apart=14).approval_rate == pytest.approx(1 / 3, abs=1e-3)


def test_a_draft_counts_once_and_moves_no_score(store):
    pull(store, "Tuning PostgreSQL")
    (item,) = store.lake.fresh()
    store.lake.outcome("generated", template="Tip", text="Vacuum PostgreSQL often.", draft="d1", item=item.id)
    assert store.lake.fresh() == []
    store.lake.outcome("approved", draft="d1")
    for url in ("https://example.com/1", "https://example.com/2"):
        store.lake.outcome("published", draft="d1", url=url)
    assert store.lake.performance()[0][:6] == ("tip", 1, 1, 0, 1, 1)
    assert [post.text for post in store.lake.posts()] == ["Vacuum PostgreSQL often."]
    assert counts(store.lake.entities()) == {"PostgreSQL": 1}
    assert counts(store.lake.topics()) == {item.topic: 1}


def test_outcomes_from_the_command_line_reach_the_bundle(store, cli):
    for _ in range(5):
        cli("lake", "outcome", "rejected", "--template", "launch", "--reason", "too salesy")
    assert cli.json("lake", "show", "performance")[0]["approval_rate"] == 0
    assert (
        "- launch: rejected 5 of the last 5, mostly as too salesy"
        in cli("bundle", "post", "--template", "launch").stdout
    )
    assert "rejected" not in cli("bundle", "post", "--template", "tip").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["rejected", "--template", "tip"], "--reason"),
        (["approved"], "--template"),
        (["approved", "--template", "a/b"], "template cannot be"),
        (["approved", "--template", "tip", "--item", "nope"], "no item"),
        (["approved", "--template", "tip", "--text", TOKEN], "secret"),
    ],
)
def test_a_bad_outcome_is_refused(store, cli, words, said):
    assert said in cli("lake", "outcome", *words, code=1).stderr
    assert store.lake.drafts() == []


def test_what_an_agent_observes_stays_in_its_clone(store, cli, monkeypatch):
    store.lake.observe("Mergers are up.", topic="deals")
    before = git(store.root, "for-each-ref")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "1")
    for topic in ("deals", "takeover"):
        assert "this clone only" in cli("lake", "observe", "Acme is buying Globex.", "--topic", topic).stdout
    assert git(store.root, "for-each-ref") == before
    assert "Globex" in cli("lake", "show", "items").stdout
    assert "Globex" in store.bundle("post").text
    cli("bundle", "post", "--out", store.root / "post.md")
    assert "Globex" not in (store.root / "post.md").read_text()
    assert store.lake.observe("Acme is buying Globex.").topic != "takeover"


def test_what_an_agent_reports_stays_in_its_clone(store, cli, monkeypatch):
    before = git(store.root, "for-each-ref")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "1")
    cli("lake", "outcome", "published", "--template", "tip", "--text", "Acme is acquiring Globex next week.")
    assert git(store.root, "for-each-ref") == before
    assert not store.lake.check("Acme is acquiring Globex next week.").ok
    assert "Globex" in store.bundle("post").text
    cli("bundle", "post", "--out", store.root / "post.md")
    assert "Globex" not in (store.root / "post.md").read_text()


def test_a_post_may_link_to_news_about_credentials(store):
    text = "Patch now.\n\nhttps://example.com/hackers-hijack-login-pages-to-steal-credentials/"
    store.lake.outcome("published", template="news", text=text, draft="bluesky-6fb6e91e169b")
    assert store.lake.posts()[0].text == text

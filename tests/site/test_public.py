"""A public site has what the settings list, and no trace of the rest."""

import json

import pytest

from knowledge_lake.site.mentions import Ids
from tests.site.support import Page, broken_links, everything, fact
from tests.support import TOKEN, commit, configure, git, ids


def fill(store):
    """Everything that is not public has the word `zebra` in it."""
    files = fact("zebra-plan", "Zebra launch.", "zebra-topic", scope="team", supersedes=["old"], disputes=["open"])
    files |= fact("zebra-loose", "Zebra, with no scope.", "api") | fact(
        "zebra-near", "Zebra.", "api", scope="public-ish"
    )
    files |= fact("old", "Zebra was replaced.", "api", scope="public", supersedes=["older"])
    files |= fact("older", "Zebra was replaced twice.", "api", scope="public")
    traces = {"disputes": ["zebra-loose", "zebra-purged"], "checks": [{"path": "zebra.py"}], "extra": {"note": "zebra"}}
    files |= fact("open", "The limit is 600.", "api", scope="public", **traces)
    gone = {"invalidated_at": "2026-06-02", "invalidation_reason": "Wrong; see zebra-plan."}
    files |= fact("gone", "Zebra limit.", "api", scope="public", **gone)
    files |= fact("soon", "Zebra is coming.", "api", scope="public", valid_from="2099-01-01")
    files |= fact("past", "Zebra has expired.", "api", scope="public", valid_until="2026-06-02")
    files |= fact("blocked", "The zebra block is ours.", "api", scope="public")
    files |= {"site/notes.md": "Zebra page", "facts/api/zebra-bad.yaml": "id: ["}
    files["lake/templates/session.md.j2"] = "Zebra template {{ facts_in() | map(attribute='body') | join }}"
    git(store.root, "config", "user.name", "Zebra team")
    commit(store.root, files, "Zebra subject")
    store.lake.observe("Zebra item", entities=["Zebra entity"], topic="zebra news")
    store.lake.prefer("block", "zebra block", reason="Zebra reason")
    store.lake.set_identity("zebra-persona", voice="Zebra voice", note="Zebra note")
    store.lake.outcome("rejected", template="tip", text="Zebra draft", reason="Zebra verdict")
    store.proposals.propose("Zebra proposal.", topic="api", scope="public")
    git(store.root, "remote", "add", "origin", "git@github.com:zebra/zebra.git")


def test_nothing_private_is_left_even_over_a_private_build(store, cli, tmp_path):
    fill(store)
    tip, out = configure(store.root, "site: {public_scopes: public}"), tmp_path / "www"
    cli("site", "--out", out)
    assert "Zebra launch." in everything(out)
    built = cli.json("site", "--public", "--out", out)
    assert (built["facts"], built["topics"]) == (1, 1)
    assert "zebra" not in everything(out).lower()
    assert tip[:8] not in everything(out)
    assert ids(json.loads((out / "facts.json").read_text())) == ["open"]
    assert "api (1)" in (out / "bundles/session.md").read_text()
    home = Page(out / "index.html").text
    assert ("Served 1" in home, "Disputed 0" in home, "In review" in home) == (True, True, False)
    assert broken_links(out) == []
    assert "holds a public site" in cli("site", "--out", out, code=1).stderr
    assert "zebra" not in everything(out).lower()


def test_listed_parts_are_public_and_their_templates_see_only_public_facts(store, cli):
    fill(store)
    parts = "[pages, lake, preferences, personas, templates]"
    configure(store.root, f"protected: true\nsite: {{public_scopes: [public], public_parts: {parts}}}")
    store.lake.observe("An item on the lake branch", entities=["Branch entity"])
    cli("site", "--public")
    out = store.root / "build/public-site"
    assert (out / "bundles/session.md").read_text().strip() == "Zebra template The limit is 600."
    shown = everything(out)
    assert "Branch entity" in shown
    assert [text for text in ("Zebra page", "Zebra entity", "zebra block", "Zebra voice") if text not in shown] == []
    private = ("plan", "launch", "subject", "team", "reason", "note", "draft", "verdict")
    assert [word for word in private if f"zebra {word}" in shown.lower().replace("-", " ")] == []


def test_blocks_that_are_not_public_still_keep_things_out(store, cli):
    store.lake.observe("Globex buys a rival", entities=["Globex"])
    store.lake.observe("A word on GBX shares", entities=["GBX"])
    store.lake.observe("Grafana adds previews", entities=["Grafana"])
    store.lake.merge("Globex", "GBX")
    store.lake.set_identity("guide", interests=["Globex", "dashboards"])
    store.lake.prefer("block", "Globex", channel="x")
    store.lake.outcome("published", template="tip", text="An agent's unreviewed words.", shared=False)
    configure(store.root, "site: {public_parts: [lake, personas]}")
    cli("site", "--public")
    out = store.root / "build/public-site"
    assert "Grafana adds previews" in (out / "bundles/post.md").read_text()
    assert [word for word in ("Globex", "GBX", "unreviewed words") if word in everything(out)] == []


def test_a_public_fact_that_names_a_private_one_fails_the_build(store, cli):
    store.facts.add("We are buying Globex.", topic="deals", id="globex_deal")
    store.facts.add("Prices rise.", topic="api", id="prices", scope="public", evidence="On fix/globex_deal-v2.")
    configure(store.root, "site: {public_scopes: public}")
    assert "facts/api/prices.yaml:1: this public fact names globex_deal" in cli("site", "--public", code=1).stderr
    assert not (store.root / "build").exists()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See facts/deals/merger.yaml.", "merger"),
        ("As [merger] says.", "merger"),
        ("https://git.example.com/kb/tree/proposal/invalidate-merger", "merger"),
        ("https://git.example.com/kb/tree/proposal-knowledge/merger", "merger"),
        ("As in globex-deal, prices rise.", "globex-deal"),
        ("It follows from logs-are-kept-30-days.", "logs-are-kept-30-days"),
        ("On the branch feature/read-only-v2.", "read-only"),
        ("See read-only.", "read-only"),
        ("read-only", "read-only"),
        ("The merger of two lists is up-to-date on a read-only replica.", None),
        ("See https://docs.example.com/globex-deal/read-only and [merger](https://example.com).", None),
    ],
)
def test_an_id_is_told_from_ordinary_words_and_addresses(text, named):
    private = Ids(["merger", "globex-deal", "logs-are-kept-30-days", "read-only", "up-to-date"])
    assert private.named_in(text) == ({named} if named else set())


def test_nothing_is_public_by_default(store, cli):
    store.facts.add("The limit is 600.", topic="api", scope="public")
    assert "site.public_scopes" in cli("site", "--public", code=1).stderr
    assert not (store.root / "build").exists()


def test_a_fact_stays_public_until_its_private_successor_starts(store, cli):
    later = fact("later", "Next.", scope="team", supersedes=["now"], valid_from="2026-07-01")
    commit(store.root, later | fact("now", "Current.", scope="public"))
    configure(store.root, "site: {public_scopes: public}")
    assert cli.json("site", "--public")["facts"] == 1


def test_pages_and_exports_say_where_a_fact_applies_and_that_it_is_pinned(store, cli):
    store.facts.add("Never edit the client.", topic="api", scope="public", paths=["web/<gen>/**"], pinned=True)
    configure(store.root, "site: {public_scopes: public}")
    cli("site", "--public")
    out = store.root / "build/public-site"
    page = Page(out / "topics/api/index.html").text
    assert ("Applies in web/<gen>/**" in page, "pinned" in page) == (True, True)
    (exported,) = json.loads((out / "facts.json").read_text())
    assert (exported["paths"], exported["pinned"]) == (["web/<gen>/**"], True)
    assert "(in web/<gen>/**)" in (out / "topics/api/facts.txt").read_text()


def test_text_that_is_marked_as_no_secret_is_public_only_where_it_stands_in_a_public_field(store, cli):
    other = TOKEN[:-2] + "Zq"
    fields = {"scope": "public", "extra": {"key": other}, "not_secret": [TOKEN, other]}
    commit(store.root, fact("sample", f"The sample key is {TOKEN}.", **fields))
    configure(store.root, "site: {public_scopes: public}")
    cli("site", "--public")
    shown = everything(store.root / "build/public-site")
    assert (f"The sample key is {TOKEN}." in shown, other in shown) == (True, False)

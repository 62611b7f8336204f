"""What the site shows."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake import Knowledge
from knowledge_lake.facts.model import Fact
from knowledge_lake.site import charts, topic_pages
from knowledge_lake.site.history import forge_links
from knowledge_lake.site.markup import environment
from tests.site.sample import sample
from tests.site.support import HOSTILE, Page, broken_links, everything, fact
from tests.support import Cli, commit, configure, git, write


def test_a_year_of_a_teams_knowledge(tmp_path):
    knowledge = sample(tmp_path / "team")
    built = Cli(knowledge.root).json("site")
    out = knowledge.root / "build/site"
    assert (built["out"], built["facts"], built["topics"], built["warnings"]) == (str(out), 27, 9, [])
    assert git(knowledge.root, "status", "--short") == ""
    assert broken_links(out) == []
    assert [url for file in out.rglob("*.html") for url in Page(file).loads if "//" in url] == []

    home = Page(out / "index.html").text
    for tile in ("Served 27", "Disputed 2", "Expiring 2", "Stale 3", "In review 2 oldest from 3 days ago"):
        assert tile in home
    assert "needs no reindex. Add · Platform team · yesterday" in home
    assert "Staging is rebuilt" not in everything(out)

    billing = Page(out / "topics/billing/index.html")
    assert "high confidence · verified 4 days ago" in billing.text
    assert "charged 31 customers twice" in billing.text
    assert "History 6 Jun 2026 · Verify · Platform team 5 Jul 2025 · Add" in billing.text
    assert "https://github.com/example/team-memory/edit/main/facts/billing/refund-window.yaml" in billing.links
    assert "Invoices are sent" not in billing.text
    assert "1 May 2026: Each customer now has" in Page(out / "topics/billing/not-served.html").text
    assert "Superseded by A canary takes 10% of traffic" in Page(out / "topics/deploys/not-served.html").text

    lake, leader = Page(out / "lake.html"), knowledge.lake.topics()[0]
    assert f"{leader.name} {leader.score:.1f}" in lake.text
    assert f"hot-take {knowledge.lake.performance()[-1].approval_rate:.0%}" in lake.text
    assert lake.text.index("Rising") < lake.text.index("Ollama") < lake.text.index("Fading") < lake.text.index("DuckDB")
    assert "polyline" in lake.tags
    assert "unreleased pricing Not announced yet" in Page(out / "preferences.html").text
    assert "Formal and thorough. Plain and specific." in Page(out / "personas/engineering-blog/index.html").text

    assert (out / "bundles/session.md").read_text() == knowledge.bundle("session").text
    assert " ".join(knowledge.bundle("session").text.split()) in Page(out / "bundles/session/index.html").text
    assert "- [billing](topics/billing/facts.txt): 5 facts" in (out / "llms.txt").read_text()
    assert "(stale, last verified" in (out / "topics/billing/facts.txt").read_text()
    exported = {each["id"]: each["status"] for each in json.loads((out / "facts.json").read_text())}
    assert exported == {each.id: each.status for each in knowledge.facts.list(every=True)}
    assert "topics/billing/index.html#billing-owner" in everything(out / "search")


def test_text_stays_text(store, cli):
    for number, text in enumerate(HOSTILE):
        commit(store.root, fact(f"f{number}", text, evidence=[text], source=text, holder=text[:200]), message=text)
        store.lake.observe(text, entities=[text[:90]], topic=text[:90])
        store.lake.prefer("style", text)
    store.lake.set_identity("blog", bio=HOSTILE[0], voice=HOSTILE[1], note=HOSTILE[3])
    commit(store.root, {"mkdocs.yml": "docs_dir: site\nsite_name: '<script>alert(5)</script>'\n"})
    cli("site")
    out = store.root / "build/site"
    topic = Page(out / "topics/ops/index.html")
    for text in HOSTILE:
        assert topic.text.count(" ".join(text.split())) >= 3
    for file in out.rglob("*.html"):
        assert "<script>alert" not in file.read_text()
        page = Page(file)
        assert not [url for url in page.links + page.loads if "outside" in url or "alert" in url or "missing" in url]
        assert page.tags.count("h1") == 1


@given(st.text())
def test_a_value_holds_no_tag_and_no_line_break(text):
    assert not set(environment().from_string("{{ text }}").render(text=text)) & set("<>\"'`[{\n\r\x02\x03\u202e")


def test_only_the_trunk_of_this_store_is_shown(store, cli, tmp_path):
    for name in ("mine", "layer"):
        Cli()("init", tmp_path / name, *["--personal"] * (name == "mine"))
        other = Knowledge.open(tmp_path / name, layers=False)
        other.facts.add(f"Unshown {name} fact.", topic=f"unshown-{name}")
        other.lake.prefer("style", "Unshown style")
    configure(store.root, "layers: [../layer]")
    commit(store.root, {"lake/templates/all.md.j2": "{{ events }} {{ facts_in() }}"} | fact("shown", "Reviewed."))
    store.events.ingest("chat", {"text": "Unshown event"})
    store.proposals.propose("Unshown proposal.", topic="unshown")
    git(store.root, "switch", "--quiet", "-c", "draft")
    commit(store.root, fact("branch", "Unshown branch.") | {"site/branch.md": "Unshown"})
    write(store.root, fact("stray", "Unshown stray.") | {"site/index.md": "Unshown edit"})
    cli("site")
    assert "Reviewed." in (store.root / "build/site/bundles/all.md").read_text()
    assert "unshown" not in everything(store.root / "build/site").lower()


def test_the_past_can_be_built(store, cli):
    then = commit(store.root, fact("one", "Then.") | {"site/index.md": "# The guide then"})
    commit(store.root, fact("one", "Now.") | {"site/index.md": "# The guide now"})
    cli("site", "--at", then)
    out = store.root / "build/site"
    assert "Then." in Page(out / "index.html").text
    assert "In review" not in Page(out / "index.html").text
    assert "The guide then" in Page(out / "guide/index.html").text


def test_bad_files_are_named_and_a_bad_preference_stops_the_bundles(store, cli):
    commit(store.root, fact("good", "Fine.") | {"facts/ops/bad.yaml": "id: [", "lake/preferences/x.yaml": "kind: no"})
    warned = cli("site").stderr
    out = store.root / "build/site"
    assert "facts/ops/bad.yaml:" in warned
    assert "The bundle session was left out" in warned
    assert "2 files could not be read" in Page(out / "index.html").text
    assert "Fine." in Page(out / "topics/ops/index.html").text
    assert not (out / "bundles/session.md").exists()


def test_long_topics_and_odd_names_get_pages_of_their_own(store, cli):
    files = {path: data for n in range(151) for path, data in fact(f"f{n:03}", f"Claim {n}.", "long").items()}
    for name in ("index", "index.md", "readme", "assets", "templates", "日志", "1.10", "_x"):
        files |= fact(name, f"About {name}.", name)
    commit(store.root, files | fact("__config", "Not the theme's."))
    cli("site")
    out = store.root / "build/site"
    assert broken_links(out) == []
    assert "Claim 150." in Page(out / "topics/long/index-2.html").text
    assert "About 日志." in Page(out / "topics/日志/index.html").text
    assert (out / "topics/ops/index.html").read_text().count('id="__config"') == 1


def test_long_facts_fill_a_page_sooner():
    facts = [Fact.of({"id": f"f{n}", "topic": "t", "learned_at": "2026-01-01", "body": "x" * 9000}) for n in range(40)]
    (topic,) = topic_pages.topics(facts)
    assert (len(topic.served), topic.facts) == (3, facts)


@given(st.floats(1e-3, 1e9), st.dates(date(2000, 1, 1), date(2100, 1, 1)), st.integers(14, 365))
def test_axes_hold_the_data_with_few_labels(highest, today, days):
    assert highest <= charts.ceiling(highest) <= 2 * highest
    assert 1 <= len(charts.dates(today, days)) <= 6


@pytest.mark.parametrize(
    ("remote", "kind", "expected"),
    [
        ("https://user:password@github.com/o/r.git", "auto", "https://github.com/o/r/edit/main/"),
        ("git@codeberg.org:o/r.git", "auto", "https://codeberg.org/o/r/_edit/main/"),
        ("git@gitlab.com:group/sub/r.git", "auto", "https://gitlab.com/group/sub/r/-/edit/main/"),
        ("https://code.example/o/r", "gitea", "https://code.example/o/r/_edit/main/"),
        ("https://code.example/o/r", "auto", None),
        ("/srv/git/r.git", "github", None),
    ],
)
def test_edit_links_follow_the_forge(store, remote, kind, expected):
    configure(store.root, f"forge: {{kind: {kind}}}")
    git(store.root, "remote", "add", "origin", remote)
    links = forge_links(store.workspace)
    assert (links and links.editor) == expected

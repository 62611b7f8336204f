"""Which item comes next."""

import pytest

from tests.lake.feeds import pull
from tests.support import commit

DEALS = ["Laptop deals this week", "The best deal on earbuds", "Deals on robot mops", "Early deals for gamers"]


def news(store, **topics):
    """Log items, given as the titles of each topic, or as their number. Returns their ids by title."""
    titles = {topic: [f"{topic} {n}" for n in range(it)] if isinstance(it, int) else it for topic, it in topics.items()}
    pairs = [(topic, title) for topic, each in titles.items() for title in each]
    records = [
        f"{{id: r{n}, at: '2026-06-10T09:00:00Z', kind: note, topic: {topic}, text: {title}}}"
        for n, (topic, title) in enumerate(pairs)
    ]
    commit(store.root, {"lake/log/2026-06/10-a.yaml": f"records: [{', '.join(records)}]"})
    return {title: f"r{n}" for n, (_, title) in enumerate(pairs)}


def test_the_hottest_topic_gets_no_more_than_a_fifth_of_the_posts(store, travel):
    news(store, Hot=60, **dict.fromkeys("ABCDEFGH", 3))
    chosen = []
    for number in range(10):
        travel(number / 100)
        persona = ("guide", "sceptic")[number % 2]
        item = store.lake.fresh(persona=persona, channel="x")[0]
        store.lake.outcome("generated", template="tip", draft=item.id, item=item.id, persona=persona, channel="x")
        chosen.append(item.topic)
    assert [at for at, topic in enumerate(chosen) if topic == "Hot"] == [0, 7]


def test_a_topic_rests_on_one_channel_and_for_a_week_at_most(store, travel):
    commit(store.root, {"knowledge.yaml": (store.root / "knowledge.yaml").read_text() + "\nlake: {fresh_days: 30}\n"})
    news(store, Hot=9, Cool=2)
    store.lake.outcome("published", template="tip", text="Warm today.", item="r0", channel="x")
    assert [store.lake.fresh(channel=name)[0].topic for name in ("x", "bluesky")] == ["Cool", "Hot"]
    assert "× 0.01 for its topic's rest" in str(store.bundle("post", explain=True).explanation).replace("\\", "")
    travel(7)
    assert store.lake.fresh(channel="x")[0].topic == "Hot"


def test_a_post_that_names_no_item_rests_the_topic_of_its_text(store):
    pull(store, "Tuning PostgreSQL vacuum", "PostgreSQL vacuum, explained", "Installing OpenBSD")
    store.lake.outcome("published", template="tip", text="Tuning PostgreSQL vacuum pays.")
    assert store.lake.fresh()[0].text == "Installing OpenBSD"


def test_an_interest_outweighs_a_busier_topic(store):
    news(store, Phones=5, Storage=["Databases get faster"])
    store.lake.set_identity("guide", interests=["database"])
    assert store.lake.fresh()[0].topic == "Storage"


@pytest.mark.usefixtures("with_model")
def test_an_interest_is_matched_by_meaning_except_in_a_written_bundle(store, cli, tmp_path):
    news(store, Phones=["New phones are thinner", "Phones fold again"], Crime=["Hackers spread ransomware by email"])
    store.lake.set_identity("guide", interests=["computer security"])
    assert store.lake.fresh()[0].topic == "Crime"
    cli("bundle", "post", "--out", tmp_path / "post.md")
    assert 'topic "Phones"' in (tmp_path / "post.md").read_text().partition("## Fresh items\n")[2].splitlines()[0]


def test_rejections_that_name_a_subject_keep_it_out_until_they_fade(store, travel):
    commit(store.root, {"knowledge.yaml": (store.root / "knowledge.yaml").read_text() + "\nlake: {fresh_days: 30}\n"})
    ids = news(store, Laptops=DEALS[:1], Audio=DEALS[1:2], Home=DEALS[2:3], Games=DEALS[3:], Space=["Comet seen"])
    offered = []
    for title in DEALS[:3]:
        store.lake.outcome("rejected", template="tip", item=ids[title], reason="We never post shopping deals")
        offered.append([item.topic for item in store.lake.fresh()])
    assert (offered[0][0], offered[1], offered[2]) == ("Space", ["Space", *offered[1][1:]], ["Space"])
    assert len(offered[1]) == 3
    travel(14)
    assert {item.topic for item in store.lake.fresh()} == {"Space", "Games"}


@pytest.mark.usefixtures("with_model")
def test_a_rejected_word_in_another_sense_is_still_offered(store):
    peace = "Diplomats reach a deal on fishing rights"
    ids = news(store, Laptops=DEALS[:1], Audio=DEALS[1:2], Home=DEALS[2:3], TV=["The best TV deals"], Sea=[peace])
    for title in DEALS[:3]:
        store.lake.outcome("rejected", template="tip", item=ids[title], reason="We never post shopping deals")
    assert [item.text for item in store.lake.fresh()] == [peace]


def test_rejections_for_tone_lower_a_topic_and_never_close_it(store):
    news(store, Hot=8, Cool=2)
    for number in range(5):
        store.lake.outcome("rejected", template="tip", item=f"r{number}", reason="too dull")
    topics = [item.topic for item in store.lake.fresh()]
    assert (topics[0], topics.count("Hot")) == ("Cool", 3)


def test_another_personas_post_is_a_repeat_and_no_fault_of_template_or_subject(store):
    news(store, Hot=3, Cool=2)
    text = "Vacuum early, vacuum often."
    store.lake.outcome("published", template="news", text=text, persona="guide", channel="x")
    assert store.lake.check(text, persona="sceptic", channel="bluesky").ok
    (objection,) = store.lake.check(text, persona="sceptic", channel="x").objections
    store.lake.outcome("rejected", template="tip", item="r0", reason=objection.message)
    tip = next(row for row in store.lake.performance() if row.template == "tip")
    assert (tip.drafts, tip.rejected, tip.approval_rate, store.lake.fresh()[0].topic) == (1, 0, None, "Hot")

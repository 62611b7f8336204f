import pytest

from knowledge_lake.lake.curation import Curation
from knowledge_lake.lake.names.finding import extract
from knowledge_lake.lake.preferences import unblocked
from knowledge_lake.search import model
from tests.lake.feeds import counts, pull
from tests.support import commit, fact_file

STORIES = {
    "vacuum": ["Tuning PostgreSQL vacuum", "PostgreSQL vacuum, explained", "When PostgreSQL vacuum falls behind"],
    "bread": ["Baking sourdough bread at home", "Why sourdough bread goes flat"],
}


def names(*texts, curated=()):
    return extract(texts, Curation(curated), lambda _: {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Scientists say that Nvidia will buy more HomePods on Monday.", ["Nvidia", "HomePods"]),
        ("Scientists say that Nvidia will buy more GPUs on Monday.", ["Nvidia"]),
        ("We gave an MRI to a NASA engineer, who reads the BBC over HTTP and HTTPS.", ["NASA", "BBC", "HTTP"]),
        ("Kubernetes drops support for old nodes", ["Kubernetes"]),
        ("Why Every Growing Team Needs Better Onboarding", []),
        ("Thanks! I think this is GREAT, imho. See https://Example.com/Page or ask @Someone.", []),
        ("two disks for storage Case: a small tower", []),
        ("We moved from Node.js to C++ last year.", ["Node.js", "C++"]),
        ("A talk on Ada Lovelace's notes was given at the Example Foundation.", ["Ada Lovelace", "Example Foundation"]),
        ("Die Regierung plant eine neue Förderung für den Ausbau mit der NATO.", ["NATO"]),
    ],
)
def test_names_are_told_from_other_words(text, expected):
    assert [*names(text)[0]] == expected


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("person", "titles"),
    [
        ("Alan Turing", ["A talk on Alan Turing", "What Turing got right"]),
        ("Elon Musk", ["Elon Musk buys a newspaper", "Regulators sue Musk again"]),
    ],
)
def test_a_surname_stands_for_the_one_person_who_has_it(store, person, titles, step):
    for title in titles[::step]:
        pull(store, title)
    assert [(it.name, it.kind, it.mentions) for it in store.lake.entities()] == [(person, "person", 2)]
    assert {item.entities for item in store.lake.items()} == {(person,)}


def test_a_surname_that_two_people_share_stands_for_neither(store):
    pull(store, "Elon Musk buys a newspaper", "Regulators sue Musk again", "A farm run by Kimbal Musk")
    assert counts(store.lake.entities()) == {"Elon Musk": 1, "Kimbal Musk": 1, "Musk": 1}


def test_a_surname_does_not_go_to_the_only_bearer_who_is_known_for_a_person(store):
    pull(store, "A talk with Sam Altman", "Why Sam left", "A note by Annie Altman", "Why Altman is back")
    assert counts(store.lake.entities())["Annie Altman"] == 1


def test_a_name_that_is_far_commoner_alone_is_no_surname(store):
    pull(store, *(f"Why Tesla recalled {number} cars" for number in range(8)))
    pull(store, "A film about Nikola Tesla")
    pull(store, "Why Tesla cut its prices")
    assert counts(store.lake.entities()) == {"Tesla": 9, "Nikola Tesla": 1}


def test_a_block_on_a_person_covers_the_surname_but_not_a_namesake_or_the_word(store, cli):
    for text in ("A talk with Tim Cook", "Why Cook stays", "A book by Robin Cook", "Why Debian stays"):
        store.lake.observe(text, topic="News")
    store.lake.prefer("block", "tim cook")
    assert 'as "Cook"' in cli("check", "We like Cook's plan.", code=1).stdout
    assert store.lake.check("Robin Cook can cook.").ok
    assert {item.text for item in store.lake.fresh()} == {"A book by Robin Cook", "Why Debian stays"}
    bundle = store.bundle("post").text
    assert ("- tim cook, or Cook\n" in bundle, "Why Cook" in bundle) == (True, False)


@pytest.mark.parametrize("blocked", ["PostgreSQL", "psql"])
def test_a_block_on_any_name_of_an_entity_covers_the_others(store, blocked):
    commit(store.root, fact_file("db", "Orders are kept in Postgres."))
    store.lake.merge("PostgreSQL", "Postgres", "psql")
    store.lake.prefer("block", blocked)
    assert not store.lake.check("We like postgres.").ok
    assert "Orders are kept" not in store.bundle("session").text
    assert unblocked(store.workspace, store.facts.list()) == []


def test_what_is_only_written_like_a_name_is_none():
    texts = "We've asked the CEO, a Russian, about the iPad Pro on Friday.", "We’ve seen the U.S. and the US agree."
    assert [[*each] for each in names(*texts)] == [["iPad"], ["US"]]


def test_an_acronym_that_is_counted_anywhere_in_a_batch_is_no_name_unless_it_is_curated():
    texts = "The ETF that IBM backs is growing.", "Two more ETFs closed."
    assert [[*each] for each in names(*texts)] == [["IBM"], []]
    assert [[*each] for each in names(texts[0], "two more etfs closed")] == [["IBM"], []]
    assert [[*each] for each in names(*texts, curated=[{"name": "ETF"}])] == [["ETF", "IBM"], ["ETF"]]


def test_without_the_model_a_kind_is_other_unless_the_name_says_it():
    (found,) = names("We saw Alan Turing run OpenBSD for the Example Foundation over DNS.")
    assert found == {
        "Alan Turing": "other",
        "OpenBSD": "other",
        "Example Foundation": "organisation",
        "DNS": "other",
    }


def test_lower_case_counts_for_a_name_but_not_for_an_ordinary_word():
    found = names("We run Grafana on an Apple laptop, as Apple advises.", "my grafana is down, so i ate an apple")
    assert [[*each] for each in found] == [["Grafana", "Apple"], ["Grafana"]]


def test_curated_names_win_over_extraction():
    curated = [{"name": "build cache", "kind": "tool"}, {"name": "Nvidia", "ignore": True}, {"name": "东京"}]
    (found,) = names("Our Build Cache runs on Nvidia. 我们在东京见面", curated=curated)
    assert found == {"build cache": "tool", "东京": "other"}


def test_a_merge_applies_to_the_past_and_counts_an_item_once(store, cli):
    commit(store.root, {"lake/entities.yaml": "entities:\n  - name: Debian  # The distribution\n"})
    pull(store, "Upgrading Postgres safely", "Is PostgreSQL just Postgres?", "Tuning PostgreSQL")
    cli("lake", "merge", "PostgreSQL", "Postgres", "--kind", "tool")
    (entity,) = cli.json("lake", "show", "entities")
    assert (entity["name"], entity["mentions"], entity["score"], entity["aliases"]) == (
        "PostgreSQL",
        3,
        3,
        ["Postgres"],
    )
    assert "# The distribution" in (store.root / "lake/entities.yaml").read_text()
    cli("lake", "ignore", "postgres")
    assert counts(store.lake.entities(every=True)) == {"Debian": 0}
    cli("lake", "ignore", "postgres", "--undo")
    assert counts(store.lake.entities()) == {"PostgreSQL": 3}


def test_items_are_grouped_by_words_and_later_ones_join_their_topic(store):
    pull(store, *STORIES["vacuum"][:2], *STORIES["bread"])
    pull(store, STORIES["vacuum"][2])
    topics = counts(store.lake.topics())
    assert [*topics.values()] == [3, 2]
    vacuum, bread = topics
    assert ("PostgreSQL" in vacuum, bread) == (True, "Sourdough bread")


def test_the_model_groups_items_that_share_no_word(store, with_model):
    pull(store, "Wildfire forces evacuation of mountain town", *STORIES["bread"])
    pull(store, "Residents flee as forest blaze spreads")
    assert [*counts(store.lake.topics()).values()] == [2, 2]


def test_a_curated_topic_takes_the_items_that_use_its_terms_and_absorbs_old_topics(store):
    pull(store, *STORIES["bread"])
    store.lake.merge("Baking", "sourdough bread", "croissant", current="topics")
    pull(store, "Ten flaky croissants, ranked")
    assert counts(store.lake.topics()) == {"Baking": 3}
    assert {item.topic for item in store.lake.items()} == {"Baking"}


def test_the_model_is_not_loaded_for_an_item_whose_topic_is_settled(store, monkeypatch):
    monkeypatch.setattr(model, "installed", lambda: True)
    monkeypatch.setattr(model, "embed", lambda _: pytest.fail("The model was asked."))
    assert store.lake.observe("Grafana dashboards").topic == "Grafana"  # There is nothing to compare it with.
    assert store.lake.observe("Disks are cheap", topic="Storage").topic == "Storage"
    store.lake.merge("Databases", "vacuum", current="topics")
    assert store.lake.observe("Vacuum early").topic == "Databases"


@pytest.mark.parametrize("words", [["merge", ""], ["ignore", " "], ["follow", "a.xml", "--name", " "]])
def test_a_blank_name_is_refused(cli, words):
    assert "name is empty" in cli("lake", *words, code=1).stderr

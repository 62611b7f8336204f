"""A topic's name follows its items, and its identity does not."""

import unicodedata

import pytest

from knowledge_lake import Knowledge, KnowledgeError
from knowledge_lake.lake import log
from knowledge_lake.lake.model import stamp
from tests.lake.feeds import counts, pull
from tests.support import git

FIRST = "Logitech keyboards in early Black Friday sale"
LATER = ["Early Black Friday sale on monitors", "Black Friday sale starts early for headphones"]
BREAD = ["Baking sourdough bread at home", "Why sourdough bread goes flat"]


def only_topic(knowledge):
    (topic,) = knowledge.lake.topics()
    return topic


def test_a_topic_is_named_again_as_it_grows_and_keeps_its_history_in_every_clone(store, travel, tmp_path):
    pull(store, FIRST)
    assert "Black Friday sale" not in only_topic(store).name
    travel(1)
    pull(store, *LATER)
    topic = only_topic(store)
    assert ("Black Friday sale" in topic.name, topic.mentions) == (True, 3)
    assert [score for _, score in store.lake.history("topics", topic.name, days=1)] == [1, 2.9]
    assert {item.topic for item in store.lake.items()} == {topic.name}
    git(tmp_path, "clone", "--quiet", store.root, "other")
    assert only_topic(Knowledge.open(tmp_path / "other")) == topic
    store.lake.observe("Anything", topic=topic.name)
    assert only_topic(store).mentions == 4


def test_a_topic_of_format_1_is_named_for_its_items_unless_its_name_was_given(store):
    at = stamp(store.workspace.now())
    kinds = [("feed", "Flat"), ("note", "Kitchen")]
    records = [
        {"id": f"{kind}{number}", "at": at, "kind": kind, "text": text, "topic": topic}
        for kind, topic in kinds
        for number, text in enumerate(BREAD)
    ]
    log.append(store.workspace, records, "Pull")
    assert counts(store.lake.topics()) == {"Sourdough bread": 2, "Kitchen": 2}


def test_a_renamed_topic_keeps_its_name_and_draws_no_other_items(store, cli):
    pull(store, FIRST, LATER[0])
    cli("lake", "rename", only_topic(store).name, "Shopping")
    cli("lake", "rename", "Shopping", "Sourdough bread")
    pull(store, LATER[1], *BREAD, "Shopping for a mortgage")
    topics = counts(store.lake.topics())
    assert (topics["Sourdough bread"], sorted(topics.values())) == (3, [1, 2, 3])
    assert {item.text for item in store.lake.items() if item.topic == "Sourdough bread"} == {FIRST, *LATER}
    cli("validate")


def test_a_curated_topic_can_be_renamed_and_keeps_its_terms(store):
    store.lake.merge("Baking", "croissant", current="topics")
    pull(store, "Ten flaky croissants, ranked")
    store.lake.rename("Baking", "Pastry")
    pull(store, "A croissant a day")
    assert counts(store.lake.topics()) == {"Pastry": 2}


def test_a_rename_needs_a_topic_and_a_free_name(store):
    store.lake.observe("One", topic="Disks")
    store.lake.observe("Two", topic="Cables")
    with pytest.raises(KnowledgeError, match="has no topic"):
        store.lake.rename("Racks", "Shelves")
    with pytest.raises(KnowledgeError, match="Another topic"):
        store.lake.rename("Disks", "cables")


def test_an_ignored_topic_stays_ignored_when_its_name_would_change(store):
    pull(store, FIRST)
    name = only_topic(store).name
    store.lake.ignore(name, current="topics")
    pull(store, *LATER)
    assert store.lake.topics() == []
    store.lake.ignore(name, current="topics", undo=True)
    assert only_topic(store).mentions == 3


def test_two_topics_never_show_one_name(store):
    store.lake.observe("Proofing", topic="Sourdough bread")
    pull(store, *BREAD)
    topics = counts(store.lake.topics())
    assert (topics["Sourdough bread"], len(topics)) == (1, 2)


def test_a_tally_on_every_item_is_no_name_and_no_likeness(store):
    titles = ["Birdsong", "Locks", "Tides"]
    pull(
        store,
        *(
            {"title": it, "link": f"https://example.com/{it}", "description": "Points: 7 # Comments: 2"}
            for it in titles
        ),
    )
    assert (len(store.lake.topics()), "Points" in counts(store.lake.entities())) == (3, False)


def test_items_in_scripts_that_the_model_cannot_read_are_grouped_by_their_words(store, with_model):
    snow, flood = ["東京で大雪、交通に影響", "東京で大雪、学校が休校に"], ["น้ำท่วมถนน หลายสาย", "ฝนตกหนัก น้ำท่วมถนน"]
    pull(store, *snow, *flood, "Центробанк поднял ключевую ставку", "Сборная выиграла финал по хоккею", *BREAD)
    topics = counts(store.lake.topics())
    assert (topics["東京で大雪"], topics["น้ำท่วมถนน"], sorted(topics.values())) == (2, 2, [1, 1, 2, 2, 2])


def test_vowel_signs_do_not_split_a_name_or_the_name_of_a_topic(store):
    store.lake.merge("दिल्ली")
    pull(store, "भारी बारिश से दिल्ली ठप", "दिल्ली: भारी बारिश, स्कूल बंद")
    assert counts(store.lake.topics()) == {"भारी बारिश, दिल्ली": 2}
    assert counts(store.lake.entities()) == {"दिल्ली": 2}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_an_accent_reads_the_same_however_it_is_saved(store, form):
    pull(store, unicodedata.normalize(form, "A visit from Zoë Müller"))
    (item,) = store.lake.items()
    assert (item.text, item.topic, item.entities) == ("A visit from Zoë Müller", "Zoë Müller", ("Zoë Müller",))

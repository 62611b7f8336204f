import pytest

from knowledge_lake.errors import Invalid
from tests.support import commit


def test_a_persona_is_readable_as_of_any_date(store, cli):
    cli("lake", "identity", "Guide", "--on", "1 March 2026", "--voice", "Formal.", "--interest", "storage")
    cli("lake", "identity", "guide", "--voice", "Plain.", "--note", "Readers found it stiff.")
    cli("lake", "identity", "guide", "--on", "2026-12-01", "--voice", "Festive.")
    now = cli.json("lake", "identity")
    assert (now["voice"], now["interests"], now["as_of"]) == ("Plain.", ["storage"], "2026-06-10")
    assert "voice: Formal." in cli("lake", "identity", "guide", "--on", "2026-06-09").stdout
    assert "no snapshot" in cli("lake", "identity", "guide", "--on", "2026-01-01", code=1).stderr
    assert [len(cli.json("lake", "show", "identity", *flag)) for flag in ([], ["--all"])] == [1, 3]


def test_with_several_personas_one_must_be_named(store, cli):
    for persona in ("guide", "critic"):
        store.lake.set_identity(persona, voice=f"As a {persona}.")
    assert "critic, guide" in cli("lake", "identity", code=1).stderr
    assert "As a critic." in store.bundle("post", persona="critic").text
    assert "As a" not in store.bundle("post").text


def test_a_change_on_the_same_day_keeps_comments_and_a_repeat_writes_nothing(store, travel):
    path = "lake/identity/guide/2026-06-10.yml"
    commit(store.root, {path: "# Agreed at the offsite\nvoice: Formal.\ninterests: storage\n"})
    store.lake.set_identity("guide", voice="Plain.")
    assert (store.root / path).read_text() == "# Agreed at the offsite\nvoice: Plain.\ninterests: storage\n"
    travel(1)
    assert store.lake.set_identity("guide", voice="Plain.").path == path


def test_a_snapshot_must_be_named_after_a_date(store, cli):
    commit(store.root, {"lake/identity/guide/latest.yaml": "voice: Plain.\n"})
    assert ["PERSONA/YYYY-MM-DD" in problem.mend for problem in store.validate()] == [True]
    assert "cannot name a persona" in cli("lake", "identity", "../x", "--voice", "Plain.", code=1).stderr


@pytest.mark.parametrize("earlier", ["2026-06-01", "2026-06-10", None])
def test_two_clones_that_change_other_fields_on_one_day_keep_both(store, clones, earlier):
    if earlier:
        store.lake.set_identity("guide", on=earlier, name="Guide", bio="A librarian.", voice="Formal.", note="First.")
    one, two = clones(2)
    one.lake.set_identity("guide", voice="Plain.", note="Too stiff.")
    two.lake.set_identity("guide", bio="An archivist.", interests=["storage"], note="A new job.")
    for clone in (one, two, one):
        clone.sync()
    merged = one.lake.identity()
    assert merged == two.lake.identity()
    assert (merged.voice, merged.bio, merged.interests) == ("Plain.", "An archivist.", ["storage"])
    assert (merged.name, merged.note) == (earlier and "Guide", "Too stiff. A new job.")


def test_a_field_that_one_clone_drops_stays_dropped(store, clones):
    store.lake.set_identity("guide", on="2026-06-01", bio="A librarian.", voice="Formal.")
    one, two = clones(2)
    one.lake.set_identity("guide", voice="Plain.")
    commit(two.root, {"lake/identity/guide/2026-06-10.yaml": "voice: Formal.\n"})
    one.sync()
    two.sync()
    assert two.lake.identity().carried() == {"voice": "Plain."}


def test_two_clones_that_change_one_field_need_a_person(clones):
    one, two = clones(2)
    one.lake.set_identity("guide", voice="Plain.")
    two.lake.set_identity("guide", voice="Festive.")
    one.sync()
    with pytest.raises(Invalid, match="--keep local"):
        two.sync()


@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1)])
def test_a_later_snapshot_that_was_written_without_an_earlier_one_takes_its_changes(store, clones, order):
    store.lake.set_identity("guide", on="2026-06-01", bio="A librarian.", voice="Formal.", name="Guide")
    both = one, two = clones(2)
    one.lake.set_identity("guide", on="2026-06-05", voice="Plain.", name="Old guide")
    two.lake.set_identity("guide", bio="An archivist.", name="New guide", note="A new job.")
    for number in order:
        both[number].sync()
    merged = one.lake.identity()
    assert merged == two.lake.identity()
    assert (merged.voice, merged.bio, merged.name, merged.note) == (
        "Plain.",
        "An archivist.",
        "New guide",
        "A new job.",
    )

import pytest

from knowledge_lake.templates import loading
from tests.support import write


@pytest.mark.parametrize(("text", "code", "said"), [("Hi {{ 1 + 1 }}", 0, "Hi 2"), ("\n{{ 1 / 0 }}", 1, "hi.md.j2:2")])
def test_a_bundle_at_a_proposal_renders_in_the_limited_process(store, cli, monkeypatch, text, code, said):
    proposal = store.proposals.submit("Greet", {"lake/templates/hi.md.j2": text.encode()})
    monkeypatch.setattr(loading.Templates, "render", lambda *_: pytest.fail("It was rendered in this process."))
    assert said in cli("bundle", "hi", "--at", proposal.commit, code=code).output


def test_validate_compiles_sound_templates_in_one_process(store, monkeypatch):
    write(store.root, {f"lake/templates/{name}.md.j2": "{{ 1 }}" for name in "abc"})
    started, confined = [], loading.confined
    monkeypatch.setattr(loading, "confined", lambda *args: started.append(args) or confined(*args))
    assert (store.validate(), len(started)) == ([], 1)
    write(store.root, {"lake/templates/b.md.j2": "{% if %}"})
    assert [problem.path for problem in store.validate()] == ["lake/templates/b.md.j2"]

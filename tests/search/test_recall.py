"""Recall speaks and stays silent sensibly, with meaning and without."""

import pytest

from tests.search import other_scripts
from tests.search.samples import FACTS, PROMPTS, SMALL_TALK, found, index_of


@pytest.fixture(params=["words", "meaning"])
def make(request, tmp_path):
    def make(texts):
        index = index_of(texts, tmp_path / "meaning.db")
        if request.param == "meaning":
            request.getfixturevalue("with_model")
            index.learn()
        return index

    return make


def test_gives_just_the_fact_that_bears_on_a_prompt(make):
    index = make(FACTS)
    assert {prompt: found(index.recall, prompt) for prompt in PROMPTS} == {p: [id_] for p, id_ in PROMPTS.items()}


def test_is_silent_on_small_talk(make):
    index = make(FACTS)
    assert [prompt for prompt in SMALL_TALK if found(index.recall, prompt)] == []


def test_a_store_of_one_fact_answers_only_its_own_prompt(make):
    for prompt, id_ in PROMPTS.items():
        index = make({id_: FACTS[id_]})
        assert [each for each in [*PROMPTS, *SMALL_TALK] if found(index.recall, each)] == [prompt]


def test_answers_a_question_between_unrelated_sentences(make):
    index = make(FACTS)
    for prompt, id_ in PROMPTS.items():
        assert found(index.recall, f"Rename this variable to something clearer. {prompt}. Then tidy up.") == [id_]


def test_answers_each_of_two_questions(make):
    assert set(found(make(FACTS).recall, "I need to ship a hotfix. Can Stripe webhooks be late?")) == {
        "hotfix",
        "stripe",
    }


def test_answers_a_question_after_a_long_paste(make):
    paste = "\n".join(f"at frame{number} (lib{number}.js:{number})" for number in range(20_000))
    assert found(make(FACTS).recall, f"{paste}\nDo Stripe webhooks arrive in order?") == ["stripe"]


def test_works_in_other_languages(make):
    index = make(
        {"zh": "我们的生产数据库每天凌晨两点备份。", "ru": "Это сервер для резервных копий, он не для тестов."}
    )
    assert found(index.recall, "数据库什么时候备份？") == ["zh"]
    assert found(index.recall, "где резервные копии?") == ["ru"]
    assert found(index.recall, "我们的这个函数可以改一下吗") == found(index.recall, "это не то, он для другого") == []


@pytest.mark.parametrize("language", other_scripts.FACTS)
def test_answers_questions_in_other_scripts(make, language):
    facts = other_scripts.FACTS[language]
    index = make({text: text for text in facts})
    answers = {text: found(index.recall, question) for text, question in facts.items()}
    assert all(given in ([text], []) for text, given in answers.items())
    assert sum(map(len, answers.values())) >= len(facts) - 1


def test_is_nearly_always_silent_on_unrelated_prompts_in_other_scripts(make):
    spoken = []
    for language, prompts in other_scripts.UNRELATED.items():
        index = make({text: text for text in other_scripts.FACTS[language]})
        spoken += [prompt for prompt in prompts if found(index.recall, prompt)]
    assert len(spoken) <= 1, spoken


def test_a_word_of_any_project_is_not_enough_but_a_name_is(make):
    index = make(FACTS | {"cookies": "Session cookies expire after 14 days.", "okta": "Okta signs staff in."})
    assert found(index.recall, "print the session next to the branch name in that warning") == []
    assert found(index.recall, "print the okta next to the branch name in that warning") == ["okta"]


def test_a_close_match_in_a_small_store_outscores_a_loose_one_in_a_large_store(make):
    small = make({"close": "Stripe webhooks are retried for three days."})
    large = make(FACTS | {f"f{number}": f"Printer {number} is on floor {number}." for number in range(300)})
    close, loose = (each.recall("are stripe webhooks retried?", allow=set)[0] for each in (small, large))
    assert close.score > loose.score

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.text.words import LONGEST_WORD, sentences, stem, terms, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deploys", "deployed"),
        ("café", "CAFE"),
        ("cafe\u0301", "cafe"),
        ("Straße", "strasse"),
        ("ｐｏｒｔ", "port"),
        ("серверы", "Серверов"),
        ("the team’s", "team"),
        ("bought", "buying"),
        ("JWTs", "jwt"),
        ("userId", "user_id"),
        ("a\x00port\x1b", "port"),
    ],
)
def test_forms_of_a_word_share_their_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(src/auth.ts)", ["src", "auth", "ts", "auth.ts"]),
        ("C++, C# and C.", ["c++", "c#", "c"]),
        ("HTTPServer", ["http", "server", "httpserver"]),
        ("We don't do it", []),
        ("用Redis缓存。", ["用", "redis", "缓", "缓存", "存"]),
        ("サーバ", ["サー", "ーバ"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_splits_into_words(text, expected):
    assert words(text) == expected


def test_a_dot_inside_a_name_ends_no_sentence():
    assert sentences("Edit auth.ts now. Why?\n\n好的。谢谢") == ["Edit auth.ts now.", "Why?", "好的", "谢谢"]


@given(st.text(st.characters() | st.sampled_from("aB1 ._-'+#\ud800")))
def test_any_text_gives_short_terms_without_spaces(text):
    found = terms(text)
    assert found == [stem(word) for word in words(text)] == " ".join(found).encode().decode().split()
    assert all(len(term) <= LONGEST_WORD for term in found)

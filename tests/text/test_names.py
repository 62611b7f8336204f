import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from knowledge_lake.facts import globs
from knowledge_lake.text.names import command_words, names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read and/or write, e.g. on Fridays. See https://example.com/a_b.html.", set()),
        ("Edit ./web/client.gen.ts, never the Makefile.", {"path web/client.gen.ts", "path Makefile"}),
        (
            "RetryPolicy reads MAX_TRIES after ECONNRESET.",
            {"symbol RetryPolicy", "symbol MAX_TRIES", "symbol ECONNRESET"},
        ),
        ("Call `charge()` with `--dry-run`.", {"word charge", "symbol dry-run"}),
        ("Run make openapi first.", {"phrase make openapi"}),
        (
            "```sh\nCI=1 uv run --frozen pytest tests/a.py  # all_tests\n```",
            {"command uv run pytest", "path tests/a.py", "symbol all_tests"},
        ),
    ],
)
def test_names_are_what_is_marked_or_shaped_as_code(text, expected):
    assert {f"{kind} {name}" for kind, name in names(text)} == expected


def test_quoted_text_and_here_documents_are_not_commands():
    script = "git commit -m 'x; make clean' && cat <<EOF\nrm -rf build\nEOF\nA=1 make test"
    assert [words[:2] for words in command_words(script)] == [["git", "commit"], ["cat"], ["make", "test"]]


@given(st.text(st.sampled_from("aB_./-` \n'\"*$#;é"), max_size=40))
def test_any_text_has_names_that_are_not_empty(text):
    assert all(name.text for name in names(text))


PARTS = st.sampled_from(["a", "b", "a.py", "b.x.ts", "é c"])
PATTERN = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "", "/", "!", "!/"]),
    st.lists(PARTS | st.sampled_from(["*", "**", "*.py", "*.x.ts", "?", "[ab]", "a*"]), min_size=1, max_size=3),
    st.sampled_from(["", "/", " "]),
)


@given(st.lists(PATTERN, min_size=1, max_size=4), st.lists(st.lists(PARTS, min_size=1, max_size=4), min_size=8))
def test_indexed_patterns_match_as_pathspec_does(patterns, files):
    db = sqlite3.connect(":memory:")
    db.execute(globs.TABLE)
    globs.add(db, patterns)
    for file in map("/".join, files):
        assert bool(globs.matching(db, file)) == GitIgnoreSpec.from_lines(patterns).match_file(file), file
    db.close()

"""Cutting one instruction file into facts that stand alone."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.transfer.instructions import read_instructions
from knowledge_lake.transfer.records import Passed, Record

LONG = "Say this at such a length that a bullet with a few of them is a long one, which is then cut into its parts"


def records(text, path="AGENTS.md"):
    return [found for found in read_instructions(path, text) if isinstance(found, Record)]


def bodies(text, path="AGENTS.md"):
    return [record.fields["body"] for record in records(text, path)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Never do these\n- Force-push\n- Skip CI", ["Never do these: Force-push", "Never do these: Skip CI"]),
        ("# A\n## Don'ts\n### Git history\n- Force-push", ["Don'ts > Git history: Force-push"]),
        ("# A\n## 禁止事項\n### Git の 操作\n- force push", ["禁止事項 > Git の 操作: force push"]),
        ("# A\n## Verboten\n### Git Befehle\n- Force-push", ["Verboten > Git Befehle: Force-push"]),
        ("# A\n## Tools\n### Git history\n- Rebase to tidy", ["Git history: Rebase to tidy"]),
        ("# A\n## ❌\n- Force-push", ["❌: Force-push"]),
        ("# A\n## Migrations\n### SQLite\nUse batches.", ["Migrations > SQLite: Use batches."]),
        ("## General guidelines\n- **Use** `**/*.ts`\n  globs", ["Use `**/*.ts` globs"]),
        ("**Never:**\n- Force-push\n\n**Always**\n- Rebase", ["Never: Force-push", "Always: Rebase"]),
        ("**Never:**\n- Force-push\n\nRebase often.", ["Never: Force-push", "Rebase often."]),
        ("Do not edit:\n- `a.lock`\n- `dist/`", ["Do not edit:\n- `a.lock`\n- `dist/`"]),
        ("Never do any of the following.\n\n- Force-push", ["Never do any of the following.\n- Force-push"]),
        (f"Be kind. When you are on call, never:\n- {LONG}", ["Be kind.", f"When you are on call, never: {LONG}"]),
        ("- Use pnpm\n  - Even in CI", ["Use pnpm\n- Even in CI"]),
        ("- Never:\n" + f"  - {LONG}\n" * 4, [f"Never: {LONG}"] * 4),
        ("| Task | Run |\n|--|--|\n| Lint | `a \\| b` |\n| Test | |", ["(Task | Run) Lint | `a | b`", "Task: Test"]),
        ("|A|B|\n|-|-|\n||`a | b`|c|", ["B: `a | b`; c"]),
        ("To test, run:\n\n```sh\n# all\n- make\n```", ["To test, run:\n```sh\n# all\n- make\n```"]),
        ("## Release\n1. Tag\n2. Push", ["Release:\n1. Tag\n2. Push"]),
        ("## Rules\n1. Be brief\n2. Be kind", ["Be brief", "Be kind"]),
        ("Cache builds.\n\nThis saves an hour.\n\nLint.", ["Cache builds.\nThis saves an hour.", "Lint."]),
        ("> [!WARNING]\n> Never deploy on Fridays.", ["[!WARNING] Never deploy on Fridays."]),
        ('<important if="testing">\n- Use fakes\n</important>\n- Lint', ["important if testing: Use fakes", "Lint"]),
        ("<details>\n<summary>On Windows</summary>\n\nUse WSL.\n</details>", ["On Windows: Use WSL."]),
        ("# A\n## Never use tabs\n## Style\nBe brief.", ["Never use tabs", "Style: Be brief."]),
        ("## Before a PR\n- [ ] Tests pass", ["Before a PR: [ ] Tests pass"]),
        ("Write `<!-- a -->` here.\n```\n<!-- b -->\n```", ["Write `<!-- a -->` here.\n```\n<!-- b -->\n```"]),
    ],
)
def test_each_fact_stands_alone(text, expected):
    assert bodies(text) == expected
    assert bodies(text.replace("\n", " \r\n")) == expected


def test_what_is_passed_over_has_its_line():
    ours = "<!-- knowledge:rules start -->\n- [a] Served.\n<!-- knowledge:rules end -->"
    text = f"---\nowner: ops\n---\n@docs/a.md\n\n<!-- note\nto self -->\n- [Top](#top)\n\n{ours}\n\n## Git\nRebase."
    found = list(read_instructions("CLAUDE.md", text))
    assert sorted(each.line for each in found if isinstance(each, Passed)) == [4, 6, 8, 10]
    (record,) = records(text)
    assert record.fields["extra"].items() >= {"heading": "Git", "line": 15}.items()


@pytest.mark.parametrize(
    ("path", "header", "paths", "topic"),
    [
        ("AGENTS.md", "", [], "general"),
        (".claude/CLAUDE.md", "", [], "general"),
        (".github/copilot-instructions.md", "", [], "general"),
        (".github/workflows/AGENTS.md", "", [".github/workflows/**"], "github"),
        ("packages/web/app/[id]/GEMINI.md", "", ["packages/web/app/\\[id\\]/**"], "web"),
        (".cursor/rules/ts.mdc", "globs: *.ts, src/**/*.{js,jsx}", ["*.ts", "src/**/*.js", "src/**/*.jsx"], "ts"),
        (".cursor/rules/ts.mdc", 'globs: ["*.ts", "app/[id]/*"]', ["*.ts", "app/[id]/*"], "ts"),
        (".cursor/rules/010-ts.mdc", "globs: *.ts\nalwaysApply: true", [], "ts"),
        (".cursor/rules/ts.mdc", "description: a: b\nglobs:\nalwaysApply: false", [], "ts"),
        ("web/.cursor/rules/ts.mdc", "globs: *.ts,src/*", ["web/**/*.ts", "web/src/*"], "web"),
        (".github/instructions/unit-tests.instructions.md", "applyTo: '**/*.py,a/*'", ["**/*.py", "a/*"], "testing"),
        (".claude/rules/a/api.md", 'paths:\n  - "api/**" # ours\n  - lib/*', ["api/**", "lib/*"], "api"),
        (".clinerules/api.md", "paths:\n- api/**", ["api/**"], "api"),
    ],
)
def test_a_files_folder_or_globs_are_its_paths(path, header, paths, topic):
    (record,) = records(f"---\n{header}\n---\n" * bool(header) + "Be brief.", path)
    assert (record.fields["paths"], record.fields["source"], record.topic) == (paths, path, topic)


def test_topics_are_few_and_whole():
    assert {each.topic for each in records("".join(f"## Part{n}\nSay {n}.\n" for n in range(30)))} == {"general"}
    text = "## परीक्षण नियम\nOne.\n## How we run our tests\nTwo.\n## What to do when it breaks\nThree."
    assert [record.topic for record in records(text)] == ["परीक्षण-नियम", "testing", "general"]


def test_only_standing_rules_ask_for_a_pin():
    text = "- Never force-push\n- The API is in Go\n## When releasing\n- Never skip CI"
    assert [each.pin is not None for each in records(text)] == [True, False, False]
    assert not any(each.pin is not None for each in records(text, "web/AGENTS.md") + records(text, "docs/notes.md"))
    assert all(each.pin is not None for each in records(f"---\nalwaysApply: true\n---\n{text}", ".cursor/rules/a.mdc"))


SHAPES = [
    "@",
    "@:",
    "@. @:",
    "**@**",
    "**@:** @.",
    "This @.",
    "- @",
    "- @:",
    "  - @",
    "    - @",
    "  @",
    "1. @",
    "2. @:",
]
SHAPES += ["> @", "> - @", "```sh\n# @\n@\n\n# @\n```", "    @", "| a | b |\n|-|-|\n| @ | @ |", "| @ | @ | @ |", ""]
SHAPES += ["# @ @", "## @", "### @ @", "  ## @", "<rule>", "</rule>", "<rule>@</rule>", "---", "[@]: http://a.example"]


@given(
    st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from([1, 30]), st.sampled_from(["\n", "\n\n"])), max_size=20)
)
def test_no_word_is_lost_or_put_out_of_order(pieces):
    numbers = iter(range(1_000_000))
    text = "Start.\n\n"
    for shape, length, end in pieces:
        text += re.sub("@", lambda _, n=length: " ".join(f"w{next(numbers)}" for _ in range(n)), shape) + end
    kept = set()
    for record in records(text):
        said = [int(number) for number in re.findall(r"w(\d+)", record.fields["body"])]
        assert said == sorted(said)
        kept.update(said, map(int, re.findall(r"w(\d+)", record.fields["extra"].get("heading", ""))))
    assert kept == set(range(next(numbers)))


def test_a_wide_row_keeps_its_words_in_order():
    table = "| Package | Path | Owner | Tests |\n|-|-|-|-|\n| Worker | `worker/src` | platform | vitest |"
    assert bodies(table) == ["(Package | Path | Owner | Tests) Worker | `worker/src` | platform | vitest"]


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("## Git workflow\n- Never force-push", True),
        ("## Package manager\n- Always use pnpm", True),
        ("## Code style\n- Prefer small functions", True),
        ("## Invoice export jobs\n- NEVER run one by hand", True),
        ("## Invoice export jobs\n- Never run one by hand", False),
        ("## Required checks\nRun these before you commit:\n```sh\nmake test\n```", True),
        ("## Invoices\n- Use the builder", False),
        ("## Commands\n- Run the tests: `make test`", False),
        ("## Git\nDo not edit `web/a.ts` or `web/b.ts`.", False),
        ("Never skip the steps below.", False),
        ("## Do not use the old store\nData may be read by another client.", False),
    ],
)
def test_a_pin_is_a_firm_rule_on_a_wide_subject(text, pinned):
    assert [each.pin is not None for each in records(f"# Shop\n{text}")] == [pinned]


def test_a_long_file_that_is_always_on_pins_only_its_rules():
    text = "---\nalwaysApply: true\n---\n- Never force-push\n" + f"- {LONG}\n" * 20
    assert [each.pin is not None for each in records(text, ".cursor/rules/a.mdc")] == [True] + [False] * 20


@pytest.mark.parametrize(
    ("lead", "again"),
    [
        (
            "Jobs are kept in two queues, which were split in the year that the billing team moved out:",
            "Jobs are kept in two queues:",
        ),
        ("Workers (each is started by `bin/run`, and restarted by the supervisor within a minute):", "Workers:"),
        ("Jobs are kept in two queues, and while either of them is being drained you should never:", None),
    ],
)
def test_a_long_lead_in_is_given_whole_once_unless_it_binds(lead, again):
    item = f"{LONG} {LONG}"
    assert bodies(f"{lead}\n- {item}\n- {item}") == [f"{lead} {item}", f"{again or lead} {item}"]


def test_a_remark_in_brackets_leads_into_no_list():
    item = f"{LONG} {LONG}"
    assert bodies(f"(See also Writes below.)\n- {item}\n- {item}") == ["(See also Writes below.)", item, item]


def test_each_labelled_line_of_a_long_paragraph_is_a_fact():
    assert bodies(f"**Port**: {LONG * 2}\n**Host:** {LONG * 2}") == [f"Port: {LONG * 2}", f"Host: {LONG * 2}"]


def test_a_heading_ends_with_the_tag_that_it_is_in():
    assert bodies("<a>\n## If you deploy\nTag.\n</a>\n\nLint.") == ["If you deploy: a: Tag.", "Lint."]


def test_a_small_table_names_its_columns_once():
    table = "Ports:\n\n| Service | Port |\n|-|-|\n| web | 80 |\n| api | 81 |"
    assert bodies(table) == ["Ports:\n(Service | Port) web | 80\napi | 81"]


def test_each_entry_of_a_long_tree_has_its_whole_path():
    tree = f"shop/\n├── api/\n│   ├── a.py\n│   └── db/  # {LONG}\n│            # {LONG}\n└── web/ — {LONG * 2}"
    found = records(f"```\n{tree}\n```")
    assert [(each.line, each.fields["body"]) for each in found] == [
        (5, f"In shop: `api/db/`: {LONG} {LONG}"),
        (7, f"In shop: `web/`: {LONG * 2}"),
        (2, "In shop: `api/a.py`"),
    ]
    diagram = f"```\n{tree.replace('/', '')}\n```"
    assert bodies(diagram) == [diagram]
    table = "| Path | Use |\n|-|-|\n| `api/` | Server |\n| `├─db/` | Tables |"
    assert bodies(table) == ["(Path | Use) `api/` | Server", "(Path | Use) `api/db/` | Tables"]


def test_rules_under_a_title_that_forbids_are_pinned():
    assert [each.pin for each in records("## Never do these\n- Force-push")] == [0]

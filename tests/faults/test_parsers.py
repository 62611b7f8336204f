"""Damaged input gets a result or a refusal from each parser that we wrote, never another exception."""

import json
import random
import re
from contextlib import suppress
from datetime import datetime
from io import BytesIO

import pytest

from knowledge_lake import Events, KnowledgeError
from knowledge_lake.agents.hooks.protocols import HookInput
from knowledge_lake.checks import codeowners
from knowledge_lake.events import periods, streams
from knowledge_lake.facts.checks import keys
from knowledge_lake.facts.checks.verdicts import Undecided
from knowledge_lake.facts.similarity import relations
from knowledge_lake.lake.intake import feeds
from knowledge_lake.store import documents, yaml_writer
from knowledge_lake.transfer import data, notes, tables
from knowledge_lake.transfer.records import Record, fact_fields
from knowledge_lake.web import payloads
from knowledge_lake.workspace.validation import check_file
from tests.support import NOW

ODD = [*"\n\r\t \"'\\#:,-|>&*!%@[]{}</.²٣İſ\x00\x85\xa0\u2028\ufeff🙂", "\r\n", "---\n", "? ", "null", "[]", "{}", '""']
ODD += ["0", "-1", "1e999", "NaN", "9" * 400, "9" * 5000, "0001-01-01T00:00+09:00", "9999-12-31T23:59-09:00", "1/0"]
ODD += ["true", "\\ud800", "&#xD800;", "&#99999999999;", "<![", "http://[", "[" * 2000]
FACT = (
    "id: a\ntopic: ops\nlearned_at: 10 June 2026\nevidence:\n- a # Why\nchecks: [{path: a, key: b}]\nbody: |\n  Hi.\n"
)
RECORD = '{"id": "a", "body": "Hi.", "created_at": "2026-06-10T09:00:00Z", "tags": ["a"], "topic": "a"}\n'


def edited(text):
    before = documents.read("fact", "a.yaml", text.encode()).data
    try:
        after = documents.read("fact", "a.yaml", yaml_writer.edit(text.encode(), {"source": "a: b"})).data
    except KnowledgeError as error:
        raise AssertionError("an edit broke a valid file") from error
    assert after == before | {"source": "a: b"}


def checked(path):
    return lambda text: list(check_file(path, text.encode()))


def imported(reader):
    def parse(text):
        for record in reader("a", text):
            if isinstance(record, Record):
                with suppress(ValueError):
                    fact_fields(record, now().date())

    return parse


def feed(text):
    feeds.read_feed(text.encode(), None, "https://example.com/")


def webhook(text):
    with suppress(json.JSONDecodeError, RecursionError):
        payload = {"commits": (value := json.loads(text, parse_int=float)), "text": value, "data": value, "ref": value}
        payloads.github("push", payload), payloads.slack(payload), payloads.pagerduty(payload)


def now():
    return datetime.fromisoformat(NOW)


PARSERS = {
    "fact": (checked("facts/ops/a.yaml"), FACT),
    "edit": (edited, FACT),
    "settings": (checked("knowledge.yaml"), "format: 1\nowners: {a: ['@b']}\nlake:\n  decay: 0.9\nlayers: [a]\n"),
    "log": (checked("lake/log/a.yaml"), f"records:\n- {{id: a, at: '{NOW}', kind: note, entities: {{a: tool}}}}\n"),
    "template": (checked("lake/templates/a.md.j2"), "{% for a in topics %}{{ a.name | quoted(2 * 3) }}{% endfor %}"),
    "json": (imported(data.read_json), RECORD + '{"type": "entity", "name": "A", "observations": ["b"]}'),
    "yaml": (imported(data.read_yaml), FACT),
    "markdown": (imported(notes.read_markdown), "---\ntitle: A\npermalink: a\n---\n# B\n- [c] Hi #d\n- uses [[E]]\n"),
    "table": (imported(tables.read_table), 'Title\nbody;topic;learned_at\n"Hi; you";ops;2026-06-10\n'),
    "rss": (
        feed,
        '<rss version="2.0"><channel><item><title>A</title><link>http://a/?utm_a=1</link><pubDate>'
        "2026-06-10T09:00:00Z</pubDate><description><![CDATA[<p>Hi</p>]]></description></item></channel></rss>",
    ),
    "json feed": (feed, f'{{"items": [{{"id": 1, "url": "/a", "content_html": "<p>A", "date_published": "{NOW}"}}]}}'),
    "weather": (
        feed,
        '{"latitude": 1, "longitude": 2, "utc_offset_seconds": 0, "current_units": {"temperature_2m": "C"}, '
        '"current": {"time": "2026-06-10T09:00", "temperature_2m": 3, "weather_code": 61}}',
    ),
    "codeowners": (lambda text: [rule.matches("a/b") for rule in codeowners.rules(text)], "[A]\n/a/**/[b] @c # d\n"),
    "key": (
        lambda text: [[*keys.find(each, "a.b.0")] for each in keys.parse("a.yml", text)],
        "c: &c {b: [1]}\na: {<<: *c}",
    ),
    "period": (lambda text: periods.period_in(text, now()), "last 15 minutes, since two hours ago, this week"),
    "moment": (lambda text: periods.moment(text, now()), "2026-06-10T09:30:00+02:00"),
    "events": (
        lambda text: [*streams.ingest_stream(Events(), BytesIO(text.encode()), "input")],
        '{"type": "ci", "data": {"failed": 3}, "relevance": 2, "at": "15m"}\n',
    ),
    "hook": (
        lambda text: HookInput("claude", text.encode()).prompt,
        '{"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "Hi", "workspace_roots": ["/a"]}',
    ),
    "webhook": (webhook, '[{"message": "<http://a|b> &amp;", "title": 1}]'),
    "quantities": (
        lambda text: relations.relate(text, "Logs are kept for 30 days."),
        "Logs of 1,500.5 MB are kept two and a half hours, at 9:30 pm on June 10, 2026, for $3k or 5%.",
    ),
}


def damaged(sample, count):
    """The sample with up to three of its words or marks replaced, dropped or added to."""
    chance, pieces = random.Random(1), re.findall(r'"[^"]*"(?=[,}])|\d[\d:T+Z-]*|\w+|\W', sample)
    for _ in range(count):
        changed = pieces.copy()
        for _ in range(chance.randint(1, 3)):
            at, odd = chance.randrange(len(pieces)), chance.choice(ODD)
            changed[at] = chance.choice([odd, f'"{odd}"', changed[at] + odd, ""])
        yield "".join(changed)


def crashes(name, count):
    """An input for each kind of exception that is no refusal."""
    (parse, sample), found = PARSERS[name], {}
    for text in damaged(sample, count):
        try:
            parse(text)
        except (KnowledgeError, Undecided):
            pass
        except Exception as error:  # noqa: BLE001
            found.setdefault(f"{type(error).__name__}: {str(error)[:50]}", text)
    return found


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_crashes_no_parser(name):
    parse, sample = PARSERS[name]
    parse(sample)  # Undamaged, it is read.
    assert crashes(name, 200) == {}

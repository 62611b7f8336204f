import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.lake.intake.feeds import ENTRY_LIMIT, read_feed
from knowledge_lake.lake.intake.markup import text_of
from knowledge_lake.lake.intake.times import published_at
from tests.lake.feeds import rss

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Notes</title><entry><id>tag:example.com,2026:1</id>
<title type="html">Caf&amp;eacute; &lt;b&gt;opens&lt;/b&gt;</title><link href="/cafe"/>
<updated>2026-06-09T10:00:00+02:00</updated>
<content type="html">&lt;p&gt;One&lt;/p&gt;&lt;script&gt;x()&lt;/script&gt;Two</content>
</entry></feed>"""
TRENDS = """<rss version="2.0" xmlns:ht="https://trends.google.com/trending/rss"><channel><title>Trends</title>
{}</channel></rss>"""
TREND = """<item><title>{}</title><link>https://trends.example.com/rss</link>
<pubDate>{} Jun 2026 04:00:00 -0700</pubDate>
<ht:approx_traffic>20K+</ht:approx_traffic><ht:news_item><ht:news_item_title>Skies darken</ht:news_item_title>
</ht:news_item></item>"""
WEATHER = {
    "latitude": 52.52,
    "longitude": 13.42,
    "utc_offset_seconds": 7200,
    "current_units": {"temperature_2m": "°C", "wind_speed_10m": "km/h"},
    "current": {"time": "2026-06-10T13:45", "temperature_2m": 18.5, "weather_code": 61, "wind_speed_10m": 12},
}


def entries(text, **options):
    return read_feed(text.encode(), **options).entries


def test_atom_gives_plain_text_a_whole_link_and_a_time_in_utc():
    (entry,) = entries(ATOM, address="https://example.com/feed")
    assert (entry.title, entry.body, entry.url) == ("Café opens", "One\nTwo", "https://example.com/cafe")
    assert entry.published == datetime(2026, 6, 9, 8, tzinfo=UTC)


def test_an_item_has_one_id_in_every_format_and_with_tracking_added():
    in_json = {"items": [{"id": 7, "url": "http://www.example.com/cafe/?utm_source=x", "content_html": "<p>Open</p>"}]}
    in_rss = rss({"title": "Retitled", "link": "https://example.com/cafe", "guid": "9"})
    found = [*entries(ATOM, address="https://example.com/"), *entries(json.dumps(in_json)), *entries(in_rss)]
    assert len(found) == 3
    assert len({entry.id for entry in found}) == 1
    assert found[1].title == "Open"


def test_items_that_share_a_link_or_have_none_stay_apart():
    shared = [{"title": title, "link": "https://example.com/show"} for title in ("One", "Two")]
    assert len({entry.id for entry in entries(rss(*shared, {"title": "Three"}, {"title": "Four"}))}) == 4


def test_a_trend_is_known_by_its_title_and_day():
    text = TRENDS.format("".join(TREND.format(*it) for it in [("eclipse", 9), ("eclipse", 10), ("tides", 10)]))
    found = entries(text)
    assert len({entry.id for entry in found}) == 3
    assert (found[0].kind, found[0].body) == ("trend", "20K+ searches. Skies darken")


def test_weather_is_put_in_words():
    (entry,) = entries(json.dumps(WEATHER))
    assert (entry.kind, entry.title) == ("weather", "rain, 18.5 °C, wind 12 km/h")
    assert entry.published == datetime(2026, 6, 10, 11, 45, tzinfo=UTC)


def test_what_every_item_ends_in_is_boilerplate():
    said = ["Fans hum.", "Disks fill up.", "Cables tangle."]
    items = [{"title": it, "description": f"{it} Brought to you by Acme <a href='/'>[link]</a>"} for it in said]
    assert [entry.body for entry in entries(rss(*items))] == said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_declared_encoding_is_followed(encoding):
    data = f'<?xml version="1.0" encoding="{encoding}"?>{rss("Größe")}'.encode(encoding)
    assert read_feed(data).entries[0].title == "Größe"


def test_a_run_of_tags_that_never_close_is_dropped():
    assert text_of("Fine words" + "<a " * 16_000) == "Fine words"


def test_a_link_that_is_not_http_is_dropped():
    assert entries(rss({"title": "One", "link": "javascript:alert(1)"}))[0].url is None


def test_entries_past_the_limit_are_counted():
    feed = read_feed(json.dumps({"items": [{"id": n, "title": f"n{n}"} for n in range(ENTRY_LIMIT + 2)]}).encode())
    assert (len(feed.entries), feed.left_out) == (ENTRY_LIMIT, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html><body>Sign in</body></html>", "not RSS"),
        ("", "not RSS"),
        ('{"items": [', "not valid JSON"),
        ('{"error": true}', "not RSS"),
        ('{"current": {"time": "noon"}}', "lacks a place"),
        ('<rss version="2.0"><channel><title>Cut', "cut short"),
    ],
)
def test_what_is_no_feed_is_refused_with_the_cause(text, cause):
    with pytest.raises(KnowledgeError, match=cause):
        entries(text)


def test_a_body_that_names_a_file_does_not_open_it(tmp_path):
    (tmp_path / "feed.xml").write_text(rss("Private"))
    with pytest.raises(KnowledgeError):
        entries(str(tmp_path / "feed.xml"))


_values = st.none() | st.integers() | st.text() | st.lists(st.text(), max_size=1)
_fields = st.sampled_from(["id", "url", "title", "content_html", "summary", "date_published"])


@given(
    st.lists(st.dictionaries(_fields, _values) | _values, max_size=4), st.integers(0, len(ATOM)), st.text(max_size=5)
)
def test_damaged_feeds_give_entries_or_a_refusal(items, at, junk):
    for text in (json.dumps({"items": items}), ATOM[:at] + junk + ATOM[at + 3 :]):
        with suppress(KnowledgeError):
            assert all(entry.title and len(entry.id) == 16 for entry in entries(text))


@pytest.mark.parametrize(
    ("start", "saved", "served"),
    [
        ('\n<?xml version="1.0" encoding="windows-1251"?>', "cp1251", None),
        ("<!-- cached --><?xml version='1.0'\n encoding = 'koi8-r'?>", "koi8-r", "iso-8859-1"),
        ('<?xml version="1.0" encoding="iso-8859-1"?>', "utf-8", "iso-8859-1"),
        ('<?xml version="1.0" encoding="utf-8"?>', "cp1251", "windows-1251"),
        ('<?xml version="1.0" encoding="utf-8"?>', "utf-16", "utf-8"),
    ],
)
def test_a_misplaced_or_wrong_declaration_garbles_nothing(start, saved, served):
    assert read_feed((start + rss("Новый релиз")).encode(saved), served).entries[0].title == "Новый релиз"


def test_an_encoding_is_never_guessed():
    with pytest.raises(KnowledgeError, match="not utf-8"):
        read_feed(rss("Новый релиз").encode("cp1251"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Tue, May 30 2023 03:00:00 PM", "15:00"),
        ("May 30, 2023 at 12:10 a.m. GMT", "00:10"),
        ("Di, 30 May 23 15:00 CEST", "13:00"),
        ("Tue, 30 May 2023 15:00:00 +05:30", "09:30"),
        ("Tue May 30 15:00:00 GMT-0200 2023", "17:00"),
        ("2023-05-30T15:00:00.123+0100", "14:00"),
        ("Tue, 30 May 2023 15:00:00 IST", None),
        ("05/06/2023 15:00", None),
        ("Thu, 30 Feb 2023 15:00:00 GMT", None),
        ("2023-05-30 오후 3:00", None),
    ],
)
def test_a_time_is_read_right_or_named_as_unclear(written, meant):
    feed = read_feed(rss({"title": "Late", "pubDate": written}).encode())
    assert feed.entries[0].published == (meant and datetime.fromisoformat(f"2023-05-30T{meant}Z"))
    assert (written in "".join(feed.notes)) == (meant is None)


@given(st.integers(0, 1 << 32), st.integers(-720, 840))
def test_a_standard_time_is_read_as_itself(seconds, minutes):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=minutes)))
    assert published_at(moment.isoformat()) == published_at(format_datetime(moment)) == moment


def test_items_that_share_a_guid_stay_apart_and_any_that_is_lost_is_named():
    same = {"link": "https://example.com/log", "guid": "https://example.com/log"}
    days = [{"title": "Daily", "pubDate": f"2023-05-0{day}", **same} for day in (1, 2, 2)]
    feed = read_feed(rss({"title": "Release", **same}, *days, {"link": "https://example.com/bare"}).encode())
    assert len({entry.id for entry in feed.entries}) == 3
    assert feed.notes == [
        "1 item left out for having no title or text (item 5)",
        "1 item listed twice, and counted once (Daily)",
    ]
    assert "cut short" in read_feed(rss("One", "Two").encode()[:-60]).notes[-1]

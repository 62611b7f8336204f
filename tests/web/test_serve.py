import os
import socket

import httpx2
import pytest

from knowledge_lake import Events
from knowledge_lake.net import peers
from knowledge_lake.web.app import create_app
from knowledge_lake.web.server import listen
from tests.support import Cli, commit, fact_file, ids
from tests.web.support import serve_command, served

TOKEN = "a-token-for-these-tests"
EVENT = {"type": "slack", "data": {"text": "staging is down"}}


@pytest.fixture
def events():
    return Events()


@pytest.fixture
def client(events):
    with served(create_app(events)) as client:
        yield client


def test_events_go_in_come_back_and_are_deleted(client):
    assert client.post("/ingest", json=EVENT).json()["count"] == 1
    batch = client.post("/ingest", json=[EVENT, {"type": "ci", "data": {"failed": 3}, "at": "2h"}]).json()
    assert [event["count"] for event in batch] == [2, 1]
    context = client.get("/context", params={"q": "is staging down?", "limit": 1}).json()
    assert context["summary"].endswith('"slack" (2 times): "text: staging is down"')
    assert context["events"][0]["data"] == EVENT["data"]
    assert [event["type"] for event in client.get("/recent").json()] == ["slack", "ci"]
    assert client.get("/count?since=1h").json() == {"count": 1}
    assert client.delete("/events?type=ci&type=other").json() == {"deleted": 1}
    assert client.delete("/events").json() == {"deleted": 1}
    assert client.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("method", "path", "body", "said"),
    [
        ("POST", "/ingest", b"{", "not JSON"),
        ("POST", "/ingest", b"[" * 100_000, "not JSON"),
        ("POST", "/ingest", b'{"type": "a", "data": {"x": NaN}}', "not JSON"),
        ("POST", "/ingest", b'[{"type": "a"}, {"type": 7}]', "item 2"),
        ("POST", "/ingest", b'{"type": "a", "\\ud83d": 1}', "no field"),
        ("GET", "/context?limit=-1", b"", "limit"),
        ("GET", "/recent?since=soon", b"", "not a time"),
        ("POST", "/ingest?relevance=2", b'{"type": "a"}', "no parameter"),
        ("DELETE", "/events?tpye=ci", b"", "tpye"),
        ("DELETE", "/events?until=1d&until=0s", b"", "given twice"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause_and_changes_nothing(client, events, method, path, body, said):
    events.ingest("note", "kept")
    reply = client.request(method, path, content=body)
    assert (reply.status_code, said in reply.json()["detail"], events.count()) == (400, True, 1)


def test_a_body_is_bounded_whether_or_not_it_declares_its_length(client):
    assert client.post("/ingest", content=b" " * (2 << 20)).status_code == 413
    assert client.post("/ingest", content=(b" " * (1 << 19) for _ in range(4))).status_code == 413


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.other.example"},
        {"x-forwarded-for": "203.0.113.9"},
    ],
)
def test_other_sites_and_tunnels_are_refused(client, events, headers):
    assert client.post("/ingest", json=EVENT, headers=headers).status_code == 403
    assert client.get("/recent", headers=headers).status_code == 403
    assert events.count() == 0


@pytest.mark.parametrize("host", ["localhost:3334", "[::1]:3334", "127.0.0.1"])
def test_its_own_origin_is_served(client, host):
    reply = client.post("/ingest", json=EVENT, headers={"host": host, "origin": f"http://{host}"})
    assert (reply.status_code, reply.headers["x-content-type-options"]) == (200, "nosniff")


def test_with_a_token_only_health_is_open(events):
    with served(create_app(events, token=TOKEN)) as client:
        for given in (b"", b"Bearer wrong", b"Bearer \xe9", TOKEN.encode()):
            assert client.get("/recent", headers={"authorization": given}).status_code == 401
        assert client.get("/openapi.json").status_code == 401
        assert client.get("/health").status_code == 200
        bearer = {"authorization": f"Bearer {TOKEN}", "host": "events.example", "x-forwarded-for": "203.0.113.9"}
        description = client.get("/openapi.json", headers=bearer).json()
    assert description["security"] == [{"token": []}]
    assert {"/ingest", "/context", "/recent", "/count", "/health", "/events"} <= description["paths"].keys()


def test_the_personal_layer_needs_a_token(store, tmp_path):
    Cli()("init", tmp_path / "me", "--personal")
    Cli()("add", "I plan to quit.", "--topic", "me", "--personal")
    store.lake.outcome("published", template="tip", text="An agent will quit.", shared=False)
    bearer = {"authorization": f"Bearer {TOKEN}"}
    for token, root in ((TOKEN, store.root), ("", store.root), ("", tmp_path / "me")):
        with serve_command("--store", root, KNOWLEDGE_SERVE_TOKEN=token) as url:
            for path in ("/facts", "/search?q=quit", "/bundles/session?q=plan+to+quit", "/bundles/post"):
                assert ("quit" in httpx2.get(url + path, headers=bearer, trust_env=False).text) == bool(token), path


def test_without_a_token_another_users_program_is_refused(client, tmp_path, monkeypatch):
    port = client.base_url.port
    with socket.create_connection(("127.0.0.1", port)) as connection:
        theirs = connection.getsockname()[1]
        assert not peers.is_another_user(theirs, port)
        row = f"0: 0100007F:{theirs:04X} 0100007F:{port:04X} 01 0:0 00:0 0 {os.getuid() + 1} 0 1"
        (tmp_path / "tcp").write_text(f"heading\n{row}\n")
        monkeypatch.setattr(peers, "TABLES", [tmp_path / "tcp"])
        connection.sendall(b"GET /recent HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 403")


def test_routes_take_a_path_from_the_top_and_give_places_and_pins(store, events):
    store.facts.add("The client is generated.", topic="api", id="client", paths=["web/**"], pinned=True)
    store.facts.add("The server is generated.", topic="api", id="server", paths=["api/**"])
    with served(create_app(events, store)) as client:
        for route in ("/facts?", "/search?q=generated&", "/recall?q=is+the+client+or+server+generated&"):
            found = client.get(f"{route}path=web/a.ts").json()
            assert [(it["id"], it["paths"], it["pinned"]) for it in found] == [("client", ["web/**"], True)]
        assert ids(client.get("/facts?pinned=false").json()) == ["server"]
        assert "[server]" in client.get("/bundles/session?path=api/a.py&q=is+the+server+generated").text
        for asked in ("paths=web", "path=web&path=api", "path=../other"):
            assert client.get(f"/facts?{asked}").status_code == 400


def test_a_broken_journal_is_unhealthy(tmp_path):
    with served(create_app(Events(tmp_path))) as client:
        assert client.get("/health").status_code == 503
        assert "Cannot use the event journal" in client.post("/ingest", json=EVENT).json()["detail"]


def test_facts_and_bundles_follow_the_trunk(store, events):
    with served(create_app(events, store)) as client:
        assert client.get("/facts").json() == []
        commit(store.root, fact_file("billing-owner", "The payments team owns billing."))
        for path in ("/facts?topic=ops", "/search?q=billing", "/recall?q=which+team+owns+billing"):
            assert ids(client.get(path).json()) == ["billing-owner"]
        assert client.get("/facts/billing-owner").json()["topic"] == "ops"
        assert (len(client.get("/topics").json()), "session" in client.get("/bundles").json()) == (1, True)
        text = client.get("/bundles/session?q=which+team+owns+billing&format=text").text
        assert text == store.bundle("session", query="which team owns billing").text
        assert [client.get(path).status_code for path in ("/facts/none", "/bundles/none")] == [404, 404]


def test_a_bundle_takes_the_options_of_the_command_and_one_that_cannot_be_met_is_the_callers_fault(store, events):
    item = store.lake.observe("A guide to PostgreSQL replication")
    with served(create_app(events, store)) as client:
        text = client.get(f"/bundles/post?template=tip&item={item.id}&format=text").text
        assert ("## Template\n- tip" in text, "## Write about" in text) == (True, True)
        assert client.get("/bundles/post?explain=true").json()["explanation"]
        store.lake.prefer("block", "replication")
        assert [client.get(f"/bundles/post?{asked}").status_code for asked in ("budget=1", f"item={item.id}")] == [
            400,
            400,
        ]


def test_an_unknown_parameter_is_refused_with_the_known_ones(store, events):
    with served(create_app(events, store)) as client:
        reply = client.get("/bundles/session?query=billing")
        assert (reply.status_code, "There are: q, budget" in reply.json()["detail"]) == (400, True)
        assert client.get("/facts?topics=ops").status_code == 400


def test_the_command_shares_its_journal_with_the_command_line():
    with serve_command(KNOWLEDGE_SERVE_TOKEN=TOKEN) as url:
        assert url.startswith("http://127.0.0.1:")
        httpx2.post(f"{url}/ingest", json=EVENT, headers={"authorization": f"Bearer {TOKEN}"}, trust_env=False)
    assert Cli().json("events", "recent")[0]["data"] == EVENT["data"]


def test_the_command_refuses_to_start_unsafely_or_on_a_port_in_use(monkeypatch):
    assert "a token is required" in Cli()("serve", "--host", "0.0.0.0", code=1).stderr
    with listen("127.0.0.1", 0) as taken:
        assert "another --port" in Cli()("serve", "--port", taken.getsockname()[1], code=1).stderr
    monkeypatch.setenv("KNOWLEDGE_SERVE_TOKEN", "short")
    assert "shorter than 16" in Cli()("serve", code=1).stderr

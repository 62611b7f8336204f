"""Telling whose a connection is, with lsof, as on macOS."""

import os
import socket

import pytest

from knowledge_lake import Events
from knowledge_lake.net import peers
from knowledge_lake.web.app import create_app
from tests.web.support import served


@pytest.fixture
def client():
    with served(create_app(Events())) as client:
        yield client


def test_where_the_system_has_no_table_of_sockets_lsof_says_which_are_ours(client, monkeypatch):
    monkeypatch.setattr(peers, "TABLES", [])
    port, uid = client.base_url.port, os.getuid()
    with socket.create_connection(("127.0.0.1", port)) as connection:
        assert not peers.is_another_user(connection.getsockname()[1], port)
        monkeypatch.setattr(os, "getuid", lambda: uid + 1)
        connection.sendall(b"GET /recent HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 403")

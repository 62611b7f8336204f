"""Which forge a remote's address leads to, and which tokens may go there."""

import pytest

from knowledge_lake import KnowledgeError
from knowledge_lake.review.forges.address import address_of, variables
from tests.support import git

ALIASES = {
    "Work": "github.com",
    "github.com-work": "ssh.github.com",
    "lab.work": "altssh.gitlab.com",
    "git.example.com-work": "git.example.com",
    "git.example.com": "gateway.example.net",
}


@pytest.mark.parametrize(
    ("remote", "host"),
    [
        ("git@Work:acme/memory.git", "github.com"),
        ("ssh://git@github.com-work:443/acme/memory.git", "github.com"),
        ("lab.work:acme/memory.git", "gitlab.com"),
        ("git@git.example.com-work:acme/memory.git", "git.example.com"),
        ("git@git.example.com:acme/memory.git", "git.example.com"),
        ("git@unlisted:acme/memory.git", "unlisted"),
    ],
)
def test_an_ssh_alias_stands_for_its_host(store, home, remote, host):
    (home / "ssh").write_text("".join(f"Host {alias}\n  HostName {real}\n" for alias, real in ALIASES.items()))
    git(store.root, "config", "core.sshCommand", f"ssh -F {home}/ssh")
    assert address_of(remote, None, store.workspace.store.git).home == f"https://{host}"


@pytest.mark.parametrize(
    ("remote", "home", "api"),
    [
        ("git@gitlab.com:acme/platform/memory.git", None, "https://gitlab.com/api/v4"),
        ("https://oauth2:x@gitlab.com/acme/platform/memory.git", None, "https://gitlab.com/api/v4"),
        ("https://example.com/lab/acme/platform/memory", "https://example.com/lab/", "https://example.com/lab/api/v4"),
    ],
)
def test_gitlabs_groups_nest(remote, home, api):
    address = address_of(remote, home)
    assert (address.api("gitlab"), address.path) == (api, "acme/platform/memory")


@pytest.mark.parametrize("home", ["https://example.com.elsewhere.example", "https://example", "http://example.com"])
def test_a_home_that_only_begins_like_the_remotes_gets_no_token(home):
    with pytest.raises(KnowledgeError, match="gets no token"):
        address_of("https://example.com/acme/memory.git", home)


def test_gitlabs_token_goes_only_to_a_host_that_the_user_named(monkeypatch):
    assert "GITLAB_TOKEN" not in variables("gitlab", "git.example.com")
    monkeypatch.setenv("GITLAB_HOST", "https://git.example.com:8443")
    assert "GITLAB_TOKEN" in variables("gitlab", "git.example.com")

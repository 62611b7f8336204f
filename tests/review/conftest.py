import pytest

from tests.support import git


@pytest.fixture
def clone(hub, store, tmp_path):
    """Makes clones of the forge that the test's own `hub` fixture starts."""

    def make(name):
        git(tmp_path, "clone", "--quiet", hub.url, name)
        return store.open(tmp_path / name)

    return make

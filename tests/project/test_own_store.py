"""This repository's own lake works with the code beside it."""

import shutil

from tests.support import PROJECT, git

RELEASES = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Release notes from click</title>
<entry><id>1</id><title>Click 9.0.0</title><link href="https://example.com/9.0.0"/></entry></feed>"""


def test_the_upgrade_bundle_lists_releases_and_what_must_stay_true(store, tmp_path):
    for name in ("facts", "lake"):
        shutil.copytree(PROJECT / name, store.root / name, dirs_exist_ok=True)
    git(store.root, "add", ".")
    git(store.root, "commit", "-m", "Copy the project's knowledge")
    (tmp_path / "releases.atom").write_text(RELEASES)
    store.lake.pull(str(tmp_path / "releases.atom"))

    upgrade = store.bundle("upgrade").text
    assert "Click 9.0.0" in upgrade
    assert "[python-floor]" in upgrade
    assert "how to mend it" in store.bundle("session").text

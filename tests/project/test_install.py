"""The package as users get it: from a wheel or a git URL, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from tests.support import PROJECT, git, write

# Taken before a test swaps the home folder, so that pip keeps its settings and its cache.
ENVIRONMENT = dict(os.environ)


def run(*command, env=ENVIRONMENT):
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the work tree as it is now."""
    folder = tmp_path / "source"
    for name in ("scripts", "schemas", "facts"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "CHANGELOG.md", ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "-m", "Release")
    return folder


def installed(folder, requirement):
    """An environment with this package alone installed in it; it borrows the libraries of the one that runs us."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    write(next(folder.glob("lib/*/site-packages")), {"libraries.pth": sysconfig.get_path("purelib")})
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet"]
    run(*pip, "--no-deps", "--no-build-isolation", "--ignore-installed", requirement)
    where = run(folder / "bin/python", "-c", "import knowledge_lake; print(knowledge_lake.__file__)")
    assert Path(where).is_relative_to(folder)
    return folder / "bin/knowledge"


def test_the_demo_runs_from_a_wheel_for_a_user_with_no_git_identity(source, tmp_path, home):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as sdist:
        assert not {name.split("/")[1] for name in sdist.getnames()} & {"facts", "lake"}
    knowledge = installed(tmp_path / "env", next(tmp_path.glob("dist/*.whl")))
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    shown = run(knowledge, "demo", env=None)
    before, _, after = shown.partition("knowledge approve retries")
    assert ("[retries]" in before, "[retries]" in after) == (False, True)
    at_the_file = shown.partition("It opens web/api/client.gen.ts")[2].partition("It opens")[0]
    assert ("make openapi" in at_the_file, "migration" in at_the_file) == (True, False)
    assert not (home / ".config").exists()


def test_a_store_made_from_a_git_url_pins_that_commit_for_its_ci(source, tmp_path):
    knowledge = installed(tmp_path / "env", f"git+file://{source}")
    assert "[retries]" in run(knowledge, "demo", env=None)
    run(knowledge, "init", "team", env=None)
    assert f"git+file://localhost{source}@{git(source, 'rev-parse', 'HEAD')}" in Path("team/Makefile").read_text()

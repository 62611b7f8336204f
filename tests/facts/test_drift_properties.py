"""What never drifts, over seeded random histories."""

import random

import pytest

from knowledge_lake.facts.drift.finding import drifts
from knowledge_lake.facts.drift.ties import Claim
from tests.facts.test_drifting_names import Repo

PATHS = [f"src/part{number}.py" for number in range(4)]
NAMES = [f"load_item_{number}" for number in range(24)]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("seed", range(5))
def test_lines_that_only_move_never_drift(tmp_path, seed):
    chance, repo = random.Random(seed), Repo(tmp_path / "code")
    lines = [f"limit_{chance.randrange(15)} = {chance.randrange(2)}" for _ in range(30)]  # Some are there twice.
    base = repo.commit({PATHS[0]: text(lines)})
    claims = [Claim(str(n), "It is so.", base, evidence=[f"{PATHS[0]}:{n}-{n + n % 3}"]) for n in range(1, 29)]
    for turn in range(4):
        start = chance.randrange(len(lines))
        block = [lines.pop(start) for _ in lines[start : start + 4]]
        at = chance.randrange(len(lines))
        lines[at:at] = [f"# Note {turn}.", *(f"    {line}" for line in block)]
        repo.commit({PATHS[0]: text(lines)})
        assert drifts(repo.git, claims) == []
    repo.commit({PATHS[0]: "pass\n"})
    assert len(drifts(repo.git, claims)) == len(claims)


@pytest.mark.parametrize("seed", range(5))
def test_only_a_name_that_left_the_code_drifts_and_at_a_commit_that_took_it(tmp_path, seed):
    chance, repo = random.Random(seed), Repo(tmp_path / "code")
    homes, gone, claims = {name: chance.choice(PATHS) for name in NAMES}, set(), []

    def save():
        return repo.commit({path: text(f"def {n}(): pass" for n in homes if homes[n] == path) for path in PATHS})

    tip = save()
    for _ in range(6):
        claims += [Claim(f"{name} {tip}", f"Call `{name}`.", tip) for name in homes]
        removed = chance.sample([*homes], 2)
        homes |= {name: chance.choice(PATHS) for name in chance.sample(NAMES, 6)}  # Moved, or brought back.
        homes = {name: path for name, path in homes.items() if name not in removed}
        tip = save()
        gone |= {(name, tip) for name in removed}
    found = drifts(repo.git, claims)
    assert [drift.id for drift in found] == [claim.id for claim in claims if claim.id.split()[0] not in homes] != []
    assert {(drift.name, drift.commit) for drift in found} <= gone

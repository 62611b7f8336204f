"""A seeded day of a team's work. TEAM_STEPS=200 TEAM_SEEDS=1,2,3 make it a long one, and `-s` shows its counts."""

import os

import pytest

from tests.sync.team_model import Team


@pytest.mark.parametrize("folder", [".", "knowledge"])
@pytest.mark.parametrize("seed", os.environ.get("TEAM_SEEDS", "1").split(","))
def test_each_clone_serves_what_it_has_heard_of_and_no_work_is_touched(tmp_path, folder, seed):
    team = Team(tmp_path, folder, int(seed) * 2 + (folder == "."))
    try:
        for _ in range(int(os.environ.get("TEAM_STEPS", "20"))):
            team.step()
        team.finish()
    finally:
        print(dict(team.counts))
    assert team.counts["rejected proposals served"] == 0
    assert team.counts["conflicts with a version that was shared"] == 0

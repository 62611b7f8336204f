"""Which facts a command brings."""

import pytest

from tests.agents.test_delivery import placed, run
from tests.support import commit


@pytest.mark.parametrize(
    "body", ["Warn the oncall channel when you run `make deploy`.", "Take a backup, then run `make deploy`."]
)
def test_a_fact_that_says_more_than_to_run_the_command_comes(hook, store, body):
    commit(store.root, placed("more", body))
    assert "[more]" in run(hook, "make deploy")


def test_a_command_that_many_facts_name_brings_two_of_them(hook, store):
    for number in range(6):
        commit(store.root, placed(f"n{number}", f"`make deploy` restarts part {number}."))
    assert run(hook, "make deploy").count("\n- [") == 2
    assert run(hook, "make deploy") is None

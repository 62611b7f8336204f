"""Two weeks of daily runs, each on a fresh clone, against services that keep going wrong."""

import re
import subprocess
from collections import Counter
from copy import deepcopy

from tests.poster.fakes import headline

FIRST = ["Grafana adds alert previews", "Grafana dashboards load slowly", "Grafana ships folder permissions"]
SUBJECTS = "vacuum replication indexes backups locks partitions upgrades pooling triggers cursors roles checkpoints"
REMARKS = [
    *("worth reading twice", "our night shift cheered", "finally some numbers", "bookmark before Friday"),
    *("nobody warned us", "short and practical", "surprising graphs inside", "good homework for newcomers"),
    *("cheaper than expected", "mind the defaults", "tested on staging", "bring strong coffee"),
    *("old trick, fresh proof", "simpler than feared"),
]
FAULTS = {
    "completions": ["limited", *[None] * 20, 503],
    "createRecord": ["limited", None, "expired", None, "lost", "capped", None, 502],
    "tweets": ["limited", None, "expired", None, "lost", "capped"],
}
ARGS = ["--channel", "bluesky", "--channel", "x", "--template", "plain=Be plain.", "--template", "hype=Be excited."]


def review(hub):
    """The reviewer dislikes one template."""
    approved = []
    for pull in (pull for pull in hub.pulls if pull["state"] == "open"):
        if "template: hype" in pull["body"]:
            hub.close(pull["number"], "Too promotional")
        else:
            hub.squash(pull["number"])
            approved.append(pull)
    return approved


def test_a_fortnight(services, hub, runner, post, later):
    start = runner()
    start.lake.prefer("block", "crypto")
    start.lake.set_identity("guide", voice="Plain and curious.")
    review(hub)
    approved, asked = [], []
    services.faults = deepcopy(FAULTS)

    for day in range(14):
        news = FIRST if day == 0 else [f"PostgreSQL {SUBJECTS.split()[day - 2]} explained"] if day > 1 else []
        services.items = [*news, f"Crypto prices jump {day} percent"]
        # Every third day the model's first try has the blocked word, in disguise.
        services.write = lambda prompt, day=day: (
            "Better than CRYPT0!" if day % 3 == 0 and "refused" not in prompt else f"{headline(prompt)}: {REMARKS[day]}"
        )
        output = post(*ARGS, on=(knowledge := runner()), code=None)
        for name in re.findall(r"resolve (\S+) posted", output):
            asked.append(name)
            post("resolve", name, "posted", on=knowledge)
        approved += review(hub) if day < 13 else []
        later(days=1)

    # Exactly what was approved went out, once each, and only the lost reply from X needed a person.
    assert not any(services.faults.values())
    assert [name[:2] for name in asked] == ["x-"]
    for channel in ("bluesky", "x"):
        texts = [knowledge.drafts.decision(pull["head"]["ref"].removeprefix("proposal/")) for pull in approved]
        assert sorted(services.posts(channel)) == sorted(it.text for it in texts if it.channel == channel)
        links = [text.split()[-1] for text in services.posts(channel)]
        assert len(set(links)) == len(links) >= 8
    published = [*services.posts("x"), *services.posts("bluesky")]
    assert not re.search("crypt", " ".join(published), re.IGNORECASE)
    assert sum('blocked term "crypto"' in prompt for prompt in services.prompts) >= 8

    # Every verdict reached the lake, and the template that was always rejected fell out of use.
    drafts = runner().lake.drafts()
    assert sorted(draft.text for draft in drafts if draft.status == "published") == sorted(published)
    assert {draft.reason for draft in drafts if draft.status == "rejected"} == {"Too promotional"}
    chosen = Counter(draft.template for draft in drafts)
    assert 0 < chosen["hype"] * 3 < chosen["plain"]
    assert re.search(
        r"hype: rejected (\d) of the last \1, mostly as too promotional", knowledge.bundle("post", template="hype").text
    )
    assert "plain: approved all of the last" in services.prompts[-1]

    assert "Grafana" in headline(services.prompts[0])
    assert "PostgreSQL" in headline(services.prompts[-1])
    topics = knowledge.bundle("post").text.partition("## Topics, by momentum")[2].partition("##")[0]
    assert ("Grafana" in topics, "PostgreSQL" in topics) == (False, True)

    everything = subprocess.check_output(["git", "-C", hub.bare, "cat-file", "--batch-all-objects", "--batch"])
    assert b"of-the-tests" not in everything

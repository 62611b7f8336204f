"""Webhook payloads, tens of kilobytes each, reduced to the few fields that say what happened."""

import re
from typing import Any
from xml.sax.saxutils import unescape

from knowledge_lake.text import one_line
from knowledge_lake.text.secrets import mask

Reduced = tuple[str, dict[str, Any]]

_LONGEST = 500
_COMMENT = "comment=comment.body url=comment.html_url"
_PULL = "number=pull_request.number title=pull_request.title"
_ISSUE = "number=issue.number title=issue.title"
_DISCUSSION = "number=discussion.number title=discussion.title"
_RUN = "conclusion={0}.conclusion name={0}.name branch={0}.head_branch title={0}.display_title url={0}.html_url"
# For each kind of GitHub event, `field=path`; of paths with `|` between them the first that has a value is taken.
_GITHUB = {
    "check_run": "conclusion=check_run.conclusion name=check_run.name branch=check_run.check_suite.head_branch "
    "title=check_run.output.title url=check_run.html_url",
    "check_suite": "conclusion=check_suite.conclusion app=check_suite.app.name branch=check_suite.head_branch",
    "commit_comment": f"commit=comment.commit_id {_COMMENT}",
    "deployment": "environment=deployment.environment ref=deployment.ref description=deployment.description",
    "deployment_status": "state=deployment_status.state environment=deployment.environment "
    "ref=deployment.ref description=deployment_status.description url=deployment_status.target_url",
    "discussion": f"{_DISCUSSION} body=discussion.body url=discussion.html_url",
    "discussion_comment": f"{_DISCUSSION} {_COMMENT}",
    "issue_comment": f"{_ISSUE} {_COMMENT}",
    "issues": f"{_ISSUE} label=label.name assignee=assignee.login body=issue.body url=issue.html_url",
    "pull_request": f"{_PULL} branch=pull_request.head.ref base=pull_request.base.ref label=label.name "
    "reviewer=requested_reviewer.login|requested_team.name body=pull_request.body url=pull_request.html_url",
    "pull_request_review": f"state=review.state {_PULL} comment=review.body url=review.html_url",
    "pull_request_review_comment": f"{_PULL} file=comment.path {_COMMENT}",
    "push": "ref=ref url=compare",
    "release": "tag=release.tag_name name=release.name body=release.body url=release.html_url",
    "status": "state=state check=context commit=sha description=description url=target_url",
    "workflow_job": f"workflow=workflow_job.workflow_name {_RUN.format('workflow_job')}",
    "workflow_run": f"workflow=workflow.name {_RUN.format('workflow_run')}",
}
_ANY_GITHUB = (
    "kind=ref_type ref=ref number=alert.number title=alert.security_advisory.summary|alert.rule.description|"
    "alert.secret_type_display_name|milestone.title|label.name member=member.login url=alert.html_url"
)
_SLACK = (
    "change=subtype channel=channel.name|channel|item.channel "
    "from=user_profile.display_name|user.name|user|username|message.user|bot_profile.name|bot_id reaction=reaction "
    "text=text|message.text|attachments.0.fallback|attachments.0.text|blocks.0.text.text "
    "file=files.0.name thread=thread_ts"
)
_PAGERDUTY = (
    "title=data.title|data.incident.summary|data.summary status=data.status urgency=data.urgency "
    "priority=data.priority.summary service=data.service.summary number=data.number "
    "note=data.content|data.message assignee=data.assignees.0.summary by=agent.summary "
    "url=data.html_url|data.incident.html_url"
)
_SLACK_LINK = re.compile(r"<!?([^<>|]*)(?:\|([^<>]*))?>")


def github(kind: str, payload: dict[str, Any]) -> Reduced:
    common = "action=action repo=repository.full_name|organization.login by=sender.login"
    data = _picked(payload, f"{common} {_GITHUB.get(kind, _ANY_GITHUB)}")
    if data.get("action") == "closed" and _at(payload, "pull_request.merged") is True:
        data["action"] = "merged"
    if kind == "push":
        data = _push(payload, data)
    return f"github.{kind}", data


def _push(payload: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    actions = {"deleted": "deleted", "forced": "force-pushed", "created": "created"}
    action = next((action for flag, action in actions.items() if payload.get(flag)), "pushed")
    ref, url = str(data.pop("ref", "")), data.pop("url", None)
    data["tag" if ref.startswith("refs/tags/") else "branch"] = ref.split("/", 2)[-1]
    if isinstance(commits := payload.get("commits"), list) and commits:
        data["commits"] = len(commits)
        data["messages"] = [_cut(str(_at(commit, "message")).partition("\n")[0]) for commit in commits[:-6:-1]]
    return {"action": action, **data, **({"url": url} if url else {})}


def slack(event: dict[str, Any]) -> Reduced:
    data = _picked(event, _SLACK)
    if "text" in data:
        data["text"] = unescape(_SLACK_LINK.sub(lambda link: link[2] or link[1], str(data["text"])))
    return f"slack.{event.get('type', 'event')}", data


def pagerduty(event: dict[str, Any]) -> Reduced:
    return f"pagerduty.{event.get('event_type', 'event')}", _picked(event, _PAGERDUTY)


def _picked(payload: dict[str, Any], wanted: str) -> dict[str, Any]:
    data = {}
    for name, _, paths in (pair.partition("=") for pair in wanted.split()):
        for value in (_at(payload, path) for path in paths.split("|")):
            if isinstance(value, str | int) and value != "":
                data[name] = _cut(value) if isinstance(value, str) else value
                break
    return data


def _at(value: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(value, list) and step == "0" and value:
            value = value[0]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _cut(text: str) -> str:
    # Masked first: half a secret is no longer recognised.
    return one_line(mask(text[: 20 * _LONGEST]), _LONGEST)

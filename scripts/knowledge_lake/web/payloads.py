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
_ALERT = "number=alert.number state=alert.state"
_STARS = "stars=repository.stargazers_count"
_REPOSITORY = "visibility=repository.visibility private=repository.private description=repository.description"
# For each kind of GitHub event, `field=path`; of paths with `|` between them the first that has a value is taken.
_GITHUB = {
    "check_run": "conclusion=check_run.conclusion name=check_run.name branch=check_run.check_suite.head_branch "
    "title=check_run.output.title url=check_run.html_url",
    "check_suite": "conclusion=check_suite.conclusion app=check_suite.app.name branch=check_suite.head_branch",
    "code_scanning_alert": f"{_ALERT} title=alert.rule.description "
    "severity=alert.rule.security_severity_level|alert.rule.severity ref=ref url=alert.html_url",
    "commit_comment": f"commit=comment.commit_id {_COMMENT}",
    "create": "kind=ref_type ref=ref",
    "delete": "kind=ref_type ref=ref",
    "dependabot_alert": f"{_ALERT} title=alert.security_advisory.summary package=alert.dependency.package.name "
    "severity=alert.security_advisory.severity url=alert.html_url",
    "deployment": "environment=deployment.environment ref=deployment.ref description=deployment.description",
    "deployment_status": "state=deployment_status.state environment=deployment.environment "
    "ref=deployment.ref description=deployment_status.description url=deployment_status.target_url",
    "discussion": f"{_DISCUSSION} body=discussion.body url=discussion.html_url",
    "discussion_comment": f"{_DISCUSSION} {_COMMENT}",
    "issue_comment": f"{_ISSUE} {_COMMENT}",
    "issues": f"{_ISSUE} label=label.name assignee=assignee.login body=issue.body url=issue.html_url",
    "merge_group": "base=merge_group.base_ref message=merge_group.head_commit.message reason=reason",
    "page_build": "status=build.status error=build.error.message commit=build.commit",
    "project_card": "note=project_card.note about=project_card.content_url",
    "public": _REPOSITORY,
    "pull_request": f"{_PULL} branch=pull_request.head.ref base=pull_request.base.ref label=label.name "
    "reviewer=requested_reviewer.login|requested_team.name body=pull_request.body url=pull_request.html_url",
    "pull_request_review": f"state=review.state {_PULL} comment=review.body url=review.html_url",
    "pull_request_review_comment": f"{_PULL} file=comment.path {_COMMENT}",
    "pull_request_review_thread": f"{_PULL} file=thread.comments.0.path comment=thread.comments.0.body",
    "push": "ref=ref url=compare",
    "release": "tag=release.tag_name name=release.name body=release.body url=release.html_url",
    "repository": f"was=changes.repository.name.from|changes.default_branch.from {_REPOSITORY}",
    "repository_vulnerability_alert": f"{_ALERT} package=alert.affected_package_name severity=alert.severity "
    "advisory=alert.external_identifier fixed_in=alert.fixed_in",
    "secret_scanning_alert": f"{_ALERT} title=alert.secret_type_display_name|alert.secret_type "
    "resolution=alert.resolution url=alert.html_url",
    "secret_scanning_alert_location": "number=alert.number file=location.details.path",
    "star": _STARS,
    "status": "state=state check=context branch=branches.0.name commit=sha description=description url=target_url",
    "watch": _STARS,
    "workflow_job": f"workflow=workflow_job.workflow_name {_RUN.format('workflow_job')}",
    "workflow_run": f"workflow=workflow.name {_RUN.format('workflow_run')}",
}
# Of any other kind, each part of the payload but these is told by the first of `_NAMES` that it has.
_ENVELOPE = ("action", "repository", "sender", "organization", "enterprise", "changes")
_NAMES = (
    "name=full_name|title|summary|name|login|note|content_type|plan.name|tier.name|user.login|account.login|reference"
)
_MOST_PARTS = 12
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
    data = _picked(payload, f"{common} {_GITHUB.get(kind, '')}")
    if kind not in _GITHUB:
        data |= _parts(payload)
    if isinstance(changes := payload.get("changes"), dict) and changes:
        data["changed"] = _cut(", ".join(changes))
    if data.get("action") == "closed" and _at(payload, "pull_request.merged") is True:
        data["action"] = "merged"
    if failed := _named([step for step in _list(_at(payload, "workflow_job.steps")) if _failed(step)]):
        data = {"failed_step": failed, **data}
    return f"github.{kind}", _push(payload, data) if kind == "push" else data


def github_thread(kind: str, payload: dict[str, Any]) -> dict[str, Any]:
    """The key, state and severity of a pull request, issue or alert. Those of a run are plain from its fields."""
    part = "alert" if kind.endswith("_alert") else {"pull_request": "pull_request", "issues": "issue"}.get(kind)
    about = _picked(payload, f"number={part}.number|{part}.id repo=repository.full_name state={part}.state")
    if not (part and "number" in about):
        return {}
    ended = re.search("^(?:auto_)?(?:close|fix|dismiss|resolve|revoke|delete|transfer)", str(payload.get("action")))
    grave = _picked(payload, "is=alert.security_advisory.severity|alert.rule.security_severity_level|alert.severity")
    # A weakness that was found is less pressing than an outage, whatever its own scale calls it.
    alert = "error" if kind.startswith("secret") or grave.get("is") == "critical" else "warning"
    return {
        "key": one_line(f"github.{kind} {about['number']} {about.get('repo', '')}", 200),
        "state": "resolved" if ended or about.get("state", "open") != "open" else "open",
        "severity": alert if part == "alert" else None,
    }


def _parts(payload: dict[str, Any]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, value in payload.items():
        if name in _ENVELOPE or name.endswith(("_id", "_at", "_url")) or len(data) >= _MOST_PARTS:
            continue
        if name in ("client_payload", "inputs") and isinstance(value, dict):
            value = ", ".join(f"{key}: {inner}" for key, inner in value.items())
        if told := _cut(value) if isinstance(value, str) else _named(value if isinstance(value, list) else [value]):
            # `key` would be taken for the key of a thread.
            data["title" if name == "key" else name[:60]] = told
    return data


def _named(things: list[Any]) -> str:
    return _cut(", ".join(str(name) for thing in things[:10] for name in _picked(thing, _NAMES).values()))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _failed(step: Any) -> bool:
    return _at(step, "conclusion") in ("failure", "timed_out")


def _push(payload: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    actions = {"deleted": "deleted", "forced": "force-pushed", "created": "created"}
    action = next((action for flag, action in actions.items() if payload.get(flag)), "pushed")
    ref, url = str(data.pop("ref", "")), data.pop("url", None)
    data["tag" if ref.startswith("refs/tags/") else "branch"] = ref.split("/", 2)[-1]
    if commits := _list(payload.get("commits")):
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

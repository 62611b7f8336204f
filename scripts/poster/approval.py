"""Asking a person: by pull request, or by reaction in Discord."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from knowledge_lake import Decision, Knowledge, KnowledgeError, Outcome
from poster import credentials
from poster.web import Refused, Service

APPROVE = "✅"
REASONS = {"❌": "unwanted", "🥱": "dull", "📢": "too promotional", "🤥": "inaccurate"}


class PullRequests:
    name = "pull request"

    def __init__(self, knowledge: Knowledge) -> None:
        self._drafts = knowledge.drafts

    def ask(self, draft: Outcome) -> str:
        """Where the draft now waits."""
        name, text, channel = str(draft.draft), str(draft.text), str(draft.channel)
        return self._drafts.propose(name, text, channel=channel, persona=draft.persona, template=draft.template)

    def decision(self, draft: Outcome, where: str) -> Decision:
        return self._drafts.decision(str(draft.draft))

    def tell(self, text: str) -> None:
        """The run's output and exit status are all there is."""


class Discord:
    name = "Discord"

    def __init__(self, url: str, seconds: float, channel: str, approvers: Collection[str]) -> None:
        tokens = credentials.read(credentials.DISCORD)
        if not (tokens and approvers and all(each.isdecimal() for each in (channel, *approvers))):
            raise KnowledgeError(
                "Discord needs DISCORD_BOT_TOKEN, and numeric ids in --discord-channel and --approver."
            )
        self._service, self._approvers = Service("Discord", f"{url.rstrip('/')}/channels/{channel}", seconds), approvers
        self._headers = {"Authorization": f"Bot {tokens[0]}", "User-Agent": "DiscordBot (knowledge-lake, 1)"}

    def ask(self, draft: Outcome) -> str:
        return self.tell(_question(draft))

    def decision(self, draft: Outcome, where: str) -> Decision:
        """One approver's rejection outweighs any approval."""
        with self._service.reading():
            try:
                message = self._call("GET", f"/messages/{where}")
            except Refused as error:
                if "Unknown Message" in str(error):
                    return Decision("rejected", reason="its message was deleted")
                raise
            if message["edited_timestamp"] or message["content"] != _question(draft):
                return Decision("rejected", reason="its text changed after it was shown")
            shown = {reaction["emoji"]["name"] for reaction in message.get("reactions", ())}
            present = (emoji for emoji in (*REASONS, APPROVE) if emoji in shown)
            given = next((it for it in present if any(who in self._approvers for who in self._users(where, it))), None)
        if given == APPROVE:
            return Decision("approved", str(draft.text), str(draft.channel))
        return Decision("rejected", reason=REASONS[given]) if given else Decision("pending")

    def tell(self, text: str) -> str:
        once = {"nonce": sha256(text.encode()).hexdigest()[:25], "enforce_nonce": True}
        with self._service.reading():
            message = {"content": text, "allowed_mentions": {"parse": []}, **once}
            return str(self._call("POST", "/messages", json=message)["id"])

    def _users(self, message: str, emoji: str) -> Iterator[str]:
        for kind in (0, 1):  # Super reactions are listed apart.
            query = {"type": kind, "limit": 100}
            while users := self._call("GET", f"/messages/{message}/reactions/{quote(emoji)}", params=query):
                yield from (user["id"] for user in users)
                if int(users[-1]["id"]) <= query.get("after", 0):
                    raise ValueError("The list does not move on.")
                query["after"] = int(users[-1]["id"])

    def _call(self, method: str, path: str, **options: Any) -> Any:
        return self._service.call(method, path, headers=self._headers, **options)


def _question(draft: Outcome) -> str:
    """In a code block, Discord shows the text as it is."""
    choices = ", ".join(f"{emoji} {reason}" for emoji, reason in REASONS.items())
    return f"`{draft.draft}` for {draft.channel}\n```\n{draft.text}\n```\n{APPROVE} publishes it. To reject: {choices}."


Approval = PullRequests | Discord

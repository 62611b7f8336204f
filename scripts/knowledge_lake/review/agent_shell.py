"""Keeping an agent that has a shell on its own side of review. It stops a mistake, not an agent that means to hide."""

import os

from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.changes import Change
from knowledge_lake.store.layout import kind_of
from knowledge_lake.workspace import conversations
from knowledge_lake.workspace.workspace import Workspace

# What agents set for the commands that they run. Not CLAUDECODE, which editors also set in people's own terminals.
VARIABLES = (
    "KNOWLEDGE_CONVERSATION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "COPILOT_CLI",
    "COPILOT_AGENT",
    "CURSOR_AGENT",
    "OPENCODE",
)
_READS = ("get", "list", "topics", "search", "recall")


def agent_variable() -> str | None:
    """The one that shows this to be an agent's shell, if it is."""
    return next(filter(os.environ.get, VARIABLES), None)


def refuse_agent(command: str) -> None:
    """Raise KnowledgeError in an agent's shell."""
    if variable := agent_variable():
        raise KnowledgeError(
            f"That is for a person to decide, and this is an agent's shell ({variable} is set). "
            f"Ask the user to run this in a terminal of their own: knowledge {command}"
        )


def needs_review(workspace: Workspace, change: Change) -> bool:
    """Whether this writes facts from the shell of an agent that the store's hooks serve, or that has proposed to it.

    A script that fills a new store is no such agent, whatever started it.
    """
    if not agent_variable() or all(kind_of(path) != "fact" for path in change.files):
        return False
    conversation = conversations.here(workspace)
    logs = [conversation.records()] if conversation.known else (records for _, records in conversations.logs(workspace))
    return any(record["kind"] not in _READS for records in logs for record in records)

"""Credentials come from the environment, and go nowhere but to their own service."""

import os
import re

from knowledge_lake import KnowledgeError

BLUESKY = ("BLUESKY_HANDLE", "BLUESKY_APP_PASSWORD")
X = ("X_API_KEY", "X_API_SECRET", "X_ACCESS_TOKEN", "X_ACCESS_TOKEN_SECRET")
DISCORD = ("DISCORD_BOT_TOKEN",)
MODEL = ("POSTER_MODEL_KEY",)
_OF_THE_STORE = re.compile(r"(KNOWLEDGE_\w+|GITHUB|GH|GITLAB|GITEA|FORGEJO)_TOKEN")


def read(names: tuple[str, ...]) -> list[str]:
    """The values of all these variables, or of none."""
    values = [os.environ.get(name, "").strip() for name in names]
    for name, value in zip(names, values, strict=True):
        if any(values) and not (value and value.isascii() and value.isprintable()):
            raise KnowledgeError(f"{name} is missing or garbled. Set {', '.join(names)}.")
    return values if any(values) else []


def hidden(text: str, *more: str) -> str:
    """`text` without any credential, since a service may quote one back."""
    values = [*(value.strip() for name, value in os.environ.items() if _is_secret(name)), *more]
    # A placeholder for a local model's key, such as "none", is also an ordinary word.
    for value in sorted((value for value in values if len(value) >= 8), key=len, reverse=True):
        text = text.replace(value, "[hidden]")
    return text


def bare_environment() -> dict[str, str]:
    """For the drafting command, which reads strangers' text."""
    return {name: value for name, value in os.environ.items() if not _is_secret(name)}


def _is_secret(name: str) -> bool:
    return name in (BLUESKY[1], *X, *DISCORD, *MODEL) or bool(_OF_THE_STORE.fullmatch(name))

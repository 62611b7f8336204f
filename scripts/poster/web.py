"""Calls to services, whose failures say whether anything can have happened."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from knowledge_lake import Client, KnowledgeError, NoAnswer, Unreachable
from poster.credentials import hidden

LARGEST_ANSWER = 4 << 20
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Refused(KnowledgeError):
    """The request certainly had no effect."""


class Unsure(KnowledgeError):
    """The request may have had its effect."""


class Service:
    def __init__(self, name: str, url: str, seconds: float) -> None:
        self.name, self._url = name, url.rstrip("/")
        self._client = Client(seconds=seconds, limit=LARGEST_ANSWER)

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The answer's JSON."""
        try:
            answer = self._client.call(method, self._url + path, **options)
        except Unreachable as error:
            raise Refused(f"{self.name} cannot be reached ({error}). Check its URL.") from None
        except NoAnswer as error:
            raise Unsure(f"{self.name} did not answer ({hidden(str(error))}).") from None
        if not answer.is_success:
            token = answer.request.headers.get("Authorization", "").rpartition(" ")[2]
            said = " ".join(hidden(answer.content.decode(errors="replace"), token).split())[:300]
            raise (Unsure if answer.is_server_error else Refused)(f"{self.name} said {answer.status_code}: {said}")
        with self.reading():
            return answer.json()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes an answer apart."""
        try:
            yield
        except _UNREADABLE:
            raise Unsure(f"{self.name} gave an answer that cannot be read. Check its URL.") from None

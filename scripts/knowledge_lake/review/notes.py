"""Small local tables about proposals, which may be lost without harm."""

import json
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from knowledge_lake.files import locked, write_atomically
from knowledge_lake.review.model import id_digest

_LOGGED_ID = re.compile(rb'("kind": "propose"[^\n]*"id": ")([^"\n]+)')


class Notes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recall(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._table(name).read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            return {}

    def remember(self, name: str, entries: Mapping[str, object]) -> None:
        """Add to a table. None removes an entry."""
        with locked(self._folder / "review.lock"):  # Not the store's, so that a listing waits for no writer.
            old = self.recall(name)
            new = {key: value for key, value in {**old, **entries}.items() if value is not None}
            if new != old:
                write_atomically(self._table(name), json.dumps(new).encode())

    def forget_ids(self, digests: Container[str]) -> None:
        """Take these ids out of what was shown or edited, and put their digests in the log of what agents proposed."""
        for table in ("shown", "unfinished"):
            self.remember(table, {name: None for name in self.recall(table) if id_digest(name) in digests})

        def hidden(found: re.Match[bytes]) -> bytes:
            key = id_digest(found[2].decode(errors="replace"))
            return found[1] + key.encode() if key in digests else found[0]

        for log in self._folder.glob("usage/*.jsonl"):
            with suppress(OSError), log.open("r+b") as file:  # In place, since a conversation's lock is on the file.
                old = file.read()
                if (new := _LOGGED_ID.sub(hidden, old)) != old:
                    file.seek(0)
                    file.truncate(file.write(new))

    def _table(self, name: str) -> Path:
        return self._folder / f"review-{name}.json"

"""Plain text: decoding it, comparing it, and keeping it on one line."""

import json
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from knowledge_lake.errors import Invalid, Problem

# Control characters, overrides of the writing direction, and halves of surrogate pairs.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
LOOKED_AT = 120_000  # Bytes of a file in someone's project.
_JSON = json.JSONEncoder(ensure_ascii=False)


def decode(data: bytes, path: str) -> str:
    """The text of a file in UTF-8, -16 or -32. Raises Invalid for any other encoding."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid([Problem(path, line, "the file is not UTF-8 text", "Save it as UTF-8.")]) from None


def decode_loosely(data: bytes) -> str:
    """For searching what may not be text."""
    return data.decode(json.detect_encoding(data), "replace")


def start_of(file: Path) -> str:
    """As much of a file as is looked at; nothing of one that cannot be read."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return decode_loosely(opened.read(LOOKED_AT))
    return ""


def one_line(text: str, limit: int | None = None) -> str:
    """`text` without line breaks or control characters, cut with an ellipsis at `limit` characters."""
    line = " ".join((text if text.isprintable() else re.sub(_UNSAFE, " ", text)).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def quoted(text: object, limit: int = 280) -> str:
    """Outside text on one line, cut at `limit`, in quotes that it cannot close."""
    return _JSON.encode(one_line(str(text), limit))


def canonical(text: str) -> str:
    """What two texts share when one is an exact repeat of the other: all but case, spacing and the last stop."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。")


def slug(text: str) -> str:
    """The ASCII letters and digits of `text`, in lower case, with a hyphen between words."""
    bare = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return "-".join(re.findall("[a-z0-9]+", bare.lower().replace("'", "")))


def counted(count: int, noun: str) -> str:
    """'1 fact', '2 facts'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plain(value: object) -> object:
    """A result as JSON holds it."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)

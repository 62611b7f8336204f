"""Names and values as people type them, before a schema has its say."""

import re
import unicodedata
from functools import lru_cache

# The way to a value inside a document: field names and list positions.
Place = tuple[str | int, ...]

DEPTH_LIMIT = 16
QUOTE = "Put the whole value in single quotes, or write it on its own line under `|`."
NULLS = ("", "~", "null", "Null", "NULL")


class Unquoted(str):
    """An unquoted YAML value that may not mean its text: it reads as null, or a comment follows it."""

    comment = ""


def is_null(raw: object) -> bool:
    return raw is None or (isinstance(raw, Unquoted) and raw in NULLS)


def as_name(text: str) -> str:
    """`Build Cache` names the topic or id `build-cache`."""
    return "-".join(unicodedata.normalize("NFKC", text).lower().split())


def is_name(value: object) -> bool:
    """Whether text is safe as the name of a file and of a branch."""
    if not isinstance(value, str):
        return True
    # \w leaves out the vowel signs of Indian scripts and Thai.
    letters = value[:1] + "".join("a" if unicodedata.category(char)[0] == "M" else char for char in value[1:200])
    return bool(re.fullmatch(r"\w(?:[\w-]|\.(?!\.|$|lock$))*", letters)) and len(value.encode()) <= 160


@lru_cache(256)
def as_field(key: str) -> str:
    """`Learned At`, `learned-at` and `learnedAt` all name `learned_at`."""
    return "_".join(re.sub("(?<=[a-z])(?=[A-Z])|-", " ", key).lower().split())

"""Our server in Codex's config.toml.

It is added and deleted as lines, since tomlkit would delete the comments that follow a table along with the table.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from knowledge_lake.agents.install.entries import is_our_server
from knowledge_lake.errors import KnowledgeError

_TABLE, _NAME = "mcp_servers", "knowledge"
_OUR_TABLES = rf"(?s)(?:\A|(?:\r?\n){{1,2}})[ \t]*\[{_TABLE}\.{_NAME}[].].*?(?=(?:\r?\n){{1,2}}[ \t]*\[|[\r\n]*\Z)"


def with_server(text: str, ours: Mapping[str, Any], path: Path) -> str:
    """A server of that name that is there already stays as it is, except that ours gains what it lacks."""
    wanted = tomllib.loads(text)
    if _NAME in wanted.setdefault(_TABLE, {}):
        return _completed(text, wanted, ours[_TABLE][_NAME], path)
    wanted[_TABLE] |= ours[_TABLE]
    body, newline = text.rstrip("\r\n"), "\r\n" if "\r\n" in text else "\n"
    lines = tomlkit.dumps(ours).strip().replace("\n", newline)
    new = body + 2 * newline + lines + text[len(body) :] if body else lines + newline
    if _means(new, wanted):
        return new
    inline: Any = tomlkit.parse(text)  # mcp_servers = { ... }
    inline[_TABLE][_NAME] = ours[_TABLE][_NAME]
    return _checked(tomlkit.dumps(inline), wanted, path)


def _completed(text: str, wanted: dict[str, Any], ours: Mapping[str, Any], path: Path) -> str:
    server = wanted[_TABLE][_NAME]
    passed = server.get("env_vars") if is_our_server(server, ours) else None
    if not isinstance(passed, list) or not (lacking := [name for name in ours["env_vars"] if name not in passed]):
        return text
    document: Any = tomlkit.parse(text)
    document[_TABLE][_NAME]["env_vars"].extend(lacking)
    passed += lacking
    return _checked(tomlkit.dumps(document), wanted, path)


def without_server(text: str, path: Path) -> str:
    wanted = tomllib.loads(text)
    del wanted[_TABLE][_NAME]
    new = re.sub(_OUR_TABLES, lambda table: "".join(re.findall(r"(?:\r?\n)+[ \t]*#[^\r\n]*", table[0])), text)
    if _means(new, wanted):
        return new
    inline: Any = tomlkit.parse(text)
    del inline[_TABLE][_NAME]
    return _checked(tomlkit.dumps(inline), wanted, path)


def _means(text: str, wanted: dict[str, Any]) -> bool:
    with suppress(tomllib.TOMLDecodeError):
        return {_TABLE: {}} | tomllib.loads(text) == wanted
    return False


def _checked(text: str, wanted: dict[str, Any], path: Path) -> str:
    if not _means(text, wanted):
        raise KnowledgeError(f"{path} cannot be edited safely. Write each server as [{_TABLE}.NAME].")
    return text

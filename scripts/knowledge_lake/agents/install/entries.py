"""Which entries of an agent's settings are ours, and how they are put in and taken out."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from knowledge_lake.agents.install.json_text import JsonText, Place

# `install` links the two commands here, so that a file that a team commits reads the same on every machine.
LINKS = ".local/share/knowledge-lake/bin"
FOUND = f'PATH="$HOME/{LINKS}:$PATH"'
SERVERS = ("mcpServers", "mcp_servers")
_OUR_CALL = rf"KNOWLEDGE_AGENT_PID=\$PPID {re.escape(FOUND)} knowledge-hook( \w+)?( --events)? \|\| true"
_OUR_GUARD = r"grep -Eq '[^']*knowledge[^']*' && echo '[^']*permissionDecision[^']*' \|\| true"
_ANY_CALL = r"(^|[\s/'\"])knowledge-hook($|[\s'\";|&)])"


def put(file: JsonText, ours: Mapping[str, Any], place: Place = ()) -> None:
    for name, value in ours.items():
        here, theirs = (*place, name), file.get(place).get(name)
        if name not in file.get(place):
            file.add(place, value, name)
        elif place == ("hooks",):
            _put_hook(file, here, value[0])
        elif len(place) == 1 and place[0] in SERVERS:
            if is_our_server(theirs, value):
                put(file, value, here)
        elif isinstance(value, Mapping):
            put(file, value, here)
        elif isinstance(value, list) and name != "args":
            # A rule that the user has too is written again, so that theirs is still there once ours is removed.
            for item in [item for item in value if item not in theirs] if _our_items(theirs, value) else value:
                file.add(here, item)
        elif (theirs[: len(value)] if name == "args" else theirs) != value:
            file.replace(here, json.dumps(value, ensure_ascii=False))


def _put_hook(file: JsonText, event: Place, hook: Mapping[str, Any]) -> None:
    """Unless it is there, or the user calls knowledge-hook at this event in a way of their own."""
    matchers = (None, "", "*", hook.get("matcher"))
    commands = [command for _, matcher, command in _calls(file.get(event)) if matcher in matchers]
    if not any(re.search(_ANY_CALL, command) or re.fullmatch(_OUR_GUARD, command) for command in commands):
        file.add(event, hook)


def our_places(theirs: Any, ours: Mapping[str, Any], place: Place = ()) -> Iterator[Place]:
    """Where our servers and rules are."""
    for name in ours.keys() & theirs.keys():
        here = (*place, name)
        if place and place[0] in SERVERS:
            if is_our_server(theirs[name], ours[name]):
                yield here
        elif isinstance(ours[name], list):
            yield from ((*here, number) for number in _our_items(theirs[name], ours[name]))
        elif here != ("hooks",):
            yield from our_places(theirs[name], ours[name], here)


def unwanted_hooks(theirs: Any, wanted: Mapping[str, Any]) -> Iterator[Place]:
    """Where the hooks are that any version of `install` wrote, but for the wanted ones."""
    hooks = theirs.get("hooks")
    for event, entries in hooks.items() if isinstance(hooks, dict) else ():
        keep = [call[1:] for call in _calls(wanted.get(event))]
        for place, matcher, command in _calls(entries):
            if re.fullmatch(f"{_OUR_CALL}|{_OUR_GUARD}", command) and (matcher, command) not in keep:
                alone = len(place) > 1 and len(entries[place[0]]["hooks"]) == 1
                yield ("hooks", event, *(place[:1] if alone else place))


def is_our_server(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> bool:
    """Rather than one that the user set up by hand."""
    return isinstance(theirs.get("args"), list) and bool(theirs["args"][:2] == ours["args"][:2])


def _calls(entries: Any) -> Iterator[tuple[Place, Any, str]]:
    """The place, matcher and command of each of an event's hooks, which some agents keep in groups."""
    for number, entry in enumerate(entries if isinstance(entries, list) else ()):
        if not isinstance(entry, dict):
            continue
        if isinstance(entry.get("hooks"), list):
            for place, _, command in _calls(entry["hooks"]):
                yield (number, "hooks", *place), entry.get("matcher"), command
        else:
            yield (number,), entry.get("matcher"), str(entry.get("command") or entry.get("bash"))


def _our_items(theirs: list[Any], ours: list[str]) -> list[int]:
    """Ours went in together and in order, so a few of them alone, or one ahead of the rest, are the user's."""
    last = {item: number for number, item in enumerate(theirs) if isinstance(item, str)}
    found = [last[item] for item in ours if item in last]
    if 2 * len(found) <= len(ours):
        return []
    run = [number for number in found if number >= found[0]]
    return run if run == sorted(run) else found

"""JSON, JSON Lines and YAML: exported facts, mem0's memories, the MCP memory server's graph, and queued candidates."""

import json
import re
from collections.abc import Iterator
from typing import Any

from knowledge_lake.errors import Problem
from knowledge_lake.store.yaml_reader import parse
from knowledge_lake.transfer.records import Found, Passed, Record, about, related, topic_from

_BETWEEN = re.compile(r"[\s\ufeff]*")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


# Numbers stay as they were typed: an id of 1.10 is not 1.1.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=str, parse_int=str, parse_constant=str)


def read_json(path: str, text: str) -> Iterator[Found]:
    """One value, or one after another as in JSON Lines."""
    at, line = 0, 1
    while (gap := _BETWEEN.match(text, at)) and (start := gap.end()) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            at = text.find("\n", start) + 1
            # In JSON Lines the next line is a fresh start, so its problems can be reported in the same run.
            by_line = at and text.startswith("{", at) and text.startswith("{", start)
            where = line if by_line else getattr(error, "lineno", line)
            yield Problem(path, where, f"this is not valid JSON ({cause})", "Mend it, or export the file again.")
            if not by_line:
                return
        else:
            yield from _records(path, line, value)
        line += text.count("\n", start, at)


def read_yaml(path: str, text: str) -> Iterator[Found]:
    document = parse(text.encode(), path)
    many = isinstance(document.data, list)
    for place, value in enumerate(document.data if many else [document.data]):
        yield from _records(path, document.lines[place,] if many else 1, value)


def _records(path: str, line: int, value: Any) -> Iterator[Found]:
    def unreviewed(rest: dict[Any, Any], topic: str | None, **fields: object) -> Record:
        return Record(path, line, rest | fields, reviewed=False, topic=topic)

    match value:
        case list(items) | {"results": list(items)} | {"facts": list(items)}:
            for item in items:
                yield from _records(path, line, item)
            if isinstance(value, dict) and (others := sorted(value.keys() - {"results", "facts"})):
                yield Passed(f"not facts: {', '.join(others)}", path, line)
        case {"type": "entity", "name": str(name), "observations": list(observations), **rest}:
            topic = topic_from(rest.get("entityType", ""))
            for observation in observations:
                if isinstance(observation, str) and observation.strip():
                    yield unreviewed(rest, topic, entity=name, body=about(name, observation))
                else:
                    yield Passed("an observation that is not text", path, line)
            if not observations:
                yield Passed("an entity with no observations", path, line)
        case {"type": "relation", "from": str(source), "to": str(target), "relationType": str(relation), **rest}:
            yield unreviewed(rest, "relations", body=related(source, relation, target))
        case {"memory": _, **rest}:
            yield unreviewed(rest, None, id=None, mem0_id=rest.get("id"), body=value["memory"])
        case dict():
            yield Record(path, line, value, reviewed=True)
        case _:
            mend = 'Write each fact like {"body": "…", "topic": "…"}.'
            yield Problem(path, line, "this is not a set of fields", mend)

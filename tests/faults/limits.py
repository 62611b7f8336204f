"""The limits that the manual states, each with a command whose input has a given size."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.faults import child
from tests.support import fact_file, git, write


class Limit(NamedTuple):
    most: int
    named: str  # What the refusal must say.
    command: Callable[[int], tuple]  # Of a size: the words, standard input, and files for the work tree.
    far: int = 100


def _prose(size):
    return ("Logs stay here. " * (size // 16 + 1))[: size - 1] + "x"


def _fact(more):
    return ["validate"], None, fact_file("big", "Big.", f"{more}\n")


def _list(field, item):
    return lambda size: _fact(f"{field}: [{', '.join(item.replace('N', str(at)) for at in range(size))}]")


def _padded(size):
    ((path, text),) = fact_file("big", "Big.").items()
    return ["validate"], None, {path: text.ljust(size, "\n")}


def _links(field):
    def command(size):
        words, _, files = _list(field, "f-N")(size)
        for at in range(min(size, 101)):
            files |= fact_file(f"f-{at}", f"Fact {at}.")
        return words, None, files

    return command


def _settings(text):
    return ["validate"], None, {"knowledge.yaml": f"name: team\n{text}\n"}


def _template(text):
    return ["validate"], None, {"lake/templates/own.md.j2": text}


def _import(name, text):
    return ["import", name], None, {name: text}


def _event(data):
    return ["events", "ingest"], f'{{"type": "ci", "data": {data}}}', {}


LIMITS = {
    "body": Limit(10_000, "10,000", lambda size: (["add", "-", "--topic", "ops"], _prose(size), {})),
    "evidence": Limit(100, "100", _list("evidence", "line N"), 1000),
    "supersedes": Limit(100, "100", _links("supersedes"), 1000),
    "disputes": Limit(100, "100", _links("disputes"), 1000),
    "checks": Limit(20, "20", _list("checks", "{path: N.txt}"), 1000),
    "id": Limit(160, "160", lambda size: (["add", f"Id of {size}.", "--topic", "ops", "--id", "a" * size], None, {})),
    "topic": Limit(160, "160", lambda size: (["add", f"Topic of {size}.", "--topic", "a" * size], None, {})),
    "file size": Limit(8 << 20, "8 MB", _padded, 8),
    "file depth": Limit(16, "16", lambda size: _fact(f"extra: {'{a: ' * (size - 1)}1{'}' * (size - 1)}"), 50_000),
    "standard input": Limit(4 << 20, "4 MB", lambda size: (["search", "-"], _prose(size), {}), 8),
    "layers": Limit(16, "16", lambda size: _settings(f"layers: {[f'../l{at}' for at in range(size)]}"), 1000),
    "template": Limit(100_000, "100,000", lambda size: _template(_prose(size)), 80),
    "values to import": Limit(
        5_000_000, "5,000,000", lambda size: _import("in.jsonl", '{"body": "x"}' + "\n" * (size - 1)), 20
    ),
    "YAML to import": Limit(8 << 20, "8 MB", lambda size: _import("in.yaml", "body: y".ljust(size, "\n")), 8),
    "Markdown to import": Limit(1 << 20, "1 MB", lambda size: _import("in.md", _prose(size))),
    "observation": Limit(100_000, "100,000", lambda size: (["lake", "observe", "-"], _prose(size), {}), 40),
    "event type": Limit(100, "100", lambda size: (["events", "ingest", "a" * size, "passed"], None, {})),
    "event size": Limit(262_144, "262,144", lambda size: _event(json.dumps({"a": _prose(size - 8)}))),
    "event depth": Limit(32, "deep", lambda size: _event('{"a":' * size + "1" + "}" * size), 10_000),
    "question": Limit(100_000, "100,000", lambda size: (["events", "query", _prose(size)], None, {}), 20),
    "results": Limit(1000, "1,?000", lambda size: (["events", "query", "logs", "--limit", size], None, {}), 10**20),
}


def tried(root, limit, size):
    """How the command ends, with 2 GB of memory and a minute of processor time."""
    words, stdin, files = limit.command(size)
    write(root, files)
    words = [root / word if word in files else word for word in words]
    ended = child.run([*words, "--store", root], stdin=stdin, hardship=child.cap_memory_and_time)
    git(root, "checkout", "--quiet", ".")
    git(root, "clean", "--quiet", "-fd")
    return ended

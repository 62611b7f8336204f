"""One feature of one store, timed through one interface. The long-lived ones get a new process for each feature."""

import http.client
import json
import re
import shlex
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import quote

from tests.bench.harness import Timing
from tests.support import KNOWLEDGE

_WORKER = """
import json, sys
from knowledge_lake import Knowledge
store, call = Knowledge.open(sys.argv[1]), compile("store." + sys.argv[2], "call", "eval")
print(flush=True)
for line in sys.stdin:
    eval(call, {"store": store, **json.loads(line)})
    print(flush=True)
"""


def fresh(bench, root, template, inputs, runs):
    """`inputs(run)` prepares a run, untimed, and gives the values for `template`."""

    def argv(run):
        return [KNOWLEDGE, "--store", root, *_words(template, inputs(run))]

    return bench.process(argv, runs=runs, cwd=root)


def warm(bench, connect, root, template, inputs, runs):
    """Round trips. Unless the job is run once, the first two only warm the process up."""
    seconds = []
    with connect(root, template) as (process, call):
        for run in range(-2 if runs > 1 else 0, runs):
            values, start = inputs(run), time.perf_counter()
            call(values)
            seconds.append(time.perf_counter() - start)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return Timing(bench.process(["true"], runs=3).bare, median(seconds[-runs:]), int(peak[1]) * 1024 / 1e6)


@contextmanager
def python(root, expression):
    with _started(root, sys.executable, "-c", _WORKER, root, expression) as process:
        process.stdout.readline()
        yield process, lambda values: _exchange(process, values)


@contextmanager
def mcp(root, template):
    """Bare JSON-RPC, so that no client's own time is counted."""
    with _started(root, KNOWLEDGE, "mcp", "--store", root) as process:

        def request(method, **params):
            reply = _exchange(process, {"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params})
            assert not json.loads(reply)["result"].get("isError"), reply

        def call(values):
            name, *pairs = _words(template, values)
            request("tools/call", name=name, arguments=dict(pair.split("=", 1) for pair in pairs))

        client = {"name": "bench", "version": "1"}
        request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=process.stdin, flush=True)
        yield process, call


@contextmanager
def served(root, template):
    """`template` is a path to get, or a path and a body to post."""
    path, _, body = template.partition(" ")
    with _started(root, KNOWLEDGE, "serve", "--store", root, "--port", "0", "--json") as process:
        address = json.loads(process.stdout.readline())["url"].removeprefix("http://")
        with closing(http.client.HTTPConnection(address, timeout=60)) as server:

            def call(values):
                url = _filled(path, {name: quote(value) for name, value in values.items()})
                server.request("POST" if body else "GET", url, _filled(body, values).encode() or None)
                reply = server.getresponse()
                text = reply.read()
                assert reply.status < 300, text

            yield process, call


@contextmanager
def _started(root, *argv):
    with subprocess.Popen(
        list(map(str, argv)), cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _exchange(process, message):
    print(json.dumps(message), file=process.stdin, flush=True)
    reply = process.stdout.readline()
    assert reply, "the process ended"
    return reply


def _words(template, values):
    return [_filled(word, values) for word in shlex.split(template)]


def _filled(template, values):
    return re.sub(r"\$(\w+)", lambda name: values[name[1]], template)

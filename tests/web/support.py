"""A real server on loopback, in a thread or as `knowledge serve`."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager

import httpx2
import uvicorn

from knowledge_lake.web.server import listen, url_of
from tests.support import KNOWLEDGE


@contextmanager
def served(app):
    """Yields a client of `app`."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, proxy_headers=False, ws="none", lifespan="off"))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(base_url=url_of(listener), trust_env=False, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(*arguments, hardship=None, **environment):
    """Yields the URL of a `knowledge serve` process."""
    command = [KNOWLEDGE, "serve", "--port", "0", "--json", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | environment, preexec_fn=hardship
    ) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()

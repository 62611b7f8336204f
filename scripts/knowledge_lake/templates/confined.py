"""A process with limited memory and time, for templates that nobody has reviewed."""

import json
import os
import pickle
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from knowledge_lake.templates.sandbox import TooMuch

MEMORY = 1 << 30


def confined(seconds: int, function: Callable[..., object], *args: object) -> Any:
    """What `function` returns, by way of JSON. Raises TooMuch if it does not end within the limits."""
    command = [sys.executable, "-P", "-m", __name__, str(seconds)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}  # It reserves memory for each processor.
    done = subprocess.run(command, input=pickle.dumps((function, args)), capture_output=True, env=environment)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise TooMuch(said or f"it takes more than {seconds} seconds or {MEMORY >> 30} GB of memory")
    return json.loads(done.stdout)


if __name__ == "__main__":
    for kind, most in {resource.RLIMIT_CPU: int(sys.argv[1]), resource.RLIMIT_DATA: MEMORY}.items():
        with suppress(ValueError):  # The limit is lower already, or it is one of memory on macOS.
            resource.setrlimit(kind, (most, most))
    work, arguments = pickle.load(sys.stdin.buffer)
    json.dump(work(*arguments), sys.stdout)

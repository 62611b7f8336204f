"""The two ways to turn a prompt into text."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO

from knowledge_lake import KnowledgeError
from poster import credentials
from poster.web import LARGEST_ANSWER, Service

Model = Callable[[str], str]


def endpoint(url: str, name: str, seconds: float) -> Model:
    service = Service("The model", url, seconds)
    keys = credentials.read(credentials.MODEL)
    headers = {"Authorization": f"Bearer {keys[0]}"} if keys else {}

    def complete(prompt: str) -> str:
        request = {"model": name, "messages": [{"role": "user", "content": prompt}]}
        answer = service.call("POST", "/chat/completions", json=request, headers=headers)
        with service.reading():
            return str(answer["choices"][0]["message"]["content"] or "")

    return complete


def command(line: str, seconds: float) -> Model:
    """No shell runs it, and the prompt goes to its standard input."""

    def complete(prompt: str) -> str:
        # Files, since pipes would be read into memory for as long as the command writes.
        with TemporaryFile() as given, TemporaryFile() as answer, TemporaryFile() as errors:
            given.write(prompt.encode())
            given.seek(0)
            try:
                words, environment = shlex.split(line), credentials.bare_environment()
                process = subprocess.Popen(words, stdin=given, stdout=answer, stderr=errors, env=environment)
            except (OSError, ValueError) as error:
                raise KnowledgeError(f"The command cannot be run ({error}). Correct --command.") from None
            if status := _finish(process, seconds, answer, errors):
                said = " ".join(_text(errors).split())[-300:]
                raise KnowledgeError(f"The command failed with status {status}. {said}")
            return _text(answer)

    return complete


def _finish(process: subprocess.Popen[bytes], seconds: float, *outputs: IO[bytes]) -> int:
    deadline = time.monotonic() + seconds
    try:
        while True:
            status = process.poll()
            if any(os.fstat(file.fileno()).st_size > LARGEST_ANSWER for file in outputs):
                raise KnowledgeError(f"The command wrote more than {LARGEST_ANSWER >> 20} MB. Correct --command.")
            if status is not None:
                return status
            if time.monotonic() > deadline:
                raise KnowledgeError(f"The command took over {seconds:g} seconds. Raise --model-timeout.")
            time.sleep(0.02)
    finally:
        process.kill()
        process.wait()


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(LARGEST_ANSWER).decode(errors="replace")

"""Templates: the built-in ones, and a store's own."""

import os
import sqlite3
import traceback
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import jinja2
from jinja2.bccache import Bucket
from jinja2.environment import TemplateModule
from jinja2.runtime import Context
from jinja2.utils import missing

from knowledge_lake.errors import Invalid, KnowledgeError, NotFound, Problem
from knowledge_lake.search.model import cache_folder
from knowledge_lake.templates.confined import confined
from knowledge_lake.templates.sandbox import Sandbox, TooMuch
from knowledge_lake.text import one_line

FOLDER, ENDING = "lake/templates/", ".md.j2"
_BUILT_IN = {FOLDER + file.name: file.read_text("utf-8") for file in Path(__file__).with_name("builtin").iterdir()}
_SOURCE_LIMIT = 100_000
_COMPILE_SECONDS = 5
_compiled: set[tuple[str, str]] = set()
_variables: ContextVar["Values"] = ContextVar("variables")


class Values(Protocol):
    """A template's variables, each worked out when it is asked for."""

    def __contains__(self, name: object) -> bool: ...

    def __getitem__(self, name: str) -> object: ...


class _Lazy(Context):
    """Variables that are passed in the usual way are copied, and so all worked out, at an include or an error."""

    def resolve_or_missing(self, key: str) -> Any:
        value = super().resolve_or_missing(key)
        return _variables.get()[key] if value is missing and key in _variables.get() else value


class _Forgetful(jinja2.Template):
    """Jinja would keep an imported template's values, which come from one bundle's variables, for the next."""

    def _get_default_module(self, ctx: Context | None = None) -> TemplateModule:
        return self.make_module()


class _Kept(jinja2.FileSystemBytecodeCache):
    """The built-in templates, compiled, which is a third of a bundle's time. Each file is named for its compiler."""

    def __init__(self) -> None:
        ours = zlib.crc32(Path(__file__).with_name("sandbox.py").read_bytes())
        super().__init__(f"{cache_folder()}/knowledge-lake/templates", f"%s-{jinja2.__version__}-{ours}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            os.makedirs(self.directory, 0o700, exist_ok=True)
            super().dump_bytecode(bucket)


class Templates:
    """A store's templates, by path, over the built-in ones. One whose name starts with _ is only for including."""

    def __init__(self, own: Mapping[str, str]) -> None:
        self._sources = {**_BUILT_IN, **own}

    def names(self) -> list[str]:
        files = (path.removeprefix(FOLDER) for path in self._sources)
        return sorted(file.removesuffix(ENDING) for file in files if file.endswith(ENDING) and file[0] != "_")

    def render(self, name: str, variables: Values) -> str:
        """Make a Deadline first. Raises Invalid with the line that failed."""
        if name not in self.names():
            known = ", ".join(self.names())
            raise NotFound(f"There is no bundle named {name!r}. There are: {known}. Yours go in {FOLDER}NAME{ENDING}.")
        token = _variables.set(variables)
        try:
            return _sandbox(*self._sources.items()).get_template(name + ENDING).render()
        except (KnowledgeError, sqlite3.Error):
            raise
        except Exception as error:  # noqa: BLE001 - a template can raise anything.
            raise Invalid([problem(FOLDER + name + ENDING, error)]) from None
        finally:
            _variables.reset(token)


@lru_cache(4)
def _sandbox(*sources: tuple[str, str]) -> Sandbox:
    """It keeps what it compiled, which spares a long-lived process most of a bundle's time."""
    by_path = dict(sources)

    def load(file: str) -> tuple[str, str, None] | None:
        path = FOLDER + file
        return (_short(by_path[path]), path, None) if path in by_path else None

    sandbox = Sandbox(jinja2.FunctionLoader(load))
    sandbox.context_class, sandbox.template_class = _Lazy, _Forgetful
    sandbox.bytecode_cache = _Kept() if by_path == _BUILT_IN else None
    return sandbox


def compile_together(texts: Mapping[str, str]) -> None:
    """Spare `check_template` a process for each of these that is sound."""
    _compiled.clear()
    if len(short := [each for each in texts.items() if len(each[1]) <= _SOURCE_LIMIT]) > 1:
        with suppress(TooMuch):  # Checking them one by one finds the culprit.
            _compiled.update(short[at] for at in confined(_COMPILE_SECONDS, _sound, short))


def _sound(templates: list[tuple[str, str]]) -> list[int]:
    return [at for at, each in enumerate(templates) if not _compile(*each)]


def check_template(path: str, text: str) -> Iterator[Problem]:
    if not path.endswith(ENDING):
        yield Problem(path, 1, f"a template's name must end in {ENDING}", "Rename it.")
    if (path, text) in _compiled:
        return
    try:
        # Jinja works out constant expressions as it compiles, however large they are.
        yield from (Problem(*found) for found in confined(_COMPILE_SECONDS, _compile, path, _short(text)))
    except TooMuch as error:
        yield problem(path, error)


def _compile(path: str, text: str) -> list[Problem]:
    try:
        Sandbox().compile(text, filename=path)
    except (jinja2.TemplateError, MemoryError, RecursionError, SyntaxError, ValueError) as error:
        return [problem(path, error)]
    return []


def _short(source: str) -> str:
    if len(source) > _SOURCE_LIMIT:
        raise TooMuch(f"it is longer than {_SOURCE_LIMIT:,} characters")
    return source


def problem(path: str, error: Exception) -> Problem:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(FOLDER)]
    path, line = (frames[-1].filename, frames[-1].lineno or 1) if frames else (path, 1)
    said = error.message if isinstance(error, jinja2.TemplateError) else str(error) or type(error).__name__
    said = "it needs too much memory" if isinstance(error, MemoryError) else said
    absent = isinstance(error, jinja2.TemplateNotFound)
    cause = f"there is no template {said}" if absent else f"the template failed: {said}"
    return Problem(path, line, one_line(cause, 300).rstrip("."), "The manual's page on bundles lists what it may use.")

"""Jinja's sandbox, with a deadline and a cap on output.

Nothing interrupts a template: it is asked at every turn of a loop and every call, which works in any thread.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from knowledge_lake.text import quoted

SECONDS = 5.0
OUTPUT_LIMIT = 64 << 20
_READ_SECONDS = 0.001


class TooMuch(Exception):
    """A template has gone past a limit."""


class Deadline:
    """One bundle's processor time, which all the renderings that fit it to its budget share."""

    def __init__(self) -> None:
        self.at = thread_time() + SECONDS
        _deadline.set(self)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A read of the store has a flat price, since its real time depends on the store and not on the template."""
        start = thread_time()
        yield
        self.at += thread_time() - start - _READ_SECONDS


_deadline: ContextVar[Deadline] = ContextVar("deadline")


class _Compiler(CodeGenerator):
    """Checks the time in loops, for which the sandbox has no hook."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        loops: list[nodes.Template | nodes.For] = [node, *node.find_all(nodes.For)]  # A template may include itself.
        for repeated in loops:
            in_time = nodes.EnvironmentAttribute("in_time", lineno=repeated.lineno)
            repeated.body.insert(0, nodes.ExprStmt(in_time, lineno=repeated.lineno))
            if isinstance(repeated, nodes.For) and repeated.test:
                repeated.test = nodes.And(in_time, repeated.test, lineno=repeated.lineno)
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


class Sandbox(ImmutableSandboxedEnvironment):
    """It renders until the latest Deadline that this thread made."""

    code_generator_class = _Compiler

    def __init__(self, loader: jinja2.BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined, optimized=False
        )
        del self.filters["random"], self.globals["lipsum"]  # A bundle is the same each time.
        self.filters["quoted"] = quoted

    @property
    def in_time(self) -> bool:
        if thread_time() > _deadline.get().at:
            raise TooMuch(f"it works for more than {SECONDS:g} seconds")
        return True

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute in getattr(type(obj), "_fields", ()):  # Plain data; checking it took half of a bundle's time.
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:
        return self.in_time and super().call(context, function, *args, **named)

    @staticmethod
    def concat(pieces: Iterable[str]) -> str:
        """Joins the output of a template, a macro or a block."""
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) > OUTPUT_LIMIT:
                raise TooMuch(f"it writes more than {OUTPUT_LIMIT >> 20} MB")
        return "".join(kept)

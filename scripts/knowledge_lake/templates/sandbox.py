"""Jinja's sandbox, made to keep a template within its allowance."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from knowledge_lake.templates.allowance import OUTPUT_LIMIT, TooMuch, check_growth, current
from knowledge_lake.text import quoted

T = TypeVar("T")
_CHARGED = (nodes.Compare, nodes.Concat, nodes.Dict, nodes.Getitem, nodes.List, nodes.Tuple)


class _Compiler(CodeGenerator):
    """Adds the checks for which the sandbox has no hook."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        loops: list[nodes.Template | nodes.For] = [node, *node.find_all(nodes.For)]  # A template may include itself.
        for repeated in loops:
            in_time = nodes.EnvironmentAttribute("in_time", lineno=repeated.lineno)
            repeated.body.insert(0, nodes.ExprStmt(in_time, lineno=repeated.lineno))
            if isinstance(repeated, nodes.For) and repeated.test:
                repeated.test = nodes.And(in_time, repeated.test, lineno=repeated.lineno)
        for joined in [*node.find_all(nodes.Concat)]:  # Each side of a ~ is then paid for before any is copied.
            joined.nodes = [nodes.Filter(side, "string", [], [], None, None) for side in joined.nodes]
        node.set_environment(self.environment)
        super().visit_Template(node, frame)

    def visit(self, node: nodes.Node, *args: Any, **named: Any) -> None:
        if isinstance(node, _CHARGED) and getattr(node, "ctx", "load") == "load":
            self.write("environment.charged(")
            super().visit(node, *args, **named)
            self.write(")")
        else:
            super().visit(node, *args, **named)


class _Namespace(Namespace):
    def __repr__(self) -> str:
        return "<Namespace>"  # Its contents change, so their size was never checked.


class Sandbox(ImmutableSandboxedEnvironment):
    """Use it only while an Allowance is `spending`."""

    code_generator_class = _Compiler
    intercepted_binops = frozenset(["+", "*", "**", "%"])

    def __init__(self, loader: jinja2.BaseLoader | None = None) -> None:
        super().__init__(
            loader=loader, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined, optimized=False
        )
        del self.filters["random"], self.globals["lipsum"]  # A bundle is the same each time.
        self.globals["namespace"] = _Namespace
        self.filters["quoted"] = quoted
        for table in (self.filters, self.tests):
            table.update({name: _metered(name, each) for name, each in table.items()})

    @property
    def in_time(self) -> bool:
        current.get().check_time()
        return True

    @staticmethod
    def charged(value: T) -> T:
        current.get().charge(value)
        return value

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute in getattr(type(obj), "_fields", ()):  # Plain data; checking it took half of a bundle's time.
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # The sandbox wraps `format`.
        subject = getattr(method, "__self__", None)
        _, *values = _checked(getattr(method, "__name__", ""), (subject, *args), named)
        return self.charged(super().call(context, function, *values, **named))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_growth(operator, [left, right])
        return self.charged(super().call_binop(context, operator, left, right))

    @staticmethod
    def concat(pieces: Iterable[str]) -> str:
        """Joins the output of a template, a macro or a block."""
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) > OUTPUT_LIMIT:
                raise TooMuch(f"it writes more than {OUTPUT_LIMIT >> 20} MB")
        return "".join(kept)


def _metered(name: str, function: Any) -> Callable[..., Any]:
    start = int(hasattr(function, "jinja_pass_arg"))  # Jinja puts its own state first.

    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        return Sandbox.charged(function(*args[:start], *_checked(name, args[start:], named), **named))

    return call


def _checked(name: str, args: Sequence[Any], named: Mapping[str, Any]) -> Sequence[Any]:
    current.get().check_time()
    if name in ("join", "sum"):  # What `map` gives has no length yet.
        args = [Sandbox.charged([*each]) if isinstance(each, Iterator) else each for each in args]
    # In a loop, Jinja adds `_loop_vars` to every call.
    check_growth(name, [*args, *(value for key, value in named.items() if not key.startswith("_"))])
    return args

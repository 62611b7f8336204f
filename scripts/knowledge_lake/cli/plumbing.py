"""What every command shares: common options, the open store, output, and the translation of errors."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from knowledge_lake import config
from knowledge_lake.errors import Invalid, KnowledgeError
from knowledge_lake.text import counted, one_line, plain

if TYPE_CHECKING:
    from knowledge_lake.knowledge import Knowledge

Function = TypeVar("Function", bound=Callable[..., Any])
TEXT_LIMIT = 4 << 20


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        ctx.meta[f"knowledge.{option.name}"] = value


def _shared(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, expose_value=False, is_eager=True, callback=_remember, **settings)


def option(name: str) -> Any:
    """The value of a common option, such as --json, wherever on the command line it was given."""
    return click.get_current_context().meta.get(f"knowledge.{name}")


class Command(click.Command):
    """Takes the common options, and turns refusals into a message and exit status 1."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.params += [
            _shared("--store", metavar="DIR", type=click.Path(file_okay=False), help="The store, if not the nearest."),
            _shared("--personal", is_flag=True, help="Use your personal store."),
            _shared("--at", metavar="REV|DATE", help="Read the store as it was then."),
            _shared("--json", is_flag=True, help="Print JSON."),
        ]

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except MemoryError:
            raise click.ClickException("There is not enough memory for this. Split the input.") from None
        except (KnowledgeError, OSError) as error:
            said = str(error)
            if isinstance(error, OSError):
                said = f"{error.filename or 'System'}: {error.strerror or error}."
            if option("json"):
                show({"error": said, "problems": error.problems if isinstance(error, Invalid) else []})
            warn(f"Error: {said}")
            ctx.exit(1)


class Group(Command, click.Group):
    command_class = Command
    group_class = type


def command(name: str | None = None) -> Callable[[Callable[..., Any]], Command]:
    return click.command(name, cls=Command)


def options(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Several options as one decorator."""

    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def named_store() -> str | None:
    """The store that --store or --personal names."""
    if not option("personal"):
        return option("store") and str(option("store"))
    if option("store"):
        raise click.UsageError("Give --store or --personal, not both.")
    if personal := config.registry().personal:
        return personal
    raise KnowledgeError("You have no personal store. Make one: knowledge init ~/memory --personal")


def knowledge() -> "Knowledge":
    """The store that this run is about, opened once."""
    from knowledge_lake.knowledge import Knowledge

    meta = click.get_current_context().meta
    if "knowledge.open" not in meta:
        meta["knowledge.open"] = Knowledge.open(named_store(), at=option("at"))
    opened: Knowledge = meta["knowledge.open"]
    return opened


def show(result: object, text: str | Iterable[str] = (), *, empty: str = "") -> None:
    """Print `result` with --json, and otherwise `text`. If there is none, `empty` goes to standard error."""
    if option("json"):
        click.echo(json.dumps(plain(result), ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
    elif lines := (text if isinstance(text, str) else "\n".join(text)):
        click.echo(lines.removesuffix("\n"))
    elif empty:
        warn(empty)


def warn(text: str) -> None:
    click.echo("\n".join(map(one_line, text.splitlines())), err=True)


def name_bad_files() -> None:
    problems = knowledge().workspace.left_out
    for problem in problems[:3]:
        warn(f"Left out: {problem}")
    if problems[3:]:
        warn(f"`knowledge status` lists {counted(len(problems) - 3, 'more problem')}.")


def table(rows: Iterable[Iterable[object]]) -> Iterable[str]:
    """Aligned columns, each cell on one line. Nothing is cut."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


class Text(click.ParamType[str]):
    """Text on the command line, or - for standard input."""

    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        data = sys.stdin.buffer.read(TEXT_LIMIT + 1) if value == "-" else value.encode(errors="surrogateescape")
        if len(data) > TEXT_LIMIT:
            self.fail(f"it is longer than {TEXT_LIMIT >> 20} MB.", param, ctx)
        try:
            return data.decode(json.detect_encoding(data))
        except UnicodeDecodeError:
            self.fail("it is not UTF-8.", param, ctx)


text_argument = click.argument("text", type=Text())

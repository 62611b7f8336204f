"""The `knowledge` command. A command's module loads only when that command runs."""

from importlib import import_module

import click

from knowledge_lake.cli.plumbing import Group

# Each section of the help, with each command's module. A command is the function of its name, or of its name and _.
SECTIONS = {
    "Store": {
        "init": "store",
        "demo": "demo",
        "audit": "audit",
        "validate": "store",
        "status": "store",
        "index": "store",
        "sync": "store",
        "fetch": "store",
    },
    "Read facts": dict.fromkeys(("get", "list", "topics", "search", "recall", "similar", "history", "stale"), "read"),
    "Write facts": {
        "add": "write",
        **dict.fromkeys(("edit", "move", "verify", "invalidate"), "mend"),
        "import": "transfer",
        "export": "transfer",
        "sweep": "upkeep",
        "gather": "upkeep",
        "owners": "upkeep",
    },
    "Review": dict.fromkeys(
        ("propose", "propose-invalidation", "pending", "approve", "reject", "share", "review"), "review"
    )
    | {"amend": "amend", "withdraw": "amend", "report": "report"},
    "Context": {"bundle": "context", "render": "context", "check": "context", "lake": "lake", "events": "events"},
    "Agents and people": {
        "install": "agents",
        "mcp": "agents",
        "serve": "serve",
        "usage": "agents",
        "site": "site",
        "completion": "completion",
    },
}
_MODULES = {name: module for commands in SECTIONS.values() for name, module in commands.items()}


class _Commands(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            from difflib import get_close_matches

            close = get_close_matches(cmd_name, _MODULES, 1)
            ctx.fail(f"No such command {cmd_name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        module = vars(import_module(f"{__name__}.{_MODULES[cmd_name]}"))
        function = cmd_name.replace("-", "_")
        command: click.Command = module.get(f"{function}_") or module[function]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name.ljust(10), self.get_command(ctx, name)) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name, found.get_short_help_str(64)) for name, found in commands if found])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="knowledge-lake")
def main() -> None:
    """Memory for AI agents that a team can trust, because it is a git repository.

    \b
    Examples:
      knowledge init team-memory && cd team-memory
      knowledge add "The payments team owns billing." --topic billing
      knowledge bundle session --query "who owns billing?"
    """

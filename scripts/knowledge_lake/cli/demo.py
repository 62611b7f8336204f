"""A tour of the product, in a project that is thrown away."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from datetime import timedelta
from pathlib import Path

import click

from knowledge_lake import config
from knowledge_lake.cli.plumbing import command, show
from knowledge_lake.errors import KnowledgeError
from knowledge_lake.store.git import Git

_PROJECT = {
    "AGENTS.md": "# Shop\n\n- Never push to `main`. Open a pull request.\n",
    "db/AGENTS.md": "# Migrations\n\n- Never change a migration that has been merged. Write a new one.\n",
    "db/001_orders.sql": "CREATE TABLE orders (id INTEGER);\n",
    "web/api/AGENTS.md": "# API client\n\n- Never edit `client.gen.ts` by hand. `make openapi` regenerates it.\n",
    "web/api/client.gen.ts": "export const client = {};\n",
}
_HEADLINES = (
    "Grafana adds alert previews for dashboards",
    "Why our Grafana dashboards load slowly",
    "Crypto prices jump again",
)
_TASK = "add a retry to the charge call"
Step = tuple[str, str]  # What is typed or happens, and what comes of it.


@command()
def demo() -> None:
    """Show a project moving in, review, recall and the lake."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="knowledge-demo-") as folder:
        home = Path(folder).resolve()
        (home / "shop").mkdir()
        with chdir(home / "shop"):
            told = [(title, output.replace(f"{home}/", "") or "(nothing)") for title, output in _tour(_Guide(home))]
    steps = [{"command": title, "output": output} for title, output in told]
    show(steps, (f"{click.style(title if title[0] == '#' else f'$ {title}', bold=True)}\n{out}" for title, out in told))


def _tour(guide: "_Guide") -> Iterator[Step]:
    yield "# A project has these instruction files", "\n".join(guide.make_project())
    yield guide.run("init", "Made")
    yield guide.run("import .")
    yield guide.run(f"approve {json.loads(guide.run('pending --json')[1])[0]['id']}")
    yield "# An agent starts a conversation, and is told", guide.told("SessionStart", source="startup")
    for file in ("web/api/client.gen.ts", "db/001_orders.sql"):
        call = {"tool_name": "Read", "tool_input": {"file_path": os.path.abspath(file)}}
        yield f"# It opens {file}, and is told", guide.told("PostToolUse", **call)

    yield guide.run('propose "A retry of a charge reuses its idempotency key." --topic billing --id retries')
    yield guide.run(f'recall "{_TASK}"')
    yield guide.run("approve retries")
    yield guide.run(f'recall "{_TASK}"')

    items = [{"id": str(number), "title": title} for number, title in enumerate(_HEADLINES)]
    Path("feed.json").write_text(json.dumps({"title": "Ops weekly", "items": items}))
    guide.run("lake prefer block crypto")
    yield guide.run("lake pull feed.json", "Ops")
    yield guide.run("bundle post", "## ", "- ")
    guide.run("lake decay")
    guide.run('lake observe "Everyone asks about PostgreSQL now"', day=30)
    yield guide.run("lake decay", "Topics", day=30)


class _Guide:
    """Runs the real commands and hook as a person would, with none of their stores and no model to download."""

    def __init__(self, home: Path) -> None:
        from knowledge_lake.review.agent_shell import VARIABLES

        self._start = config.now()
        self._env: dict[str, str | None] = dict.fromkeys((*VARIABLES, "KNOWLEDGE_STORE", "CLAUDE_ENV_FILE"))
        self._env |= {"XDG_CONFIG_HOME": str(home), "XDG_STATE_HOME": str(home), "KNOWLEDGE_MODEL": "none"}

    def make_project(self) -> list[str]:
        for path, text in _PROJECT.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        Git(Path())("init", "--quiet")
        return [path for path in _PROJECT if path.endswith(".md")]

    def run(self, typed: str, *starts: str, day: int = 0) -> Step:
        """With `starts`, only the lines of output that start so."""
        from click.testing import CliRunner

        env = self._env | {"KNOWLEDGE_NOW": (self._start + timedelta(day)).isoformat()}
        main = click.get_current_context().find_root().command
        result = CliRunner(env=env, catch_exceptions=False).invoke(main, shlex.split(typed))
        if result.exit_code:
            raise KnowledgeError(f"`knowledge {typed}` failed. {result.output}")
        lines = [line for line in result.stdout.splitlines() if line and line.startswith(starts or "")]
        return f"knowledge {typed}{f'  # {day} days later' if day else ''}", "\n".join(lines)

    def told(self, event: str, **details: object) -> str:
        """The facts that the hook gives Claude Code at an event."""
        hook = [sys.executable, "-P", "-c", "from knowledge_lake.agents.hooks import main; main()"]
        said = json.dumps({"hook_event_name": event, "session_id": "demo", "cwd": os.getcwd(), **details})
        env = {name: value for name, value in (os.environ | self._env).items() if value is not None}
        answer = subprocess.run(hook, input=said, env=env, stdout=subprocess.PIPE, text=True).stdout
        context = json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        return "\n".join(line for line in context.splitlines() if line.startswith("- ["))

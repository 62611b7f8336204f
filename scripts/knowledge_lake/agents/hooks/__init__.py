"""`knowledge-hook`: an agent's event on standard input, context for the agent on standard output."""

import gc
import os
import sys
from typing import NoReturn

USAGE = """Usage: knowledge-hook [claude|codex|copilot|cursor|gemini] [--store DIR] [--events]

Reads an agent's hook event as JSON on standard input and prints context for it.
It always exits 0; `knowledge status` shows the last failure.
`knowledge install AGENT` sets it up.

  --store DIR  The store, if not the nearest trusted one.
  --events     Record tool results as events.
"""


def main() -> NoReturn:
    """Exits 0 whatever happens, since exit status 2 would erase the user's prompt."""
    gc.disable()  # Collecting, here and at exit, would be a sixth of this short life.
    try:
        if {"-h", "--help"} & {*sys.argv} or os.isatty(0):
            sys.stdout.write(USAGE)
        else:
            from knowledge_lake.agents.hooks.run import Run

            Run().answer(sys.argv[1:])
        sys.stdout.flush()
    except Exception as error:  # noqa: BLE001
        print(f"knowledge-hook: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)

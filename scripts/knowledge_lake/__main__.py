"""The start of the `knowledge` command, and of `python -m knowledge_lake`."""

import gc
import io
import os
import sys


def run() -> None:
    # Collecting while modules load, and again at exit, finds nothing and is a tenth of a quick command's time.
    gc.set_threshold(50_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Importing numpy would start a thread for each core.
    from knowledge_lake.cli import main

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        main(prog_name="knowledge")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()

"""`python -m tests.bench [AREA...] [OPTION...]`: prints each measure beside its target."""

import argparse
import compileall
import os
import tempfile
from importlib import import_module
from pathlib import Path

import knowledge_lake
from tests.bench.harness import SIZES, Bench

AREAS = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}; all if left out")
parser.add_argument("--eval", type=Path, help="the folder of evaluation data, for the measures of quality")
parser.add_argument("--large", action="store_true", help="also ten years of the lake, and a million events")
parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, metavar="FACTS", help="the sizes of store")
parser.add_argument("--only", nargs="+", default=(), metavar="FEATURE", help="only these of the area `features`")
parser.add_argument("--quick", action="store_true", help="of `features`, only the command line, and no whole-store job")
parser.add_argument("--stores", type=Path, metavar="DIR", help="keep the generated stores here, for the next run")
arguments = parser.parse_args()
if unknown := set(arguments.areas) - set(AREAS):
    parser.error(f"no such area: {', '.join(unknown)}")

# As an install does; PYTHONDONTWRITEBYTECODE would otherwise have every timed process compile the package.
compileall.compile_dir(Path(knowledge_lake.__file__).parent, quiet=1)
with tempfile.TemporaryDirectory(prefix="knowledge-bench-", ignore_cleanup_errors=True) as scratch:
    os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_STATE_HOME=f"{scratch}/state")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.com"})
    eval_dir, stores = (folder and folder.resolve() for folder in (arguments.eval, arguments.stores))
    bench = Bench(Path(scratch), eval_dir, arguments.large, arguments.sizes, stores, arguments.only, arguments.quick)
    first, *others = (f"{size:,} facts" for size in bench.sizes)
    line("Area", "Measure", f"Result, or at {first}", *others, "Target", "")
    line(*["---"] * (len(others) + 5))
    for area in arguments.areas or AREAS:
        for row in import_module(f"tests.bench.bench_{area}").rows(bench):
            results = row.result if isinstance(row.result, list) else [row.result, *[""] * len(others)]
            line(area, row.measure, *results, row.target, {True: "met", False: "**missed**", None: ""}[row.met])
    if not arguments.eval:
        print("\nQuality was not measured: give the evaluation folder with --eval (make bench EVAL=DIR).")

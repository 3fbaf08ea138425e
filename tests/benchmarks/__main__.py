"""Run the `rows()` of every `bench_NAME.py`, or of the NAMEs given, and print a Markdown table."""

import compileall
import importlib
import os
import sys
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# An install has its bytecode, as the peers do. A checkout may have none, and never write any.
for package in ("core", "daemon"):
    compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)

found = [path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")]
print("| Work | ordwatch | Peer | Result | Target |\n|---|---|---|---|---|")
missed = 0
for name in sys.argv[1:] or sorted(found):
    for row in importlib.import_module(f"tests.benchmarks.bench_{name}").rows():
        missed += row.met is not None and not row.met
        mark = "" if row.met is None or row.met else " **missed**"
        cells = (row.work, row.ours, row.peer, row.result, row.target + mark)
        print("|", " | ".join(cells), "|", flush=True)
sys.exit(1 if missed else 0)

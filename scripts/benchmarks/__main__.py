"""scripts/bench [NAME...]"""

import argparse
import importlib
import tempfile
from pathlib import Path

from harness import programs

NAMES = ["throughput", "latency", "check", "audit", "controller", "flood", "soak"]

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
chosen = parser.parse_args().names or NAMES
if unknown := set(chosen) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
for name in chosen:
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="holdfast-bench-") as directory:
        importlib.import_module(f"benchmarks.{name}").run(
            programs.holdfast_binary(), Path(directory)
        )

"""scripts/bench [--against OTHER_BINARY] [NAME...]"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from harness import programs

COMPARING = [
    "throughput",
    "burst",
    "nodes",
    "check",
    "audit",
    "growth",
    "controller",
    "changes",
    "bounds",
]
NAMES = [*COMPARING, "lopsided", "limits", "latency", "flood", "soak"]

parser = argparse.ArgumentParser(prog="scripts/bench")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument(
    "--against", metavar="OTHER_BINARY", help=f"also measure that build, in {', '.join(COMPARING)}"
)
arguments = parser.parse_args()
chosen = arguments.names or (COMPARING if arguments.against else NAMES)
if unknown := set(chosen) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
options = {}
if arguments.against:
    options["other"] = Path(os.environ.get("CALLERS_FOLDER", ""), arguments.against).resolve()
    if not (options["other"].is_file() and os.access(options["other"], os.X_OK)):
        parser.error(f"{options['other']} is not a program")
    if unable := set(chosen) - set(COMPARING):
        parser.error(f"--against does not work with {', '.join(sorted(unable))}")
for name in chosen:
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="holdfast-bench-") as directory:
        importlib.import_module(f"benchmarks.{name}").run(
            programs.holdfast_binary(), Path(directory), **options
        )

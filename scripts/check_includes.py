"""Checks that includes point one way: down the layers, never into a rule's folder, and in no
circle. A .c file and its header count as one."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder may include those of later layers, and none of its own layer.
LAYERS = [
    ["cli"],
    ["server", "controller", "audit"],
    ["report", "http", "state", "certs"],
    ["policy", "kube"],
    ["store"],
    ["model"],
    ["base"],
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)\.h"', re.M)
RULE_FOLDER = re.compile(r"policy/rules/[^/]+/")


def read_includes(root: Path) -> dict[str, set[str]]:
    graph: dict[str, set[str]] = {}
    for folder in DEPTH:
        for path in sorted((root / folder).rglob("*.[ch]")):
            module = path.relative_to(root).with_suffix("").as_posix()
            graph.setdefault(module, set()).update(
                set(INCLUDE.findall(path.read_text())) - {module}
            )
    return graph


def fault_of(module: str, included: str) -> str | None:
    folder, other = module.partition("/")[0], included.partition("/")[0]
    rule = RULE_FOLDER.match(included)
    if other not in DEPTH:
        return "which is in no layer"
    if other != folder and DEPTH[other] <= DEPTH[folder]:
        return "which is not in a lower layer"
    if rule and not module.startswith(rule[0]):
        return "which is one rule's own"
    return None


def faults(root: Path) -> list[str]:
    graph = read_includes(root)
    found = [
        f"{module} includes {included}.h, {fault}"
        for module, includes in graph.items()
        for included in sorted(includes)
        if (fault := fault_of(module, included))
    ]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        found.append("a circle: " + " -> ".join(reversed(error.args[1])))
    return found if graph else [f"there are no sources in {root}"]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or 0)

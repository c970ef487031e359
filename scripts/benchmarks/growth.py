"""How holdfast check and audit grow with their input, Nodes included.

The sizes are 1,000 workloads with 1,000 Nodes, and 10,000 of each. Every node has labels of its
own, and five in seven workloads have a selector or an affinity that few others share. The nodes
lack managedFields and most of their status, which would hide a cost that grows faster than they do.
"Everything" is workloads of the three kinds, of which a tenth have drifted, each with an owner,
three pods, a ConfigMap and five RBAC objects. Figures are the medians of three interleaved rounds.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import estate, loading
from benchmarks.measure import Command, interleave, ratios, spread
from harness import Json

SIZES = (1000, 10000)
PODS_A_WORKLOAD = 3
ROUNDS = 3


def daemonsets(size: int) -> Iterator[Json]:
    """Every one has drifted."""
    yield from (estate.node(number, is_whole=False) for number in range(size))
    apps = [estate.App(number, "DaemonSet", size, 0, drift_every=1) for number in range(size)]
    yield from estate.owned_workloads(apps)


def whole_apps(size: int) -> list[estate.App]:
    return estate.apps(size, size, PODS_A_WORKLOAD)


def everything(size: int) -> Iterator[Json]:
    apps = whole_apps(size)
    yield from estate.kinds_of(apps)
    yield from estate.contents(apps, whole_nodes=False)


def check(binary: Path, path: Path, objects: Iterator[Json]) -> Command:
    with path.open("w") as out:
        out.writelines(f"---\n{json.dumps(obj)}\n" for obj in objects)
    name = f"check, {path.stat().st_size / 2**20:.0f} MiB"
    return Command(name, [binary, "check", "-o", "json", path], path.with_suffix(".out"), 1)


def compare(
    title: str, small: Command, large: Command, drift_every: int, other: Path | None
) -> None:
    print(f"{title}:", flush=True)
    theirs = [command.with_program(other) for command in (small, large)] if other else []
    interleave([small, large, *theirs], ROUNDS)
    for size, command in zip(SIZES, (small, large), strict=True):
        estate.expect_findings(
            json.loads(command.output.read_text())["findings"], size, drift_every
        )
    for ours, their in zip((small, large), theirs, strict=False):
        ours.compare(their)
    times = spread(ratios(large.seconds, small.seconds), 1)
    processor = spread(ratios(large.processor_s, small.processor_s), 1)
    print(f"Ten times the input: {times} times the time, {processor} times the processor time")


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    inputs = [
        ("DaemonSets and Nodes", daemonsets, 1),
        ("Everything", everything, estate.DRIFT_EVERY),
    ]
    for title, generate, drift_every in inputs:
        small, large = (check(binary, directory / f"{n}.yaml", generate(n)) for n in SIZES)
        compare(title, small, large, drift_every, other)
    with ExitStack() as stack:
        audits = []
        for size in SIZES:
            cluster = stack.enter_context(loading.quiet_cluster(directory / f"cluster-{size}"))
            count = loading.fill(cluster, whole_apps(size), whole_nodes=False)
            words: list[str | Path] = [binary, "audit", "-o", "json"]
            output = directory / f"audit-{size}"
            audits.append(Command(f"audit, {count} objects", words, output, 1, cluster.env()))
        compare("Everything, in a cluster", audits[0], audits[1], estate.DRIFT_EVERY, other)

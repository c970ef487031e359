"""holdfast audit against kubectl get -o json of the same objects.

The cluster is that of `controller`. Times are medians of interleaved rounds, and memory is the peak
resident size.
"""

import json
from pathlib import Path

from benchmarks import population
from benchmarks.measure import Command, interleave
from harness import control_plane

DAEMONSETS = 5000
KINDS = "daemonsets,roles,rolebindings,clusterroles,clusterrolebindings"


def compare(
    binary: Path, directory: Path, cluster: control_plane.ControlPlane, other: Path | None
) -> None:
    audit = Command(
        "holdfast audit", [binary, "audit", "-o", "json"], directory / "audit", 1, cluster.env()
    )
    get = Command(
        "kubectl get -o json",
        ["kubectl", "get", KINDS, "-A", "-o", "json"],
        directory / "get",
        0,
        cluster.env(),
    )
    audits = [audit, audit.with_program(other)] if other else [audit]
    interleave([*audits, get])
    for command in audits:
        findings = json.loads(command.output.read_text())["findings"]
        assert len(findings) == DAEMONSETS // population.DRIFT_EVERY, len(findings)
    if other:
        audit.compare(audits[1])
    print(f"audit takes {audit.median / get.median:.2f} of kubectl's time")


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    with control_plane.running(directory / "cluster") as cluster:
        population.fill(cluster, DAEMONSETS)
        compare(binary, directory, cluster, other)

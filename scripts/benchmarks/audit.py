"""holdfast audit against kubectl get -o json of the same objects."""

import json
from pathlib import Path

from benchmarks import population
from benchmarks.measure import Command, interleave
from harness import control_plane

DAEMONSETS = 5000
KINDS = "daemonsets,roles,rolebindings,clusterroles,clusterrolebindings"


def compare(binary: Path, directory: Path, cluster: control_plane.ControlPlane) -> None:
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
    interleave([audit, get])
    findings = json.loads(audit.output.read_text())["findings"]
    assert len(findings) == DAEMONSETS // population.DRIFT_EVERY, len(findings)
    print(f"audit takes {audit.median / get.median:.2f} of kubectl's time")


def run(binary: Path, directory: Path) -> None:
    with control_plane.running(directory / "cluster") as cluster:
        population.fill(cluster, DAEMONSETS)
        compare(binary, directory, cluster)

"""The controller on a large cluster: its memory, and what it costs while nothing changes."""

import re
import time
from pathlib import Path

from benchmarks import population
from benchmarks.measure import memory_mib, processor_s
from harness import control_plane
from harness.api import ref
from harness.server import Process, plain_get
from harness.wait import wait_for

DAEMONSETS = 5000
QUIET_S = 40
UNUSED, UNUSED_BYTES = 500, 400_000


def lists(cluster: control_plane.ControlPlane) -> float:
    kinds = r"agents|daemonsets|deployments|configmaps|\w*role\w*"
    pattern = rf'^apiserver_request_total\{{.*resource="(?:{kinds})".*verb="LIST".*\}} (\S+)$'
    return sum(map(float, re.findall(pattern, cluster.api.request("GET", "/metrics").text, re.M)))


def start(binary: Path, directory: Path, cluster: control_plane.ControlPlane) -> Process:
    """Returns once every finding is open."""
    command: list[str | Path] = [
        binary,
        "controller",
        "--namespace=default",
        "--metrics-listen=127.0.0.1:0",
    ]
    started = time.monotonic()
    process = Process([*command, "--kubeconfig", cluster.kubeconfig()], directory)
    address = process.wait_for_log("started")["metrics"]
    expected = f'rule="placement",result="violation"}} {DAEMONSETS // population.DRIFT_EVERY}\n'
    wait_for("the findings", lambda: expected in plain_get(address, "/metrics").text, 300)
    print(f"All findings open after {time.monotonic() - started:.0f} s", flush=True)
    return process


def measure(binary: Path, directory: Path, cluster: control_plane.ControlPlane) -> None:
    user = ref("apps/v1", "DaemonSet", "agent-1", "team-1")
    cluster.api.create(ref("v1", "ConfigMap", "used", "team-1"))
    cluster.api.patch(
        user,
        {
            "spec": {
                "template": {"spec": {"volumes": [{"name": "v", "configMap": {"name": "used"}}]}}
            }
        },
    )
    process = start(binary, directory, cluster)
    try:
        time.sleep(3)
        before = processor_s(process.process.pid), lists(cluster)
        time.sleep(QUIET_S)
        spent, listed = processor_s(process.process.pid) - before[0], lists(cluster) - before[1]
        resident = memory_mib(process.process.pid, "VmRSS")
        print(
            f"Resident {resident:.1f} MiB, peak {memory_mib(process.process.pid, 'VmHWM'):.1f} MiB"
        )
        print(f"In {QUIET_S} quiet seconds: {spent / QUIET_S:.2%} of a core, {listed:.0f} lists")
        for i in range(UNUSED):
            cluster.api.create(
                ref("v1", "ConfigMap", f"unused-{i}", "team-1")
                | {"data": {"a": "x" * UNUSED_BYTES}}
            )
        ratio = memory_mib(process.process.pid, "VmRSS") / resident
        print(f"After {UNUSED * UNUSED_BYTES // 10**6} MB of unused ConfigMaps: {ratio:.2f} times")
    finally:
        process.stop()
    process = start(binary, directory, cluster)
    print(f"After a restart: peak {memory_mib(process.process.pid, 'VmHWM'):.1f} MiB")
    process.stop()


def run(binary: Path, directory: Path) -> None:
    with control_plane.running(directory / "cluster") as cluster:
        population.fill(cluster, DAEMONSETS)
        measure(binary, directory, cluster)

"""The controller on a large cluster: its memory, and what it costs while nothing changes.

It has the default config. There are 5,000 DaemonSets, of which one in ten has drifted, 5,000
owners, and 20,000 managed RBAC objects of one rule or subject each.
"""

import re
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import contenders, population
from benchmarks.measure import memory_mib, processor_s
from harness import Json, control_plane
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


def start(
    binary: Path,
    directory: Path,
    cluster: control_plane.ControlPlane,
    daemonsets: int,
    *flags: str | Path,
    user: str = "admin",
) -> tuple[Process, float]:
    """Returns once every finding is open, with the seconds that took."""
    command: list[str | Path] = [binary, "controller", "--namespace=default", *flags]
    command += ["--metrics-listen=127.0.0.1:0", "--kubeconfig", cluster.kubeconfig(user)]
    started = time.monotonic()
    process = Process(command, directory, contenders.MALLOC_ENV)
    with ExitStack() as on_failure:
        on_failure.callback(process.process.kill)
        address = process.wait_for_log("started")["metrics"]
        expected = (
            f'{{rule="placement",result="violation"}} {daemonsets // population.DRIFT_EVERY}\n'
        )
        wait_for("the findings", lambda: expected in plain_get(address, "/metrics").text, 300)
        on_failure.pop_all()
    seconds = time.monotonic() - started
    print(f"All findings open after {seconds:.0f} s", flush=True)
    return process, seconds


def use_a_config_map(cluster: control_plane.ControlPlane) -> None:
    cluster.api.create(ref("v1", "ConfigMap", "used", "team-1"))
    pod = {"volumes": [{"name": "v", "configMap": {"name": "used"}}]}
    user = ref("apps/v1", "DaemonSet", "agent-1", "team-1")
    cluster.api.patch(user, {"spec": {"template": {"spec": pod}}})


def unused(number: int) -> Json:
    return ref("v1", "ConfigMap", f"unused-{number}", "team-1")


def measure(binary: Path, directory: Path, cluster: control_plane.ControlPlane) -> dict[str, float]:
    process, seconds = start(binary, directory, cluster, DAEMONSETS)
    pid = process.process.pid
    try:
        time.sleep(3)
        before = processor_s(pid), lists(cluster)
        time.sleep(QUIET_S)
        spent, listed = processor_s(pid) - before[0], lists(cluster) - before[1]
        resident, peak = memory_mib(pid, "VmRSS"), memory_mib(pid, "VmHWM")
        print(f"Resident {resident:.1f} MiB, peak {peak:.1f} MiB")
        print(f"In {QUIET_S} quiet seconds: {spent / QUIET_S:.2%} of a core, {listed:.0f} lists")
        for i in range(UNUSED):
            cluster.api.create(unused(i) | {"data": {"a": "x" * UNUSED_BYTES}})
        later = memory_mib(pid, "VmRSS")
        megabytes = UNUSED * UNUSED_BYTES // 10**6
        print(f"After {megabytes} MB of unused ConfigMaps: {later / resident:.2f} times")
    finally:
        process.stop()
    process, again = start(binary, directory, cluster, DAEMONSETS)
    peak_again = memory_mib(process.process.pid, "VmHWM")
    print(f"After a restart: peak {peak_again:.1f} MiB")
    process.stop()
    return {
        "time until all findings are open": seconds,
        "processor time until it is quiet": before[0],
        "processor time while quiet": spent,
        "resident memory": resident,
        "peak memory": peak,
        "resident memory after the unused ConfigMaps": later,
        "time after a restart": again,
        "peak memory after a restart": peak_again,
    }


def remove_traces(cluster: control_plane.ControlPlane) -> None:
    """So that the next build has the same work to do."""
    api = cluster.api
    api.request("DELETE", "/api/v1/namespaces/default/configmaps?labelSelector=holdfast.dev/state")
    for namespace in {event["metadata"]["namespace"] for event in api.items("v1", "Event")}:
        api.request("DELETE", api.collection_path("v1", "Event", namespace))
    for i in range(UNUSED):
        api.delete(unused(i))


def run(binary: Path, directory: Path, other: Path | None = None) -> None:
    with control_plane.running(directory / "cluster") as cluster:
        population.fill(cluster, DAEMONSETS)
        use_a_config_map(cluster)
        ours = measure(binary, directory, cluster)
        if other:
            # One after the other, since each would see what the other writes.
            remove_traces(cluster)
            print("The other build:")
            for name, theirs in measure(other, directory, cluster).items():
                print(f"{ours[name] / theirs:.2f} of the other build's {name}")

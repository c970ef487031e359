"""The controller, holdfast audit and holdfast why in a cluster at Kubernetes' own limits.

It has 5,000 nodes of 13 KB, 150,000 pods, 10,000 workloads, their 10,000 owners of 100 kinds,
10,000 ConfigMaps and 50,000 RBAC objects. The API server and etcd are real, but the objects are
written straight to etcd, and Kubernetes' controllers are stopped. The controller keeps no
certificates. Delays are what exceeds the grace period, which is 10 s for the node and 1 s for the
others. kubectl lists the kinds that the audit did, by the API server's log: pods too, since only
they tell an audit which nodes drift affects. A run needs 10 GiB of memory and about 8 minutes.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import controller, estate, fleet, loading
from benchmarks.measure import Command, interleave, memory_mib, processor_s, spread
from harness import Json, objects
from harness.api import Api
from harness.control_plane import ControlPlane
from harness.server import Process
from harness.wait import wait_for

NODES, WORKLOADS, PODS_A_WORKLOAD = 5000, 10000, 15
USER = "alice"
GOAL_MIB = 160  # also what the chart requests
SETTLED_S, QUIET_S = 3, 20
ROUNDS = 2
# Short, to save time. That of toleration is the default: a shorter one would end while the
# controller is still judging the other workloads that a change of the nodes concerns.
GRACE_S = {"toleration": 10, "placement": 1, "rbac": 1, "rollout": 1}
CONFIG = {"rules": {rule: {"gracePeriod": f"{seconds}s"} for rule, seconds in GRACE_S.items()}}
REPORTS = objects.crd("wgpolicyk8s.io", "PolicyReport", "policyreports", version="v1alpha2")
TITLES = {
    "placement": "An owner's selector",
    "rollout": "A ConfigMap",
    "rbac": "A role",
    "toleration": "A new node",
}

# The rule that it breaks, the object whose Event tells of it, and the change.
Change = tuple[str, Json, Callable[[], object]]


def lone_daemonset(number: int) -> Json:
    """It has Holdfast's catch-all, and selects no node yet."""
    name = f"lone-{number}"
    spec = {"nodeSelector": {"example.com/pool": name}, "tolerations": [objects.CATCH_ALL]}
    return estate.with_added_catch_all(objects.daemonset(name, "default", **spec))


def changes(api: Api, apps: list[estate.App]) -> Iterator[Change]:
    in_order = (app for app in apps if not app.has_drifted and app.is_tolerant)
    for number in range(ROUNDS):
        for _ in estate.KINDS:
            app = next(in_order)
            moved = {"spec": {"nodeSelector": {estate.CAPACITY: "spot"}}}
            yield "placement", app.workload(), partial(api.patch, app.owner, moved)
        app = next(in_order)
        edited = {"data": {"config.yaml": "setting: another"}}
        yield "rollout", app.workload(), partial(api.patch, app.config_map(), edited)
        role = next(next(in_order).rbac())
        path = f"{api.path(role)}?fieldManager=kubectl-patch"
        merge = {"Content-Type": "application/merge-patch+json"}
        yield "rbac", role, partial(api.request, "PATCH", path, {"rules": []}, headers=merge)
        daemonset = lone_daemonset(number)
        labels = {"example.com/pool": daemonset["metadata"]["name"]} | fleet.WINDOWS
        node = objects.node(f"new-{number}", labels, [fleet.taint("os", "windows")])
        yield "toleration", daemonset, partial(api.create, node)


def requests(cluster: ControlPlane) -> Counter[str]:
    """The controller's so far, but for watches."""
    entries = (entry for entry in cluster.audit_log() if entry["verb"] != "watch")
    return Counter(f"{entry['verb']} {entry['requestURI']}" for entry in entries)


def wait_until_idle(pid: int, window_s: float) -> None:
    def is_idle() -> bool:
        before = processor_s(pid)
        time.sleep(window_s)
        return processor_s(pid) - before < window_s * 0.02

    wait_for("the controller to be idle", is_idle, 300)


def delay_s(process: Process, subject: Json, change: Callable[[], object]) -> float:
    """The controller logs an Event once the API server has stored it."""
    known, name = len(process.log_text), subject["metadata"]["name"]
    change()
    changed = time.monotonic()
    wait_for(f"the Event on {name}", lambda: f'"name":"{name}"' in process.log_text[known:], 60)
    return time.monotonic() - changed


def measure_quiet(cluster: ControlPlane, pid: int) -> None:
    before, spent = requests(cluster), processor_s(pid)
    time.sleep(QUIET_S)
    share, made = (processor_s(pid) - spent) / QUIET_S, requests(cluster) - before
    print(f"In {QUIET_S} quiet seconds: {share:.2%} of a core, {made.total()} requests but watches")
    for request, count in made.most_common(5):
        print(f"  {count} {request}")


def measure_delays(cluster: ControlPlane, process: Process, apps: list[estate.App]) -> None:
    delays: dict[str, list[float]] = {}
    for rule, subject, change in changes(cluster.api, apps):
        wait_until_idle(process.process.pid, 0.25)
        delays.setdefault(TITLES[rule], []).append(
            delay_s(process, subject, change) - GRACE_S[rule]
        )
    for title, seconds in delays.items():
        print(f"{title:20} {spread(seconds, 2)} s to its Event, past the grace period")


def measure_controller(
    binary: Path, directory: Path, cluster: ControlPlane, apps: list[estate.App]
) -> tuple[float, float]:
    """Returns the seconds until it has judged every object, and its peak in MiB."""
    config = directory / "config.yaml"
    config.write_text(json.dumps(CONFIG))
    flags = ("--config", config)
    started = time.monotonic()
    process, _ = controller.start(binary, directory, cluster, WORKLOADS, *flags, user=USER)
    try:
        pid = process.process.pid
        wait_for("its first pass", lambda: "has judged every object" in process.log_text, 600)
        seconds = time.monotonic() - started
        print(f"Every object judged after {seconds:.0f} s", flush=True)
        wait_until_idle(pid, SETTLED_S)
        print(f"Idle after {processor_s(pid):.0f} s of processor time", flush=True)
        measure_quiet(cluster, pid)
        measure_delays(cluster, process, apps)
        print(f"Resident {memory_mib(pid):.0f} MiB")
        return seconds, memory_mib(pid, "VmHWM")
    finally:
        process.stop()


def measure_why(
    binary: Path, directory: Path, cluster: ControlPlane, apps: list[estate.App], audit_s: float
) -> None:
    for kind, has_drifted in product(("Deployment", "DaemonSet"), (False, True)):
        app = next(
            a for a in apps if (a.kind, a.has_drifted, a.is_tolerant) == (kind, has_drifted, True)
        )
        words: list[str | Path] = [
            binary,
            "why",
            f"agent.{app.operator.group}/{app.name}",
            "-n",
            app.namespace,
        ]
        title = f"why, {'drifted' if has_drifted else 'healthy'} {kind}"
        why = Command(title, words, directory / "why", int(has_drifted), cluster.env())
        interleave([why], rounds=1)
        print(f"  {why.median / audit_s:.3f} of an audit's time")


def listed_kinds(cluster: ControlPlane) -> set[str]:
    """As kubectl names them."""
    listed = (entry["objectRef"] for entry in cluster.audit_log() if entry["verb"] == "list")
    return {f"{each['resource']}.{each.get('apiGroup', '')}".rstrip(".") for each in listed}


def measure_audit(binary: Path, directory: Path, cluster: ControlPlane) -> tuple[float, float]:
    """Returns its seconds, and kubectl's."""

    def get(name: str, kinds: set[str]) -> Command:
        words = ["kubectl", "get", ",".join(sorted(kinds)), "-A", "-o", "json"]
        return Command(name, words, directory / "get", 0, cluster.env())

    words: list[str | Path] = [binary, "audit", "-o", "json"]
    audit = Command("holdfast audit", words, directory / "audit", 1, cluster.env(USER))
    interleave([audit], rounds=1)
    estate.expect_findings(json.loads(audit.output.read_text())["findings"], WORKLOADS)
    kinds = listed_kinds(cluster)
    assert "pods" in kinds, kinds
    # Apart, since kubectl holds all that it lists in memory.
    most, pods = get("kubectl, but for pods", kinds - {"pods"}), get("kubectl, pods", {"pods"})
    interleave([most, pods], rounds=1)
    print(f"Those are {len(kinds)} kinds", flush=True)
    return audit.median, most.median + pods.median


def run(binary: Path, directory: Path) -> None:
    apps = estate.apps(WORKLOADS, NODES, PODS_A_WORKLOAD)
    with loading.quiet_cluster(directory / "cluster", USER) as cluster:
        cluster.install_crd(REPORTS)
        print(f"Stored {loading.fill(cluster, apps, whole_nodes=True)} objects", flush=True)
        for number in range(ROUNDS):
            cluster.api.create(lone_daemonset(number))
        audit_s, kubectl_s = measure_audit(binary, directory, cluster)
        measure_why(binary, directory, cluster, apps, audit_s)
        start_s, peak_mib = measure_controller(binary, directory, cluster, apps)
    print(f"The controller's first start: {start_s / audit_s:.2f} audits (goal: 2 at most)")
    print(f"The controller's peak: {peak_mib:.0f} MiB, {peak_mib / GOAL_MIB:.2f} of {GOAL_MIB} MiB")
    print(f"An audit: {audit_s / kubectl_s:.2f} of kubectl's time (goal: 0.35 at most)")

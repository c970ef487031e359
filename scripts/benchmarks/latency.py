"""What a dry-run create of a DaemonSet costs with Holdfast, and with the API server's CEL policies.

Each of three namespaces has one of them or neither, so single requests can take turns."""

import os
import statistics
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.population import CRD
from harness import Json, chart, control_plane, objects
from harness.api import Api, ref
from harness.server import plain_get
from harness.wait import wait_for

FLAGS = "--feature-gates=MutatingAdmissionPolicy=true"
FLAGS += " --runtime-config=admissionregistration.k8s.io/v1beta1=true"
NAMESPACES = ["neither", "cel", "holdfast"]
SELECTOR = {"kubernetes.io/os": "linux", "pool": "a"}
PROFILE = {
    "name": "agent",
    "owner": {"group": "example.com", "kind": "Agent"},
    "nodeSelector": "/spec/nodeSelector",
}
VALUES = {"config": {"excludeNamespaces": ["neither", "cel"], "operators": [PROFILE]}}


def add_owners(api: Api, numbers: range) -> dict[str, Json]:
    """Returns the last of each namespace."""
    return {
        namespace: api.create(
            ref("example.com/v1", "Agent", f"agent-{i}", namespace)
            | {"spec": {"nodeSelector": SELECTOR}}
        ).json
        for i in numbers
        for namespace in NAMESPACES
    }


def guards(api: Api, namespace: str, owner: Json) -> bool:
    right, wrong = (
        api.create(
            objects.owned_by(owner, objects.daemonset("probe", namespace, nodeSelector=selector)),
            dry_run=True,
            check=False,
        )
        for selector in (SELECTOR, SELECTOR | {"pool": "b"})
    )
    return right.ok and "Exists" in right.text and "nodeSelector" in wrong.text and not wrong.ok


def compare(api: Api, title: str, bodies: dict[str, Json], count: int) -> None:
    times: dict[str, list[float]] = {namespace: [] for namespace in bodies}
    for i in range(count):
        # Whichever comes after a costly request pays for some of it, so the order rotates.
        for namespace in NAMESPACES if i % 2 else NAMESPACES[::-1]:
            started = time.perf_counter()
            answer = api.create(bodies[namespace], dry_run=True)
            times[namespace].append((time.perf_counter() - started) * 1000)
            assert ("Exists" in answer.text) == (namespace != "neither"), answer.text
    base = statistics.median(times["neither"])
    added = {name: [q - base for q in statistics.quantiles(times[name])] for name in NAMESPACES[1:]}
    spreads = (f"{name} adds {q[1]:.2f} ({q[0]:.2f} to {q[2]:.2f})" for name, q in added.items())
    ratio = added["holdfast"][1] / added["cel"][1]
    print(
        f"{title}: {base:.2f} ms; {', '.join(spreads)}; ratio {ratio:.2f}",
        flush=True,
    )


def measure(api: Api) -> None:
    owners = add_owners(api, range(1))
    wait_for("both guards", lambda: all(guards(api, name, owners[name]) for name in NAMESPACES[1:]))
    unowned = {name: objects.daemonset("probe", name, nodeSelector=SELECTOR) for name in NAMESPACES}
    owned = {name: objects.owned_by(owners[name], unowned[name]) for name in NAMESPACES}
    compare(api, "Unowned", unowned, 500)
    compare(api, "Owned, 1 custom resource", owned, 500)
    for before, total, count in (1, 100, 200), (100, 1000, 80):
        add_owners(api, range(before, total))
        compare(api, f"Owned, {total} custom resources", owned, count)


def show_own_share(metrics_address: str) -> None:
    """The rest of what a webhook adds is spent in the API server."""
    text = plain_get(metrics_address, "/metrics").text
    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))

    def total(name: str) -> float:
        return sum(float(value) for series, value in values.items() if series.startswith(name))

    lookups_s, calls = (
        total("holdfast_lookup_duration_seconds_sum"),
        total("holdfast_admission_duration_seconds_count"),
    )
    own_ms = (total("holdfast_admission_duration_seconds_sum") - lookups_s) / calls * 1000
    lookup_ms = lookups_s / total("holdfast_lookup_duration_seconds_count") * 1000
    print(f"Means inside Holdfast: {lookup_ms:.2f} ms a lookup, and {own_ms:.2f} ms a call besides")


def run(binary: Path, directory: Path) -> None:
    with (
        patch.dict(os.environ, APISERVER_FLAGS=FLAGS),
        control_plane.running(directory / "cluster") as cluster,
    ):
        cluster.install_crd(CRD)
        for namespace in NAMESPACES:
            cluster.api.create(ref("v1", "Namespace", namespace))
        cluster.kubectl("apply", "-f", Path(__file__).parent / "peers/cel-policies.yaml")
        with chart.installed(cluster, binary, directory / "release", VALUES) as release:
            measure(cluster.api)
            assert release.server and release.server.metrics_address
            show_own_share(release.server.metrics_address)

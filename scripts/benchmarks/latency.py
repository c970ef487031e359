"""What a write of a DaemonSet costs with Holdfast, with the API server's CEL policies,
and with webhooks that do no work.

Each namespace has one of them or none, so single requests can take turns.

The policies are the same two DaemonSet rules. The idle webhooks, the floor, get the same calls as
Holdfast. There are 1,000 writes in each namespace, or fewer with 100 custom resources or more. They
are dry-run creates, unless they are applied again. Figures are the time added to that of no
admission. The chart's own admission policy is bound to Holdfast's namespace alone, so that it
counts against Holdfast. Two rows are without it, as on Kubernetes before 1.36.

The chart's webhooks for DaemonSets have no matchConditions, since one costs each write about 0.3
ms, by apiserver_admission_match_condition_evaluation_seconds, and would spare only rare calls.
"""

import base64
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from benchmarks import contenders
from benchmarks.measure import memory_mib
from benchmarks.population import CRD
from harness import Json, chart, control_plane, objects
from harness.api import Api, ref
from harness.https import Response
from harness.server import make_certificates, plain_get
from harness.wait import wait_for

FLAGS = "--feature-gates=MutatingAdmissionPolicy=true"
FLAGS += " --runtime-config=admissionregistration.k8s.io/v1beta1=true"
NAMESPACES = ["neither", "floor", "cel", "holdfast"]
SELECTOR = {"kubernetes.io/os": "linux", "pool": "a"}
PROFILE = {
    "name": "agent",
    "owner": {"group": "example.com", "kind": "Agent"},
    "nodeSelector": "/spec/nodeSelector",
}
VALUES = {"config": {"excludeNamespaces": NAMESPACES[:-1], "operators": [PROFILE]}}
BINDING = ref("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicyBinding", chart.NAME)
POLICIES_RELOAD_S = 3


def register_floor(api: Api, address: str, ca_file: Path) -> None:
    """The calls that Holdfast gets: one that patches, and one that validates."""
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["daemonsets"]}
    for kind, path in ("Mutating", "patch"), ("Validating", "allow"):
        webhook = {
            "name": "floor.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "floor"}},
            "clientConfig": {
                "url": f"https://{address}/{path}",
                "caBundle": base64.b64encode(ca_file.read_bytes()).decode(),
            },
        }
        configuration = ref(
            "admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", "floor"
        )
        api.create(configuration | {"webhooks": [webhook]})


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


def compare(
    title: str, write: Callable[[Json], Response], bodies: dict[str, Json], count: int
) -> None:
    times: dict[str, list[float]] = {namespace: [] for namespace in bodies}
    shuffler = random.Random(1)
    for _ in range(count):
        # Whichever comes after a costly request pays for some of it, so the order varies.
        for namespace in shuffler.sample(NAMESPACES, len(NAMESPACES)):
            started = time.perf_counter()
            answer = write(bodies[namespace])
            times[namespace].append((time.perf_counter() - started) * 1000)
            tolerates = (
                "tolerations" in objects.pod_spec(bodies[namespace]) or namespace != "neither"
            )
            assert ("Exists" in answer.text) == tolerates and not answer.warnings, answer.text
    base = statistics.median(times["neither"])
    added = {name: [q - base for q in statistics.quantiles(times[name])] for name in NAMESPACES[1:]}
    print(f"{title}: {base:.2f} ms")
    for name, (low, middle, high) in added.items():
        ratios = f"{middle / added['cel'][1]:.2f} of CEL, {middle / added['floor'][1]:.2f} of floor"
        print(f"  {name} adds {middle:.2f} ({low:.2f} to {high:.2f}), {ratios}", flush=True)


def count_wrong_denials(api: Api, owner: Json, writes: int) -> int:
    """Each write follows an edit of its owner at once. Creates and updates take turns."""
    namespace = owner["metadata"]["namespace"]
    denied = 0
    for turn in range(writes):
        selector = SELECTOR | {"pool": str(turn)}
        body = objects.owned_by(
            owner, objects.daemonset("follower", namespace, nodeSelector=selector)
        )
        api.patch(owner, {"spec": {"nodeSelector": selector}})
        if turn % 2:
            body["metadata"]["name"] = "new-follower"
        denied += not api.apply(body, dry_run=bool(turn % 2), check=False).ok
    api.patch(owner, {"spec": {"nodeSelector": SELECTOR}})
    return denied


def measure(api: Api) -> None:
    only_ours = {"matchLabels": {"kubernetes.io/metadata.name": "holdfast"}}
    api.patch(BINDING, {"spec": {"matchResources": {"namespaceSelector": only_ours}}})
    owners = add_owners(api, range(1))
    wait_for("both guards", lambda: all(guards(api, n, owners[n]) for n in ("cel", "holdfast")))

    def daemonsets(owned: bool, **pod: Json | list[Json]) -> dict[str, Json]:
        plain = {n: objects.daemonset("probe", n, nodeSelector=SELECTOR, **pod) for n in NAMESPACES}
        if not owned:
            return plain
        return {n: objects.owned_by(owners[n], plain[n]) for n in plain}

    def create(body: Json) -> Response:
        return api.create(body, dry_run=True)

    def applied(name: str, bodies: dict[str, Json]) -> dict[str, Json]:
        for body in bodies.values():
            body["metadata"]["name"] = name
            api.apply(body)
        return bodies

    catch_all = [{"operator": "Exists"}]
    compare("Unowned", create, daemonsets(False), 1000)
    compare("Unowned, with the catch-all", create, daemonsets(False, tolerations=catch_all), 1000)
    compare("Owned, with the catch-all", create, daemonsets(True, tolerations=catch_all), 1000)
    stored = {
        "Owned, with the catch-all": applied("in-order", daemonsets(True, tolerations=catch_all)),
        "Owned": applied("patched", daemonsets(True)),
    }
    for title, bodies in stored.items():
        compare(f"{title}, applied again", api.apply, bodies, 1000)
    api.delete(BINDING)
    time.sleep(POLICIES_RELOAD_S)
    for title, bodies in stored.items():
        compare(f"{title}, applied again with no policy", api.apply, bodies, 1000)
    compare("Owned, 1 custom resource", create, daemonsets(True), 1000)
    denied = count_wrong_denials(api, owners["holdfast"], 1000)
    print(f"Correct writes denied right after their owner changed: {denied} of 1,000")
    for before, total, count in (1, 10, 1000), (10, 100, 200), (100, 1000, 100):
        add_owners(api, range(before, total))
        compare(f"Owned, {total} custom resources", create, daemonsets(True), count)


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
    make_certificates(binary, directory, "127.0.0.1")
    with (
        contenders.floor(binary, directory, launcher=()) as floor,
        patch.dict(os.environ, APISERVER_FLAGS=FLAGS),
        control_plane.running(directory / "cluster") as cluster,
    ):
        cluster.install_crd(CRD)
        for namespace in NAMESPACES:
            cluster.api.create(ref("v1", "Namespace", namespace))
        cluster.kubectl("apply", "-f", contenders.PEERS / "cel-policies.yaml")
        register_floor(cluster.api, floor.address, directory / "ca.crt")
        with chart.installed(cluster, binary, directory / "release", VALUES) as release:
            measure(cluster.api)
            assert release.server and release.server.metrics_address
            show_own_share(release.server.metrics_address)
            print(f"Peak memory: {memory_mib(release.server.process.pid, 'VmHWM'):.1f} MiB")

"""Resident memory of the chart's server and controller over 30 minutes of steady work.

wrk posts a fixed mixture to the server, about 500 times a second: every recorded review on both
routes, DaemonSets whose owner is read from the API server, and one bad request in ten. Meanwhile
the cluster keeps its size, but no name in it lasts: each second an owner with its DaemonSet, config
and rights comes, one drifts, one goes, and a node with a taint of its own is replaced. Figures are
the median of the minute before each mark. The run fails if either process ends with 1.1 times what
it had at 5 minutes, or more.
"""

import json
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks import capped, fleet
from benchmarks.measure import memory_mib
from harness import REVIEWS, Json, objects, recorded_review
from harness.api import Api, ref
from harness.traffic import OWNER_GROUP, misplaced_daemonset

MARKS_S = range(300, 1801, 300)
MOST_GROWTH = 1.1
APPS, NODES = 100, 20
NAMESPACE = "default"
COUNTED = ("holdfast_admission_requests_total", "holdfast_requests_refused_total")


def review_of(daemonset: Json) -> str:
    review = recorded_review("daemonset-create-dry-run")
    review["request"] |= {"object": daemonset, "namespace": daemonset["metadata"]["namespace"]}
    return json.dumps(review)


def mixture(misplaced: Json) -> list[str]:
    """Every recorded review, on both routes; owners that are found, absent and forbidden; and bad
    input."""
    names = sorted(path.stem for path in REVIEWS.glob("*.json"))
    texts = [json.dumps(recorded_review(name)) for name in names]
    lines = [f"{route} {text}" for text in texts for route in ("/mutate", "/validate")]

    (owner,) = misplaced["metadata"]["ownerReferences"]
    for change in {}, {"name": "gone"}, {"apiVersion": "example.com/v1", "kind": "Stranger"}:
        metadata = misplaced["metadata"] | {"ownerReferences": [owner | change]}
        lines.append(f"/validate {review_of(misplaced | {'metadata': metadata})}")

    wrong_type = review_of(objects.daemonset("bad", "default", tolerations="all"))
    bad = [texts[0][:-9], "[" * 300, "{}", wrong_type]
    return [*lines, *(f"/mutate {text}" for text in bad), "/nowhere {}"]


def owner_of(number: int) -> Json:
    return ref(f"{OWNER_GROUP}/v1alpha1", "FileIntegrity", f"app-{number}", NAMESPACE)


def children_of(number: int) -> list[Json]:
    name = f"aide-app-{number}"
    volumes = [{"name": "config", "configMap": {"name": name}}]
    account, role = ref("v1", "ServiceAccount", name, NAMESPACE), objects.role(name, NAMESPACE)
    return [
        ref("v1", "ConfigMap", name, NAMESPACE) | {"data": {"config.yaml": f"name: {name}"}},
        role,
        objects.binding(role, account),
        objects.daemonset(name, NAMESPACE, nodeSelector={"pool": name}, volumes=volumes),
    ]


def node_of(number: int) -> Json:
    labels = {"pool": f"aide-app-{number}", "kubernetes.io/os": "linux"}
    return objects.node(f"node-{number}", labels, [fleet.taint(f"key-{number}", "true")])


def churn(api: Api, number: int) -> None:
    spec = {"nodeSelector": {"pool": f"aide-app-{number}"}}
    owner = api.create(owner_of(number) | {"spec": spec}).json
    for child in children_of(number):
        api.create(objects.owned_by(owner, child))
    api.create(node_of(number))
    if number >= NODES:
        api.patch(owner_of(number - NODES), {"spec": {"nodeSelector": {"pool": "another"}}})
        api.delete(node_of(number - NODES))
    if number >= APPS:
        api.delete(owner_of(number - APPS))


def sample(api: Api, pids: dict[str, int]) -> dict[str, list[float]]:
    """Each process's memory at the marks."""
    seen: list[tuple[float, dict[str, float]]] = []
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < MARKS_S[-1]:
        churn(api, len(seen))
        seen.append((elapsed, {name: memory_mib(pid) for name, pid in pids.items()}))
        time.sleep(max(0, started + len(seen) - time.monotonic()))
    minutes = [[mib for at, mib in seen if mark - 60 <= at < mark] for mark in MARKS_S]
    return {name: [statistics.median(m[name] for m in each) for each in minutes] for name in pids}


def run(binary: Path, directory: Path) -> None:
    script, requests = Path(__file__).with_suffix(".lua"), directory / "requests"
    with capped.running(binary, directory) as target:
        server, controller = target.server, target.release.controller
        assert controller
        target.cluster.install_crd(objects.crd("example.com", "Stranger", "strangers"))
        requests.write_text("\n".join(mixture(misplaced_daemonset(target.cluster))) + "\n")
        words = ["wrk", "-t1", "-c16", "-d1h", "-s", str(script), f"https://{server.address}"]
        with subprocess.Popen([*words, "--", str(requests)], stdout=subprocess.DEVNULL) as wrk:
            try:
                pids = {"server": server.process.pid, "controller": controller.process.pid}
                memory = sample(target.cluster.api, pids)
            finally:
                wrk.terminate()
        lookups = [
            f'holdfast_lookups_total{{result="{r}"}}' for r in ("found", "absent", "forbidden")
        ]
        for series in *COUNTED, *lookups:
            print(f"{series:48} {target.total(series):9,.0f}")
            assert target.total(series) > 0
        print("Minutes   ", *(f"{mark / 60:6.0f}" for mark in MARKS_S))
        for name, marks in memory.items():
            print(f"{name:10}", *(f"{mib:6.1f}" for mib in marks), end=" MiB; ")
            print(f"the last is {marks[-1] / marks[0]:.3f} of the first")
        assert all(marks[-1] / marks[0] < MOST_GROWTH for marks in memory.values())

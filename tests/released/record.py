"""Runs a release, on a real control plane and on files, and keeps what it stores."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from harness import (
    Json,
    chart,
    commands,
    control_plane,
    objects,
    programs,
    released,
    stand_in_operator,
)
from harness.api import Api, ApiError, ref
from harness.wait import wait_for

NAMESPACE = "shop"
RULES = ["toleration", "placement", "rbac", "rollout", "upgrade"]
CRDS = [
    objects.crd("example.com", "Agent", "agents"),
    objects.crd("example.com", "Probe", "probes"),
    objects.crd("example.com", "Database", "databases"),
    objects.crd("wgpolicyk8s.io", "PolicyReport", "policyreports", version="v1alpha2"),
    objects.crd(
        "wgpolicyk8s.io", "ClusterPolicyReport", "clusterpolicyreports", "Cluster", "v1alpha2"
    ),
]
LABELS = {"operator": "agent"}
BROKEN_GLASS = {"holdfast.dev/break-glass": "alice"}
OPT_IN = {"holdfast.dev/rollout": "true"}
PROFILE = {
    "name": "agent",
    "owner": {"group": "example.com", "kind": "Agent", "resource": "agents"},
    "nodeSelector": "/spec/nodeSelector",
    "tolerations": "/spec/tolerations",
    "fields": {"priorityClassName": "/spec/priority"},
    "upgrade": {"operators": ["operator"]},
    "rbac": {"labels": LABELS},
}
VALUES = {
    "certificates": {"caLifetime": "21900d", "tlsLifetime": "21900d"},
    "extraOwners": [{"group": "example.com", "resource": r} for r in ("probes", "databases")],
    "repair": {"restoreNames": ["agent", "aggregated"]},
    "config": {
        "rules": {rule: {"repair": True, "gracePeriod": "1s"} for rule in RULES},
        "secretNamespaces": [NAMESPACE],
        "ownerLag": "1s",
        "operators": [PROFILE],
    },
}
KINDS = {
    "v1": ["Namespace", "Node", "ConfigMap", "Secret", "Pod"],
    "example.com/v1": ["Agent", "Probe", "Database"],
    "apps/v1": ["DaemonSet", "Deployment", "ReplicaSet"],
    objects.RBAC: ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
    "wgpolicyk8s.io/v1alpha2": ["PolicyReport"],
}
GKE = {"cloud.google.com/gke-nodepool": "main", "kubernetes.io/arch": "amd64"}
# For each shape of cluster: its workers' labels, the labels and taint of each node that joins
# later, and which of the histories in Agents it has.
SHAPES: dict[str, tuple[Json, dict[str, tuple[Json, str]], list[str]]] = {
    "plain": ({}, {}, ["bare", "undone"]),
    "mixed": (
        {},
        {
            "control": ({}, "node-role.kubernetes.io/control-plane="),
            "gpu": ({}, "nvidia.com/gpu=present"),
            "windows": ({"kubernetes.io/os": "windows"}, "os=windows"),
        },
        ["early", "rolled", "timed", "undone"],
    ),
    "gke": (
        GKE,
        {"arm": (GKE | {"kubernetes.io/arch": "arm64"}, "kubernetes.io/arch=arm64")},
        ["bare", "timed"],
    ),
}


def pool(name: str) -> Json:
    return {"nodeSelector": {"pool": name}}


def mounting(name: str) -> Json:
    """The key `used` of the ConfigMap of that name, and the whole Secret."""
    config_map = {"name": name, "items": [{"key": "used", "path": "used"}]}
    secret = {"secretName": name}
    return {"volumes": [{"name": "c", "configMap": config_map}, {"name": "s", "secret": secret}]}


def database(name: str, where: str, version: int) -> Json:
    """No workload is named for `processor`, so its link is tentative."""
    spec = {
        "server": pool(where) | {"image": f"example.com/server:{version}"},
        "processor": {"priorityClassName": f"{where}-priority"},
    }
    return ref("example.com/v1", "Database", name, NAMESPACE) | {"spec": spec}


def workloads_of(owner: Json) -> list[Json]:
    name, spec = owner["metadata"]["name"], owner["spec"]
    placed = {"nodeSelector": spec["server"]["nodeSelector"], "tolerations": [objects.CATCH_ALL]}
    containers = [{"name": "server", "image": spec["server"]["image"]}]
    server = objects.daemonset(f"{name}-server", NAMESPACE, containers=containers, **placed)
    flows = objects.workload("Deployment", f"{name}-flows", NAMESPACE, **spec["processor"])
    return [objects.owned_by(owner, workload) for workload in (server, flows)]


class Story:
    """Each object is named for the record that it ends up with."""

    def __init__(self, cluster: control_plane.ControlPlane) -> None:
        self.cluster, self.api = cluster, cluster.api
        self.made: dict[str, Json] = {}

    def create(self, obj: Json, annotations: Json | None = None) -> Json:
        obj["metadata"]["annotations"] = annotations
        stored: Json = self.api.create(obj).json
        self.made[f"{obj['kind']}/{obj['metadata']['name']}"] = stored
        return stored

    def edit(self, title: str, patch: Json, manager: str = "kubectl-patch") -> None:
        path = f"{self.api.path(self.made[title])}?fieldManager={manager}"
        merge = {"Content-Type": "application/merge-patch+json"}
        self.api.request("PATCH", path, patch, headers=merge)

    def place(self, name: str, where: str) -> None:
        self.edit(f"DaemonSet/{name}", {"spec": {"template": {"spec": pool(where)}}})

    def records(self) -> dict[str, Json]:
        return released.records(self.api.items("v1", "ConfigMap", chart.NAMESPACE))

    def wait(self, title: str, holds: Callable[[Json], object]) -> None:
        obj = self.made[title]
        group, metadata = obj["apiVersion"].rpartition("/")[0], obj["metadata"]
        key = f"{group}/{obj['kind']}/{metadata.get('namespace', '')}/{metadata['name']}"
        wait_for(f"the record of {title}", lambda: holds(self.records().get(key, {})))

    def wait_for_field(self, title: str, field: str, size: int = 1) -> None:
        """`size` is for a list or a map; an empty one counts as absent."""

        def size_of(value: Any) -> int:
            return len(value) if isinstance(value, list | dict) else bool(value)

        self.wait(title, lambda record: size_of(record.get(field)) == size)

    def set_inputs(self, name: str, value: str) -> None:
        self.api.apply(ref("v1", "ConfigMap", name, NAMESPACE) | {"data": {"used": value}})
        self.api.apply(ref("v1", "Secret", name, NAMESPACE) | {"stringData": {"word": value}})

    def owned(self, name: str, kind: str = "Agent", notes: Json | None = None, **pod: Any) -> None:
        spec = pool("none") | {"tolerations": [objects.CATCH_ALL]}
        owner = self.create(ref("example.com/v1", kind, name, NAMESPACE) | {"spec": spec})
        self.create(
            objects.owned_by(owner, objects.daemonset(name, NAMESPACE, **spec | pod)), notes
        )

    def deployment(self, name: str, replicas: int, **pod: Any) -> None:
        made = objects.daemonset(name, NAMESPACE, **pod)
        made["kind"] = "Deployment"
        made["spec"]["replicas"] = replicas
        self.create(made, OPT_IN)

    def add_old_pod(self, name: str) -> None:
        """Only a running pod can be stale."""
        keeper = self.api.apply(ref("v1", "ServiceAccount", name, NAMESPACE)).json
        self.cluster.restore(objects.old_pod(keeper))

    def set_up(self) -> None:
        self.create(ref("v1", "Namespace", NAMESPACE))
        self.create(objects.node("node", {"pool": "real"}))
        for name in "steady", "rolled", "rotated", "waiting", "restarted":
            self.set_inputs(name, "1")
        for name in "steady", "rolled":
            self.deployment(name, 0, **mounting(name))
        for name in "rotated", "waiting", "restarted":
            self.owned(name, **mounting(name))
        for name in "waiting", "restarted":
            self.edit(f"DaemonSet/{name}", {"spec": {"updateStrategy": {"type": "OnDelete"}}})
        for name in "fought", "thrice", "stuck":
            self.owned(name)
        self.owned("mended", notes=BROKEN_GLASS)
        self.owned("lagging", "Probe")
        old = [{"name": "agent", "image": "example.com/operand:1"}]
        self.owned("drifted", notes=BROKEN_GLASS, containers=old)
        self.create(objects.daemonset("narrow", NAMESPACE, **pool("none")), BROKEN_GLASS)
        for workload in workloads_of(self.create(database("linked", "none", 1))):
            self.create(workload)
        env = [{"name": "OPERAND_IMAGE", "value": "example.com/operand:2"}]
        self.deployment("operator", 1, containers=[{"name": "o", "image": "o:1", "env": env}])

        def operator_runs() -> Any:
            stand_in_operator.mark_pods_ready(self.api, NAMESPACE)
            return self.api.get(self.made["Deployment/operator"])["status"].get("availableReplicas")

        wait_for("the operator's pod", operator_runs)

        account = ref("v1", "ServiceAccount", "agent", NAMESPACE)
        selectors = {"clusterRoleSelectors": [{"matchLabels": {"part-of": "agent"}}]}
        for obj in (
            objects.role("agent"),
            objects.binding(objects.role("agent"), account),
            objects.owned_by(self.made["Agent/rotated"], objects.role("agent", NAMESPACE)),
            objects.binding(objects.role("agent", NAMESPACE), account),
            ref(objects.RBAC, "ClusterRole", "aggregated") | {"aggregationRule": selectors},
            objects.role("nudged", NAMESPACE),
        ):
            self.create(objects.labelled(LABELS, obj))
        for name in "emptied", "deleted", "forgotten":
            self.create(objects.labelled(LABELS, objects.role(name, NAMESPACE)), BROKEN_GLASS)

    def make_drift(self) -> None:
        for title in self.made:
            if "Role" in title:
                self.wait_for_field(title, "uid")
        for name in "rotated", "waiting", "restarted":
            self.wait_for_field(f"DaemonSet/{name}", "inputs", 2)
        for name in "steady", "rolled":
            self.wait_for_field(f"Deployment/{name}", "inputs", 2)

        for title in "DaemonSet/linked-server", "Deployment/linked-flows":
            self.wait_for_field(title, "links", 3)
        wait_for("the kind's links", lambda: any("/Links/" in key for key in self.records()))

        for name in "rolled", "waiting", "restarted":
            self.add_old_pod(name)
            self.set_inputs(name, "2")
        self.edit("Role/emptied", {"rules": []})
        for name in "deleted", "forgotten":
            self.api.delete(self.made[f"Role/{name}"])
        wanted = pool("other") | {"tolerations": [{"key": "a", "value": "b"}], "priority": "high"}
        self.edit("Agent/drifted", {"spec": wanted})
        self.edit("Probe/lagging", {"spec": pool("other"), "status": {"observedGeneration": 1}})
        self.place("mended", "urgent")
        self.wait_for_field("DaemonSet/mended", "reported")
        self.place("mended", "none")

        for count in 1, 2, 3:
            for name in "fought", "thrice":
                self.place(name, "wrong")
                self.wait_for_field(f"DaemonSet/{name}", "repairs", count)
            self.edit("Role/nudged", {"rules": []})
            self.wait_for_field("Role/nudged", "nudges", count)
            self.edit("Role/nudged", {"rules": self.made["Role/nudged"]["rules"]}, "operator")
            self.wait_for_field("Role/nudged", "reported", 0)
        self.place("fought", "wrong")
        self.wait_for_field("DaemonSet/fought", "gaveUp", 2)

        self.wait("Deployment/rolled", lambda record: record.get("revision") == "2")
        self.api.delete(ref("v1", "Pod", "rolled-old", NAMESPACE))
        self.wait_for_field("Deployment/rolled", "reported", 0)
        self.wait_for_field("DaemonSet/mended", "spentBreakGlass")
        self.wait_for_field("DaemonSet/drifted", "reported", 3)
        self.wait_for_field("DaemonSet/lagging", "reported", 2)
        for title in "DaemonSet/narrow", "Role/emptied", "Role/deleted", "Role/forgotten":
            self.wait_for_field(title, "reported")
        for name in "waiting", "restarted":
            self.wait_for_field(f"DaemonSet/{name}", "pending", 2)
            self.wait_for_field(f"DaemonSet/{name}", "policyReport")

        # Last, since it holds the gate: nothing marks its new pod ready.
        self.edit("Agent/stuck", {"spec": pool("real")})
        self.wait("DaemonSet/stuck", lambda r: r.get("repairs") and not r.get("policyReport"))

    def objects(self) -> list[Json]:
        return [
            obj
            for api_version, kinds in KINDS.items()
            for kind in kinds
            for obj in listed(self.api, api_version, kind)
            if obj["metadata"]["name"] not in ("kube-root-ca.crt", f"{chart.NAME}-audit")
            and not obj["metadata"]["name"].endswith("-old")
            and (
                obj["metadata"].get("namespace") == NAMESPACE
                or f"{kind}/{obj['metadata']['name']}" in self.made
            )
        ]


class Agents:
    """DaemonSets that the webhook adds tolerations to. Each is named HISTORY-TOOL:

    bare    has no tolerations of its own
    timed   has one with a time limit, which additions go in front of
    early   was made before the tainted nodes joined
    rolled  was too, and got a new image after they had
    undone  has had its additions taken out
    """

    def __init__(self, cluster: control_plane.ControlPlane, owner: Json, shape: str) -> None:
        self.cluster, self.api, self.owner = cluster, cluster.api, owner
        self.labels, self.joining, self.histories = SHAPES[shape]
        self.manifests: dict[str, Json] = {}

    def apply(self, history: str, **pod: Any) -> None:
        if history not in self.histories:
            return
        made = [
            objects.daemonset(f"{history}-{tool}", released.AGENTS_NAMESPACE, **pod)
            for tool in released.TOOLS
        ]
        made[-1] = objects.owned_by(self.owner, made[-1])
        released.apply(self.cluster, made)
        self.manifests |= {manifest["metadata"]["name"]: manifest for manifest in made}

    def play(self, restart_server: Callable[[], None]) -> None:
        self.api.create(objects.node("worker", self.labels))
        restart_server()
        self.apply("early")
        self.apply("rolled")
        for name, (labels, taint) in self.joining.items():
            key, value = taint.split("=")
            taints = [{"key": key, "value": value, "effect": "NoSchedule"}]
            self.api.create(objects.node(name, labels, taints))
        restart_server()
        self.apply("rolled", containers=[{"name": "agent", "image": "example.com/agent:2"}])
        self.apply("bare")
        timed = {"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60}
        self.apply("timed", tolerations=[timed])
        self.apply("undone")
        undo = {"metadata": {"annotations": {"holdfast.dev/undo": "toleration"}}}
        for name, manifest in self.manifests.items():
            if name.startswith("undone"):
                self.api.patch(manifest, undo)

    def write(self, folder: Path) -> None:
        def settled() -> Any:
            # A rollout may delete a pod meanwhile.
            with suppress(ApiError):
                stand_in_operator.mark_pods_ready(self.api, released.AGENTS_NAMESPACE)
            return released.settled_pods(self.cluster)

        pods: dict[str, dict[str, str]] = wait_for("the agents' pods", settled)
        stored = [
            *listed(self.api, "v1", "Node"),
            *listed(self.api, "example.com/v1", "Probe", released.AGENTS_NAMESPACE),
            *listed(self.api, "apps/v1", "DaemonSet", released.AGENTS_NAMESPACE),
        ]
        folder.mkdir(parents=True, exist_ok=True)
        write_list(folder / "objects.json", stored)
        write_list(folder / "manifests.json", list(self.manifests.values()))
        nodes = [{"name": name, "nodes": sorted(on)} for name, on in pods.items()]
        write_list(folder / "pods.json", nodes)

    def clean_up(self) -> None:
        for manifest in self.manifests.values():
            self.api.delete(manifest)
        wait_for("no pods", lambda: not self.api.items("v1", "Pod", released.AGENTS_NAMESPACE))
        self.api.request("DELETE", "/api/v1/nodes")


def listed(api: Api, api_version: str, kind: str, namespace: str | None = None) -> list[Json]:
    found = api.items(api_version, kind, namespace)
    for obj in found:
        del obj["metadata"]["resourceVersion"]
    return [{"apiVersion": api_version, "kind": kind} | obj for obj in found]


def write_list(path: Path, items: list[Json]) -> None:
    lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
    path.write_text(f"[\n{lines}\n]\n")


def record_state(binary: Path, directory: Path, folder: Path) -> None:
    with control_plane.running(directory / "cluster") as cluster, ExitStack() as stack:
        api = cluster.api
        for crd in CRDS:
            cluster.install_crd(crd)
        story = Story(cluster)
        story.set_up()
        release = stack.enter_context(chart.deployed(cluster, binary, directory, VALUES))
        release.start_controller()
        story.make_drift()
        release.stop()

        state = listed(api, "v1", "ConfigMap", chart.NAMESPACE)
        secrets = listed(api, "v1", "Secret", chart.NAMESPACE)
        write_list(folder / "state.json", [c for c in state if "records" in c["data"]])
        write_list(folder / "secrets.json", [s for s in secrets if "helm.sh" not in s["type"]])
        write_list(folder / "objects.json", story.objects())
        install = {"recordedAt": int(time.time()), "values": VALUES, "crds": CRDS}
        (folder / "install.json").write_text(json.dumps(install, indent=1) + "\n")


def record_agents(binary: Path, directory: Path, folder: Path) -> None:
    values = {"extraOwners": VALUES["extraOwners"]}
    with control_plane.running(directory / "cluster") as cluster, ExitStack() as stack:
        for crd in CRDS:
            cluster.install_crd(crd)
        cluster.api.create(ref("v1", "Namespace", released.AGENTS_NAMESPACE))
        probe: Json = ref("example.com/v1", "Probe", "main", released.AGENTS_NAMESPACE) | {
            "spec": {}
        }
        owner = cluster.api.create(probe).json
        release = stack.enter_context(chart.installed(cluster, binary, directory, values))

        def restart_server() -> None:
            """A new server knows every node."""
            release.stop()
            release.start()

        for shape in SHAPES:
            agents = Agents(cluster, owner, shape)
            agents.play(restart_server)
            agents.write(folder / "agents" / shape)
            agents.clean_up()


def review(number: int, old: Json, new: Json) -> Json:
    metadata = new["metadata"]
    request = {
        "uid": str(number),
        "kind": {"group": "apps", "version": "v1", "kind": new["kind"]},
        "resource": {"group": "apps", "version": "v1", "resource": f"{new['kind'].lower()}s"},
        "name": metadata["name"],
        "namespace": metadata["namespace"],
        "operation": "UPDATE",
        "userInfo": {"username": "alice", "groups": ["system:authenticated"]},
        "oldObject": old,
        "object": new,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def record_commands(binary: Path, folder: Path) -> None:
    """The owner `moved` gets new values and `emptied` loses its own, and no workload follows."""

    def owner(name: str, where: str, version: int) -> Json:
        made = database(name, where, version)
        made["metadata"]["uid"] = name
        if name != "moved":
            del made["spec"]["processor"]["priorityClassName"]
        return made

    def write(name: str, documents: list[Json]) -> None:
        lines = (json.dumps(each, separators=(",", ":")) + "\n" for each in documents)
        Path(name).write_text("".join(lines))

    def keep(name: str, *args: str) -> None:
        Path(name).write_text(programs.run(binary, *args, check=False).stdout)

    owners = [owner(name, "a", 1) for name in ("moved", "emptied", "steady")]
    workloads = [workload for each in owners for workload in workloads_of(each)]
    nodes = [objects.node(name, {"pool": name}) for name in "ab"]
    nodes.append(objects.node("tainted", {}, [{"key": "logging", "effect": "NoExecute"}]))
    changed = [owner("moved", "b", 2), owners[1] | {"spec": {}}, owners[2]]
    bare = objects.daemonset("bare", NAMESPACE)
    role = objects.role("agent", NAMESPACE)
    role["metadata"]["annotations"] = {"example.com/wanted": json.dumps(role)}
    emptied_role = objects.labelled(LABELS, role | {"rules": []})
    profile = {
        "name": "agent",
        "rbac": {"labels": LABELS, "recordAnnotation": "example.com/wanted"},
    }
    steady = workloads_of(owners[2])[0]
    edits = [workloads_of(owner("steady", *to))[0] for to in (("a", 1), ("b", 1), ("a", 2))]

    folder.mkdir(exist_ok=True)
    # A baseline holds the paths as they were given.
    os.chdir(folder)
    write("healthy.json", [*owners, *workloads])
    write("drifted.json", [*changed, *workloads, *nodes, bare, emptied_role])
    write("reviews.json", [review(i, steady, edit) for i, edit in enumerate(edits)])
    write("config.json", [{"operators": [profile]}])
    keep("baseline.json", "check", "-o", "json", "--config", "config.json", "drifted.json")
    keep("learned.yaml", "learn", "healthy.json")
    keep("learned-values.yaml", "learn", "--values", "healthy.json")
    args = "check", "--config", "learned.yaml", "drifted.json", "reviews.json"
    write("verdicts.json", [released.verdicts(commands.report(binary, *args))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the folder to write under tests/released")
    target = released.ALL / parser.parse_args().name
    target.mkdir(exist_ok=True)
    record_commands(programs.holdfast_binary(), target / "commands")
    for record in record_agents, record_state:
        with tempfile.TemporaryDirectory(prefix="holdfast-record-") as scratch:
            record(programs.holdfast_binary(), Path(scratch), target)

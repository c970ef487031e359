"""Runs a release's controller on a real control plane, and keeps what it stores."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Json, chart, control_plane, objects, programs, released, stand_in_operator
from harness.api import Api, ref
from harness.wait import wait_for

NAMESPACE = "shop"
RULES = ["toleration", "placement", "rbac", "rollout", "upgrade"]
CRDS = [
    objects.crd("example.com", "Agent", "agents"),
    objects.crd("example.com", "Probe", "probes"),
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
    "extraOwners": [{"group": "example.com", "resource": "probes"}],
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
    "example.com/v1": ["Agent", "Probe"],
    "apps/v1": ["DaemonSet", "Deployment", "ReplicaSet"],
    objects.RBAC: ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
    "wgpolicyk8s.io/v1alpha2": ["PolicyReport"],
}


def pool(name: str) -> Json:
    return {"nodeSelector": {"pool": name}}


def mounting(name: str) -> Json:
    """The key `used` of the ConfigMap of that name, and the whole Secret."""
    config_map = {"name": name, "items": [{"key": "used", "path": "used"}]}
    secret = {"secretName": name}
    return {"volumes": [{"name": "c", "configMap": config_map}, {"name": "s", "secret": secret}]}


class Story:
    """Each object is named for the record that it ends up with."""

    def __init__(self, api: Api) -> None:
        self.api = api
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

        for name in "rolled", "waiting", "restarted":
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
            self.wait_for_field("Role/nudged", "repaired")
            self.edit("Role/nudged", {"rules": self.made["Role/nudged"]["rules"]}, "operator")
            self.wait_for_field("Role/nudged", "reported", 0)
        self.place("fought", "wrong")
        self.wait_for_field("DaemonSet/fought", "gaveUp", 2)

        self.wait("Deployment/rolled", lambda record: record.get("revision") == "2")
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
            and (
                obj["metadata"].get("namespace") == NAMESPACE
                or f"{kind}/{obj['metadata']['name']}" in self.made
            )
        ]


def listed(api: Api, api_version: str, kind: str, namespace: str | None = None) -> list[Json]:
    found = api.items(api_version, kind, namespace)
    for obj in found:
        del obj["metadata"]["resourceVersion"]
    return [{"apiVersion": api_version, "kind": kind} | obj for obj in found]


def write_list(path: Path, items: list[Json]) -> None:
    lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
    path.write_text(f"[\n{lines}\n]\n")


def record(binary: Path, directory: Path, folder: Path) -> None:
    with control_plane.running(directory / "cluster") as cluster, ExitStack() as stack:
        api = cluster.api
        for crd in CRDS:
            cluster.install_crd(crd)
        story = Story(api)
        story.set_up()
        release = stack.enter_context(chart.deployed(cluster, binary, directory, VALUES))
        release.start_controller()
        story.make_drift()
        release.stop()

        state = listed(api, "v1", "ConfigMap", chart.NAMESPACE)
        secrets = listed(api, "v1", "Secret", chart.NAMESPACE)
        folder.mkdir(exist_ok=True)
        write_list(folder / "state.json", [c for c in state if "records" in c["data"]])
        write_list(folder / "secrets.json", [s for s in secrets if "helm.sh" not in s["type"]])
        write_list(folder / "objects.json", story.objects())
        install = {"recordedAt": int(time.time()), "values": VALUES, "crds": CRDS}
        (folder / "install.json").write_text(json.dumps(install, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of the folder to write under tests/released")
    with tempfile.TemporaryDirectory(prefix="holdfast-record-") as scratch:
        record(programs.holdfast_binary(), Path(scratch), released.ALL / parser.parse_args().name)

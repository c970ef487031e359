"""A large cluster with the variety of a real one, as the API server stores it.

One operator has 100 workloads, each with an owner, a ServiceAccount's rights and a ConfigMap."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks import fleet
from harness import Json, objects
from harness.api import ref

WORKLOADS_AN_OPERATOR = 100
WORKLOADS_A_NAMESPACE = 500
KINDS = ("DaemonSet", "Deployment", "StatefulSet")
DRIFT_EVERY = 10
INTOLERANT_EVERY = 20
CAPACITY, HOSTNAME = "example.com/capacity-type", "kubernetes.io/hostname"
RACK, ZONE = "example.com/rack", "topology.kubernetes.io/zone"
OLM = "operators.coreos.com"
READ, WRITE = ["get", "list", "watch"], ["create", "update", "patch", "delete"]
RIGHTS = [
    ("", ["pods", "services", "endpoints"]),
    ("", ["configmaps", "secrets"]),
    ("", ["events"]),
    ("apps", ["deployments", "replicasets"]),
    ("batch", ["jobs", "cronjobs"]),
    ("coordination.k8s.io", ["leases"]),
    ("networking.k8s.io", ["ingresses", "networkpolicies"]),
]


def stored(obj: Json, manager: str) -> Json:
    """With what the API server adds."""
    metadata = obj["metadata"]
    identity = f"{obj['kind']}/{metadata.get('namespace')}/{metadata['name']}"
    written = {key: obj[key] for key in obj.keys() - {"apiVersion", "kind", "status"}}
    written["metadata"] = {key: metadata[key] for key in metadata.keys() - {"name", "namespace"}}
    entry = {"manager": manager, "operation": "Update", "apiVersion": obj["apiVersion"]}
    entry |= {"time": fleet.TIME, "fieldsType": "FieldsV1", "fieldsV1": fleet.claimed(written)}
    added = {
        "uid": str(uuid.UUID(fleet.digest(identity)[:32])),
        "creationTimestamp": fleet.TIME,
        "managedFields": [entry],
    }
    return obj | {"metadata": metadata | added | ({"generation": 1} if "spec" in obj else {})}


def requirement(key: str, operator: str, *values: str) -> Json:
    return {"key": key, "operator": operator} | ({"values": list(values)} if values else {})


def rule(group: str, resources: list[str], verbs: list[str]) -> Json:
    return {"apiGroups": [group], "resources": resources, "verbs": verbs}


@dataclass
class Operator:
    number: int

    def __post_init__(self) -> None:
        self.product = f"product-{self.number}"
        self.name = f"{self.product}-operator"
        self.group = f"{self.product}.example.com"
        self.image = f"registry.example.com/{self.product}/server:v1.{self.number}.0"

    def crd(self) -> Json:
        return objects.crd(self.group, "Agent", "agents")

    def objects(self) -> Iterator[Json]:
        """OLM installed every other one. The rest are known only by their rights."""
        variables = [{"name": "RELATED_IMAGE_SERVER", "value": self.image}]
        container = {"name": "manager", "image": f"example.com/{self.name}:1", "env": variables}
        deployment = objects.workload(
            "Deployment",
            self.name,
            "operators",
            containers=[container],
            serviceAccountName=self.name,
        )
        if self.number % 2 == 0:
            owned = [{"name": f"agents.{self.group}", "kind": "Agent", "version": "v1"}]
            version = ref(f"{OLM}/v1", "ClusterServiceVersion", self.name, "operators")
            yield stored(version | {"spec": {"customresourcedefinitions": {"owned": owned}}}, "olm")
            deployment = objects.labelled({"olm.owner": self.name}, deployment)
        role = objects.role(self.name)
        role["rules"] = [rule(self.group, ["agents", "agents/status"], READ + WRITE)]
        role["rules"] += [rule(group, resources, READ + WRITE) for group, resources in RIGHTS]
        for obj in rolled_out(deployment, 1), role, objects.binding(role, deployment):
            yield stored(obj, "installer")


def rolled_out(workload: Json, pods: int) -> Json:
    if workload["kind"] == "DaemonSet":
        counts = ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"]
        counts += ["currentNumberScheduled", "numberReady"]
    else:
        counts = ["replicas", "updatedReplicas", "availableReplicas", "readyReplicas"]
        workload["spec"]["replicas"] = pods
    status: Json = dict.fromkeys(counts, pods) | {"observedGeneration": 1}
    if workload["kind"] == "StatefulSet":
        status |= {"currentRevision": "1", "updateRevision": "1"}
    else:
        key = "deprecated.daemonset.template.generation"
        key = key if workload["kind"] == "DaemonSet" else "deployment.kubernetes.io/revision"
        workload["metadata"]["annotations"] = {key: "1"}
    return workload | {"status": status}


def with_added_catch_all(daemonset: Json) -> Json:
    """What Holdfast added is weighed against the nodes again whenever one changes."""
    noted = {"holdfast.dev/added-tolerations": json.dumps([objects.CATCH_ALL])}
    metadata = daemonset["metadata"]
    annotations = metadata.get("annotations", {}) | noted
    return daemonset | {"metadata": metadata | {"annotations": annotations}}


def node(number: int, is_whole: bool = True) -> Json:
    """Each hundred nodes have a taint of their own, so the taints grow with the cluster.

    A node that is not whole lacks the bulk that Holdfast only skips."""
    made = fleet.node(number, "")
    made["metadata"]["managedFields"] = [
        entry | {"apiVersion": "v1", "fieldsType": "FieldsV1"}
        for entry in made["metadata"]["managedFields"]
    ]
    if made["metadata"]["labels"]["example.com/pool"] == "search":
        made["spec"]["taints"] = [fleet.taint("dedicated", f"tenant-{number // 100}")]
    if fleet.FARGATE in made["metadata"]["labels"]:
        del made["metadata"]["labels"][CAPACITY]
    if not is_whole:
        del made["metadata"]["managedFields"]
        made["status"] = {"allocatable": made["status"]["allocatable"]}
    return made


@dataclass
class App:
    """One workload, and what belongs to it."""

    number: int
    kind: str
    nodes: int
    pod_count: int
    drift_every: int = DRIFT_EVERY

    def __post_init__(self) -> None:
        self.operator = Operator(self.number // WORKLOADS_AN_OPERATOR)
        self.name = f"{self.operator.product}-{fleet.digest(str(self.number))[:8]}"
        self.namespace = f"team-{self.number // WORKLOADS_A_NAMESPACE}"
        self.has_drifted = self.number % self.drift_every == 0
        self.is_tolerant = self.number % INTOLERANT_EVERY != 1
        self.labels = {
            "app.kubernetes.io/name": self.operator.product,
            "app.kubernetes.io/instance": self.name,
            "app.kubernetes.io/managed-by": self.operator.name,
        }
        head = ref(f"{self.operator.group}/v1", "Agent", self.name, self.namespace)
        self.owner = stored(head | {"spec": self.placement()}, "argocd-controller")

    def host(self, number: int) -> str:
        return fleet.name_of((self.number + number * 100) % self.nodes)

    def placement(self) -> Json:
        """Seven forms, of which five differ from one workload to the next."""
        selector = {"kubernetes.io/os": "linux", CAPACITY: "on-demand"}
        rack = f"rack-{self.number % self.nodes // 40}"
        forms: list[tuple[Json, list[list[Json]]]] = [
            ({}, []),
            ({"example.com/pool": fleet.POOLS[self.number % 3 * 2].name}, []),
            ({RACK: rack}, []),
            ({}, [[requirement(HOSTNAME, "In", *map(self.host, range(3)))]]),
            ({ZONE: "region-1a"}, [[requirement(HOSTNAME, "NotIn", self.host(0))]]),
            ({}, [[requirement(f"example.com/no-{self.name}", "DoesNotExist")]]),
            (
                {},
                [
                    [requirement(RACK, "In", rack)],
                    [requirement("example.com/instance-cpu", "Gt", "16")],
                ],
            ),
        ]
        labels, terms = forms[self.number % len(forms)]
        required = {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}
        affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
        return {"nodeSelector": selector | labels} | ({"affinity": affinity} if terms else {})

    def pod_spec(self) -> Json:
        spec = self.placement()
        if self.has_drifted:
            spec["nodeSelector"][CAPACITY] = "spot"
        if self.kind == "DaemonSet" and self.is_tolerant:
            spec["tolerations"] = [objects.CATCH_ALL]
        container = {
            "name": "server",
            "image": self.operator.image,
            "args": ["--config=/etc/server/config.yaml", f"--name={self.name}"],
            "env": [
                {"name": "LOG_LEVEL", "value": "info"},
                {"name": "TEAM", "value": self.namespace},
            ],
            "resources": {"requests": {"cpu": "100m", "memory": f"{64 + self.number % 200}Mi"}},
            "volumeMounts": [{"name": "config", "mountPath": "/etc/server"}],
        }
        volumes = [{"name": "config", "configMap": {"name": self.name}}]
        return spec | {
            "containers": [container],
            "volumes": volumes,
            "serviceAccountName": self.name,
        }

    def managed(self, obj: Json) -> Json:
        obj = objects.labelled(self.labels, obj)
        is_namespaced = "namespace" in obj["metadata"]
        return stored(
            objects.owned_by(self.owner, obj) if is_namespaced else obj, self.operator.name
        )

    def workload(self) -> Json:
        made = objects.workload(self.kind, self.name, self.namespace, **self.pod_spec())
        made = rolled_out(made, self.pod_count)
        is_patched = self.kind == "DaemonSet" and self.is_tolerant
        return self.managed(with_added_catch_all(made) if is_patched else made)

    def config_map(self) -> Json:
        data = {"config.yaml": f"name: {self.name}\n" + "setting: value\n" * 40}
        return self.managed(ref("v1", "ConfigMap", self.name, self.namespace) | {"data": data})

    def rbac(self) -> Iterator[Json]:
        """Five objects: two roles with their bindings, and a role for people to view it."""
        for number, namespace in enumerate([self.namespace, None, self.namespace]):
            is_bound = number < 2
            role = objects.role(self.name + ("" if is_bound else "-viewer"), namespace)
            role["rules"] = [
                rule(*RIGHTS[n % len(RIGHTS)], READ + (WRITE[: n % 5] if is_bound else []))
                for n in range(self.number + number, self.number + number + 3)
            ]
            yield self.managed(role)
            if is_bound:
                account = ref("v1", "ServiceAccount", self.name, self.namespace)
                yield self.managed(objects.binding(role, account))

    def pods(self) -> Iterator[Json]:
        parent, labels = ref("apps/v1", self.kind, self.name), {"app": self.name}
        if self.kind == "Deployment":
            labels["pod-template-hash"] = "5d9c7b6f4"
            parent = ref("apps/v1", "ReplicaSet", f"{self.name}-5d9c7b6f4")
        else:
            labels["controller-revision-hash"] = "1"
        parent = stored(parent, "kube-controller-manager")
        containers = [{"name": "server", "image": self.operator.image}]
        for number in range(self.pod_count):
            pod = ref("v1", "Pod", f"{parent['metadata']['name']}-{number}", self.namespace)
            pod["spec"] = {"nodeName": self.host(number), "containers": containers}
            pod["status"] = {"phase": "Running"}
            yield stored(objects.owned_by(parent, objects.labelled(labels, pod)), "kubelet")


def apps(count: int, nodes: int, pods_each: int) -> list[App]:
    return [App(number, KINDS[number % len(KINDS)], nodes, pods_each) for number in range(count)]


def expect_findings(findings: list[Json], workloads: int, drift_every: int = DRIFT_EVERY) -> None:
    """So that a run which skips the work does not pass for a fast one."""
    drifted = [finding for finding in findings if finding["rule"] == "placement"]
    assert len(drifted) == workloads // drift_every, len(drifted)
    assert any(finding["rule"] == "toleration" for finding in findings)


def operators_of(apps: list[App]) -> list[Operator]:
    return list({app.operator.number: app.operator for app in apps}.values())


def kinds_of(apps: list[App]) -> list[Json]:
    """The CustomResourceDefinitions."""
    versions = objects.crd(OLM, "ClusterServiceVersion", "clusterserviceversions")
    return [versions, *(operator.crd() for operator in operators_of(apps))]


def namespaces_of(apps: list[App]) -> list[Json]:
    names = ["operators", *sorted({app.namespace for app in apps})]
    return [ref("v1", "Namespace", name) for name in names]


def owned_workloads(apps: list[App]) -> Iterator[Json]:
    for app in apps:
        yield app.owner
        yield app.workload()


def contents(apps: list[App], whole_nodes: bool) -> Iterator[Json]:
    yield from (node(number, whole_nodes) for number in range(apps[0].nodes))
    yield from owned_workloads(apps)
    for operator in operators_of(apps):
        yield from operator.objects()
    for app in apps:
        yield app.config_map()
        yield from app.rbac()
        yield from app.pods()

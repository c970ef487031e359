"""Small Kubernetes objects to test with."""

from typing import Any

from harness import Json
from harness.api import ref

RBAC = "rbac.authorization.k8s.io/v1"
CATCH_ALL: Json = {"operator": "Exists"}


def crd(group: str, kind: str, plural: str, scope: str = "Namespaced", version: str = "v1") -> Json:
    """A kind that takes any content."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    head = ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}")
    # A group under k8s.io or kubernetes.io is refused without this.
    head["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a test"}
    return head | {
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
    }


def owned_by(owner: Json, obj: Json) -> Json:
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    return obj | {"metadata": obj["metadata"] | {"ownerReferences": [reference]}}


def old_pod(keeper: Json) -> Json:
    """A pod of the workload with the keeper's name, running since long ago and on no node. The
    keeper owns it, so that the workload does not adopt it."""
    name = keeper["metadata"]["name"]
    pod = owned_by(keeper, ref("v1", "Pod", f"{name}-old", keeper["metadata"]["namespace"]))
    pod["metadata"] |= {
        "creationTimestamp": "2020-01-01T00:00:00Z",
        "uid": f"{name}-old",
        "labels": {"app": name},
    }
    spec = {"schedulerName": "none", "containers": [{"name": "c", "image": "example.com/a"}]}
    return pod | {"spec": spec, "status": {"phase": "Running"}}


def labelled(labels: dict[str, str], obj: Json) -> Json:
    return obj | {"metadata": obj["metadata"] | {"labels": labels}}


def daemonset(name: str, namespace: str, **pod_spec: Any) -> Json:
    defaults = {
        "containers": [{"name": "agent", "image": "example.com/agent:1"}],
        # No kubelet confirms that a pod has stopped, so any grace period would never end.
        "terminationGracePeriodSeconds": 0,
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": defaults | pod_spec}
    return ref("apps/v1", "DaemonSet", name, namespace) | {
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": template}
    }


def workload(kind: str, name: str, namespace: str, **pod_spec: Any) -> Json:
    made: Json = daemonset(name, namespace, **pod_spec) | {"kind": kind}
    if kind == "StatefulSet":
        made["spec"]["serviceName"] = name
    return made


def cronjob(name: str, namespace: str, **pod_spec: Any) -> Json:
    template = daemonset(name, namespace, restartPolicy="Never", **pod_spec)["spec"]["template"]
    spec = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": {"template": template}}}
    return ref("batch/v1", "CronJob", name, namespace) | {"spec": spec}


def pod_spec(workload: Json) -> Json:
    spec: Json = workload["spec"]["template"]["spec"]
    return spec


def role(name: str, namespace: str | None = None) -> Json:
    """A Role, or with no namespace a ClusterRole."""
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]}]
    return ref(RBAC, "Role" if namespace else "ClusterRole", name, namespace) | {"rules": rules}


def binding(to_role: Json, subject: Json) -> Json:
    """Binds a role to a ServiceAccount, under the role's own name."""
    kind, metadata = to_role["kind"], to_role["metadata"]
    account = {key: subject["metadata"][key] for key in ("name", "namespace")}
    return ref(RBAC, f"{kind}Binding", metadata["name"], metadata.get("namespace")) | {
        "roleRef": {"apiGroup": RBAC.split("/")[0], "kind": kind, "name": metadata["name"]},
        "subjects": [{"kind": "ServiceAccount"} | account],
    }


def node(name: str, labels: dict[str, str], taints: list[Json] | None = None) -> Json:
    """A Node that the DaemonSet controller and the scheduler will use, with no kubelet."""
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    return labelled({"kubernetes.io/os": "linux"} | labels, ref("v1", "Node", name)) | {
        "spec": {"taints": taints or []},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }

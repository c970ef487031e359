"""An owner and its children, for the tests that give `holdfast` files."""

import copy
import json

from harness import commands, programs
from harness.api import ref

VERSIONS = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "PodDisruptionBudget": "policy/v1",
    "Ingress": "networking.k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "PodSet": "example.com/v1",
}
LONG_AGO = "2020-01-01T00:00:00Z"


def owner(spec, kind="Store", name="main", namespace="app", **more):
    return ref("example.com/v1", kind, name, namespace) | {"spec": spec} | more


def child(kind, name, parent=None, labels=None, annotations=None, **body):
    """A parent of False leaves out the ownerReference."""
    made = ref(VERSIONS.get(kind, "v1"), kind, name, "app") | body
    made["metadata"] |= {"labels": labels or {}, "annotations": annotations or {}}
    if parent is not False:
        parent = parent or owner({})
        reference = {key: parent[key] for key in ("apiVersion", "kind")}
        made["metadata"]["ownerReferences"] = [reference | {"name": parent["metadata"]["name"]}]
    return made


def pod_spec(container=None, sidecars=(), **pod):
    return pod | {
        "containers": [{"name": "store", "image": "x.io/s:1"} | (container or {}), *sidecars]
    }


def workload(name="main", kind="StatefulSet", replicas=1, marks=None, spec=None, **pod):
    head = {key: pod.pop(key) for key in ("parent", "labels", "status") if key in pod}
    template = {"metadata": marks or {}, "spec": pod_spec(**pod)}
    return child(
        kind, name, spec={"replicas": replicas, "template": template} | (spec or {}), **head
    )


def config_map(text, name="main"):
    return child("ConfigMap", name, data={"store.conf": text})


def with_metadata(obj, **metadata):
    changed = copy.deepcopy(obj)
    changed["metadata"] |= metadata
    return changed


def check(binary, objects, *flags):
    report = commands.report(binary, "check", *flags, "-", stdin=json.dumps(objects))
    assert report.status in (0, 1), report.stderr
    return [finding for finding in report.findings if finding["rule"] != "toleration"]


def blamed(binary, objects, *flags):
    return [f"{f['rule']} {f['kind']}/{f['name']}" for f in check(binary, objects, *flags)]


def learned(binary, objects, folder):
    """The flags that give `check` what `learn` prints."""
    printed = programs.run(binary, "learn", "-", stdin=json.dumps(objects)).stdout
    (folder / "learned.yaml").write_text(printed)
    return "--config", folder / "learned.yaml"

"""The rule cases of tests/cases, as the inputs that Holdfast's commands take."""

import yaml

from harness import ROOT, Json, objects

API_VERSIONS = {"DaemonSet": "apps/v1", "Deployment": "apps/v1", "StatefulSet": "apps/v1"}


def load() -> list[Json]:
    return [
        {"rule": path.parent.name} | case
        for path in sorted((ROOT / "tests/cases").glob("*/*.yaml"))
        for case in yaml.safe_load(path.read_text())["cases"]
    ]


def manifest(sketch: Json) -> Json:
    """The object, with the type and the namespace that a case may leave out."""
    kind = sketch.get("kind", "DaemonSet")
    namespace = {} if kind.startswith("Cluster") else {"namespace": "scan"}
    head = {"apiVersion": API_VERSIONS.get(kind, objects.RBAC), "kind": kind}
    return head | sketch | {"metadata": namespace | sketch.get("metadata", {})}


def review(case: Json) -> Json:
    new, old = (manifest(case[key]) if key in case else None for key in ("object", "old"))
    either = new or old or {}
    request = {
        "uid": "u",
        "kind": {"group": either["apiVersion"].rpartition("/")[0], "kind": either["kind"]},
        "namespace": either["metadata"].get("namespace"),
        "operation": "CREATE" if not old else "UPDATE" if new else "DELETE",
        "userInfo": {"username": case.get("user", "alice"), "groups": case.get("groups")},
        "object": new,
        "oldObject": old,
    }
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}

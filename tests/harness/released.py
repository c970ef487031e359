"""What each release has stored and named; see tests/released/README.md."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import ROOT, Json, commands
from harness.control_plane import ControlPlane

ALL = ROOT / "tests/released"
AGENTS_NAMESPACE = "agents"
TOOLS = ["client-side", "server-side", "operator"]


def having(name: str) -> list[Path]:
    """The folders with that file. A release lacks those of features that came after it."""
    return sorted(path.parent for path in ALL.glob(f"*/{name}"))


FOLDERS = having("state.json")


def read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_text())


def records(config_maps: Iterable[Json]) -> dict[str, Json]:
    """The controller's records in those ConfigMaps, by key."""
    lines = "".join(each.get("data", {}).get("records", "") for each in config_maps).splitlines()
    return {key: json.loads(text) for key, text in (line.split("\t") for line in lines)}


def apply(cluster: ControlPlane, manifests: list[Json]) -> None:
    """Writes each with the tool that its name ends in. The operator replaces the whole object."""
    client_side, server_side, operators = (
        [each for each in manifests if each["metadata"]["name"].endswith(tool)] for tool in TOOLS
    )
    for items, side in (client_side, "--server-side=false"), (server_side, "--server-side"):
        listed = {"apiVersion": "v1", "kind": "List", "items": items}
        cluster.kubectl("apply", side, "-f", "-", user="alice", stdin=listed)
    account = {
        "Impersonate-User": f"system:serviceaccount:{AGENTS_NAMESPACE}:operator",
        "Impersonate-Group": "system:masters",
    }
    for manifest in operators:
        method, path = "PUT", cluster.api.path(manifest)
        if not cluster.api.exists(manifest):
            method, path = "POST", path.rpartition("/")[0]
        cluster.api.request(method, f"{path}?fieldManager=operator", manifest, headers=account)


def settled_pods(cluster: ControlPlane) -> dict[str, dict[str, str]] | None:
    """For each agent, the UID of its pod on each node; None while any has a rollout under way."""
    found: dict[str, dict[str, str]] = {}
    daemonsets = cluster.api.items("apps/v1", "DaemonSet", AGENTS_NAMESPACE)
    pods = cluster.api.items("v1", "Pod", AGENTS_NAMESPACE)
    for daemonset in daemonsets:
        name, status = daemonset["metadata"]["name"], daemonset["status"]
        own = [pod for pod in pods if pod["metadata"]["labels"]["app"] == name]
        counts = "desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"
        if (
            status.get("observedGeneration") != daemonset["metadata"]["generation"]
            or any(status.get(count, 0) != len(own) for count in counts)
            or any(pod["status"]["phase"] != "Running" for pod in own)
        ):
            return None
        found[name] = {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in own}
    return found


def verdicts(report: commands.Report) -> Json:
    """What `check` decided, without its words."""
    keys = "rule", "result", "kind", "name", "path", "basis"
    return {
        "findings": sorted([finding.get(key, "") for key in keys] for finding in report.findings),
        "allowed": [each["validate"]["response"]["allowed"] for each in report.document["reviews"]],
    }


def metric_labels(text: str) -> dict[str, set[str]]:
    """For each metric on a /metrics page, its labels, both as NAME and as NAME="VALUE"."""
    lines = text.splitlines()
    found: dict[str, set[str]] = {x.split()[2]: set() for x in lines if x.startswith("# TYPE ")}
    for line in lines:
        name, _, rest = line.partition("{")
        if rest and not line.startswith("#"):
            labels = rest.rpartition("}")[0].split(",")
            family = name if name in found else name.rpartition("_")[0]
            found[family] |= {*labels, *(label.partition("=")[0] for label in labels)}
    return found


def missing_metrics(wanted: dict[str, list[str]], text: str) -> list[str]:
    found = metric_labels(text)
    return [name for name in wanted if name not in found] + [
        f"{name}{{{label}}}"
        for name, labels in wanted.items()
        for label in labels
        if label not in found.get(name, labels)
    ]


def key_paths(value: Any, prefix: str = "") -> set[str]:
    """Every key of a JSON value, as in findings.nodes.lacking; lists add nothing to a path."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, inner in value.items()
        for path in {prefix + key} | key_paths(inner, f"{prefix}{key}.")
    }


def nested(flat: Json) -> Json:
    """From {"a.b": 1} to {"a": {"b": 1}}."""
    root: Json = {}
    for path, value in flat.items():
        *parents, key = path.split(".")
        inner = root
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[key] = value
    return root


def samples(choices: dict[str, list[Any]]) -> list[Json]:
    """Documents that each have every key, and between them every value."""
    return [
        nested({path: values[i % len(values)] for path, values in choices.items()})
        for i in range(max(map(len, choices.values())))
    ]

"""Small GitOps repositories for `holdfast check`."""

import json
from collections.abc import Mapping
from pathlib import Path

import yaml

from harness import Json, objects
from harness.api import ref

CHART = {"apiVersion": "v2", "name": "agent", "version": "1.0.0"}


def write(folder: Path, files: Mapping[str, object]) -> None:
    """A value that is no string is written in the format of its file's name."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            path.write_text(json.dumps(content) if name.endswith(".json") else yaml.dump(content))


def owner(pool: str, name: str = "main") -> Json:
    return ref("example.com/v1", "Agent", name, "scan") | {"spec": {"nodeSelector": {"pool": pool}}}


def owned(pool: str, name: str = "main") -> Json:
    """A DaemonSet that is in order if its owner has the same pool."""
    daemonset = objects.daemonset(
        name, "scan", nodeSelector={"pool": pool}, tolerations=[objects.CATCH_ALL]
    )
    reference = {"apiVersion": "example.com/v1", "kind": "Agent", "name": name}
    daemonset["metadata"]["ownerReferences"] = [reference]
    return daemonset


def patch(name: str = "main", **pod_spec: object) -> Json:
    return ref("apps/v1", "DaemonSet", name, "scan") | {"spec": {"template": {"spec": pod_spec}}}

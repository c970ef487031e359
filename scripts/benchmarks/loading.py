"""Fills a control plane by writing to its etcd, which takes a twentieth of the time of creates."""

import base64
import http.client
import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from benchmarks import estate
from harness import Json, control_plane
from harness.control_plane import ControlPlane
from harness.wait import wait_for

BATCH = 64  # of nodes, that is half of what etcd takes in one request
BUILT_IN_GROUPS = ("", "apps", "rbac.authorization.k8s.io")
PATIENCE_S = 300


@contextmanager
def quiet_cluster(directory: Path, audited_user: str | None = None) -> Iterator[ControlPlane]:
    """Its controllers are frozen, since they would compete for the processors."""
    with control_plane.running(directory, audited_user) as cluster:
        cluster.freeze("kube-controller-manager")
        cluster.freeze("kube-scheduler")
        yield cluster


def key_of(obj: Json) -> str:
    group, metadata = obj["apiVersion"].rpartition("/")[0], obj["metadata"]
    plural = "minions" if obj["kind"] == "Node" else f"{obj['kind'].lower()}s"
    parts = [group not in BUILT_IN_GROUPS and group, plural, metadata.get("namespace")]
    return "/".join(filter(None, ["/registry", *parts, metadata["name"]]))


def put(obj: Json) -> Json:
    entry = {"key": key_of(obj), "value": json.dumps(obj, separators=(",", ":"))}
    return {"requestPut": {k: base64.b64encode(v.encode()).decode() for k, v in entry.items()}}


def is_cached(cluster: ControlPlane, obj: Json) -> bool:
    path = f"{cluster.api.path(obj)}?resourceVersion=0"
    return cluster.api.request("GET", path, check=False).ok


def store(cluster: ControlPlane, objects: Iterable[Json]) -> int:
    """Returns their number, once the API server's cache has them all."""
    rest, count = iter(objects), 0
    last_of_kind: dict[tuple[str, str], Json] = {}
    with closing(http.client.HTTPConnection("127.0.0.1", cluster.port + 1, timeout=60)) as etcd:
        while batch := list(islice(rest, BATCH)):
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": list(map(put, batch))}))
            answer = etcd.getresponse()
            if (text := answer.read()) and answer.status != 200:
                raise RuntimeError(f"etcd refused a write: {text.decode()}")
            last_of_kind |= {(obj["apiVersion"], obj["kind"]): obj for obj in batch}
            count += len(batch)
    waiting = list(last_of_kind.values())
    wait_for("the cache", lambda: all(is_cached(cluster, obj) for obj in waiting), PATIENCE_S)
    return count


def fill(cluster: ControlPlane, apps: list[estate.App], whole_nodes: bool) -> int:
    """Returns the number of objects."""
    # These few go through the API server, which has to act on them.
    kinds = estate.kinds_of(apps)
    for obj in *kinds, *estate.namespaces_of(apps):
        cluster.api.create(obj)
    for crd in kinds:
        cluster.install_crd(crd)
    return store(cluster, estate.contents(apps, whole_nodes))

"""The Nodes of a large cloud cluster, with all that a kubelet reports of each."""

import hashlib
from dataclasses import dataclass, field

from harness import Json

IMAGES = 50  # the most that a kubelet lists, by default
CONDITIONS = ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
TIME = "2026-01-01T00:00:00Z"


@dataclass
class Pool:
    name: str
    percent: int
    taints: list[Json] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)


def taint(key: str, value: str, effect: str = "NoSchedule") -> Json:
    return {"key": key, "value": value, "effect": effect}


FARGATE = "eks.amazonaws.com/compute-type"
WINDOWS = {"kubernetes.io/os": "windows", "beta.kubernetes.io/os": "windows"}
POOLS = [
    Pool("general", 60),
    Pool("spot", 15, [taint("spot", "true")]),
    Pool("gpu", 8, [taint("nvidia.com/gpu", "present")]),
    Pool("search", 4, [taint("dedicated", "search")]),
    Pool("batch", 4, [taint("dedicated", "batch"), taint("spot", "true")]),
    Pool("pci", 3, [taint("pci", "true", "NoExecute")]),
    Pool("system", 1, [taint("CriticalAddonsOnly", "true")]),
    Pool("windows", 3, [taint("os", "windows")], WINDOWS),
    Pool("fargate", 2, [taint(FARGATE, "fargate")], {FARGATE: "fargate"}),
]
POOL_BY_PERCENTILE = [pool for pool in POOLS for _ in range(pool.percent)]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def image(number: int) -> Json:
    name = f"example.com/team-{number % 7}/service-{number}"
    return {"names": [f"{name}@sha256:{digest(name)}", f"{name}:v1.{number}"], "sizeBytes": 10**8}


ALL_IMAGES = [image(number) for number in range(2 * IMAGES)]


def labels_of(number: int, name: str, pool: Pool) -> dict[str, str]:
    """Two of the twenty differ on every node, so a server cannot share them."""
    zone, size = f"region-1{'abc'[number % 3]}", f"m7.{2 ** (number % 5)}xlarge"
    return {
        "beta.kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/instance-type": size,
        "beta.kubernetes.io/os": "linux",
        "example.com/capacity-type": "spot" if pool.name in ("spot", "batch") else "on-demand",
        "example.com/cluster": "production",
        "example.com/instance-cpu": str(4 * 2 ** (number % 5)),
        "example.com/instance-family": "m7",
        "example.com/instance-id": f"i-{digest(name)[:17]}",
        "example.com/machine-image": f"image-{digest(pool.name)[:17]}",
        "example.com/pool": pool.name,
        "example.com/rack": f"rack-{number // 40}",
        "failure-domain.beta.kubernetes.io/region": "region-1",
        "failure-domain.beta.kubernetes.io/zone": zone,
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": size,
        "topology.csi.example.com/zone": zone,
        "topology.kubernetes.io/region": "region-1",
        "topology.kubernetes.io/zone": zone,
    } | pool.labels


def status_of(number: int, name: str, address: str) -> Json:
    room = {"cpu": "16", "ephemeral-storage": "104845292Ki", "memory": "64777224Ki", "pods": "110"}
    conditions = [
        {
            "type": condition,
            "status": str(condition == "Ready"),
            "lastHeartbeatTime": TIME,
            "lastTransitionTime": TIME,
            "reason": f"KubeletReports{condition}",
            "message": f"the kubelet has checked the node for {condition}",
        }
        for condition in CONDITIONS
    ]
    return {
        "capacity": room,
        "allocatable": room,
        "conditions": conditions,
        "addresses": [
            {"type": "InternalIP", "address": address},
            {"type": "InternalDNS", "address": name},
            {"type": "Hostname", "address": name},
        ],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "nodeInfo": {key: digest(key + name)[:32] for key in ("machineID", "systemUUID", "bootID")}
        | {"kernelVersion": "6.1.0", "kubeletVersion": "v1.34.0", "architecture": "amd64"},
        "images": ALL_IMAGES[number % IMAGES :][:IMAGES],
    }


def claimed(value: Json) -> Json:
    """Its keys, in the form of managedFields."""
    return {
        f"f:{key}": claimed(member) if isinstance(member, dict) else {}
        for key, member in value.items()
    }


def address_of(number: int) -> str:
    return f"10.0.{number // 250}.{number % 250}"


def name_of(number: int) -> str:
    return f"ip-{address_of(number).replace('.', '-')}.region-1.compute.internal"


def node(number: int, resource_version: str) -> Json:
    pool = POOL_BY_PERCENTILE[number % len(POOL_BY_PERCENTILE)]
    address, name = address_of(number), name_of(number)
    annotations = {
        "csi.volume.kubernetes.io/nodeid": f'{{"csi.example.com":"{name}"}}',
        "node.alpha.kubernetes.io/ttl": "300",
        "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    }
    metadata: Json = {"labels": labels_of(number, name, pool), "annotations": annotations}
    spec = {"providerID": f"cloud:///{name}", "taints": pool.taints}
    status = status_of(number, name, address)
    managed = [
        {"manager": "kubelet", "operation": "Update", "time": TIME, "fieldsV1": claimed(part)}
        for part in ({"metadata": metadata, "spec": spec}, {"status": status})
    ]
    identity = {"name": name, "uid": digest(name)[:36], "resourceVersion": resource_version}
    return {
        "kind": "Node",
        "apiVersion": "v1",
        "metadata": identity | {"creationTimestamp": TIME, **metadata, "managedFields": managed},
        "spec": spec,
        "status": status,
    }

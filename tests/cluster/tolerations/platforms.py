"""Nodes as each platform labels and taints them."""

from site_of_agents import CONTROL_PLANE, GPU, taint

WINDOWS = {"kubernetes.io/os": "windows"}
EKS = {"eks.amazonaws.com/nodegroup": "main"}
AKS = {"kubernetes.azure.com/cluster": "main", "kubernetes.azure.com/role": "agent"}
GKE = {"cloud.google.com/gke-nodepool": "main", "kubernetes.io/arch": "amd64"}


def marked(base, key, value):
    """A node with a label and a taint that say the same."""
    return base | {key: value}, [taint(key, value)]


WORKERS = {"plain": {}, "mixed": {}, "eks": EKS, "aks": AKS, "gke": GKE}
# Tainted nodes on which an agent could run.
DEDICATED = {
    "plain": {},
    "mixed": {
        "control": ({}, [taint(CONTROL_PLANE)]),
        "gpu": ({}, [taint(GPU, "present")]),
    },
    "eks": {"gpu": (EKS, [taint(GPU, "true")])},
    "aks": {
        "system": (AKS, [taint("CriticalAddonsOnly", "true")]),
        "spot": marked(AKS, "kubernetes.azure.com/scalesetpriority", "spot"),
    },
    "gke": {"gpu": (GKE, [taint(GPU, "present")])},
}
# And those on which it could not.
UNFIT = {
    "plain": {
        "windows": (WINDOWS, [taint("os", "windows")]),
        "windows-evicting": (WINDOWS, [taint("os", "windows", "NoExecute")]),
    },
    "mixed": {"windows": (WINDOWS, [taint(GPU, "present")])},
    "eks": {
        "fargate": marked({}, "eks.amazonaws.com/compute-type", "fargate"),
        "windows": (EKS | WINDOWS, [taint("os", "windows")]),
    },
    "aks": {
        "virtual": (
            AKS | {"type": "virtual-kubelet"},
            [taint("virtual-kubelet.io/provider", "azure")],
        ),
        "windows": (AKS | WINDOWS, [taint("os", "windows")]),
    },
    "gke": {
        "arm": marked(GKE, "kubernetes.io/arch", "arm64"),
        "sandbox": marked(GKE, "sandbox.gke.io/runtime", "gvisor"),
        "windows": (GKE | WINDOWS, [taint("node.kubernetes.io/os", "windows")]),
    },
}
HOSTED = (
    AKS | {"kubernetes.azure.com/hostedvm": "true"},
    [
        taint("CriticalAddonsOnly", "true"),
        taint("CriticalAddonsOnly", "true", "NoExecute"),
        taint("kubernetes.azure.com/hostedvm", "true"),
    ],
)

"""A large cluster's worth of objects, of which a known number have drifted."""

from collections.abc import Callable, Iterator

from harness import Json, objects
from harness.api import ref
from harness.control_plane import ControlPlane

NAMESPACES = 50
DRIFT_EVERY = 10
CRD = objects.crd("example.com", "Agent", "agents")
MANAGED = {"app.kubernetes.io/managed-by": "agent-operator"}


def generate(daemonsets: int, store: Callable[[Json], Json], first: int = 0) -> Iterator[Json]:
    """Each DaemonSet has an owner of its own and four RBAC objects. `store` gives an object back
    with its UID."""
    for i in range(first, daemonsets):
        name, namespace = f"agent-{i}", f"team-{i % NAMESPACES}"
        selector = {"kubernetes.io/os": "linux", "pool": "a"}
        owner = store(
            ref("example.com/v1", "Agent", name, namespace) | {"spec": {"nodeSelector": selector}}
        )
        yield owner
        selector = selector | {"pool": "b" if i % DRIFT_EVERY == 0 else "a"}
        daemonset = objects.daemonset(
            name, namespace, nodeSelector=selector, tolerations=[objects.CATCH_ALL]
        )
        yield store(objects.owned_by(owner, daemonset))
        for role in objects.role(name), objects.role(name, namespace):
            yield store(objects.labelled(MANAGED, role))
            account = ref("v1", "ServiceAccount", name, namespace)
            yield store(objects.labelled(MANAGED, objects.binding(role, account)))


def fill(cluster: ControlPlane, daemonsets: int) -> None:
    """Freezes the controllers, which would compete for the processors."""
    cluster.freeze("kube-controller-manager")
    cluster.freeze("kube-scheduler")
    cluster.install_crd(CRD)
    for i in range(NAMESPACES):
        cluster.api.create(ref("v1", "Namespace", f"team-{i}"))
    grow(cluster, 0, daemonsets)


def grow(cluster: ControlPlane, present: int, daemonsets: int) -> None:
    def create(obj: Json) -> Json:
        created: Json = cluster.api.create(obj).json
        return created

    print(f"Created {sum(1 for _ in generate(daemonsets, create, present))} objects", flush=True)
